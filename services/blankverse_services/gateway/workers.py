"""Answers calls on threads, away from the event loop."""

import asyncio
import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

import msgspec
from google.protobuf.message import Message

from blankverse.errors import BlankverseError
from blankverse.rpc.wire import json_fields
from blankverse_services import deadline
from blankverse_services.gateway.calls import (
    COMPLETIONS,
    UPLOAD,
    Call,
    Reply,
    Work,
    internal_error,
    requests_in,
)
from blankverse_services.gateway.handlers import Handlers

_SWITCH_SECONDS = 0.0003
"""While phrases are searched, a call for words waits this long for the GIL at each numpy call."""


class ThreadWorker:
    def __init__(self, handlers: Handlers, threads: int) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._handlers, self._threads = handlers, ThreadPoolExecutor(threads)
        self._slow_threads = ThreadPoolExecutor(threads, initializer=_lower_priority)

    def answer(self, calls: Sequence[Call]) -> Work:
        cancelled = Event()
        return Work(asyncio.wrap_future(self.submit(calls, cancelled)), cancelled.set)

    def submit(self, calls: Sequence[Call], cancelled: Event) -> Future[list[Reply]]:
        threads = self._slow_threads if _is_slow(calls[0]) else self._threads
        return threads.submit(self._replies, calls, cancelled)

    def close(self) -> None:
        for threads in (self._threads, self._slow_threads):
            threads.shutdown(wait=False)

    def _replies(self, calls: Sequence[Call], cancelled: Event) -> list[Reply]:
        method, messages = calls[0].method, [call.message for call in calls]
        try:
            with deadline.within(max(call.ends_at for call in calls) - time.monotonic(), cancelled):
                if method in COMPLETIONS:
                    replies = self._handlers.complete(messages)
                else:
                    replies = [getattr(self._handlers, method)(*messages)]
            return list(map(_serialized, calls, replies, strict=True))
        except BlankverseError as error:
            return [error] * len(calls)
        except Exception as error:
            if len(calls) == 1:
                return [internal_error(method, error)]
        # One call's fault must not fail the others of its batch.
        return [reply for call in calls for reply in self._replies([call], cancelled)]


def _is_slow(call: Call) -> bool:
    """A writer goes on typing while these run, and each key needs a list of words."""
    if call.method in COMPLETIONS:
        return any(request.phrases for request in requests_in(call.message))
    return call.method in (UPLOAD, "AnalyzeSheet")


def _lower_priority() -> None:
    if sys.platform == "linux":  # Elsewhere, this would apply to the whole process.
        os.nice(7)


def _serialized(call: Call, reply: Message | BlankverseError) -> Reply:
    if isinstance(reply, BlankverseError):
        return reply
    return msgspec.json.encode(json_fields(reply)) if call.as_json else reply.SerializeToString()
