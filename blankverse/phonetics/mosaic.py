"""Mosaic rhymes, which span several words: `lonely` and `hold me`."""

from collections.abc import Mapping, Sequence

import numpy as np

from blankverse.arrays import Ids, Mask
from blankverse.phonetics import targets
from blankverse.phonetics.filters import FilterIndex, Matches
from blankverse.phonetics.g2p import is_pronounceable, pronounce
from blankverse.phonetics.sung_rhyme import Endings, vowel_symbols


def rhyme_vowels(rhymes: Mapping[str, str | int]) -> Ids:
    """The vowels that the first of these filters asks a phrase to end with, the last one first."""
    for name, value in rhymes.items():
        whole = targets.last_words(str(value))[-1]
        if name == "multi_rhyme":
            count = targets.last_vowels(str(value))[0]
        else:
            sound = whole if name == "sung_rhyme" else targets.last_word(str(value))[0]
            count = len(sound.vowel_rhyme)
        symbols: Ids = vowel_symbols(Endings.of([whole]).parts)[0, :count]
        return symbols
    return np.zeros(0, np.int64)


def continues(vowels: Ids, wanted: Ids) -> Mask:
    """Whether each word, as far as it reaches, ends with the wanted vowels."""
    own = vowels[:, : len(wanted)]
    agrees: Mask = ((own == wanted) | (own == 0)).all(axis=1)
    return agrees


def matching(
    phrases: Sequence[str], rhymes: Mapping[str, str | int]
) -> tuple[FilterIndex, Matches]:
    """Each is tested with its last word weak, if that word can be."""
    is_sung = np.array([is_pronounceable(phrase.split()[-1]) for phrase in phrases])
    pairs = zip(phrases, is_sung, strict=True)
    sounds = [targets.last_words(text)[-1:] if sung else pronounce(text) for text, sung in pairs]
    index = FilterIndex(phrases, sounds.__getitem__, is_private=True)
    return index, index.matching(rhymes, is_sung)
