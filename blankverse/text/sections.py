"""Finds section labels, repeat marks and directions to the performers, none of which are sung."""

import re

from blankverse.text.names import introduces_speech, is_names

_SECTIONS = frozenset(
    """chorus choruses chours chrous prechorus postchorus verse verses hook prehook bridge refrain
    intro outro interlude instrumental solo coda tag breakdown ending vamp turnaround riff reprise
    buildup spoken repeat repeats adlib adlibs misc stanza acapella modulation keychange
    couplet pont strophe refrein refräng refren estribillo coro precoro verso estrofa puente
    refrão ritornello strofa zwrotka припев куплет проигрыш вступление 副歌 主歌 间奏 間奏 前奏
    サビ 후렴 간주""".split()
)
VERSE = "verse"
_OTHER_NAMES = {"soc": "chorus", "sob": "bridge"} | dict.fromkeys(
    "verses stanza couplet strophe verso estrofa strofa zwrotka куплет 主歌".split(), VERSE
)
_SELDOM_SUNG = frozenset("chorus verse intro outro interlude instrumental repeat repeats".split())
_OPENS_NO_SECTION = frozenset({"repeat", "repeats", "end"})
_INSTRUMENTS = frozenset(
    """guitar guitars piano keyboard keys organ synth bass drum drums percussion sax saxophone
    harmonica fiddle violin banjo mandolin trumpet horn horns flute strings steel band""".split()
)
_DIRECTIONS = _INSTRUMENTS | frozenset(
    """break end fade fades fading fadeout music rap talking laughs laughter applause pause
    intermediate bis twice mute muted softly tacet""".split()
)
"""These words can also be sung, so they are labels only in brackets or before a colon."""
_PREFIXES = _INSTRUMENTS | frozenset(
    """pre pré post first second third fourth fifth last final st nd rd th double half alt alternate
    main short extended optional opening closing musical vocal lead
    acoustic electric palm""".split()
)
_SUFFIXES = frozenset(
    """a b c d i ii iii iv v vi x one two three four five six seven eight once time times s and then
    to til till until out in only again above as from the top line lines part bar bars section word
    with over of plays playing all both more w""".split()
)
LABEL_OPENERS = _SECTIONS | _DIRECTIONS | _PREFIXES | {"v", "vs", "ch", "pc", "middle", "ad", "key"}
"""The first words of labels, apart from numbers."""
_QUALIFIERS = _SECTIONS | _DIRECTIONS | _PREFIXES | _SUFFIXES
_MAX_LABEL_CHARACTERS = 80
_ECHO_CHARACTERS = 40

_WORD = re.compile(r"[^\W\d]+(?=[xX]\d)|[^\W\d]++|\d++")
_ABBREVIATION = (
    r"^(?:(?:vs?|ch)\.? ?(?=\d)|pc\b|middle (?:8|eight)|ad.?libs?|key change(?: to \S++)?)"
)
_NAME_END = re.compile(r"[:：()\[\]–—]|\s-|$")
_UP_TO_WORDS = r"\s*+(?:\([^()]*+\)\s*+)?[:：)]"
_COUNT = r"(?:[x×] ?\d\d?|\d\d? ?[x×](?:'s)?)"
_REPEAT_COUNT = rf"(?i)\W*+(?:{_COUNT}|(?:\d\d?|two|three|four) times|twice|bis)\W*+"
# `10x` is sung inside a line, and so are `4 x 4` and `X5`.
_BARE_COUNT = (
    rf"(?:- ?|\*)?(?<![\w'’])(?<!\d )(?:(?i:{_COUNT})(?: ?[-*]|(?=\W*+$))|[x×] ?\d\d?\b)"
    r"|\|\|?:|:\|\|?"
)
_STANZA_NUMBER = r"(?:\A|(?<=\n\n))(\d\d?)(?::| -)?(?=[ \t]++\W?[A-Z])"
_DIGIT_OR_BAR = re.compile(r"[\d|]")
_IN_PARENTHESES = r"\([^()]{1,80}+\)"


def is_label(row: str) -> bool:
    """Whether the whole row names a section, or directs the performers."""
    return 0 < label_length(row) == len(row)


def section_named(label: str) -> str | None:
    """The kind of section that a label opens, such as `prechorus` for `[Pre-Chorus 2]`."""
    words = _WORD.findall(re.sub(r"\b(pre|post)\W", r"\1", label.lower().replace("_", " ")))
    if _OPENS_NO_SECTION.intersection(words):
        return None
    names = (_OTHER_NAMES.get(word, word) for word in words)
    return next((name for name in names if name in _SECTIONS), None)


