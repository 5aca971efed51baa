"""Admits each call before any work is done for it, and counts how it ends."""

import asyncio
import hmac
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import limits

from blankverse.errors import BlankverseError, OverloadedError, ServiceError, UnauthenticatedError
from blankverse.rpc.status import status_code
from blankverse_services.config import Config
from blankverse_services.gateway.calls import BUSY, UPLOAD, internal_error
from blankverse_services.gateway.flood import FloodDetector
from blankverse_services.metrics import CALL_SECONDS, CALLS

MAX_CALL_SECONDS = 600.0
SILENT_SECONDS = 30
"""How long a caller may send nothing in the middle of a request."""
_CLOCK_SLACK_SECONDS = 0.05
"""A caller's clock starts first, so it gives up a little before the deadline that we see."""
_OTHER = "other"


class AbandonedError(Exception):
    """The caller went away, or fell silent in the middle of an upload."""


class Guard:
    """It runs on the event loop."""

    def __init__(self, config: Config) -> None:
        config.check_gateway()
        self._api_key, self._taken, self.flood = config.api_key, Counter[str](), FloodDetector()
        self.has_key = config.api_key is not None
        # Slow uploads and waits have slots of their own, so that they cannot starve completions.
        self._slots = {
            UPLOAD: config.max_uploads,
            "GetSong": 2 * config.max_calls,
            _OTHER: config.max_calls,
        }
        self._upload_rate = limits.RateLimitItemPerMinute(config.uploads_per_minute)
        self._limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.MemoryStorage())

    def check_key(self, authorization: str) -> None:
        scheme, _, key = authorization.partition(" ")
        if self._api_key and not (
            hmac.compare_digest(key.encode(), self._api_key.encode()) and scheme.lower() == "bearer"
        ):
            raise UnauthenticatedError(
                "The API key is missing or wrong. Send `authorization: Bearer KEY`, or give the "
                "client BLANKVERSE_API_KEY."
            )

    @contextmanager
    def call(
        self, method: str, authorization: str, caller: str, seconds: float | None = None
    ) -> Iterator[float]:
        """Gives the call's deadline. Whatever goes wrong comes out as a `BlankverseError`."""
        started, code = time.monotonic(), "OK"
        ends_at = started + (
            MAX_CALL_SECONDS if seconds is None else min(seconds, MAX_CALL_SECONDS)
        )
        try:
            self.check_key(authorization)
            with self._slot(method, caller):
                yield ends_at
        except BlankverseError as error:
            code = status_code(error).name
            raise
        except asyncio.CancelledError:
            is_late = method != UPLOAD and time.monotonic() > ends_at - _CLOCK_SLACK_SECONDS
            code = "DEADLINE_EXCEEDED" if is_late else "CANCELLED"
            raise
        except AbandonedError as error:
            code = "CANCELLED"
            raise ServiceError("The call broke off. Send it again.") from error
        except Exception as error:
            code = "INTERNAL"
            raise internal_error(method, error) from error
        finally:
            CALLS.labels(method, code).inc()
            if code == "OK":
                CALL_SECONDS.labels(method).observe(time.monotonic() - started)
                self.flood.answered()
            elif code == "RESOURCE_EXHAUSTED" and method not in self._slots:
                self.flood.refused()

    @contextmanager
    def _slot(self, method: str, caller: str) -> Iterator[None]:
        kind = method if method in self._slots else _OTHER
        if self._taken[kind] >= self._slots[kind]:
            raise OverloadedError(BUSY)
        if method == UPLOAD and not self._limiter.hit(self._upload_rate, caller):
            raise OverloadedError(
                f"At most {self._upload_rate.amount} uploads a minute are taken. Wait a little."
            )
        self._taken[kind] += 1
        try:
            yield
        finally:
            self._taken[kind] -= 1
