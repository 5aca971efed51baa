"""Finds the chords in one row of text: a row of chords alone, or chords in brackets among words."""

import re
from functools import lru_cache
from typing import NamedTuple

from blankverse.chords.keys import Key
from blankverse.chords.symbols import Chord, parse_any_case, parse_chord, pitch
from blankverse.errors import RequestError
from blankverse.request import MAX_LINE_CHARACTERS
from blankverse.text.sections import is_label, is_singer

# A row of chords begins with one, or else holds one with a capital. Most lyrics do neither.
_ROOT_AND_KIND = (
    r"[#b]?(?i:m|mi|min|minor|ma|maj|major|dim|aug|sus|add|alt|no|omit|o){0,3}(?![A-Za-z'])"
)
_SMALL_CHORD = re.compile(rf"\W*+[a-h]{_ROOT_AND_KIND}")
_CAPITAL_CHORD = re.compile(rf"[A-HАВСЕНＡ-Ｈ](?<![A-Za-z].){_ROOT_AND_KIND}")
_SPELLED_LETTERS = r"A|Hm|A B C(?: D)?"
_ONLY_CHORDS = r"\S\s\s|\s[-|]\s|[A-G][#b/]|[A-G]m?(?:7|sus|maj|add)|[A-G]m\W++[A-G]"
_NUMBERED = r"([b#♭♯]?)([1-7]|VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)([^/]*+)(?:/[b#♭♯]?[1-7])?"
_ROMAN = "I II III IV V VI VII".split()
_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
ROW_TOKEN = re.compile(r"[^\s|]+")
"""What stands between the spaces and bar lines of a row of chords."""
_JOINED = r"(?:[^\-–—,;>→.]|(?<=\d),(?=[#b\d])|-(?=\d))+"
_FILLER = r"(?i)\W*+(?:n\.?c|x\d*+|\d++x?|times|repeat|stop|hold|riff|once)?\W*+"
_REMARK = r"\([^()]*\)|(?<!\S)-[a-z0-9][^\-]*(?:-|$)"
_DECORATION = "()[]{}*~!?'\"/\\:;†-–—`"
_CHORD_ON_WORD = r"\w\W?\[[A-H]|\[[A-H][^\[\]]*+\]\W?\w"
_ALSO_WORDS = {"a", "am", "em", "e", "eh", "ah", "hm"}
# Russian and East Asian keyboards type letters that only look like the Latin ones.
_LOOKALIKES = str.maketrans("АВСЕН", "ABCEH") | {0xFEE0 + code: code for code in range(33, 127)}


class Placed(NamedTuple):
    chord: Chord
    column: int


class ChordRow(NamedTuple):
    chords: list[Placed]
    labelled: bool
    """Whether it names its own section, as `Intro: G D` does, and so stands over no words."""


def chord_row(row: str, key: Key | None = None) -> ChordRow | None:
    """None if the row is anything else, such as a lyric that starts with `A`.

    With a key, the chords may be Nashville numbers.
    """
    if key and (chords := _numbers_alone(row, key)):
        return ChordRow(chords, False)
    if not may_hold_chords(row) or len(row) > MAX_LINE_CHARACTERS:
        return None
    label, colon, rest = row.rpartition(":")
    if colon and "|" not in label and (chords := _chords_alone(rest)):
        # One chord after other words may be sung, as in `The answer is: A`.
        is_section = len(chords) > 1 or is_label(label + colon) or is_singer(label + colon)
        return ChordRow(chords, True) if is_section else None
    first = row.split(maxsplit=1)[0]
    if is_label(first) and (chords := _chords_alone(row.replace(first, "", 1))):
        return ChordRow(chords, True)
    return ChordRow(chords, False) if (chords := _chords_alone(row)) else None


def may_hold_chords(row: str) -> bool:
    """A quick test that every row of chords passes."""
    return bool(_CAPITAL_CHORD.search(row) or _SMALL_CHORD.match(row))


def could_be_sung(row: str) -> bool:
    """Whether a row of chords also reads as letters that are sung, as `A B C` and `F-A-B` do."""
    if re.search(_ONLY_CHORDS, row := row.strip()):
        return False
    tokens = row.split()
    is_progression = all(map(parse_chord, tokens)) and (len(set(tokens)) > 1 or len(tokens) == 1)
    return not is_progression or bool(re.fullmatch(_SPELLED_LETTERS, row))


