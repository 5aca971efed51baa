"""Requests and replies as protobuf messages, and the limits that both ends know.

Fields have the same names on both sides, but for `audio`, which travels as the song's id.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message

from blankverse.messages import Blank, Completion, Request, Suggestion
from blankverse.text import tokenize
from blankverse.v1 import blankverse_pb2 as api

MAX_BATCH_BLANKS = 500
_WORDS_PER_BLANK = 100


def batch_share(request: Request) -> float:
    """How many of a batch's blanks a request takes up."""
    blanks = sum(token.key is None for token in tokenize(request.line))
    return min(MAX_BATCH_BLANKS, max(1, blanks) * max(1, request.n / _WORDS_PER_BLANK))


def duration(seconds: float | None) -> Duration | None:
    if seconds is None:
        return None
    message = Duration()
    message.FromNanoseconds(round(seconds * 1e9))
    return message


def given_fields(message: Message) -> dict[str, Any]:
    """The fields that are set, with durations in seconds."""
    return {
        field.name: value.ToNanoseconds() / 1e9 if isinstance(value, Duration) else value
        for field, value in message.ListFields()
    }


def request_message(request: Request, song_id: str | None) -> api.CompleteRequest:
    fields = msgspec.structs.asdict(request)
    del fields["audio"]
    for name, value in fields.items():
        if isinstance(value, str):  # Protobuf refuses half a surrogate pair; `?` keeps the offsets.
            fields[name] = value.encode(errors="replace").decode()
    fields |= {"start": duration(request.start or None), "duration": duration(request.duration)}
    return api.CompleteRequest(**fields, song_id=song_id)


def read_request(message: api.CompleteRequest) -> Request:
    fields = given_fields(message)
    audio = fields.pop("song_id", None) or None
    return Request(fields.pop("line", ""), audio=audio, **fields)


def completion_message(completion: Completion) -> api.CompleteResponse:
    return api.CompleteResponse(**msgspec.to_builtins(completion))


def read_completion(message: api.CompleteResponse) -> Completion:
    blanks = [Blank(b.start, b.end, read_suggestions(b.suggestions)) for b in message.blanks]
    return Completion(message.model, list(message.unknown), blanks)


def read_suggestions(messages: Iterable[api.Suggestion]) -> list[Suggestion]:
    return [Suggestion(s.word, s.score, s.atypical) for s in messages]
