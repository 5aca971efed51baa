"""Requests and replies as protobuf messages, and the limits that both ends know.

Fields have the same names on both sides. Audio does not travel in a request: its id does.
"""

from typing import Any

import msgspec
from google.protobuf.duration_pb2 import Duration
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from blankverse.messages import Completion
from blankverse.request import FIELDS, Request
from blankverse.text.tokenizer import tokenize
from blankverse.v1 import blankverse_pb2 as api

MAX_BATCH_BLANKS = 500
_WORDS_PER_BLANK, _PHRASE_SHARE = 100, 20
_REQUEST_FIELDS = api.CompleteRequest.DESCRIPTOR.fields


def batch_share(request: Request) -> float:
    """How many of a batch's blanks a request takes up."""
    blanks = sum(token.key is None for token in tokenize(request.line))
    blanks += request.line.count("[")  # Each may hold a word to replace.
    each = _PHRASE_SHARE if request.phrases else (request.offset + request.n) / _WORDS_PER_BLANK
    return min(MAX_BATCH_BLANKS, max(1, blanks) * max(1, each))


def duration(seconds: float | None) -> Duration | None:
    if seconds is None:
        return None
    message = Duration()
    message.FromNanoseconds(round(seconds * 1e9))
    return message


def encodable(text: str) -> str:
    """Protobuf refuses half of a surrogate pair. A `?` in its place keeps the offsets."""
    return text.encode(errors="replace").decode()


def given_fields(message: Message) -> dict[str, Any]:
    """The fields that are set, with durations in seconds."""
    return {
        field.name: value.ToNanoseconds() / 1e9 if isinstance(value, Duration) else value
        for field, value in message.ListFields()
    }


def request_message(request: Request) -> api.CompleteRequest:
    fields = {
        field.name: duration(value) if field.message_type else value
        for field in _REQUEST_FIELDS
        if (value := getattr(request, field.name)) != FIELDS[field.name].default
    }
    return api.CompleteRequest(**fields)  # type: ignore[arg-type]


def read_request(message: api.CompleteRequest) -> Request:
    fields = given_fields(message)
    return Request(fields.pop("line", ""), **fields)


def completion_message(completion: Completion) -> api.CompleteResponse:
    return api.CompleteResponse(**msgspec.to_builtins(completion))


def json_fields(message: Message) -> dict[str, Any]:
    """The message as a dict, with the `.proto` file's names and with default values too."""
    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def read[Reply](message: Message, kind: type[Reply]) -> Reply:
    return msgspec.convert(json_fields(message), kind)
