"""Finds what surrounds one row of a draft: its stanza, its chords and its twin in another verse."""

from functools import lru_cache
from typing import NamedTuple

from blankverse.chords.rows import chord_row
from blankverse.chords.symbols import parse_chord
from blankverse.text.inline import read_row
from blankverse.text.lyrics import SheetLine, read_lyrics
from blankverse.text.sections import VERSE, section_named
from blankverse.text.tokenizer import token_keys

_NEARBY_ROWS = 300
_FEWEST_BEFORE, _MOST_BEFORE, _MOST_AFTER = 4, 12, 8
"""A stanza's first lines also get the end of the one before."""


class Surroundings(NamedTuple):
    before: list[str]
    after: list[str]
    chords: list[str]
    twin: str
    """The line at the same place in the first stanza of the same kind, if there is one."""
    words: dict[str, str]
    """Each word key of the other sung lines, the nearest first, with the line that holds it."""


class _Stanza(NamedTuple):
    section: str
    lines: list[SheetLine]


def surroundings(rows: list[str], row: int) -> Surroundings:
    first = max(0, row - _NEARBY_ROWS)
    found = _of_blank_row((*rows[first:row], "___", *rows[row + 1 :][:_NEARBY_ROWS]), row - first)
    inline = [chord.symbol for chord, _ in read_row(rows[row])[1]]
    return found._replace(chords=list(filter(parse_chord, inline or found.chords)))


@lru_cache(maxsize=32)
def _of_blank_row(rows: tuple[str, ...], row: int) -> Surroundings:
    """The row itself is left out, so that the result serves for each key that is typed in it."""
    lines = [line for line in read_lyrics("\n".join(rows), may_be_excerpt=True) if line.text]
    others = sorted((line for line in lines if line.row != row), key=lambda at: abs(at.row - row))
    found = Surroundings([], [], [], "", {})
    for line in others:
        for key in filter(None, token_keys(line.text)):
            found.words.setdefault(key, line.text)
    stanzas = _stanzas(rows, lines)
    for number, (section, own) in enumerate(stanzas):
        for place in (place for place, line in enumerate(own) if line.row == row):
            count = min(max(place, _FEWEST_BEFORE), _MOST_BEFORE)
            first = next((s.lines for s in stanzas[:number] if s.section == section), [])
            return found._replace(
                before=[line.text for line in lines if line.row < row][-count:],
                after=[line.text for line in own[place + 1 :][:_MOST_AFTER]],
                chords=[chord.symbol for chord in own[place].chords],
                twin=first[place].text if place < len(first) else "",
            )
    return found


def _stanzas(rows: tuple[str, ...], lines: list[SheetLine]) -> list[_Stanza]:
    """Any row but one of chords separates them. One without a label is taken for a verse."""
    stanzas, previous = list[_Stanza](), -1
    for line in lines:
        between = rows[previous + 1 : line.row]
        if not stanzas or not all(row.strip() and chord_row(row) for row in between):
            named = filter(None, map(section_named, reversed(between)))
            stanzas.append(_Stanza(next(named, VERSE), []))
        stanzas[-1].lines.append(line)
        previous = line.row
    return stanzas
