"""A graded rhyme score, learned from the line ends of songs.

The score is a log-likelihood ratio: how much likelier two endings are as a rhyme than by chance.
It is a sum over the parts of an ending. Each part has a table with a value for each two sounds.
"""

from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from blankverse.arrays import Floats, Ids, Mask
from blankverse.phonetics.phones import MANNERS, is_vowel, stable_hash
from blankverse.phonetics.rhyme import Pronunciation, unstressed

PATH = Path(__file__).with_name("rhyme_scores.safetensors")
KINDS = ("perfect", "near", "vowel", "unstressed", "slant")
NO_RHYME = -np.inf

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW ə".split()
_SYMBOLS = {phone: n for phones in (_VOWELS, MANNERS) for n, phone in enumerate(phones, 1)}
SYMBOLS, SHAPES, PARTS = 1 + len(MANNERS), 4, 9
_VOWEL_PARTS = [0, 4, 6, 8]
_WEAK_SHAPE = 2
"""The first of the shapes that end with a weak syllable."""
_STRESSED_VOWEL_PART = 4
"""The part that holds the stressed vowel, in a word that ends with one weak syllable."""


class _Limits(NamedTuple):
    lowest_score: float
    largest_shortfall: float
    """How far a score may fall below the mean of what the two words score with themselves."""

    def allow(self, scores: Floats, shortfalls: Floats) -> Mask:
        return (scores > self.lowest_score) & (shortfalls < self.largest_shortfall)


# A stressed vowel is held, so where two words share it, what follows may differ more.
_ANY_RHYME = _Limits(1.25, 3.25)
_SAME_LAST_VOWEL = _Limits(0.1, 4.5)  # As in `stone` and `cold`.
_SAME_VOWEL_BEFORE_A_WEAK_ONE = _Limits(2.5, 4.25)  # As in `crazy` and `amazing`.


class Endings(NamedTuple):
    """How some pronunciations end."""

    parts: NDArray[np.uint8]
    """(PARTS, pronunciations), from `ending_parts`."""
    own_scores: Floats
    """What each scores with itself. A weak form rhymes with nothing, so it has infinity."""
    rhymes: Ids
    """A hash of each one's perfect rhyme."""

    @classmethod
    def of(cls, sounds: Sequence[Pronunciation]) -> Self:
        parts = np.array(list(map(ending_parts, sounds)), np.uint8).reshape(-1, PARTS).T.copy()
        own_scores = _tables()[np.arange(PARTS)[:, None], parts, parts].sum(axis=0)
        own_scores[[not sound.is_stressed for sound in sounds]] = np.inf
        rhymes = np.array([stable_hash(sound.rhyme) for sound in sounds], np.int64)
        return cls(parts, own_scores, rhymes)

    def scores(self, targets: Endings) -> Floats:
        """Each one's best score with any target, or `NO_RHYME`. A perfect rhyme always passes."""
        best = np.full(len(self.rhymes), NO_RHYME, np.float32)
        for parts, own_score, rhyme in zip(targets.parts.T, *targets[1:], strict=True):
            rows = _tables()[np.arange(PARTS), parts]
            scores = reduce(np.add, map(np.take, rows, self.parts, strict=True))
            shortfalls = (self.own_scores + own_score) / 2 - scores
            passes, (shape, vowel) = _ANY_RHYME.allow(scores, shortfalls), divmod(parts[0], SYMBOLS)
            if shape < _WEAK_SHAPE:
                is_shared = (self.parts[0] == vowel) | (self.parts[0] == vowel + SYMBOLS)
                passes |= is_shared & _SAME_LAST_VOWEL.allow(scores, shortfalls)
            elif shape == _WEAK_SHAPE:
                is_shared = self.parts[_STRESSED_VOWEL_PART] == parts[_STRESSED_VOWEL_PART]
                passes |= is_shared & _SAME_VOWEL_BEFORE_A_WEAK_ONE.allow(scores, shortfalls)
            np.maximum(best, scores, out=best, where=passes | (self.rhymes == rhyme))
        return best


@lru_cache(maxsize=2**10)
def ending_parts(sound: Pronunciation) -> tuple[int, ...]:
    """For each part, `SYMBOLS * shape + symbol`. The symbol is 0 where the word lacks that part.

    The shape says how the word ends: on its main stress, on a lesser one, one weak syllable after a
    stress, or more.
    """
    syllables: list[list[str]] = [[""]]  # Each is a vowel and the consonants up to the next one.
    for phone in map(unstressed, sound.phones):
        if is_vowel(phone):
            syllables.append([])
        syllables[-1].append(phone)
    last, second, third, fourth = [*syllables[::-1], [""], [""], [""]][:4]
    parts = [
        last[0],
        _first(last[1:]),
        _first(last[:1:-1]),  # The last consonant, where there are several.
        _first(second[:0:-1]),  # The consonant before the last vowel.
        second[0],
        second[0] and _first(second[1:]),
        third[0],
        third[0] and _first(third[1:]),
        fourth[0],
    ]
    pattern = sound.stress_pattern
    weak = len(pattern) - len(pattern.rstrip("0"))
    shape = _WEAK_SHAPE + (weak > 1) if weak else int(pattern[-1] == "x")
    return tuple(SYMBOLS * shape + _SYMBOLS.get(part, 0) for part in parts)


def vowel_symbols(parts: NDArray[np.integer]) -> Ids:
    """(pronunciations, 4): the last four vowels in `Endings.parts`, the last one first.

    `ə` has the symbol of `AH` and `IH`, because `love` and `it` can be sung as weak syllables.
    """
    symbols = parts[_VOWEL_PARTS].T.astype(np.int64) % SYMBOLS
    return np.where(np.isin(symbols, [_SYMBOLS["AH"], _SYMBOLS["IH"]]), _SYMBOLS["ə"], symbols)


def rhyme_kind(sound: Pronunciation, targets: Sequence[Pronunciation]) -> str:
    """The first of `KINDS` that describes a rhyme."""
    if any(sound.rhyme == target.rhyme for target in targets):
        return "perfect"
    if any(sound.near_rhyme in target.near_rhymes for target in targets):
        return "near"
    if any(sound.vowel_rhyme == target.vowel_rhyme for target in targets):
        return "vowel"
    vowel, others = sound.vowels[-1], {target.vowels[-1] for target in targets}
    is_unstressed = any(vowel[:2] == o[:2] and (vowel[2] == "0") != (o[2] == "0") for o in others)
    return "unstressed" if is_unstressed else "slant"


def _first(phones: list[str]) -> str:
    return phones[0] if phones else ""


@cache
def _tables() -> Floats:
    """(PARTS, SHAPES * SYMBOLS, SHAPES * SYMBOLS)."""
    return safetensors.numpy.load(PATH.read_bytes())["scores"].astype(np.float32)
