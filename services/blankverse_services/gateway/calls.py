"""What passes between a gateway's event loop, which accepts calls, and its workers."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from blankverse.errors import BlankverseError, ServiceError
from blankverse.v1 import blankverse_pb2 as api

log = logging.getLogger(__name__)

SERVICE = api.DESCRIPTOR.services_by_name["Blankverse"]
UPLOAD = "UploadSong"
COMPLETIONS = ("Complete", "BatchComplete")
BUSY = "The server is busy. Try again in a moment."

type Reply = bytes | BlankverseError


class Call(NamedTuple):
    method: str
    message: Any
    ends_at: float
    """By `time.monotonic`, which a machine's processes share."""
    as_json: bool = False


class StoredUpload(NamedTuple):
    """The message of an upload, once all of it is in a file."""

    song_id: str
    path: Path


class Work(NamedTuple):
    replies: asyncio.Future[list[Reply]]
    """It never fails."""
    cancel: Callable[[], None]
    """Makes the work end at its next step. The replies then still come."""


class Worker(Protocol):
    def answer(self, calls: Sequence[Call]) -> Work:
        """Takes one call of any method, or several for completions."""


def request_type(method: str) -> Any:
    return getattr(api, SERVICE.methods_by_name[method].input_type.name)


def requests_in(message: Any) -> Sequence[api.CompleteRequest]:
    return message.requests if isinstance(message, api.BatchCompleteRequest) else [message]


def internal_error(method: str, error: Exception) -> ServiceError:
    """Logs a fault without its own message, which may quote a writer's words."""
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s:\n%s", method, type(error).__name__, where)
    return ServiceError("The server failed on this request. See its log.")
