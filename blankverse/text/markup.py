"""Removes the markup around a song's rows: HTML, time stamps, subtitle cues and escapes.

Each function keeps every `\\n`, so that a row keeps its number.
"""

import re
import unicodedata

from blankverse.request import MAX_LINE_CHARACTERS
from blankverse.text.formats import HTML_TAGS

LINE_BREAK = "\v"
"""Stands for a line break inside a row, such as `<br>`."""

# Editors and old programs leave invisible characters, and East Asian keyboards type wide brackets.
_INVISIBLE = re.compile("[\0\x1a\x1f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffc]")
_LATIN_JOINER = r"(?<=[A-Za-z])[\u200c\u200d]++"
# Lyrics sites watermark their text with Cyrillic and Greek letters that look like Latin ones.
_HOMOGLYPHS = "аеорсухіјѕАВЕКМНОРСТХІοΟ"
_TO_LATIN = str.maketrans(_HOMOGLYPHS, "aeopcyxijsABEKMHOPCTXIoO")
_HOMOGLYPH = f"[{_HOMOGLYPHS}]"
_MIXED_WORD = rf"\b(?=[{_HOMOGLYPHS}'’]{{0,30}}+[A-Za-z])[A-Za-z{_HOMOGLYPHS}'’]{{2,40}}+\b"

_OTHER_BREAK = "[\v\f\x1c-\x1e\x85\u2028\u2029]"
_ENTITY = r"&#?\w{1,30};"
_ESCAPE = r"(?i)\\u(?!d[89a-f])([0-9a-f]{4})"
_HIDDEN_ELEMENT = r"(?i)<!--[^<>]*-->|<(script|style|r[tp])\b[^<>]*+>[^<]*+</\1>"
_BREAK_TAG = r"(?i)</?br\b[^<>]*+>|</(?:p|div|li|tr|h[1-6])>"
# ChordPro's markup adds `tt`, `sym` and `strut`, and WebVTT's adds `c`, `v` and `lang`.
_TAG = (
    rf"(?i)</?(?:(?:{HTML_TAGS}|tt|sym|strut)(?:\s[^<>=]*+=[^<>]*+)?\s*+/?"
    r"|(?:c|v|lang)(?:[.\s][^<>\n]*+)?)>|\[/?(?:tab|b(?=\][^\[\n]*+\[/b)|(?<=/)b)\]"
)
# Ultimate Guitar tags every chord. One that touches a word is inline, and keeps its brackets.
_TAGGED_CHORD = r"\[ch\]([^\[\]\n]*+)\[/ch\](?=([^\W\dx])?)"

_CLOCK = r"\d++:\d\d?(?:[.:,]\d++){0,2}"
_ROW_STAMP = rf"(?m)^[ \t]*+\[(?:{_CLOCK}|\d++,\d++\])"
_STAMP = rf"[\[<]{_CLOCK}(?:-\d++)?[\]>]"
# Karaoke dialects of LRC give each row and each word a start and a length.
_STAMP_WITH_LENGTH = r"[\[<(][\d.]++,[\d.]++(?:,\d++)?[\]>)]"
_VOICE = r"(?m)^[ \t]*+(?:[vV]\d++|[MFD]|[男女合])[ \t]*+[:：]"
_CUE_TIMES = rf"[ \t]*+{_CLOCK}(?:[ \t]*+--?>[ \t]*+{_CLOCK}.*+|(?<=\.\d{{3}}),{_CLOCK}[ \t]*+)"
_CUE = (
    rf"(?m)^(?:(?:(?:\A|(?<=\n\n)).++|[ \t]*+\d++[ \t]*+\n?)\n)?{_CUE_TIMES}$"
    r"|(?:\A\s*+WEBVTT|(?<=\n\n)(?:NOTE|STYLE|REGION))\b.*+(?:\n(?!.*-->).++)*+"
)
_CUE_DECORATION = r"(?m)^[ \t]*+(?:-|>>|#) ++| #$"


def normalize(text: str) -> str:
    """The text in NFC with `\\n` between rows, and without invisible or disguised characters."""
    rows = _INVISIBLE.sub("", text).splitlines()
    if text.isascii():
        return "\n".join(rows)
    # NFC takes quadratic time on a long run of accents. Word keys are normalized in any case.
    text = "\n".join(
        unicodedata.normalize("NFC", row) if len(row) <= MAX_LINE_CHARACTERS else row
        for row in rows
    )
    if "\u200c" in text or "\u200d" in text:
        text = re.sub(_LATIN_JOINER, "", text)
    if re.search(_HOMOGLYPH, text):
        text = re.sub(_MIXED_WORD, lambda word: word[0].translate(_TO_LATIN), text)
    return text.replace("［", "[").replace("］", "]")


def split_rows(text: str) -> list[str]:
    """As an editor shows them. Any other line break becomes a space, so that columns are kept."""
    return [re.sub(_OTHER_BREAK, " ", row) for row in re.split(r"\r\n?|\n", text)]


def strip_markup(text: str) -> tuple[str, bool]:
    """The normalized text without its markup, and whether its rows were timed."""
    has_cues = ("->" in text or ":00:" in text) and bool(re.search(f"(?m)^{_CUE_TIMES}$", text))
    if has_cues:
        text = re.sub(_CUE, empty_rows, re.sub(r"(?m)^[ \t]++$", "", text))
    if "&" in text or "\\" in text:
        text = _unescape(text)
    if "<" in text or "[/" in text:
        text = re.sub(_HIDDEN_ELEMENT, empty_rows, text)
        text = re.sub(_BREAK_TAG, lambda tag: LINE_BREAK + empty_rows(tag), text)
        text = re.sub(_TAGGED_CHORD, lambda tag: f"[{tag[1]}]" if tag[2] else tag[1], text)
        text = re.sub(_TAG, empty_rows, text)
    stamped_rows = len(re.findall(_ROW_STAMP, text)) if "[" in text else 0
    if stamped_rows == 1:  # A whole file was joined into one row.
        text = re.sub(rf"(?<=[^\s\]]) ?\[{_CLOCK}\]", LINE_BREAK, text)
    if ":" in text and ("[" in text or "<" in text):
        text = re.sub(_STAMP, "", text)
    if stamped_rows:
        text = re.sub(_VOICE, "", re.sub(_STAMP_WITH_LENGTH, "", text))
    if has_cues:
        text = re.sub(_CUE_DECORATION, "", text)
    return text, has_cues or stamped_rows > 0


def empty_rows(match: re.Match[str]) -> str:
    """The replacement that deletes a match, but leaves the rows that it spans."""
    return "\n" * match[0].count("\n")


def _unescape(text: str) -> str:
    import html

    def inside_row(characters: str) -> str:
        return normalize(f"{characters}.")[:-1].replace("\n", LINE_BREAK)

    text = re.sub(_ENTITY, lambda entity: inside_row(html.unescape(entity[0])), text)
    return re.sub(_ESCAPE, lambda escape: inside_row(chr(int(escape[1], 16))), text)
