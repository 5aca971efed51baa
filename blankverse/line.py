"""Reads a writer's line: where its blanks are, and what stands on each side of them."""

from itertools import accumulate
from typing import NamedTuple

import regex

from blankverse.chords.rows import BRACKETED, bracketed_chords
from blankverse.chords.symbols import Chord
from blankverse.errors import RequestError
from blankverse.messages import MAX_BLANKS
from blankverse.text import tokenize

_UNSEEN = "\xad"
"""A soft hyphen keeps the offsets, and does not part a word that a chord stands in."""

Keys = list[str | None]
"""Word keys in reading order, with None for another blank."""


class Gap(NamedTuple):
    start: int
    end: int
    left: Keys
    right: Keys | None
    """None when the line is unfinished; empty when it ends with the blank."""


class Line(NamedTuple):
    gaps: list[Gap]
    typed: dict[str, str]
    """Each word key, and one way in which it was typed."""
    chords: list[Chord]
    """Those in its brackets."""


def read_line(text: str) -> Line:
    """A line without a blank is completed at its end. No blank sees past a line break."""
    chords: list[Chord] = []

    def hide(brackets: regex.Match[str]) -> str:
        if (found := bracketed_chords(brackets[1])) is None:
            return brackets[0]
        chords.extend(found)
        return _UNSEEN * len(brackets[0])

    rows = BRACKETED.sub(hide, text).splitlines(keepends=True)
    gaps, typed, keys = [], {}, Keys()
    for offset, row in zip(accumulate(map(len, rows), initial=0), rows, strict=False):
        tokens = tokenize(row)
        keys = [token.key for token in tokens] or keys
        for place, (key, start, end) in enumerate(tokens):
            if key is None:
                gaps.append(Gap(offset + start, offset + end, keys[:place], keys[place + 1 :]))
            else:
                typed[key] = row[start:end].replace(_UNSEEN, "")
    if not keys:
        raise RequestError('The line has no words and no blank. Try "The ___ in my heart".')
    if len(gaps) > MAX_BLANKS:
        raise RequestError(f"The line has {len(gaps)} blanks. Use at most {MAX_BLANKS} at a time.")
    end = len(text.rstrip("\r\n"))
    return Line(gaps or [Gap(end, end, keys, None)], typed, chords)
