"""A steady mix of completions, uploads and deletions, during which services may die."""

import random
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.faults.writer import Writer
from blankverse.errors import UnavailableError

_CALLERS, _UPLOAD_PAUSE_SECONDS = 12, 3.0
_SONGS_KEPT = 30


class Traffic(NamedTuple):
    counts: Counter[str]
    callers: list[Future[None]]

    def run_for(self, seconds: float) -> None:
        """Ends at once if a caller has met a fault."""
        for caller in wait(self.callers, max(0, seconds), FIRST_EXCEPTION).done:
            caller.result()


@contextmanager
def traffic(writer: Writer, steering: Path, calls_a_second: float) -> Iterator[Traffic]:
    """Only an outage may fail a call, and every accepted song must end ready."""
    counts, stop = Counter[str](), threading.Event()
    songs = deque[Path]()

    def complete() -> None:
        writer.complete(*random.choice([(None, 0), (steering, 1)]))

    def upload() -> None:
        songs.append(writer.upload())
        if len(songs) > _SONGS_KEPT:
            writer.waits_for(songs[0])
            writer.delete(songs.popleft())

    def repeat(name: str, call: Callable[[], None], pause: float) -> None:
        due = time.monotonic() + random.uniform(0, pause)
        while not stop.wait(due - time.monotonic()):
            due = max(due, time.monotonic() - pause) + random.uniform(0, 2 * pause)
            try:
                call()
                counts[name] += 1
            except UnavailableError:
                counts[f"{name} refused in an outage"] += 1

    with ThreadPoolExecutor(_CALLERS + 1) as pool:
        pause = _CALLERS / calls_a_second
        callers = [pool.submit(repeat, "completions", complete, pause) for _ in range(_CALLERS)]
        callers.append(pool.submit(repeat, "uploads", upload, _UPLOAD_PAUSE_SECONDS))
        try:
            yield Traffic(counts, callers)
        finally:
            stop.set()
    for caller in callers:
        caller.result()
    for song in songs:
        writer.waits_for(song)
