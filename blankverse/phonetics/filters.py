"""Finds the words that pass a request's filters. One pronunciation must pass all of them."""

import hashlib
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Arrays, Ids, Mask
from blankverse.cache import cached
from blankverse.errors import RequestError
from blankverse.phonetics import dictionary
from blankverse.phonetics.g2p import is_pronounceable, pronounce
from blankverse.phonetics.rhyme import Pronunciation
from blankverse.text.tokenizer import fold_accents, word_keys

RHYMES = ("rhyme", "near_rhyme", "vowel_rhyme", "multi_rhyme")
_PROPERTIES: dict[str, Callable[[Pronunciation], Hashable]] = {
    **{name: attrgetter(name) for name in ("rhyme", "near_rhyme", "vowel_rhyme", "stress")},
    **{f"last {n} vowels": partial(Pronunciation.last_vowels, count=n) for n in (2, 3)},
    "syllables": lambda pronunciation: len(pronunciation.vowels),
}


class _Pronunciations(NamedTuple):
    """For each pronunciation, in the words' order: whose it is, and whether it passed."""

    words: Ids
    passed: Mask


class Matches(NamedTuple):
    words: Mask | None
    """None if there is no filter."""
    pronunciations: _Pronunciations | None = None
    """None if no filter is about sound."""
    emptied_by: str | None = None

    def rows(self) -> list[int]:
        return [] if self.words is None else list(np.flatnonzero(self.words).tolist())


NO_FILTERS = Matches(None)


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

    def matching(self, filters: Mapping[str, str | int], allowed: Mask) -> Matches:
        words, passing = allowed, None
        for name, value in filters.items():
            if name == "starts_with":
                words = words & self.starting_with(_prefix(str(value)))
            elif name == "exclude":
                words = words & ~self._named(word_keys(str(value)))
            else:
                passing = self._passing(name, value, passing)
                words = words & self._words_of(passing)
                if name == "near_rhyme":
                    words &= ~self._words_of(self._passing("rhyme", value))
                if name in RHYMES:
                    words &= ~self._named(word_keys(str(value))[-1:])
            if not words.any():
                return Matches(words, passing, name)
        return Matches(words, passing)

    def starting_with(self, letters: str) -> Mask:
        return np.strings.startswith(self._key_array, fold_accents(letters))

    def pronunciation(self, word: int, matches: Matches) -> Pronunciation:
        """The pronunciation with which the word passed."""
        own = self._pronunciations(word)
        if matches.pronunciations is None:
            return own[0]
        words, passed = matches.pronunciations
        first = int(words.searchsorted(word))
        return own[int(passed[first : first + len(own)].argmax())]

    def _passing(
        self, name: str, value: str | int, among: _Pronunciations | None = None
    ) -> _Pronunciations:
        kind, targets = _targets(name, value)
        column = self._column(kind)
        passed = np.any([column["codes"] == _code(target) for target in targets], axis=0)
        return _Pronunciations(column["words"], passed & among.passed if among else passed)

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
    def _all_pronunciations(self) -> list[tuple[int, Pronunciation]]:
        return [(row, each) for row in range(len(self.keys)) for each in self._pronunciations(row)]

    def _load_column(self, kind: str) -> Arrays:
        """For each pronunciation, its word and a hash of one property. It is cached on disk."""

        def compute() -> Arrays:
            value_of, code = _PROPERTIES[kind], cache(_code)
            rows = [(word, code(value_of(each))) for word, each in self._all_pronunciations]
            words, codes = np.array(rows, np.int64).reshape(-1, 2).T.copy()
            return {"words": words, "codes": codes}

        if self._is_private:
            return compute()
        key = hashlib.sha256(_source_digest() + "\n".join([kind, *self.keys]).encode())
        return cached("sounds", key.hexdigest()[:32], compute)


def dictionary_words(*, without: FilterIndex) -> FilterIndex:
    """The dictionary's plain words that another index lacks, the shortest first."""
    plain = dictionary.plain_words()
    keys = sorted(sorted(plain.keys() - without.keys), key=len)
    return FilterIndex(keys, lambda word: dictionary.parse(plain[keys[word]]))


def _code(value: Hashable) -> int:
    """Unlike `hash`, this is the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=7).digest())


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


def _targets(name: str, value: str | int) -> tuple[str, Sequence[Hashable]]:
    """The property that a filter tests, and the values of it that pass."""
    if not isinstance(value, str):
        return name, [int(value)]
    if name == "stress":
        if not re.fullmatch("[012]{1,12}", value.strip()):
            raise RequestError(
                f"stress must be a 1 or 0 for each syllable, as 01 for `away`, not {value!r}."
            )
        return name, [value.strip().replace("2", "1")]
    keys = word_keys(value)
    if not keys or not is_pronounceable(keys[-1]):
        raise RequestError(f"{value!r} has no English sound to rhyme with. Give a word.")
    targets = pronounce(keys[-1])
    if name == "multi_rhyme":
        earlier = [phone for key in keys[-3:-1] for phone in pronounce(key)[0].phones]
        targets = tuple(Pronunciation((*earlier, *target.phones)) for target in targets)
        if (count := min(3, len(targets[0].vowels))) < 2:
            raise RequestError(f"{value!r} has one syllable. Give a longer word, or several words.")
        name = f"last {count} vowels"
    return name, [_PROPERTIES[name](target) for target in targets]
