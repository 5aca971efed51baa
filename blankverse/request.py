"""What a caller can ask. Each option is declared here once.

Validation, the command's flags, batch files and the gRPC mapping all follow from `Request`. A new
option needs a field here, and a field of the same name in `blankverse.proto`.
"""

import io
import math
import re
from contextlib import suppress
from functools import partial
from itertools import islice
from numbers import Integral, Real
from os import PathLike
from typing import IO, Annotated, Any, NamedTuple, cast, get_args

import msgspec

from blankverse.errors import AudioError, RequestError

MAX_LINE_CHARACTERS = 2000
MAX_BLANKS = 50
MAX_SUGGESTIONS = 1000
MAX_PHRASE_WORDS, MAX_PHRASE_BLANKS, MAX_PHRASES, MAX_REPLACED_WORDS = 5, 8, 100, 12
MAX_AUDIO_BYTES = 2**31
_MAX_NUMBER, _CHUNK_BYTES = 1e9, 2**20
# Python decodes an invalid byte, in a command's argument for example, to a lone surrogate.
_SURROGATE = re.compile(r"[\ud800-\udfff]")

Audio = str | PathLike[str] | bytes
"""The path of an audio file, or its content."""


class SongId(msgspec.Struct, frozen=True):
    """Names a recording that was uploaded to a server."""

    value: str


class Section(NamedTuple):
    """The part of a recording that counts, in seconds. Without a duration it runs to the end."""

    start: float = 0.0
    duration: float | None = None


class Option(NamedTuple):
    help: str
    metavar: str = ""
    """The value's name in `--help`."""
    low: float = 0
    high: float = math.inf
    """The largest number allowed, or the most characters."""
    is_filter: bool = False
    has_flag: bool = True
    separator: str = ""
    """What joins the items of a list, where one may be given in place of text."""


def _text(help: str, metavar: str, most: int = MAX_LINE_CHARACTERS) -> Option:
    return Option(help, metavar, high=most)


def _words(help: str, metavar: str) -> Option:
    return Option(help, metavar, high=MAX_LINE_CHARACTERS, separator=", ")


def _lines(help: str) -> Option:
    return Option(help, "LINES", high=20_000, separator="\n")


def _filter(help: str, metavar: str, low: int = 0, high: int = 200, separator: str = "") -> Option:
    return Option(help, metavar, low, high, is_filter=True, separator=separator)


class Request(msgspec.Struct, frozen=True):
    """`None` gives an option its default. Lists and open files are turned into text and bytes."""

    line: Annotated[str, Option("the text with blanks", high=MAX_LINE_CHARACTERS, has_flag=False)]
    n: Annotated[int, Option("how many words", "N", 1, MAX_SUGGESTIONS)] = 20
    audio: Annotated[Audio | None, Option("the song, in any usual format", "FILE")] = None
    start: Annotated[float, Option("use the audio from 45 or 0:45 on", "TIME")] = 0.0
    duration: Annotated[float | None, Option("use only this much of it", "TIME")] = None
    music_strength: Annotated[float, Option("how much the music counts, to 5", "X", 0, 5)] = 1.0
    surprise: Annotated[float | None, Option("from 0, familiar, to 1, strange", "X", 0, 1)] = None
    explicit: Annotated[bool, Option("allow profanity")] = False
    chords: Annotated[str, _words('such as "Am F C G"', "CHORDS")] = ""
    key: Annotated[str | None, _text("the song's key, if the chords leave it open", "KEY")] = None
    before: Annotated[str, _lines("the song's earlier lines")] = ""
    theme: Annotated[str, _words('such as "winter, leaving"', "WORDS")] = ""
    blend: Annotated[Audio | None, Option("a second song to mix into the first", "FILE")] = None
    blend_share: Annotated[float, Option("the second song's share of the music", "X", 0, 1)] = 0.5
    rhyme: Annotated[str, _filter("rhyme with it", "WORD")] = ""
    near_rhyme: Annotated[str, _filter("nearly rhyme with it, as time and line", "WORD")] = ""
    vowel_rhyme: Annotated[str, _filter("share its vowels, as time and night", "WORD")] = ""
    multi_rhyme: Annotated[str, _filter("share its last two or three vowels", "WORDS")] = ""
    syllables: Annotated[int | None, _filter("have this many syllables", "N", 1, 12)] = None
    stress: Annotated[str, _filter("have these stresses: 01 for away; x is either", "DIGITS")] = ""
    starts_with: Annotated[str, _filter("begin with these letters", "TEXT")] = ""
    exclude: Annotated[str, _filter("are none of these", "WORDS", 0, 20_000, ", ")] = ""
    offset: Annotated[int, Option("skip this many words, for the next page", "N")] = 0
    song_id: Annotated[str | None, Option("an upload, in place of audio", has_flag=False)] = None
    blend_song_id: Annotated[str | None, Option("the same for blend", has_flag=False)] = None
    after: Annotated[str, _lines("the lines that follow")] = ""
    my_words: Annotated[str, _words("your own names and slang, to rank too", "WORDS")] = ""
    fast: Annotated[bool, Option("use the LSTMs alone: quicker, but with less sense")] = False
    sung_rhyme: Annotated[str, _filter("rhyme with it as songs do, perfect or slant", "WORDS")] = ""
    phrases: Annotated[bool, Option("let a blank take up to five words")] = False
    fit_line: Annotated[str, _text("have this line's syllables, and its stresses", "LINE")] = ""
    style: Annotated[str, _words('such as "country, sad", with audio or without', "TAGS")] = ""

    def __post_init__(self) -> None:
        for name, field in FIELDS.items():
            if (value := getattr(self, name)) is not field.default:
                msgspec.structs.force_setattr(self, name, value := field.plain(value))
                field.check(value)
        check_range("offset", self.offset, 0, MAX_SUGGESTIONS - self.n)
        if self.phrases and self.offset + self.n > MAX_PHRASES:
            raise RequestError(f"A blank has at most {MAX_PHRASES} phrases. Lower n or offset.")
        if self.song is None and self.second_song is not None:
            raise RequestError("blend mixes a second song into the first. Give audio too.")
        if self.song is None and self.section != Section():
            raise RequestError("start and duration pick a part of the audio. Give audio too.")

    @property
    def song(self) -> Audio | SongId | None:
        return SongId(self.song_id) if self.song_id else self.audio

    @property
    def second_song(self) -> Audio | SongId | None:
        return SongId(self.blend_song_id) if self.blend_song_id else self.blend

    @property
    def section(self) -> Section:
        return Section(self.start, self.duration)

    @property
    def filters(self) -> dict[str, str | int]:
        """Those that are set, in the order of their fields."""
        return {name: value for name in _FILTERS if (value := getattr(self, name))}


