"""Rewrites the rows of chords in a sheet as ChordPro, with each chord in brackets."""

import re

from blankverse.chords.rows import ROW_TOKEN, chord_row
from blankverse.chords.symbols import parse_chord
from blankverse.text.lyrics import read_lyrics
from blankverse.text.markup import split_rows
from blankverse.text.tokenizer import BLANK


def with_inline_chords(text: str) -> str:
    """Chords over a line move into it. All other rows keep their words and their bar lines."""
    rows, moved = split_rows(text), set[int]()
    for line in read_lyrics("\n".join(rows)):
        if not line.chords or "[" in (row := rows[line.row]):
            continue
        if not line.text:
            rows[line.row] = ROW_TOKEN.sub(
                lambda t: f"[{t[0]}]" if parse_chord(t[0]) else t[0], row
            )
            continue
        above = next((at for at in range(line.row - 1, -1, -1) if rows[at].strip()), None)
        if above is not None and (found := chord_row(rows[above])) and not found.labelled:
            rows[line.row] = _merged(rows[above].expandtabs(), row.expandtabs())
            moved.add(above)
    return "\n".join(row for number, row in enumerate(rows) if number not in moved)


def _merged(chords: str, words: str) -> str:
    """What stands among the chords without being one, such as `x2`, is kept as an annotation."""
    starts = {
        at: blank.start() for blank in re.finditer(BLANK, words) for at in range(*blank.span())
    }
    for token in reversed(list(ROW_TOKEN.finditer(chords))):
        column, bare = starts.get(token.start(), token.start()), token[0].strip("[]")
        label = bare if parse_chord(bare.strip("(),")) else f"*{bare}"
        words = f"{words[:column].ljust(column)}[{label}]{words[column:]}"
    return words
