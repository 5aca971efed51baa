"""Grapheme to phoneme: looks a word up, derives it from listed words, or guesses by analogy."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache

from blankverse.phonetics import dictionary
from blankverse.phonetics.analogy import Analogies
from blankverse.phonetics.derivation import derivations, with_s
from blankverse.phonetics.numbers import number_words, ordinal_words
from blankverse.phonetics.phones import Phones
from blankverse.phonetics.rhyme import Pronunciation
from blankverse.text.tokenizer import fold_accents, tokenize, word_key

Pronunciations = tuple[Pronunciation, ...]

_MAX_LETTERS = 40
_SUNG = {
    "tryna": "T R AY1 N AH0",
    "finna": "F IH1 N AH0",
    **dict.fromkeys(["i'ma", "i'mma", "imma"], "AY1 M AH0"),
    "woah": "W OW1",
    "lil": "L IH1 L",
    "shawty": "SH AA1 T IY0",
    "hmm": "HH AH1 M",
    "shh": "SH AH1",
    "mm": "AH1 M",
    "o'er": "AO1 R",
    "e'er": "EH1 R",
    "dr": "D AA1 K T ER0",
    "st": "S EY1 N T|S T R IY1 T",
    "vs": "V ER1 S AH0 S",
}
_CAPITALS = re.compile(r"([A-Z]{2,3})(['’]?s)?")
# A doubled letter is a held sound, as in `brr`.
_NO_VOWEL = re.compile(r"(?!.*(.)\1)([b-df-hj-np-tv-z]{2,3}?)('?s)?")
_RUNS = re.compile(r"([0-9]+)(?:(st|nd|rd|th|'?s)(?![a-z]))?|([a-z]+)")
_ELIDED = re.compile(r"(?<=[a-z])'(?!(?:s|d|ll|ve|re|t|m)$)(?=[a-z])")


class Pronouncer:
    def __init__(
        self, listed: Callable[[str], Pronunciations], analogies: Callable[[], Analogies]
    ) -> None:
        self._listed = listed
        self._analogies = analogies

    def pronounce(self, word: str) -> Pronunciations:
        """Every pronunciation, the usual one first. At least one has a stress.

        Letter case counts only where capitals show initials, as in `LA`.
        """
        key = fold_accents(word_key(word))[-_MAX_LETTERS:]
        if key in _SUNG:
            return dictionary.parse(_SUNG[key])
        if (capitals := _CAPITALS.fullmatch(word)) and not self._is_word(capitals[1].lower()):
            return self._initials(capitals[1].lower(), bool(capitals[2]))
        if found := self._listed(key):
            return found
        if letters := _NO_VOWEL.fullmatch(key):
            return self._initials(letters[2], bool(letters[3]))
        if re.search("[0-9]", key):
            return (Pronunciation(self._with_numbers(key)),)
        found = self._elided(key) or self._derived(key, depth=2) or self._compound(key)
        return found or (self._analogies().guess(re.sub("[^a-z]", "", key)),)

    def _is_word(self, key: str) -> bool:
        """The dictionary lists many pairs of letters that are no English word."""
        return dictionary.is_plain(key) if len(key) == 2 else bool(self._listed(key))

    def _initials(self, letters: str, is_plural: bool) -> Pronunciations:
        phones = self._said(letters)
        return (Pronunciation(with_s(phones) if is_plural else phones),)

    def _with_numbers(self, key: str) -> Phones:
        phones: Phones = ()
        for digits, ending, letters in _RUNS.findall(key):
            if letters:
                phones += self._said([letters])
            elif ending.endswith("s"):
                phones += with_s(self._said(number_words(digits)))
            else:
                phones += self._said((ordinal_words if ending else number_words)(digits))
        return phones

    def _said(self, words: Iterable[str]) -> Phones:
        return tuple(p for word in words for p in strong_forms(self.pronounce(word))[0].phones)

    def _elided(self, key: str) -> Pronunciations:
        """An apostrophe in place of a vowel takes a syllable away: `heav'n`, `mem'ry`."""
        if not _ELIDED.search(key):
            return ()
        for whole in (_ELIDED.sub(vowel, key) for vowel in "eoaiu"):
            if found := self._listed(whole) or self._derived(whole, depth=1):
                fullest = max(found, key=lambda sound: len(sound.vowels))
                return (fullest.elided(),)
        return ()

    def _derived(self, key: str, depth: int) -> Pronunciations:
        for stem, change in derivations(key) if depth else ():
            if len(stem) > 2 or "'" in key:
                found = self._listed(stem) or self._derived(stem, depth - 1)
                if found:
                    return tuple(Pronunciation(change(sound.phones)) for sound in found)
        return ()

    def _compound(self, key: str) -> Pronunciations:
        """The first part takes the main stress, as in `bloodlust`."""
        for cut in sorted(range(4, len(key) - 3), key=lambda cut: abs(2 * cut - len(key))):
            if (first := self._listed(key[:cut])) and (second := self._listed(key[cut:])):
                start = strong_forms(first)[0].phones
                lesser = ([p.replace("1", "2") for p in s.phones] for s in strong_forms(second))
                return tuple(Pronunciation((*start, *phones)) for phones in lesser)
        return ()


def is_pronounceable(word: str) -> bool:
    """False for a word in another script, whose guessed pronunciation means nothing."""
    return re.search("[a-z0-9]", fold_accents(word_key(word))) is not None


def strong_forms(sounds: Sequence[Pronunciation]) -> list[Pronunciation]:
    """Those that a line can end on. `can` rhymes with `man`, though it is often sung as `c'n`."""
    return [sound for sound in sounds if sound.is_stressed]


def sung_words(line: str) -> list[str | None]:
    """Each word as `pronounce` should get it, with None for a blank.

    In a line of several words that is all in capitals, they do not show initials.
    """
    tokens = tokenize(line)
    keeps_case = len(tokens) == 1 or not line.isupper()
    # Any other word goes by its key, whose length is bounded, as `pronounce` caches its words.
    return [
        line[start:end] if keeps_case and _CAPITALS.fullmatch(line, start, end) else key
        for key, start, end in tokens
    ]


@cache
def _analogies() -> Analogies:
    return Analogies(dictionary.plain_words().items())


pronounce = lru_cache(maxsize=2**12)(Pronouncer(dictionary.listed, _analogies).pronounce)
