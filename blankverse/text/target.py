"""Finds what a cursor in a row asks for: a blank, words to replace, a word's rest, or the next."""

import re
from bisect import bisect_left
from typing import Literal, NamedTuple

import msgspec

from blankverse.chords.rows import chord_row, could_be_sung
from blankverse.phonetics.dictionary import listed
from blankverse.request import MAX_REPLACED_WORDS
from blankverse.text.draft import PLAIN_BLANK, find_slots
from blankverse.text.header import read_field
from blankverse.text.inline import bracketed_spans, read_row
from blankverse.text.tokenizer import APOSTROPHES, Token, tokenize

Kind = Literal["blank", "replacement", "next"]

_OPEN_LINE = " ".join([PLAIN_BLANK] * 4)
"""With no word before it, other blanks stand for the rest of the line."""
# Words whose apostrophe stands for dropped letters, as in `'til` and `ol'`, and is no quote.
_NO_FIRST_LETTERS = frozenset("bout cause cos cross em fore gainst n neath round til tis".split())
_NO_LAST_LETTERS = frozenset("an lil mo n o ol po yo".split())


class TargetChord(msgspec.Struct, frozen=True):
    text: str
    """As it is written, with its brackets. A remark in brackets is kept in the same way."""
    offset: int
    """Where it stands in the target's `typed`."""


class Target(msgspec.Struct, frozen=True):
    kind: Kind
    start: int
    end: int
    """The columns whose text a chosen word takes the place of."""
    left: str
    typed: str
    right: str
    """The sung text before, in and after those columns."""
    starts_with: str
    ends_with: str
    """Letters after a blank, as in `___ing`. They stay in the row."""
    chords: list[TargetChord]
    line: str
    """The line to complete."""
    phrase_line: str
    """The same for phrases, or empty where only a word can stand."""
    blank: int
    """Which of that line's blanks is the target."""
    unfinished: bool
    """Whether the line goes on after the word."""


class _Row(NamedTuple):
    """A row's sung text, with the column of each of its characters."""

    sung: str
    columns: list[int]
    brackets: list[range]
    marks: list[range]
    """The columns of labels and repeat marks, which are spaces in the sung text."""
    replaced: list[range]
    """The columns of words that the writer put in brackets, as in `[fire]`."""


def find_target(
    row: str, start: int, end: int, *, ends_line: bool = False, whole_word: bool = False
) -> Target | None:
    """None where nothing is sung: in a chord or a label, or on a row of them.

    With `ends_line`, a next word is its line's last. With `whole_word`, a word that ends at the
    cursor is to be replaced if the dictionary has it, and not finished.
    """
    read = _read(row)
    if read is None or any(start in own[1:] for own in (*read.brackets, *read.marks)):
        return None
    sung, first, last = read.sung, bisect_left(read.columns, start), bisect_left(read.columns, end)
    tokens = _without_quotes(sung, tokenize(sung))
    kind, span, prefix, ending = _choose(read, tokens, first, last, whole_word)
    if span:
        start, end = read.columns[span.start], read.columns[span.stop - 1] + 1
    else:
        end = start
    left, typed, right = sung[: span.start], sung[span.start : span.stop], sung[span.stop :]
    words = [token.key for token in tokens if token.start in span]
    chords = [
        TargetChord(row[own.start : own.stop], bisect_left(read.columns, own.start) - span.start)
        for own in read.brackets
        if start <= own.start < end
    ]

    def around(marker: str) -> str:
        """The model reads `___'s`, but it offers `running` for `___ing`."""
        rest = right[len(ending) :] if ending[:1].isalnum() else right
        return " ".join(f"{left} {marker}{' ' * rest[:1].isalnum()}{rest}".split())

    line = phrase_line = around(PLAIN_BLANK)
    unfinished = kind == "next" and not ends_line and not right.strip()
    if kind == "replacement" and all(words) and not ends_line and len(words) <= MAX_REPLACED_WORDS:
        # In lower case, so that `Am` is not read as a chord.
        phrase_line = around(f"[{' '.join(typed.lower().split())}]")
        if len(find_slots(phrase_line, phrases=True)) != len(find_slots(line, phrases=True)):
            phrase_line = line
        line = phrase_line if len(words) == 1 else line
    elif unfinished:
        line = left.strip() if tokenize(left) else _OPEN_LINE
    if prefix or ending or (kind == "replacement" and len(words) == 1 and not ends_line):
        phrase_line = ""
    blank = sum(token.key is None and token.end <= span.start for token in tokens)
    sides, lines = (left, typed, right), (line, phrase_line)
    return Target(kind, start, end, *sides, prefix, ending, chords, *lines, blank, unfinished)


