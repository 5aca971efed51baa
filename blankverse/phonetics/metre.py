"""The metre and the rhyme scheme of a song's lines."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, cycle, islice, pairwise
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from blankverse.errors import RequestError
from blankverse.phonetics.g2p import is_pronounceable, pronounce, strong_forms, sung_words
from blankverse.phonetics.rhyme import Pronunciation
from blankverse.phonetics.stress import is_function_word
from blankverse.phonetics.sung_rhyme import NO_RHYME, Endings
from blankverse.text.context import Context
from blankverse.text.lyrics import read_lyrics, read_sung_row
from blankverse.text.tokenizer import tokenize

_RHYME_WINDOW_LINES, _SLANT_WINDOW_LINES = 8, 4
"""A slant rhyme is heard over fewer lines than a perfect one."""


class Scansion(NamedTuple):
    syllables: int
    """A blank counts as one, and a word in another script as none."""
    end_word: str
    """Empty if the line ends with a blank."""
    rhyme: str
    """Nearby lines that rhyme share a letter. It is in lower case if the rhyme is not perfect."""


class _LineEnd(NamedTuple):
    sounds: list[Pronunciation]
    letter: str


def scan(lines: Iterable[str]) -> Iterator[Scansion]:
    recent, new_letters = deque[_LineEnd](maxlen=_RHYME_WINDOW_LINES), cycle(ascii_uppercase)
    for line in lines:
        words, rhyme, end_word = sung_words(line), "", ""
        if words and (last := words[-1]):
            _, start, end = tokenize(line)[-1]
            end_word = line[start:end]
            if is_pronounceable(last):
                sounds = strong_forms(pronounce(last))
                rhyme = _rhyme_letter(sounds, recent) or next(new_letters)
                recent.appendleft(_LineEnd(sounds, rhyme.upper()))
        yield Scansion(sum(map(_syllables, words)), end_word, rhyme)


def fitted_metre(template: str, context: Context) -> str:
    """The stresses of the template's syllables that are left for a blank.

    The blanks of one line share them evenly, so that any choice of their words fits.
    """
    rows = template.strip().splitlines()
    read = (
        map(read_sung_row, rows) if len(rows) == 1 else read_lyrics(template, may_be_excerpt=True)
    )
    lines = [line.text for line in read if line.text]
    if len(lines) != 1 or not (pattern := _melody(sung_words(lines[0]))):
        raise RequestError("fit line must be one sung line, with English words. Give the words.")
    left, right = map(sung_words, context.sides)
    written, blanks = sum(_syllables(w) for w in (*left, *right) if w), [*left, *right].count(None)
    if (free := len(pattern) - written) <= blanks:
        raise RequestError(
            f"The line to fit has {len(pattern)} syllables, and this one has {written} without its "
            "blanks. Take a word out."
        )
    number, before = left.count(None), sum(_syllables(word) for word in left if word)
    start, end = (before + free * each // (blanks + 1) for each in (number, number + 1))
    return pattern[start:end]


def _melody(words: Sequence[str | None]) -> str:
    """Function words are weak, but the middle one of three weak syllables may take a beat."""

    def stresses(word: str | None) -> str:
        if word is None:
            return "x"
        if not is_pronounceable(word):
            return ""
        sound = pronounce(word)[0]
        return "0" * len(sound.vowels) if is_function_word(word) else sound.stress_pattern

    return re.sub("(?<=0)0(?=0|$)", "x", "".join(map(stresses, words)))


def lines_in_couplets(end_words: Sequence[str | None]) -> int:
    """How many of these lines, counted from the first, pair off into rhyming couplets.

    Three lines with one rhyme are no couplet, as such a run often goes on.
    """
    strong = (strong_forms(pronounce(key)) if key else [] for key in end_words)
    sounds = [{each.near_rhyme for each in own} for own in strong]
    rhymes = [bool(own & following) for own, following in pairwise([*sounds, set(), set()])]
    return next(row for row in count(0, 2) if not rhymes[row] or rhymes[row + 1])


def _syllables(word: str | None) -> int:
    if word is None:
        return 1
    return len(pronounce(word)[0].vowels) if is_pronounceable(word) else 0


def _rhyme_letter(sounds: list[Pronunciation], recent: Sequence[_LineEnd]) -> str:
    """That of the nearest perfect rhyme, or else of the strongest sung one, or else none."""
    rhymes = {sound.rhyme for sound in sounds}
    for line in recent:
        if any(sound.rhyme in rhymes for sound in line.sounds):
            return line.letter
    near = [(s, line.letter) for line in islice(recent, _SLANT_WINDOW_LINES) for s in line.sounds]
    scores = Endings.of([sound for sound, _ in near]).scores(Endings.of(sounds))
    return near[int(np.argmax(scores))][1].lower() if (scores > NO_RHYME).any() else ""
