"""The metre and the rhyme scheme of a song's lines."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, cycle, pairwise
from string import ascii_uppercase
from typing import NamedTuple

from blankverse.phonetics.g2p import is_pronounceable, pronounce
from blankverse.text.tokenizer import tokenize

_RHYME_WINDOW_LINES = 8


class Scansion(NamedTuple):
    syllables: int
    """A blank counts as one, and a word in another script as none."""
    end_word: str
    """Empty if the line ends with a blank."""
    rhyme: str
    """Nearby lines that rhyme share a letter. It is in lower case for a near rhyme."""


class _Ending(NamedTuple):
    perfect: set[tuple[str, ...]]
    near: set[tuple[str, ...]]
    letter: str


def scan(lines: Iterable[str]) -> Iterator[Scansion]:
    recent, new_letters = deque[_Ending](maxlen=_RHYME_WINDOW_LINES), cycle(ascii_uppercase)
    for line in lines:
        tokens = tokenize(line)
        syllables = sum(_syllables(token.key) for token in tokens)
        key, start, end = tokens[-1] if tokens else (None, 0, 0)
        rhyme = _rhyme_letter(key, recent, new_letters) if key and is_pronounceable(key) else ""
        yield Scansion(syllables, line[start:end] if key else "", rhyme)


def lines_in_couplets(end_words: Sequence[str | None]) -> int:
    """How many of these lines, counted from the first, pair off into rhyming couplets.

    Three lines with one rhyme are no couplet, as such a run often goes on.
    """
    sounds = [{each.near_rhyme for each in pronounce(key)} if key else set() for key in end_words]
    rhymes = [bool(own & following) for own, following in pairwise([*sounds, set(), set()])]
    return next(row for row in count(0, 2) if not rhymes[row] or rhymes[row + 1])


def _syllables(key: str | None) -> int:
    if key is None:
        return 1
    return len(pronounce(key)[0].vowels) if is_pronounceable(key) else 0


def _rhyme_letter(key: str, recent: deque[_Ending], new_letters: Iterator[str]) -> str:
    """The word's rhyme letter. The word is also added to the front of `recent`."""
    sounds = pronounce(key)
    perfect, near = {sound.rhyme for sound in sounds}, {sound.near_rhyme for sound in sounds}
    matches = [ending.letter for ending in recent if ending.perfect & perfect]
    matches += [ending.letter.lower() for ending in recent if ending.near & near]
    letter = matches[0] if matches else next(new_letters)
    recent.appendleft(_Ending(perfect, near, letter.upper()))
    return letter
