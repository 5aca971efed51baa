"""A lock that a call holds while it computes, and releases while it waits for a backend.

The GIL runs one thread at a time anyway. But if every call competes for the GIL, the thread that
accepts gRPC calls starves, and an excess call waits for seconds only to be refused.

Phrases take ten times as long as words, so they have a lock of their own, and no word waits.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_for_words, _for_phrases = threading.Lock(), threading.Lock()
_held: ContextVar[threading.Lock | None] = ContextVar("held", default=None)


@contextmanager
def held(for_phrases: bool = False) -> Iterator[None]:
    with (lock := _for_phrases if for_phrases else _for_words):
        token = _held.set(lock)
        try:
            yield
        finally:
            _held.reset(token)


@contextmanager
def released() -> Iterator[None]:
    """Outside a call, as when a model is warmed, no lock is held."""
    if lock := _held.get():
        lock.release()
    try:
        yield
    finally:
        if lock:
            lock.acquire()
