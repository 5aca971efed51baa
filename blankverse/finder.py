"""The calls that a word-finder answers, whether its model is in this process or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import IO, Concatenate

from blankverse.errors import BlankverseError, RequestError
from blankverse.messages import AnalyzedSheet, Completion, Neighbours, Rhymes, Suggestion, Tag
from blankverse.request import (
    FIELDS,
    Audio,
    Request,
    Section,
    SongId,
    check_options,
    check_text,
    plain_audio,
)


def _with_arguments_of[**Arguments](
    make_request: Callable[Arguments, Request],
) -> Callable[Concatenate[WordFinder, Arguments], Completion]:
    """Gives `complete` the typed signature of `Request`, without declaring it again."""

    def complete(
        self: WordFinder, /, *line: Arguments.args, **options: Arguments.kwargs
    ) -> Completion:
        """Words for each blank of the line, or for its end. The options are `Request`'s fields."""
        return self.answer(make_request(*line, **options))

    return complete


def _song_and_section(
    audio: Audio | IO[bytes] | SongId, start: float | None, duration: float | None
) -> tuple[Audio | SongId, Section]:
    song, start = plain_audio(audio), FIELDS["start"].plain(start)
    if not isinstance(song, SongId):
        check_options(audio=song)
    if song is None:
        raise RequestError("listen needs audio: the path of an audio file, or its bytes.")
    check_options(start=start, duration=duration)
    return song, Section(start, duration)


class WordFinder(ABC):
    complete = _with_arguments_of(Request)

    def answer(self, request: Request) -> Completion:
        (reply,) = self.complete_many([request])
        if isinstance(reply, BlankverseError):
            raise reply
        return reply

    @abstractmethod
    def complete_many(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        """This is several times faster than one by one. A bad request's error takes its place."""

    def complete_parsed(
        self, parsed: Sequence[Request | BlankverseError]
    ) -> list[Completion | BlankverseError]:
        """`complete_many` for a batch in which some requests could not be read."""
        replies = iter(self.complete_many([each for each in parsed if isinstance(each, Request)]))
        return [next(replies) if isinstance(each, Request) else each for each in parsed]

    def listen(
        self,
        audio: Audio | IO[bytes] | SongId,
        *,
        n: int = 20,
        start: float | None = 0.0,
        duration: float | None = None,
        explicit: bool = False,
    ) -> list[Suggestion]:
        """The words that this music favours, whatever the line."""
        check_options(n=n, explicit=explicit)
        return self._listen(*_song_and_section(audio, start, duration), n, explicit)

    def tags(
        self,
        audio: Audio | IO[bytes] | SongId,
        *,
        start: float | None = 0.0,
        duration: float | None = None,
    ) -> list[Tag]:
        """The genres, moods and decades that are heard in this music, the best first."""
        return self._tags(*_song_and_section(audio, start, duration))

    def rhymes(self, word: str, *, n: int = 20, explicit: bool = False) -> Rhymes:
        """The sung rhymes of a word or a phrase, with at most `n` for each kind and length."""
        check_text("word", word, FIELDS["sung_rhyme"].option.high)
        check_options(n=n, explicit=explicit)
        if not word:
            raise RequestError("rhymes needs a word. Give one.")
        return self._rhymes(word, n, explicit)

    @abstractmethod
    def analyze_sheet(self, text: str, *, key: str | None = None) -> list[AnalyzedSheet]:
        """The key, chords, numerals and emotion of each song in the text, line by line."""

    @abstractmethod
    def near(self, query: str, *, key: str | None = None, n: int = 10) -> Neighbours:
        """The chords and words nearest to a chord or a word, spelled in `key`: by default, C."""

    @abstractmethod
    def _listen(
        self, song: Audio | SongId, section: Section, n: int, explicit: bool
    ) -> list[Suggestion]: ...

    @abstractmethod
    def _tags(self, song: Audio | SongId, section: Section) -> list[Tag]: ...

    @abstractmethod
    def _rhymes(self, word: str, n: int, explicit: bool) -> Rhymes: ...
