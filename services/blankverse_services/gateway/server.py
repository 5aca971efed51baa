"""Runs a gateway until it is told to stop: on the stack's backends, or all in one process.

One event loop accepts every call, and computes nothing. So it can refuse an excess call at once.
"""

import asyncio
import gc
import logging
import signal
import tempfile
import threading
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import prometheus_client
from uvicorn.loops.auto import auto_loop_factory

from blankverse.backend import local_backends
from blankverse.errors import UnavailableError
from blankverse.model.bundle import Bundle
from blankverse_services.config import Config
from blankverse_services.gateway.batcher import Batcher
from blankverse_services.gateway.calls import Worker, internal_error
from blankverse_services.gateway.grpc_server import GrpcServer
from blankverse_services.gateway.guard import Guard
from blankverse_services.gateway.handlers import Handlers
from blankverse_services.gateway.http_server import App, HttpServer
from blankverse_services.gateway.models import Models, timed_completer
from blankverse_services.gateway.uploads import Uploads
from blankverse_services.gateway.worker_pool import ProcessWorker
from blankverse_services.gateway.workers import ThreadWorker
from blankverse_services.metrics import MergedMetrics
from blankverse_services.songs.store import MemorySongs

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.2


class Servers(NamedTuple):
    grpc: GrpcServer
    http: HttpServer


@contextmanager
def embedded(config: Config, bundle: Bundle, *, warm: bool = False) -> Iterator[Servers]:
    guard, models, songs = Guard(config), Models(), MemorySongs()
    completer = timed_completer(bundle, local_backends(bundle), songs)
    if warm:
        completer.warm()
        gc.freeze()  # A full garbage collection would otherwise hold up a key's list.
    models.switch(completer)
    with (
        tempfile.TemporaryDirectory(prefix="blankverse-uploads-") as uploads,
        closing(ThreadWorker(Handlers(models, songs), config.most_calls)) as worker,
        _listening(config, guard, [worker], Path(uploads)) as servers,
    ):
        _on_loop(servers.grpc.set_serving(True))
        yield servers


def run_embedded(config: Config, bundle: Bundle) -> None:
    stopping = _stop_signal()
    with embedded(config, bundle, warm=True):
        while not stopping.wait(_WATCH_SECONDS):  # On Windows, Ctrl-C ends no endless wait.
            pass


def run_gateway(config: Config) -> None:
    """If a worker dies, the gateway stops, and whatever supervises it starts it afresh."""
    stopping, guard = _stop_signal(), Guard(config)
    with _worker_processes(config) as workers:
        prometheus_client.REGISTRY.register(
            MergedMetrics(lambda: [worker.status.metrics for worker in workers])
        )
        prometheus_client.start_http_server(config.gateway_metrics_port, config.metrics_host)
        with _listening(config, guard, workers, config.uploads) as servers:
            gc.freeze()  # A full garbage collection would otherwise pause the event loop.
            while not stopping.wait(_WATCH_SECONDS):
                if not all(worker.is_alive for worker in workers):
                    raise UnavailableError("A worker process has died. Start the gateway again.")
                is_serving = all(worker.status.is_serving for worker in workers)
                _on_loop(servers.grpc.set_serving(is_serving))


@contextmanager
def _worker_processes(config: Config) -> Iterator[list[ProcessWorker]]:
    workers = [_on_loop(ProcessWorker.start(config)) for _ in range(config.gateway_workers)]

    async def stop() -> None:
        await asyncio.gather(*(worker.stop() for worker in workers))

    try:
        yield workers
    finally:
        _on_loop(stop())


@contextmanager
def _listening(
    config: Config, guard: Guard, workers: Sequence[Worker], folder: Path
) -> Iterator[Servers]:
    batcher, running = Batcher(workers, guard.flood), ExitStack()
    uploads = Uploads(batcher, folder, config.max_upload_megabytes)

    async def start() -> Servers:
        grpc = GrpcServer(config, guard, batcher, uploads)
        await grpc.start()
        running.callback(lambda: _on_loop(grpc.stop()))
        http = HttpServer(config, App(config, guard, batcher, uploads, lambda: grpc.is_serving))
        running.callback(lambda: _on_loop(http.stop()))
        log.info("The page is at %s and gRPC at %s:%d.", http.url, config.host, grpc.port)
        return Servers(grpc, http)

    with running:
        yield _on_loop(start())


def _on_loop[Result](step: Coroutine[Any, Any, Result]) -> Result:
    return asyncio.run_coroutine_threadsafe(step, _loop()).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """gRPC works best with one event loop in a process."""
    loop = auto_loop_factory()()
    loop.set_exception_handler(_log_fault)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _log_fault(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """The default handler would print a callback's arguments, which hold a writer's words."""
    internal_error("The event loop", context.get("exception") or RuntimeError())


def _stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping
