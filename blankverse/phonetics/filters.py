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
from blankverse.phonetics import dictionary, targets
from blankverse.phonetics.phones import stable_hash
from blankverse.phonetics.rhyme import Pronunciation
from blankverse.phonetics.stress import (
    as_asked,
    clashes,
    stress_code,
    stress_in_line,
    syllable_counts,
)
from blankverse.phonetics.sung_rhyme import NO_RHYME, Endings, rhyme_kind, vowel_symbols
from blankverse.text.tokenizer import fold_accents, word_keys

RHYMES = ("rhyme", "sung_rhyme", "near_rhyme", "vowel_rhyme", "multi_rhyme")
_PROPERTIES: dict[str, Callable[[Pronunciation], Hashable]] = {
    **{name: attrgetter(name) for name in ("rhyme", "near_rhyme", "vowel_rhyme")},
    **{f"last {n} vowels": partial(Pronunciation.last_vowels, count=n) for n in (2, 3)},
    "syllables": lambda pronunciation: len(pronunciation.vowels),
}


class _Pronunciations(NamedTuple):
    """For each pronunciation, in the words' order: whose it is, and how well it passed."""

    words: Ids
    passed: Mask
    strengths: Floats | None = None
    """The scores of a sung rhyme."""
    rhymes_with: Sequence[Pronunciation] = ()


class Matches(NamedTuple):
    words: Mask | None
    """None if there is no filter."""
    pronunciations: _Pronunciations | None = None
    """None if no filter is about sound."""
    emptied_by: str | None = None
    stress: str = ""
    """What a stress filter asked for."""
    rhyme_strengths: Floats | None = None
    """For a sung rhyme, the score of each word that passed."""

    def rows(self) -> list[int]:
        return [] if self.words is None else list(np.flatnonzero(self.words).tolist())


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

    def check(self, filters: Mapping[str, str | int]) -> None:
        """Raise for any bad value. `matching` stops at the first filter that leaves no word."""
        for name, value in filters.items():
            self.matching({name: value}, np.ones(len(self.keys), bool))

    def matching(self, filters: Mapping[str, str | int], allowed: Mask) -> Matches:
        words, passing = allowed, None
        for name, value in filters.items():
            if name == "starts_with":
                words = words & self.starting_with(targets.first_letters(str(value)))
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
        pattern = targets.stress_pattern(str(filters["stress"])) if "stress" in filters else ""
        return Matches(words, passing, None, pattern, self._best_strengths(passing))

    def starting_with(self, letters: str) -> Mask:
        return np.strings.startswith(self._key_array, fold_accents(letters))

    @cached_property
    def stresses(self) -> Ids:
        """Each word's `stress_code` within a line, in its usual pronunciation."""
        return self._usual("stress in a line", "codes")

    @cached_property
    def last_vowels(self) -> Ids:
        """(words, 4): each word's usual vowels from its end, as `vowel_symbols` gives them."""
        return vowel_symbols(self._usual("endings", "parts"))

    def sound(self, word: int, matches: Matches) -> Sound:
        """From the first pronunciation that passed or, for a sung rhyme, from the best."""
        own = self._pronunciations(word)
        if matches.pronunciations is None:
            return Sound(own[0].stress, None)
        words, passed, strengths, rhymes_with = matches.pronunciations
        places = slice(first := int(words.searchsorted(word)), first + len(own))
        merits = 0.0 if strengths is None else strengths[places]
        chosen = own[int(np.where(passed[places], merits, NO_RHYME).argmax())]
        stress = as_asked(matches.stress, chosen.stress)
        return Sound(stress, rhyme_kind(chosen, rhymes_with) if rhymes_with else None)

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
        column = self._column("stress")
        agrees = clashes(column["codes"], pattern) == 0
        is_as_long = syllable_counts(column["codes"]) == len(pattern)
        return _Pronunciations(column["words"], agrees & is_as_long)

    def _usual(self, kind: str, name: str) -> Ids:
        """A column's values for each word's first pronunciation."""
        column = self._column(kind)
        return column[name][..., column["words"].searchsorted(np.arange(len(self.keys)))]

    def _find_sung_rhymes(self, text: str) -> _Pronunciations:
        column = dict(self._column("endings"))
        words = column.pop("words")
        strengths = Endings(**column).scores(Endings.of(sounds := targets.last_words(text)))
        return _Pronunciations(words, strengths > NO_RHYME, strengths, sounds)

    def _best_strengths(self, passing: _Pronunciations | None) -> Floats | None:
        if passing is None or passing.strengths is None:
            return None
        best, places = np.full(len(self.keys), NO_RHYME, np.float32), np.flatnonzero(passing.passed)
        np.maximum.at(best, passing.words[places], passing.strengths[places])
        return best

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
                codes = [stress_code(sound.stress_pattern) for sound in sounds]
            elif kind == "stress in a line":
                keys = map(self.keys.__getitem__, words)
                codes = list(map(stress_code, map(stress_in_line, keys, sounds, strict=True)))
            else:
                codes = list(map(cache(stable_hash), map(_PROPERTIES[kind], sounds)))
            return {"words": words, "codes": np.array(codes, np.int64)}

        if self._is_private:
            return compute()
        key = hashlib.sha256(_source_digest() + "\n".join([kind, *self.keys]).encode())
        return cached("sounds", key.hexdigest()[:32], compute)


def rhyme_filters(filters: Mapping[str, str | int]) -> dict[str, str | int]:
    return {name: value for name, value in filters.items() if name in RHYMES}


def dictionary_words(*, without: FilterIndex) -> FilterIndex:
    """The dictionary's plain words that another index lacks, the shortest first."""
    plain = dictionary.plain_words()
    keys = sorted(sorted(plain.keys() - without.keys), key=len)
    return FilterIndex(keys, lambda word: dictionary.parse(plain[keys[word]]))


def _both(first: _Pronunciations | None, second: _Pronunciations) -> _Pronunciations:
    if first is None:
        return second
    scored = second if first.strengths is None else first
    return scored._replace(passed=first.passed & second.passed)


@cache
def _source_digest() -> bytes:
    """Any change to the dictionary or to this package's rules invalidates the cache."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.*")):
        digest.update(path.read_bytes())
    return digest.digest()
