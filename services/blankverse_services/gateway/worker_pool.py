"""A gateway's worker processes, as its event loop sees them, and the messages between them."""

import asyncio
import pickle
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple, Self

from prometheus_client import Metric

from blankverse.errors import UnavailableError
from blankverse_services.config import Config
from blankverse_services.gateway.calls import Call, Reply, Work

LENGTH_BYTES = 4
_STOP_SECONDS = 5.0


class Status(NamedTuple):
    """A worker sends one twice a second."""

    is_serving: bool = False
    metrics: Sequence[Metric] = ()


def framed(message: object) -> bytes:
    """Only a gateway's own processes share the socket, so pickle is safe."""
    content = pickle.dumps(message)
    return len(content).to_bytes(LENGTH_BYTES) + content


class ProcessWorker:
    """Its process ends when its socket closes, so it never outlives the gateway."""

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.status, self._process, self._writer, self._numbers = Status(), process, writer, count()
        self._pending: dict[int, tuple[asyncio.Future[list[Reply]], int]] = {}
        self._receiving = asyncio.create_task(self._receive(reader))

    @classmethod
    async def start(cls, config: Config) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            handle, module = theirs.fileno(), f"{__package__}.worker_process"
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", module, str(handle), pass_fds=[handle]
            )
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        writer.write(framed(config))
        return cls(process, reader, writer)

    @property
    def is_alive(self) -> bool:
        return not self._receiving.done()

    def answer(self, calls: Sequence[Call]) -> Work:
        number, replies = next(self._numbers), asyncio.get_running_loop().create_future()
        self._pending[number] = replies, len(calls)
        self._send(number, calls)
        return Work(replies, partial(self._send, number, None))

    def _send(self, number: int, calls: Sequence[Call] | None) -> None:
        """None cancels the work of that number."""
        if self._writer.is_closing():
            self._fail_pending()
        else:
            self._writer.write(framed((number, calls)))

    async def stop(self) -> None:
        self._writer.close()
        try:
            await asyncio.wait_for(self._process.wait(), _STOP_SECONDS)
        except TimeoutError:
            self._process.kill()

    async def _receive(self, reader: asyncio.StreamReader) -> None:
        with suppress(EOFError, OSError):
            while True:
                length = int.from_bytes(await reader.readexactly(LENGTH_BYTES))
                match pickle.loads(await reader.readexactly(length)):
                    case Status() as status:
                        self.status = status
                    case number, replies:
                        self._pending.pop(number)[0].set_result(replies)
        self._writer.close()
        self._fail_pending()

    def _fail_pending(self) -> None:
        error = UnavailableError("The server is restarting. Try again in a few seconds.")
        while self._pending:
            replies, calls = self._pending.popitem()[1]
            replies.set_result([error] * calls)
