"""Holds a call's deadline in a context variable, so the `Completer` need not pass it along."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from blankverse.errors import DeadlineError, UnavailableError

_LONGEST_WAIT_SECONDS = 10.0
_deadline = ContextVar[tuple[float, Event | None]]("deadline", default=(float("inf"), None))


@contextmanager
def within(seconds: float, cancelled: Event | None = None) -> Iterator[None]:
    """Setting `cancelled` makes the deadline pass at once."""
    token = _deadline.set((time.monotonic() + seconds, cancelled))
    try:
        yield
    except DeadlineError as error:
        if _left() <= 0:
            raise
        # A step on another thread timed out by itself, so a later deadline would not help.
        raise UnavailableError("A part of the server does not answer. Try again soon.") from error
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    """The timeout for the next step. This raises once the call's deadline has passed."""
    if (left := _left()) <= 0:
        raise DeadlineError("The call's deadline has passed. Allow it more time.")
    return min(left, _LONGEST_WAIT_SECONDS)


def _left() -> float:
    ends_at, cancelled = _deadline.get()
    return 0 if cancelled and cancelled.is_set() else ends_at - time.monotonic()
