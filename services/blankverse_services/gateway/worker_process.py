"""One worker process of a gateway. It follows the model in service, and answers its calls."""

import pickle
import signal
import socket
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from blankverse_services.config import Config, start_logging, yield_to_event_loop
from blankverse_services.gateway.backends import Backends
from blankverse_services.gateway.calls import Reply
from blankverse_services.gateway.handlers import Handlers
from blankverse_services.gateway.worker_pool import LENGTH_BYTES, Status, framed
from blankverse_services.gateway.workers import ThreadWorker
from blankverse_services.metrics import OF_WORKER

_WATCH_SECONDS = 0.5


def main(gateway: socket.socket) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # The gateway lets its calls finish first.
    yield_to_event_loop()
    start_logging()
    incoming = gateway.makefile("rb")

    def receive() -> Any:
        return pickle.loads(incoming.read(int.from_bytes(incoming.read(LENGTH_BYTES))))

    config: Config = receive()
    backends, stopping, sending = Backends(config), threading.Event(), threading.Lock()
    worker = ThreadWorker(Handlers(backends.models, backends.songs), config.most_calls)

    cancellations = dict[int, threading.Event]()

    def send(message: object) -> None:
        with sending, suppress(OSError):
            gateway.sendall(framed(message))

    def reply(number: int, replies: Future[list[Reply]]) -> None:
        del cancellations[number]
        send((number, replies.result()))

    def follow() -> None:
        while not stopping.is_set():
            backends.follow()
            backends.purge()
            stopping.wait(_WATCH_SECONDS)

    def check() -> None:
        while not stopping.wait(_WATCH_SECONDS):
            send(Status(backends.check(), list(OF_WORKER.collect())))

    # Checks have their own thread, so that a slow load does not look like a worker that is gone.
    watchers = [threading.Thread(target=watch, daemon=True) for watch in (follow, check)]
    for watcher in watchers:
        watcher.start()
    with suppress(EOFError, OSError, pickle.UnpicklingError):  # The gateway has stopped or died.
        while True:
            number, calls = receive()
            if calls:
                cancellations[number] = cancelled = threading.Event()
                worker.submit(calls, cancelled).add_done_callback(partial(reply, number))
            elif unwanted := cancellations.get(number):
                unwanted.set()
    stopping.set()
    for watcher in watchers:
        watcher.join()
    backends.close()


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