class Field(NamedTuple):
    """One of `Request`'s fields, as its declaration describes it."""

    name: str
    kinds: tuple[Any, ...]
    """The members of its type, if that is a union."""
    default: Any
    option: Option

    def plain(self, value: Any) -> Any:
        """The value in the field's own type, if it was given in another form that is allowed."""
        if value is None and self.default is not msgspec.NODEFAULT:
            return self.default
        if bytes in self.kinds:
            return plain_audio(value)
        is_list = self.option.separator and isinstance(value, list | tuple | set | frozenset)
        if is_list and all(isinstance(item, str) for item in value):
            items = value if isinstance(value, list | tuple) else sorted(value)
            return self.option.separator.join(item.rstrip("\r\n") for item in items)
        return value

    def check(self, value: Any) -> None:
        name, low, high = self.name.replace("_", " "), self.option.low, self.option.high
        if value is None and type(None) in self.kinds:
            return
        if bytes in self.kinds:
            if not isinstance(value, str | PathLike | bytes):
                raise RequestError(f"{name} must be an audio file's path or bytes, or the file.")
        elif str in self.kinds:
            check_text(name, value, high)
        elif bool not in self.kinds:
            check_range(name, value, low, high, whole=int in self.kinds)
        elif not isinstance(value, bool):
            raise RequestError(f"{name} must be true or false.")


FIELDS = {
    field.name: Field(field.name, get_args(kind) or (kind,), field.default, option)
    for field in msgspec.structs.fields(Request)
    for kind, option in [get_args(field.type)]
}
_FILTERS = [name for name, field in FIELDS.items() if field.option.is_filter]


def plain_audio[Other](audio: IO[bytes] | Other) -> bytes | Other:
    """An open file gives all its bytes, however much of it has been read before."""
    if isinstance(audio, bytearray | memoryview):
        return bytes(audio)
    file: Any = audio
    if not hasattr(file, "read"):
        return cast(Other, audio)
    try:
        with suppress(AttributeError, io.UnsupportedOperation):
            file.seek(0)
        if not isinstance(file.read(0), bytes):
            raise RequestError("The audio file was opened as text. Open it with the mode 'rb'.")
        chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
        return b"".join(islice(chunks, MAX_AUDIO_BYTES // _CHUNK_BYTES + 1))
    except (OSError, ValueError) as error:
        raise AudioError(f"Cannot read the audio file: {error}. Give its path.") from error


def check_options(**options: object) -> None:
    """Check values that another call shares with `Request`."""
    for name, value in options.items():
        FIELDS[name].check(value)


def check_text(name: str, text: str, most: float) -> None:
    if not isinstance(text, str):
        raise RequestError(f"{name} must be text, not {type(text).__name__}.")
    if len(text) > most:
        raise RequestError(
            f"The {name} has {len(text):,} characters, and the limit is {most:,}. Shorten it."
        )
    if _SURROGATE.search(text):
        raise RequestError(f"The {name} holds bytes that are not text. Give it in UTF-8.")


def check_range(name: str, value: float, low: float, high: float, *, whole: bool = False) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float | Real):
        raise RequestError(f"{name} must be a number, not {type(value).__name__}.")
    if not low <= value <= high:
        bounds = f"from {low:g} to {high:g}" if high < math.inf else f"{low:g} or more"
        raise RequestError(f"{name} must be {bounds}, not {value}.")
    if value >= _MAX_NUMBER:
        raise RequestError(f"{name} cannot be as much as {value}. Give less.")
    if whole and not isinstance(value, int | Integral):
        raise RequestError(f"{name} must be a whole number, not {value}.")
