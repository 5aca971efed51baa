"""Parses a request's line and earlier lines into its blanks, each with its context."""

import re
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from blankverse.chords.rows import bracketed_chords
from blankverse.chords.symbols import Chord
from blankverse.errors import RequestError
from blankverse.request import MAX_BLANKS
from blankverse.text.context import Context
from blankverse.text.formats import check_format
from blankverse.text.lyrics import SheetLine, read_lyrics, read_sung_row
from blankverse.text.markup import normalize
from blankverse.text.sections import is_label, is_repeat_count
from blankverse.text.tokenizer import BLANK, tokenize, word_keys

_MAX_SONG_ROWS = 128
"""Earlier lines of a song's length are read whole, with their header."""
_TAIL_ROWS, _TAIL_WORDS = 32, 80
"""A longer text is read from its end, in more and more rows, to find this many distinct words."""
_LATER_LINES = 8
PLAIN_BLANK = "___"
# The underscores of a ChordPro directive or of an HTML attribute are not blanks.
_BLANK_OR_BRACKETS = re.compile(
    rf"\{{[a-z]++_[a-z][^{{}}]*+\}}|<[a-z]++ [^<>=]*+=[^<>]*+>|(?P<blank>{BLANK})"
    r"|\[ch\][^\[\]]*+\[/ch\]|\[(?P<content>[^\[\]_＿]*+)\]"
)
_PHRASE = r"\[([A-Za-z'’]++,? (?:[a-z'’]++,? ?)++)\]"
_MARKUP = r"\s*+(?:[*/]|tab$|[b#]?[1-7](?:m|sus|maj|\d*+/|$))|.*:"


class Gap(NamedTuple):
    """A blank, a word in brackets, or the end of an unfinished line."""

    start: int
    end: int
    """Offsets in the request's line."""
    context: Context
    replaces: str | None = None
    """The key of the word in brackets, as in `The [fire] in my heart`, or those of a phrase."""
    metre: str = ""
    """To fit another line: a 1, a 0 or an x for each syllable that the gap must have."""


class Draft(NamedTuple):
    gaps: list[Gap]
    typed: dict[str, str]
    """Each word key of the line and the theme, and one way in which it was typed."""
    chords: list[Chord]
    """The chords that are written in the line, or in a row above its words."""


class Slot(NamedTuple):
    """Where a gap stands in its row, and the word that it replaces or else `___`."""

    start: int
    end: int
    text: str


def parse_draft(
    line: str, before: str = "", theme: str = "", after: str = "", *, phrases: bool = False
) -> Draft:
    """A line without a blank is completed at its end. With `phrases`, one can be replaced."""
    check_format(line)
    rows = line.splitlines()
    offsets = list(accumulate(map(len, line.splitlines(keepends=True)), initial=0))
    slots = {
        number: found for number, row in enumerate(rows) if (found := find_slots(row, phrases))
    }
    if (count := sum(map(len, slots.values()))) > MAX_BLANKS:
        raise RequestError(f"The line has {count} blanks. Use at most {MAX_BLANKS}.")
    sung = {number: _read_with_blanks(rows[number], slots[number]) for number in slots}
    draft, lines = Draft([], {}, []), list(_earlier_lines(before))
    places = []  # Each slot, its row's offset, its sung line's number and its span in that line.
    for parsed in _read_rows(rows, sung or _read_unfinished(rows)):
        draft.chords.extend(parsed.chords)
        text = parsed.text
        if text and parsed.row in slots:
            text, spans = _fill(text, slots[parsed.row])
            in_row = zip(slots[parsed.row], spans, strict=True)
            places += [(slot, offsets[parsed.row], len(lines), span) for slot, span in in_row]
        if text:
            lines.append(text)
            draft.typed.update(_typed(text))
    later = _later_lines(after)
    for slot, offset, number, (start, end) in places:
        left = "\n".join([*lines[:number], lines[number][:start]])
        right = "\n".join([lines[number][end:], *lines[number + 1 :], *later])
        replaces, span = (
            " ".join(word_keys(slot.text)) or None,
            (len(left), len(left + PLAIN_BLANK)),
        )
        context = Context(
            left + PLAIN_BLANK + right, *span, theme, lines[number] if replaces else ""
        )
        draft.gaps.append(Gap(offset + slot.start, offset + slot.end, context, replaces))
    if not slots:
        end, text = len(line.rstrip("\r\n")), "\n".join(lines)
        context = Context("\n".join([text, *later]), len(text), len(text), theme)
        draft.gaps.append(Gap(end, end, context))
    draft.typed.update(_typed(theme))
    return draft


def _typed(text: str) -> dict[str, str]:
    return {key: text[start:end] for key, start, end in tokenize(text) if key}


