"""Hands calls to the workers. Completions that arrive while they are busy become one batch."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from blankverse.errors import BlankverseError, OverloadedError
from blankverse_services.gateway.calls import BUSY, COMPLETIONS, Call, Reply, Worker, requests_in
from blankverse_services.gateway.flood import FloodDetector

_MOST_REQUESTS, _MOST_CHARACTERS, _MOST_WORDS = 8, 300, 400
"""A call with more requests, a longer line or a longer list would hold up its batch."""


class _Queue(NamedTuple):
    """Each has its own turn at a worker, so that words wait neither for phrases nor for Redis."""

    phrases: bool
    fast: bool
    with_song: bool

    @property
    def batch_size(self) -> int:
        return 1 if self.phrases else 32 if self.fast else 8

    @property
    def length_in_flood(self) -> int:
        """How many calls may wait for each worker while there is a flood."""
        return 2 if self.fast and not self.phrases else 1


@dataclass(eq=False)
class _Waiting:
    reply: asyncio.Future[Reply]
    call: Call
    cancel: Callable[[], None] = lambda: None


class Batcher:
    """It runs on the event loop. A call that finds a worker free is sent at once."""

    def __init__(self, workers: Sequence[Worker], flood: FloodDetector) -> None:
        self._load, self._flood = Counter(dict.fromkeys(workers, 0)), flood
        self._waiting = defaultdict[_Queue, deque[_Waiting]](deque)
        self._free = defaultdict[_Queue, set[Worker]](lambda: set(workers))

    async def answer(self, call: Call) -> bytes:
        waiting = _Waiting(asyncio.get_running_loop().create_future(), call)
        if queue := _queue_of(call):
            if self._is_too_long(queue, added=1):
                raise OverloadedError(BUSY)
            self._waiting[queue].append(waiting)
            self._send_waiting(queue)
        else:
            self._send([waiting], min(self._load, key=self._load.__getitem__), None)
        try:
            reply = await asyncio.shield(waiting.reply)
        except asyncio.CancelledError:
            if queue and waiting in self._waiting[queue]:
                self._waiting[queue].remove(waiting)
            else:  # The call keeps its slot while a worker is busy with it.
                waiting.cancel()
                await asyncio.wait([waiting.reply])
            raise
        if isinstance(reply, BlankverseError):
            raise reply
        return reply

    def _is_too_long(self, queue: _Queue, added: int = 0) -> bool:
        length = len(self._waiting[queue]) + added
        return length > queue.length_in_flood * len(self._load) and self._flood.is_flooded

    def _send_waiting(self, queue: _Queue) -> None:
        waiting, free = self._waiting[queue], self._free[queue]
        while self._is_too_long(queue):  # It filled before the flood was known.
            waiting.popleft().reply.set_result(OverloadedError(BUSY))
        if waiting and free:
            free.remove(worker := min(free, key=self._load.__getitem__))
            size = min(len(waiting), queue.batch_size)
            self._send([waiting.popleft() for _ in range(size)], worker, queue)

    def _send(self, batch: Sequence[_Waiting], worker: Worker, queue: _Queue | None) -> None:
        self._load[worker] += 1
        replies, cancel = worker.answer([each.call for each in batch])
        if len(batch) == 1:
            batch[0].cancel = cancel
        replies.add_done_callback(partial(self._deliver, batch, worker, queue))

    def _deliver(
        self,
        batch: Sequence[_Waiting],
        worker: Worker,
        queue: _Queue | None,
        replies: asyncio.Future[list[Reply]],
    ) -> None:
        self._load[worker] -= 1
        if queue:
            self._free[queue].add(worker)
            self._send_waiting(queue)
        for each, reply in zip(batch, replies.result(), strict=True):
            each.reply.set_result(reply)


def _queue_of(call: Call) -> _Queue | None:
    """None for a call that runs at once, on a thread of its own."""
    if (
        call.method not in COMPLETIONS
        or len(requests := requests_in(call.message)) > _MOST_REQUESTS
    ):
        return None
    if any(len(r.line) > _MOST_CHARACTERS or r.offset + r.n > _MOST_WORDS for r in requests):
        return None
    return _Queue(
        any(request.phrases for request in requests),
        all(request.fast for request in requests),
        any(request.song_id or request.blend_song_id for request in requests),
    )
