"""Finds the words that pass a request's filters. One pronunciation must pass all of them."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Arrays, Floats, Ids, Mask
from blankverse.cache import cached
from blankverse.errors import RequestError
from blankverse.phonetics import dictionary, targets
from blankverse.phonetics.phones import stable_hash
from blankverse.phonetics.rhyme import Pronunciation
from blankverse.phonetics.sung_rhyme import NO_RHYME, Endings, rhyme_kind
from blankverse.text.tokenizer import fold_accents, word_keys

RHYMES = ("rhyme", "sung_rhyme", "near_rhyme", "vowel_rhyme", "multi_rhyme")
_PROPERTIES: dict[str, Callable[[Pronunciation], Hashable]] = {
    **{name: attrgetter(name) for name in ("rhyme", "near_rhyme", "vowel_rhyme")},
    **{f"last {n} vowels": partial(Pronunciation.last_vowels, count=n) for n in (2, 3)},
    "syllables": lambda pronunciation: len(pronunciation.vowels),
}
# Two bits a syllable: one if it may be weak, and one if it may be stressed.
_STRESS_BITS = str.maketrans("01x", "123")
_MAX_SYLLABLES = 31


class _Pronunciations(NamedTuple):
    """For each pronunciation, in the words' order: whose it is, and how well it passed."""

    words: Ids
    passed: Mask
    strengths: Floats | None = None
    """The scores of a sung rhyme."""


class Matches(NamedTuple):
    words: Mask | None
    """None if there is no filter."""
    pronunciations: _Pronunciations | None = None
    """None if no filter is about sound."""
    emptied_by: str | None = None
    stress: str = ""
    rhymes_with: Sequence[Pronunciation] = ()
    """What a stress filter and a sung rhyme asked for."""

    def rows(self) -> list[int]:
        return [] if self.words is None else list(np.flatnonzero(self.words).tolist())

    def rhyme_strengths(self) -> Floats | None:
        """For a sung rhyme, the score of each word that passed."""
        if self.words is None or not self.pronunciations or self.pronunciations.strengths is None:
            return None
        words, passed, strengths = self.pronunciations
        best, places = np.full(len(self.words), NO_RHYME, np.float32), np.flatnonzero(passed)
        np.maximum.at(best, words[places], strengths[places])  # type: ignore[index]
        return best


NO_FILTERS = Matches(None)


class Sound(NamedTuple):
    """How a word is sung so that it passes the filters."""

    stress: str
    rhyme_kind: str | None


class FilterIndex:
    """A list of words, indexed by each property of their sound when that is first needed."""

    def __init__(
        self,
        keys: Sequence[str],
        pronunciations: Callable[[int], Sequence[Pronunciation]],
        *,
        is_private: bool = False,
    ) -> None:
        """Nothing about private words is written to disk."""
        self.keys, self._is_private = keys, is_private
        self._pronunciations = pronunciations
        self._column = cache(self._load_column)
        # An editor asks for the same rhyme with every keystroke.
        self._sung_rhymes = lru_cache(8)(self._find_sung_rhymes)

    def matching(self, filters: Mapping[str, str | int], allowed: Mask) -> Matches:
        words, passing = allowed, None
        for name, value in filters.items():
            if name == "starts_with":
                words = words & self.starting_with(_prefix(str(value)))
            elif name == "exclude":
                words = words & ~self._named(word_keys(str(value)))
            else:
                passing = _both(passing, self._passing(name, value))
                words = words & self._words_of(passing)
                if name == "near_rhyme":
                    words &= ~self._words_of(self._passing("rhyme", value))
                if name in RHYMES:
                    words &= ~self._named(word_keys(str(value))[-1:])
            if not words.any():
                return Matches(words, passing, name)
        stress, sung = (str(filters.get(name, "")) for name in ("stress", "sung_rhyme"))
        pattern = stress and targets.stress_pattern(stress)
        return Matches(words, passing, None, pattern, targets.last_words(sung) if sung else ())

    def starting_with(self, letters: str) -> Mask:
        return np.strings.startswith(self._key_array, fold_accents(letters))

    def sound(self, word: int, matches: Matches) -> Sound:
        """From the first pronunciation that passed or, for a sung rhyme, from the best."""
        own = self._pronunciations(word)
        if matches.pronunciations is None:
            return Sound(own[0].stress, None)
        words, passed, strengths = matches.pronunciations
        places = slice(first := int(words.searchsorted(word)), first + len(own))
        merits = 0.0 if strengths is None else strengths[places]
        chosen = own[int(np.where(passed[places], merits, NO_RHYME).argmax())]
        stress = chosen.stress
        if matches.stress:
            pairs = zip(matches.stress, stress, strict=True)
            stress = "".join(usual if asked == "x" else asked for asked, usual in pairs)
        return Sound(
            stress, rhyme_kind(chosen, matches.rhymes_with) if matches.rhymes_with else None
        )

    def _passing(self, name: str, value: str | int) -> _Pronunciations:
        if not isinstance(value, str):
            return self._with_any(name, [int(value)])
        if name == "stress":
            return self._with_stress(targets.stress_pattern(value))
        if name == "sung_rhyme":
            return self._sung_rhymes(value)
        if name == "multi_rhyme":
            count, vowels = targets.last_vowels(value)
            return self._with_any(f"last {count} vowels", vowels)
        if name == "near_rhyme":
            return self._with_any(
                name, [k for s in targets.last_word(value) for k in s.near_rhymes]
            )
        return self._with_any(name, map(_PROPERTIES[name], targets.last_word(value)))

    def _with_any(self, kind: str, values: Iterable[Hashable]) -> _Pronunciations:
        column = self._column(kind)
        passed = np.any([column["codes"] == stable_hash(value) for value in set(values)], axis=0)
        return _Pronunciations(column["words"], passed)

    def _with_stress(self, pattern: str) -> _Pronunciations:
        column, low_bits = self._column("stress"), _stress_code("0" * len(pattern))
        shared = column["codes"] & _stress_code(pattern)
        agrees = (shared | shared >> 1) & low_bits == low_bits
        return _Pronunciations(column["words"], agrees & (column["codes"] < 4 ** len(pattern)))

    def _find_sung_rhymes(self, text: str) -> _Pronunciations:
        column = dict(self._column("endings"))
        words = column.pop("words")
        strengths = Endings(**column).scores(Endings.of(targets.last_words(text)))
        return _Pronunciations(words, strengths > NO_RHYME, strengths)

    def _words_of(self, pronunciations: _Pronunciations) -> Mask:
        mask = np.zeros(len(self.keys), bool)
        mask[pronunciations.words[pronunciations.passed]] = True
        return mask

    def _named(self, keys: list[str]) -> Mask:
        names = [fold_accents(key) for key in keys]
        mask = np.zeros(len(self.keys), bool)
        mask[[self._rows[name] for name in names if name in self._rows]] = True
        if len(self._rows) < len(self.keys):  # Words that differ only in accents share a key.
            mask |= np.isin(self._key_array, names)
        return mask

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def _key_array(self) -> NDArray[np.str_]:
        return np.array(self.keys)

    @cached_property
    def _all_pronunciations(self) -> tuple[Ids, list[Pronunciation]]:
        """Each one's word, and the pronunciations."""
        own = list(map(self._pronunciations, range(len(self.keys))))
        words = np.repeat(np.arange(len(own)), list(map(len, own)))
        return words, [sound for sounds in own for sound in sounds]

    def _load_column(self, kind: str) -> Arrays:
        """For each pronunciation, its word and one property. It is cached on disk."""

        def compute() -> Arrays:
            words, sounds = self._all_pronunciations
            if kind == "endings":
                return {"words": words, **Endings.of(sounds)._asdict()}
            if kind == "stress":
                codes = [_stress_code(sound.stress_pattern) for sound in sounds]
            else:
                codes = list(map(cache(stable_hash), map(_PROPERTIES[kind], sounds)))
            return {"words": words, "codes": np.array(codes, np.int64)}

        if self._is_private:
            return compute()
        key = hashlib.sha256(_source_digest() + "\n".join([kind, *self.keys]).encode())
        return cached("sounds", key.hexdigest()[:32], compute)


def dictionary_words(*, without: FilterIndex) -> FilterIndex:
    """The dictionary's plain words that another index lacks, the shortest first."""
    plain = dictionary.plain_words()
    keys = sorted(sorted(plain.keys() - without.keys), key=len)
    return FilterIndex(keys, lambda word: dictionary.parse(plain[keys[word]]))


def _both(first: _Pronunciations | None, second: _Pronunciations) -> _Pronunciations:
    if first is None:
        return second
    strengths = second.strengths if first.strengths is None else first.strengths
    return _Pronunciations(first.words, first.passed & second.passed, strengths)


def _stress_code(pattern: str) -> int:
    return int(pattern[:_MAX_SYLLABLES].translate(_STRESS_BITS), 4)


@cache
def _source_digest() -> bytes:
    """Any change to the dictionary or to this package's rules invalidates the cache."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.*")):
        digest.update(path.read_bytes())
    return digest.digest()


def _prefix(letters: str) -> str:
    keys = word_keys(f"{letters.strip()}0")  # With a digit added, `don'` keeps its apostrophe.
    if len(keys) != 1 or len(keys[0]) < 2:
        raise RequestError(f"starts with must be the first letters of a word, not {letters!r}.")
    return keys[0][:-1]
