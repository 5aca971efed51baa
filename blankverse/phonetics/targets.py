"""Reads the value of a filter on sound, as a user typed it."""

import re
from collections.abc import Hashable, Sequence

from blankverse.errors import RequestError
from blankverse.phonetics.g2p import is_pronounceable, pronounce, strong_forms, sung_words
from blankverse.phonetics.phones import Phones
from blankverse.phonetics.rhyme import Pronunciation
from blankverse.phonetics.stress import is_function_word
from blankverse.text.tokenizer import word_keys

_EARLIER_WORDS = 3


def stress_pattern(text: str) -> str:
    if not re.fullmatch("[012x]{1,12}", pattern := text.strip().lower()):
        raise RequestError(
            "stress must be a 1, a 0 or an x (either) for each syllable, as 01 for `away`, "
            f"not {text!r}."
        )
    return pattern.replace("2", "1")


def first_letters(text: str) -> str:
    keys = word_keys(f"{text.strip()}0")  # With a digit added, `don'` keeps its apostrophe.
    if len(keys) != 1 or len(keys[0]) < 2:
        raise RequestError(f"starts with must be the first letters of a word, not {text!r}.")
    return keys[0][:-1]


def last_word(text: str) -> list[Pronunciation]:
    """The sounds that a line can end with, if it ends with this text."""
    return strong_forms(pronounce(_words(text)[-1]))


def last_words(text: str) -> list[Pronunciation]:
    """The same, with the words before. After a stress, one syllable may also be weak: `hold me`."""
    *earlier, last = _words(text)
    before = [phone for word in earlier[-_EARLIER_WORDS:] for phone in _inside_a_line(word)]
    sounds = [sound.phones for sound in strong_forms(pronounce(last))]
    if before and len(Pronunciation(sounds[0]).vowels) == 1 and is_function_word(last.lower()):
        sounds += list(map(_weak, sounds))
    return strong_forms([Pronunciation((*before, *phones)) for phones in sounds])


def last_vowels(text: str) -> tuple[int, Sequence[Hashable]]:
    """How many vowels a rhyme over several syllables takes, and the values that pass.

    It starts at a main stress where it can, so `spaghetti` needs two vowels and `paradise` three.
    """
    sounds = last_words(text)
    stresses = [vowel[-1] for vowel in sounds[0].vowels]
    if len(stresses) < 2:
        raise RequestError(f"{text!r} has one syllable. Give a longer word, or several words.")
    count = 2 if stresses[-2:] in (["1", "0"], ["1", "2"]) else min(3, len(stresses))
    found = [sound.last_vowels(count) for sound in sounds]
    return count, [*found, *((vowels, True) for vowels, _ in found)]


def _inside_a_line(word: str) -> Phones:
    phones = pronounce(word)[0].phones
    return _weak(phones) if is_function_word(word) else phones


def _weak(phones: Phones) -> Phones:
    return tuple(re.sub("[12]", "0", phone) for phone in phones)


def _words(text: str) -> list[str]:
    words = [word for word in sung_words(text) if word]
    if not words or not is_pronounceable(words[-1]):
        raise RequestError(f"{text!r} has no English sound to rhyme with. Give a word.")
    return words