def _read(row: str) -> _Row | None:
    if read_field(row) or (chord_row(row) and not could_be_sung(row) and "[" not in row):
        return None
    slots = [(range(slot.start, slot.end), slot.text) for slot in find_slots(row, phrases=True)]
    for own, text in slots:
        inside = "_" * len(own) if text == PLAIN_BLANK else f" {row[own.start + 1 : own.stop - 1]} "
        row = row[: own.start] + inside + row[own.stop :]
    (sung, chords), brackets = read_row(row), bracketed_spans(row)
    unsung = {column for own in brackets for column in own}
    columns = [column for column in range(len(row)) if column not in unsung]
    if not sung:
        sung = "".join(row[column] for column in columns)
        if not slots and (tokenize(sung) or (brackets and not chords)):
            return None
    changed = "".join(
        " " if row[at].isspace() else "=" if row[at] == own else "x"
        for at, own in zip(columns, sung, strict=True)
    )
    marks = [
        range(columns[mark.start()], columns[mark.end() - 1] + 1)
        for mark in re.finditer("x(?: *+x)*+", changed)
    ]
    return _Row(sung, columns, brackets, marks, [own for own, text in slots if text != PLAIN_BLANK])


def _choose(
    row: _Row, tokens: list[Token], first: int, last: int, whole_word: bool
) -> tuple[Kind, range, str, str]:
    """The kind, the span in the sung text, and the letters before and after a blank."""
    for own in row.replaced:
        span = range(bisect_left(row.columns, own.start), bisect_left(row.columns, own.stop))
        if span.start <= first <= last <= span.stop:
            return "replacement", span, "", ""
    selected = [token for token in tokens if token.start < last and first < token.end]
    blanks = [token for token in tokens if token.key is None]
    edges = {edge for blank in blanks for edge in (blank.start, blank.end)}
    if len(selected) > 1 or any(t.key and edges.isdisjoint((t.start, t.end)) for t in selected):
        return "replacement", range(selected[0].start, selected[-1].end), "", ""
    if blanks:
        blank = min(blanks, key=lambda own: max(own.start - first, first - own.end))
        start = next((t.start for t in tokens if t.key and t.end == blank.start), blank.start)
        stop = next((t.end for t in tokens if t.key and t.start == blank.end), blank.end)
        prefix, ending = row.sung[start : blank.start], row.sung[blank.end : stop]
        return "blank", range(start, blank.end), prefix, ending
    if word := next((token for token in reversed(tokens) if token.end <= first), None):
        span, between = range(word.start, word.end), row.sung[word.end : first]
        if whole_word and " " not in between and (between or listed(word.key or "")):
            return "replacement", span, "", ""
        if not between:
            return "next", span, row.sung[word.start : word.end], ""
    return "next", range(first, first), "", ""


def _without_quotes(sung: str, tokens: list[Token]) -> list[Token]:
    """The tokenizer takes any apostrophe beside a word for a part of it, as in `'til` or `ol'`."""
    bare, is_quoting = list[Token](), False
    for key, start, end in tokens:
        is_ending = bool(bare) and bare[-1].end == start
        if key and sung[start] in APOSTROPHES and not (is_ending or key in _NO_FIRST_LETTERS):
            start, is_quoting = start + 1, True
        if key and sung[end - 1] in APOSTROPHES:
            if is_quoting or not (key.endswith("in") or key in _NO_LAST_LETTERS):
                end -= 1
            is_quoting = False
        bare.append(Token(key, start, end))
    return bare
