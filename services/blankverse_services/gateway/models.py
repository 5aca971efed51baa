"""The model in service. A call keeps the one that it began with, even across a rollout."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from blankverse.arrays import Floats
from blankverse.audio.songs import Songs
from blankverse.backend import Backend, Backends
from blankverse.completer import Completer
from blankverse.errors import UnavailableError
from blankverse.messages import Tag
from blankverse.model.bundle import Bundle
from blankverse.request import Audio, Section, SongId
from blankverse.search.index import Hits, Search
from blankverse.text.context import Context
from blankverse_services import deadline
from blankverse_services.memory import release_memory
from blankverse_services.metrics import MODEL, STAGE_SECONDS


class Models:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._current: Completer | None = None
        self._calls = Counter[Completer]()
        self._closers: dict[Completer, Callable[[], None]] = {}

    @property
    def fingerprint(self) -> str | None:
        return self._current.bundle.fingerprint if self._current else None

    @contextmanager
    def pinned(self) -> Iterator[Completer]:
        with self._lock:
            if (completer := self._current) is None:
                raise UnavailableError("No model is in service yet. Try again in a few seconds.")
            self._calls[completer] += 1
        try:
            yield completer
        finally:
            with self._lock:
                self._calls[completer] -= 1

    def switch(self, completer: Completer | None, close: Callable[[], None] = lambda: None) -> None:
        MODEL.clear()
        with self._lock:
            self._current = completer
            if completer:
                self._closers[completer] = close
                MODEL.labels(completer.bundle.fingerprint).set(1)

    def drain(self) -> set[str]:
        """Closes the models that no call uses any more, and gives the others' fingerprints."""
        with self._lock:
            idle = [c for c in self._closers if c is not self._current and not self._calls[c]]
            has_closed = bool(idle)
            while idle:
                self._closers.pop(idle[-1])()
                del self._calls[idle.pop()]
            in_use = {completer.bundle.fingerprint for completer in self._closers}
        if has_closed:
            release_memory()
        return in_use


def timed_completer(bundle: Bundle, backends: Backends, songs: Songs) -> Completer:
    def timed(fast: bool) -> Backend:
        stages = _TimedBackend(backends(fast))
        return Backend(stages, stages, deadline.seconds_left)

    return Completer(bundle, timed, _TimedSongs(songs))


class _TimedBackend:
    def __init__(self, backend: Backend) -> None:
        self._encoder, self._index = backend.encoder, backend.index

    @STAGE_SECONDS.labels("encoder").time()
    def encode(self, contexts: Sequence[Context]) -> Floats:
        deadline.seconds_left()
        return self._encoder.encode(contexts)

    @STAGE_SECONDS.labels("index").time()
    def search(self, searches: Sequence[Search]) -> list[Hits]:
        deadline.seconds_left()
        return self._index.search(searches)


class _TimedSongs:
    def __init__(self, songs: Songs) -> None:
        self._songs = songs

    @STAGE_SECONDS.labels("song").time()
    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        deadline.seconds_left()
        return self._songs.vector(bundle, song, section)

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        return self._songs.tags(bundle, song, section)
