"""Answers several `Complete` and `BatchComplete` calls with one batch."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain, islice

from google.protobuf.message import Message

from blankverse.completer import Completer
from blankverse.errors import BlankverseError, RequestError
from blankverse.messages import Completion
from blankverse.request import Request
from blankverse.rpc import status, wire
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services.gateway.calls import requests_in

_LINES_AT_ONCE = 64
"""A large batch is answered in pieces, which bounds its memory."""

type _Requests = list[Request | BlankverseError]


def answer(messages: Sequence[Message], completer: Completer) -> list[Message | BlankverseError]:
    asked = list(map(_read, messages))
    pieces = batched(chain.from_iterable(filter(None, asked)), _LINES_AT_ONCE, strict=False)
    replies = chain.from_iterable(map(completer.complete_parsed, pieces))
    return [
        RequestError(f"A batch holds at most {wire.MAX_BATCH_BLANKS} blanks. Split it.")
        if requests is None
        else _response(message, islice(replies, len(requests)))
        for message, requests in zip(messages, asked, strict=True)
    ]


def _read(message: Message) -> _Requests | None:
    """None for a batch that is too large."""
    if len(given := requests_in(message)) > wire.MAX_BATCH_BLANKS:
        return None
    requests = list(map(_request_or_error, given))
    good = (each for each in requests if isinstance(each, Request))
    is_too_large = len(given) > 1 and sum(map(wire.batch_share, good)) > wire.MAX_BATCH_BLANKS
    return None if is_too_large else requests


def _request_or_error(message: api.CompleteRequest) -> Request | BlankverseError:
    try:
        return wire.read_request(message)
    except BlankverseError as error:
        return error


def _response(
    message: Message, replies: Iterator[Completion | BlankverseError]
) -> Message | BlankverseError:
    if isinstance(message, api.CompleteRequest):
        reply = next(replies)
        return reply if isinstance(reply, BlankverseError) else wire.completion_message(reply)
    response = api.BatchCompleteResponse()
    for reply in replies:
        if isinstance(reply, BlankverseError):
            response.results.add(error=status.to_message(reply))
        else:
            response.results.add(completion=wire.completion_message(reply))
    return response
