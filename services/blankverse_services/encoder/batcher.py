"""Merges the calls that arrive while the encoder is busy into one request to it.

TorchServe batches across gateways, but each request to it costs as much as encoding a line does.
A call that arrives alone is sent at once.
"""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats
from blankverse.errors import UnavailableError
from blankverse.model.encoder import Encoder
from blankverse.text.context import Context
from blankverse_services import deadline


class _Call(NamedTuple):
    contexts: Sequence[Context]
    deadline_at: float
    queries: Future[Floats]


class MicroBatcher:
    def __init__(self, encoder: Encoder, workers: int, most_blanks: int) -> None:
        """A call with more than `most_blanks` is sent in parts, so that others can come between."""
        self._encoder, self._most_blanks = encoder, most_blanks
        self._senders = ThreadPoolExecutor(workers)
        self._lock = threading.Lock()
        self._waiting: list[_Call] = []

    def encode(self, contexts: Sequence[Context]) -> Floats:
        firsts = range(0, len(contexts), self._most_blanks)
        return np.concatenate(
            [self._encode(contexts[at : at + self._most_blanks]) for at in firsts]
        )

    def _encode(self, contexts: Sequence[Context]) -> Floats:
        seconds = deadline.seconds_left()
        call = _Call(contexts, time.monotonic() + seconds, Future())
        with self._lock:
            self._waiting.append(call)
            if len(self._waiting) == 1:
                self._senders.submit(self._send_batch)
        try:
            return call.queries.result(seconds)
        except TimeoutError:
            deadline.seconds_left()  # This raises if the cause was the call's deadline.
            raise UnavailableError("The encoder does not answer. Try again soon.") from None

    def _send_batch(self) -> None:
        with self._lock:
            calls, self._waiting = self._waiting, []
        try:
            with deadline.within(max(call.deadline_at for call in calls) - time.monotonic()):
                queries = self._encoder.encode([blank for call in calls for blank in call.contexts])
        except Exception as error:
            for call in calls:
                call.queries.set_exception(error)
            return
        for call in calls:
            call.queries.set_result(queries[: len(call.contexts)])
            queries = queries[len(call.contexts) :]