def numbered_chord(symbol: str, key: Key | None) -> Chord | None:
    """A chord written as a degree of the key's major scale: a Nashville number, or a numeral."""
    if key is None or not (match := re.fullmatch(_NUMBERED, symbol)):
        return None
    accidental, degree, kind = match.groups()
    step = int(degree) - 1 if degree.isdigit() else _ROMAN.index(degree.upper())
    if kind == "-" or (degree.islower() and not kind.startswith(("m", "°", "dim"))):
        kind = "m" + kind.removeprefix("-")
    if kind.startswith(("#", "b")) or (chord := parse_chord("C" + kind)) is None:
        return None
    root = key.tonic + _MAJOR_SCALE[step] + pitch("C" + accidental)
    return chord._replace(symbol=symbol, root=root % 12)


def _numbers_alone(row: str, key: Key) -> list[Placed]:
    """A count such as `1 2 3 4` is sung. Chords are spread out, or have bar lines or a kind."""
    if not re.match(r"[\s|]*+[b#]?[1-7]", row) or re.fullmatch(r"\d++(?: \d++)++|\d{2,}", row):
        return []
    chords = [(numbered_chord(token[0], key), token.start()) for token in ROW_TOKEN.finditer(row)]
    placed = [Placed(chord, column) for chord, column in chords if chord]
    return placed if len(placed) == len(chords) else []


def _chords_alone(row: str) -> list[Placed]:
    if "(" in row or "-" in row:
        row = re.sub(_REMARK, _blank_remark, row)
    chords, words = list[Placed](), []
    for token in ROW_TOKEN.finditer(row):
        found = _read_token(token[0])
        if found is None:
            words.append(token)
            if len(words) > 2 + len(chords) and not parse_any_case(token[0]):
                return []
        else:
            chords += [Placed(chord, token.start() + column) for chord, column in found]
    if not chords and len(words) > 1 and not {word[0] for word in words} <= _ALSO_WORDS:
        lower = [Placed(chord, w.start()) for w in words if (chord := parse_any_case(w[0]))]
        return lower if len(lower) == len(words) else []
    # A stray word, such as `fade`, may stand among several chords. In `[G]Oh [D]`, it is sung.
    is_sung = any(re.search(_CHORD_ON_WORD, word[0]) for word in words)
    return chords if 3 * len(words) <= len(chords) and not is_sung else []


def _blank_remark(remark: re.Match[str]) -> str:
    attached = remark.start() and not remark.string[remark.start() - 1].isspace()
    has_chords = all(_read_token(token) is not None for token in remark[0].split())
    return remark[0] if attached or has_chords else " " * len(remark[0])


@lru_cache(maxsize=2**11)
def _read_token(token: str) -> tuple[Placed, ...] | None:
    """Its chords; none for a bar line, `x2` or `N.C.`; and None for a word."""
    token = token.translate(_LOOKALIKES)
    if chord := parse_chord(token):
        return (Placed(chord, 0),)
    if re.fullmatch(_FILLER, token):
        return ()
    chords = []
    for part in re.finditer(_JOINED, token):
        bare = part[0].strip(_DECORATION)
        chord = parse_chord(part[0]) or parse_chord(bare) or parse_chord(f"{bare})")
        if chord and not part[0].startswith("/"):  # A bass note alone is no new chord.
            chords.append(Placed(chord, part.start()))
        elif not chord and not re.fullmatch(_FILLER, part[0]):
            return None
    return tuple(chords)


def bracketed_chords(content: str) -> list[Chord] | None:
    """What `[content]` holds: chords, none for `[N.C.]`, or None if it is something else."""
    if content.startswith("*") or len(content) > MAX_LINE_CHARACTERS:  # ChordPro's annotations.
        return None
    if chord := parse_chord(content.strip()):
        return [chord]
    found = [
        _read_token(token) for token in ROW_TOKEN.findall(re.sub(_REMARK, _blank_remark, content))
    ]
    chords = [placed.chord for each in found for placed in each or ()]
    if None in found or not (chords or content.strip().upper() in ("N.C.", "N.C", "NC", "|", "/")):
        return None
    return chords


def read_progression(text: str) -> list[Chord]:
    """Chords as a writer lists them: `Am F C G`, `am, f, c, g` or `| Am | F |`."""
    chords = []
    for token in ROW_TOKEN.findall(text):
        found = _read_token(token)
        if found is None:
            found = _read_token(re.sub(r"(?:^|[,\-–—(\[])[a-h]", lambda m: m[0].upper(), token))
        if found is None:
            raise RequestError(f'{token[:30]!r} is not a chord. Write chords like "Am F C/E G7".')
        chords += [placed.chord for placed in found]
    return chords