@lru_cache(maxsize=32)
def _earlier_lines(before: str) -> tuple[str, ...]:
    """The result is cached, because an editor sends the same lines with every keystroke."""
    rows = before.splitlines()
    if (count := len(rows)) > _MAX_SONG_ROWS:
        check_format(before)
        count = _TAIL_ROWS
    while True:
        lines = [line.text for line in read_lyrics("\n".join(rows[-count:]), may_be_excerpt=True)]
        if count >= len(rows) or len(set(" ".join(lines).lower().split())) >= _TAIL_WORDS:
            return tuple(filter(None, lines))
        count *= 2


@lru_cache(maxsize=32)
def _later_lines(after: str) -> tuple[str, ...]:
    """Only the first few are of use."""
    check_format(after)
    rows = "\n".join(after.splitlines()[:_MAX_SONG_ROWS])
    sung = (line.text for line in read_lyrics(rows, may_be_excerpt=True))
    return tuple(islice(filter(None, sung), _LATER_LINES))


def find_slots(row: str, phrases: bool) -> list[Slot]:
    """A row's blanks, and its words in brackets that are to be replaced."""
    slots = []
    for match in _BLANK_OR_BRACKETS.finditer(row):
        if match["blank"]:
            slots.append(Slot(*match.span(), PLAIN_BLANK))
        elif match["content"] and _is_to_replace(match["content"], row, phrases):
            slots.append(Slot(*match.span(), normalize(match["content"]).strip()))
    # `[Bridge] to nowhere` asks for another word, but `[Bridge] I cross the ___` has a label.
    has_label = len(slots) > 1 and is_label(row[: slots[0].end]) and slots[0].text[0].isupper()
    return slots[1:] if has_label else slots


def _is_to_replace(content: str, row: str, phrases: bool) -> bool:
    words = len(word_keys(normalize(content)))
    if not words or re.match(_MARKUP, content):
        return False
    if words > 1 and (not phrases or is_label(f"[{content}]")):
        return False
    if is_repeat_count(content) and not content.isalpha():
        return False
    if is_label(content) and not read_sung_row(row).text:
        return False
    return bracketed_chords(content) is None


def _read_typed_row(row: str) -> SheetLine:
    """A writer who puts several words in brackets still sings them."""

    def unbracket(phrase: re.Match[str]) -> str:
        is_unsung = is_label(phrase[0]) or bracketed_chords(phrase[1]) is not None
        return phrase[0] if is_unsung else phrase[1]

    return read_sung_row(re.sub(_PHRASE, unbracket, row) if "[" in row else row)


def _read_with_blanks(row: str, slots: list[Slot]) -> SheetLine:
    """The row as it is sung, with `___` for each slot."""
    edges = [0, *(edge for slot in slots for edge in slot[:2]), len(row)]
    between = [row[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    line = _read_typed_row(PLAIN_BLANK.join(between))
    if line.text.count("_") == len(PLAIN_BLANK) * len(slots) and line.text.count(
        PLAIN_BLANK
    ) == len(slots):
        return line
    # A blank stands inside something that is otherwise left out, so the row is kept as typed.
    return line._replace(text=PLAIN_BLANK.join(part.replace("_", " ") for part in between).strip())


def _read_unfinished(rows: list[str]) -> dict[int, SheetLine]:
    """The last row with words. It is sung even if it could be a label or a chord, such as `A`."""
    for number, row in reversed(list(enumerate(rows))):
        line = _read_typed_row(row)
        if not tokenize(line.text):
            line = line._replace(text=re.sub(r"\[[^\[\]]*+\]|\{[^{}]*+\}", "", row).strip())
        if tokenize(line.text):
            return {number: line}
    raise RequestError('The line has no words and no blank. Try "The ___ in my heart".')


def _read_rows(rows: list[str], sung: dict[int, SheetLine]) -> list[SheetLine]:
    """The lines of all rows, given those that are known to be sung, by their row numbers."""
    if len(rows) == 1:
        return [sung[0]]
    # A bare blank stands in for each known row, and takes the chords of any row above it.
    text = "\n".join(PLAIN_BLANK if number in sung else row for number, row in enumerate(rows))
    lines = read_lyrics(text, may_be_excerpt=True)
    others = [line._replace(text="") if line.row in sung else line for line in lines]
    known = [line._replace(row=number) for number, line in sung.items()]
    return sorted([*others, *known], key=lambda line: line.row)


def _fill(text: str, slots: list[Slot]) -> tuple[str, list[tuple[int, int]]]:
    """Put each word to replace back in the text, and give each slot's span there."""
    filled, *parts = text.split(PLAIN_BLANK)
    spans: list[tuple[int, int]] = []
    for slot, part in zip(slots, parts, strict=True):
        if spans and spans[-1][1] == len(filled):
            filled += " "
        spans.append((len(filled), len(filled) + len(slot.text)))
        filled += slot.text + part
    return filled, spans
