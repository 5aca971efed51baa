"""The calls that a word-finder answers, whether its model is in this process or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Unpack

from blankverse.errors import BlankverseError, RequestError
from blankverse.messages import (
    AnalyzedSheet,
    Audio,
    Completion,
    Neighbours,
    Options,
    Request,
    Suggestion,
)


class WordFinder(ABC):
    def complete(self, line: str, **options: Unpack[Options]) -> Completion:
        """Words for each blank of `line`, or for its end. `Request` describes the options."""
        return self.answer(Request(line, **options))

    def answer(self, request: Request) -> Completion:
        (reply,) = self.complete_many([request])
        if isinstance(reply, BlankverseError):
            raise reply
        return reply

    @abstractmethod
    def complete_many(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        """Several times faster than one by one. A bad request gets its error in its place."""

    def complete_parsed(
        self, parsed: Sequence[Request | BlankverseError]
    ) -> list[Completion | BlankverseError]:
        """`complete_many` for a batch in which some requests could not be read."""
        replies = iter(self.complete_many([each for each in parsed if isinstance(each, Request)]))
        return [next(replies) if isinstance(each, Request) else each for each in parsed]

    def listen(
        self,
        audio: Audio,
        *,
        n: int = 20,
        start: float = 0.0,
        duration: float | None = None,
        explicit: bool = False,
    ) -> list[Suggestion]:
        """The words that this music favours, whatever the line."""
        if audio is None:
            raise RequestError("listen needs audio: the path of an audio file, or its bytes.")
        return self._listen(Request("", n, audio, start, duration, explicit=explicit))

    @abstractmethod
    def analyze_sheet(self, text: str, *, key: str | None = None) -> list[AnalyzedSheet]:
        """The key, chords, numerals and emotion of each song in the text, line by line."""

    @abstractmethod
    def near(self, query: str, *, key: str | None = None, n: int = 10) -> Neighbours:
        """The chords and words nearest to a chord or a word, spelled in `key`: by default, C."""

    @abstractmethod
    def _listen(self, request: Request) -> list[Suggestion]: ...