def is_singer(row: str) -> bool:
    """Whether the row only says who sings next, as `John Lennon:` does."""
    name, colon, rest = row.rpartition(":")
    if not colon or _WORD.search(rest) or len(name.replace("&", " ").split()) > 3:
        return False
    if " the " in f" {name} " or " of " in f" {name} ":
        return False
    is_one_name = name[:1].isupper() and " " not in name and "_" not in name
    return (is_one_name or is_names(name)) and not introduces_speech(name)


def label_length(row: str) -> int:
    """How many characters at the start of the row are a label, such as `Verse 1:`."""
    first = _WORD.search(row)
    if not first or not (first[0].lower() in LABEL_OPENERS or first[0].isdigit()):
        return 0
    name_end = _NAME_END.search(row, first.start())
    assert name_end is not None
    opening, rest = row[: first.start()].strip(" \"'“‘"), row[name_end.start() :]
    name, ends_with_colon = row[first.start() : name_end.start()], row.rstrip().endswith(":")
    is_short = len(row.strip()) <= _MAX_LABEL_CHARACTERS and "_" not in row
    has_words = bool(_WORD.search(rest))
    if ends_with_colon and is_short and first[0].lower() in _SECTIONS and len(name.split()) < 4:
        return len(row)
    if is_short and opening.endswith("(") and re.fullmatch(_IN_PARENTHESES, row.strip()):
        words = [word for word in _WORD.findall(row.lower()) if word not in _PREFIXES]
        if words and words[0] in _SELDOM_SUNG and "me" not in words:
            return len(row)
    if not _names_section(name, is_marked=ends_with_colon or bool(opening and not has_words)):
        return 0
    remark = re.sub(_IN_PARENTHESES, "", rest)
    if not has_words or (is_short and (ends_with_colon or not _WORD.search(remark))):
        return len(row)
    # What follows a dash, or a colon inside brackets, is often the singer or a direction.
    if is_short and (opening or not rest.startswith(":")) and _describes_section(remark):
        return len(row)
    lead = re.match(_UP_TO_WORDS, rest)
    return name_end.start() + lead.end() if lead else 0


def is_repeat_count(text: str) -> bool:
    return bool(re.fullmatch(_REPEAT_COUNT, text))


def blank_out_marks(row: str) -> str:
    """Put spaces in place of repeat marks and directions, so that the words keep their columns."""
    if "(" in row:
        row = re.sub(_IN_PARENTHESES, lambda m: " " * len(m[0]) if _is_mark(m) else m[0], row)
    if not _DIGIT_OR_BAR.search(row):
        return row
    return re.sub(_BARE_COUNT, lambda mark: " " * len(mark[0]), row)


def blank_out_stanza_numbers(text: str) -> str:
    """Hymnals number stanzas without a full stop. Such numbers count if both 1 and 2 are there."""
    if "\n\n2" not in text or not {"1", "2"} <= {*re.findall(_STANZA_NUMBER, text)}:
        return text
    return re.sub(_STANZA_NUMBER, lambda number: " " * len(number[0]), text)


def _is_mark(remark: re.Match[str]) -> bool:
    if not (is_repeat_count(remark[0]) or is_label(remark[0])):
        return False
    # Backing singers echo the line's words, as in `Shake it, break it (break it)`.
    row, start, end = remark.string, remark.start(), remark.end()
    nearby = f" {row[max(start - _ECHO_CHARACTERS, 0) : start]}{row[end : end + _ECHO_CHARACTERS]}"
    return f" {remark[0][1:-1].lower()}" not in nearby.lower()


def _names_section(name: str, is_marked: bool) -> bool:
    if len(name) > _MAX_LABEL_CHARACTERS:
        return False
    words = _WORD.findall(re.sub(_ABBREVIATION, "verse ", name.lower()))
    words = [word for word in words if not word.isdigit()]
    if not _QUALIFIERS.issuperset(words) or (len(words) > 1 and len(set(words)) == 1):
        return False
    if not is_marked and name.rstrip().endswith((",", "!", "?", ";")):
        return False
    for word in words:
        if word in _SECTIONS or (is_marked and word in _DIRECTIONS):
            return True
        if word not in _PREFIXES:
            return False
    return False


def _describes_section(remark: str) -> bool:
    words = _WORD.findall(remark.lower())
    return (
        (len(words) <= 6 and is_names(remark))
        or (len(words) <= 2 and remark.rstrip().endswith(")"))
        or remark.rstrip().endswith("-")
        or all(word in _QUALIFIERS or word.isdigit() for word in words)
    )
