"""What callers ask, and what they get back. The JSON forms have the same names."""

import math
from numbers import Integral, Real
from os import PathLike
from typing import TypedDict

import msgspec

from blankverse.errors import RequestError

MAX_LINE_CHARACTERS = 2000
MAX_BLANKS = 50
MAX_SUGGESTIONS = 1000
MAX_MUSIC_STRENGTH = 5.0

Audio = str | PathLike[str] | bytes
"""The path of an audio file, or its content."""


class Section(msgspec.Struct, frozen=True):
    """The part of a recording that counts, in seconds. Without a duration it runs to the end."""

    start: float = 0.0
    duration: float | None = None

    def __post_init__(self) -> None:
        check_range("start", self.start, 0, math.inf)
        if self.duration is not None:
            check_range("duration", self.duration, 0, math.inf)


class Options(TypedDict, total=False):
    """`Request`'s fields after the line, as keyword arguments."""

    n: int
    audio: Audio | None
    start: float
    duration: float | None
    music_strength: float
    surprise: float | None
    explicit: bool


class Request(msgspec.Struct, frozen=True):
    line: str
    n: int = 20
    """How many words to offer for each blank."""
    audio: Audio | None = None
    start: float = 0.0
    duration: float | None = None
    music_strength: float = 1.0
    surprise: float | None = None
    """From 0, the likeliest words, to 1, the strangest that fit. None leaves it to the model."""
    explicit: bool = False
    """Whether profanity may be offered."""

    def __post_init__(self) -> None:
        if not isinstance(self.line, str):
            raise RequestError('line must be text, such as "The ___ in my heart".')
        if len(self.line) > MAX_LINE_CHARACTERS:
            raise RequestError(
                f"The line has {len(self.line):,} characters, and the limit is "
                f"{MAX_LINE_CHARACTERS:,}. Give one line at a time."
            )
        check_count(self.n)
        check_range("music strength", self.music_strength, 0, MAX_MUSIC_STRENGTH)
        if self.surprise is not None:
            check_range("surprise", self.surprise, 0, 1)
        if not isinstance(self.explicit, bool):
            raise RequestError("explicit must be true or false.")
        if not isinstance(self.audio, str | PathLike | bytes | None):
            raise RequestError("audio must be the path of an audio file, or its bytes.")
        if self.section != Section() and self.audio is None:
            raise RequestError("start and duration pick a part of the audio. Give audio too.")

    @property
    def section(self) -> Section:
        return Section(self.start, self.duration)


class Suggestion(msgspec.Struct, frozen=True):
    word: str
    score: float
    """Higher is better. Scores compare within one list only."""
    atypical: bool
    """Whether the word is outside those that most songs use."""


class Blank(msgspec.Struct, frozen=True):
    start: int
    end: int
    """Offsets in the line, in code points."""
    suggestions: list[Suggestion]

    @property
    def words(self) -> list[str]:
        return [suggestion.word for suggestion in self.suggestions]


class Completion(msgspec.Struct, frozen=True):
    model: str
    """The fingerprint of the bundle that answered."""
    unknown: list[str]
    """Words of the line that the model has not learned, as they were typed."""
    blanks: list[Blank]


def check_count(n: int) -> None:
    check_range("n", n, 1, MAX_SUGGESTIONS)
    if not isinstance(n, Integral):
        raise RequestError(f"n must be a whole number, not {n}.")


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise RequestError(f"{name} must be a number, not {type(value).__name__}.")
    if not lowest <= value <= highest or not value < 1e9:
        bounds = f"from {lowest:g} to {highest:g}" if highest < math.inf else f"{lowest:g} or more"
        raise RequestError(f"{name} must be {bounds}, not {value}.")
