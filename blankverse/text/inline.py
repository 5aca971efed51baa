"""Separates one row's sung words from the chords, labels and marks that are written among them."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from blankverse.chords.keys import Key
from blankverse.chords.rows import Placed, bracketed_chords, numbered_chord
from blankverse.chords.symbols import Chord, parse_any_case, parse_chord
from blankverse.phonetics.dictionary import listed
from blankverse.text.sections import blank_out_marks, is_label, is_singer, label_length
from blankverse.text.tokenizer import word_key

_BRACKETED = r"\[([^\[\]]*+)\]|\{[^{}]*+\}"
_IN_PARENTHESES = r"\(([^\s()]{1,20}+)\)"
# OnSong sets a row's colour and style with prefixes. `*laughs*` is not one of them.
_STYLE = r"\s*+(?:[&>]#?\w++:|[/!](?=\S)|\*(?=[^\s*][^*]*+$)){1,6}"
_VERSE_NUMBER = r"\s*+(?:\(?[12]?\d\.?\)|[12]?\d\.)(?=\s*+[^\s\d.])"
_NO_WORDS = (
    r"\W*+(?:\d\d?|[Nn][./]?[Cc]|(?!I\b|L\b)(?:XL|L?X{0,3})(?:I[VX]|V?I{0,3})|I(?=\.(?!\.)))?\W*+"
)
_MUSIC_NOTES = "[♪♫♬♩]"
_DASHES = r"\s*+[-–][-–\s]*+"
_HYPHENATED = rf"(?<![\w'’])[^\W\d_]++(?:['’][a-z]++)?(?:{_DASHES}[^\W\d_]++(?:['’][a-z]++)?)++"
_MAX_SYLLABLES = 8


def read_row(row: str, key: Key | None = None) -> tuple[str, list[Placed]]:
    """A row's sung words, if any, and its inline chords, placed at columns of those words."""
    if style := re.match(_STYLE, row):
        row = _blank_out(row, style.end())
    row = _with_square_brackets(row)
    words, chords = _take_brackets(row, key) if "[" in row or "{" in row else (row, [])
    if not words.isascii():
        words = re.sub(_MUSIC_NOTES, " ", words)
    # A word with a chord on it is sung, even if it could name a section.
    is_played = bool(chords) and chords[0].column < len(words.rstrip(" :")) and ":" not in words
    label = 0 if is_played and not words[: chords[0].column].strip() else label_length(words)
    words = _blank_out(words, label)
    if number := re.match(_VERSE_NUMBER, words):
        words = _blank_out(words, number.end())
    words = blank_out_marks(words)
    is_unsung = not chords and (is_singer(words) or (label and is_label(words)))
    if is_unsung or re.fullmatch(_NO_WORDS, words):
        words = ""
    return words, chords


def bracketed_spans(row: str) -> list[range]:
    """The columns that `read_row` takes out. Those that remain are its words' columns, in order."""
    found = re.finditer(_BRACKETED, _with_square_brackets(row))
    return [range(*brackets.span()) for brackets in found if not _is_blank(brackets)]


def _with_square_brackets(row: str) -> str:
    """Ukulele songbooks put chords in parentheses."""
    if "(" not in row or "[" in row:
        return row
    return re.sub(_IN_PARENTHESES, lambda m: f"[{m[1]}]" if parse_chord(m[1]) else m[0], row)


def _is_blank(brackets: re.Match[str]) -> bool:
    return brackets[1] is not None and brackets[1].strip(" _").lower() in ("", "mask")


def _blank_out(row: str, length: int) -> str:
    return " " * length + row[length:]


def _take_brackets(row: str, key: Key | None) -> tuple[str, list[Placed]]:
    """Brackets hold chords, blanks or remarks. Only the blanks stay in the row."""
    chords, removed = list[Placed](), 0

    def take(brackets: re.Match[str]) -> str:
        nonlocal removed
        if _is_blank(brackets):
            return brackets[0]
        if (content := brackets[1]) is not None:
            found: Sequence[Chord | None] = bracketed_chords(content) or [
                numbered_chord(content, key) or parse_any_case(content)
            ]
            chords.extend(Placed(chord, brackets.start() - removed) for chord in found if chord)
        removed += len(brackets[0])
        return ""

    return re.sub(_BRACKETED, take, row), chords


def join_syllables(words: str, chords: list[Placed]) -> tuple[str, list[Placed]]:
    """Rejoin the words that a sheet stretches with dashes to fit its chords, as in `bro - ken`."""
    if not chords or not ("-" in words or "–" in words):
        return words, chords
    columns = {column for _, column in chords}
    deleted: set[int] = set()
    for run in re.finditer(_HYPHENATED, words):
        parts = re.split(_DASHES, run[0])
        dashes = [
            range(run.start() + dash.start(), run.start() + dash.end())
            for dash in re.finditer(_DASHES, run[0])
        ]
        has_chord = [not columns.isdisjoint((*dash, dash.stop)) for dash in dashes]
        # A hyphen with a space only after it seldom stands between two words.
        is_split = any(has_chord) or re.search(r"\w- ", run[0]) is not None
        first = 0
        while first < len(dashes):
            last = _last_syllable(parts, first, is_split)
            inside = range(first, last)
            # A plain hyphen with no chord at it is the writer's own spelling.
            if any(has_chord[dash] or len(dashes[dash]) > 1 for dash in inside):
                deleted.update(*(dashes[dash] for dash in inside))
            first = last + 1
    kept = [column for column in range(len(words)) if column not in deleted]
    moved = [Placed(chord, bisect_left(kept, column)) for chord, column in chords]
    return "".join(words[column] for column in kept), moved


def _last_syllable(parts: list[str], first: int, is_split: bool) -> int:
    """The index of the last part of the word that begins with `parts[first]`."""
    if not first and is_split and _is_unlisted_word(parts):
        return len(parts) - 1
    for last in range(min(len(parts), first + _MAX_SYLLABLES) - 1, first, -1):
        syllables = parts[first : last + 1]
        if _could_be_syllables(syllables) and _is_word("".join(syllables)):
            return last
    return first


def _is_unlisted_word(parts: list[str]) -> bool:
    """A word that the dictionary lacks shows by a syllable that is neither a word nor an `ooh`."""
    later = parts[1:]
    if len(parts) > _MAX_SYLLABLES or not all(map(str.islower, later)):
        return False
    is_held_vowel = any(re.fullmatch("[aeiouhwym]+", part) for part in later)
    return _could_be_syllables(parts) and not is_held_vowel and not all(map(_is_word, later))


def _could_be_syllables(parts: list[str]) -> bool:
    """They are not one word repeated, a word spelled out, or words with capitals of their own."""
    if len({part.lower() for part in parts}) == 1 or max(map(len, parts)) == 1:
        return False
    return "".join(parts).isupper() or (
        parts[-1].islower() and not (parts[0] == "I" and _is_word(parts[1]))
    )


def _is_word(text: str) -> bool:
    key = word_key(text)
    return bool(listed(key) or (key.endswith("in") and listed(f"{key}g")))
