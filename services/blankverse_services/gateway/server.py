"""Runs a gateway until it is told to stop: on the stack's backends, or all in one process."""

import logging
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import prometheus_client

from blankverse.backend import local_backends
from blankverse.model.bundle import Bundle
from blankverse_services.config import Config
from blankverse_services.gateway.grpc_server import GrpcServer
from blankverse_services.gateway.guard import Guard
from blankverse_services.gateway.handlers import Handlers
from blankverse_services.gateway.http_server import HttpServer
from blankverse_services.gateway.models import Models, timed_completer
from blankverse_services.songs.store import MemorySongs, SongStore

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.5
_SWITCH_SECONDS = 0.0003
"""While phrases are searched, a call for words waits this long for the GIL at each numpy call."""


class Servers(NamedTuple):
    grpc: GrpcServer
    http: HttpServer


@contextmanager
def embedded(config: Config, bundle: Bundle, *, warm: bool = False) -> Iterator[Servers]:
    sys.setswitchinterval(_SWITCH_SECONDS)
    models, songs = Models(), MemorySongs()
    completer = timed_completer(bundle, local_backends(bundle), songs)
    if warm:
        completer.warm()
    models.switch(completer)
    with (
        tempfile.TemporaryDirectory(prefix="blankverse-uploads-") as uploads,
        _listening(config, models, songs, Path(uploads)) as servers,
    ):
        servers.grpc.set_serving(True)
        yield servers


def run_embedded(config: Config, bundle: Bundle) -> None:
    stopping = _stop_signal()
    with embedded(config, bundle, warm=True):
        while not stopping.wait(_WATCH_SECONDS):  # On Windows, Ctrl-C ends no endless wait.
            pass


def run_gateway(config: Config) -> None:
    from blankverse_services.gateway.backends import Backends

    stopping, backends = _stop_signal(), Backends(config)
    prometheus_client.start_http_server(config.gateway_metrics_port, config.metrics_host)
    with _listening(config, backends.models, backends.songs, config.uploads) as servers:

        def check() -> None:
            while not stopping.wait(_WATCH_SECONDS):
                servers.grpc.set_serving(backends.check())

        # On a thread of its own, so that a slow load does not look like a gateway that is gone.
        checker = threading.Thread(target=check, daemon=True)
        checker.start()
        while not stopping.is_set():
            backends.follow()
            backends.purge()
            stopping.wait(_WATCH_SECONDS)
        checker.join()
    backends.close()


@contextmanager
def _listening(
    config: Config, models: Models, songs: SongStore, uploads: Path
) -> Iterator[Servers]:
    handlers, guard = Handlers(models, songs, uploads, config.max_upload_megabytes), Guard(config)
    with ExitStack() as running:
        grpc = GrpcServer(config, handlers, guard)
        running.callback(grpc.stop)
        http = HttpServer(config, handlers, guard, lambda: grpc.is_serving)
        running.callback(http.stop)
        log.info("The page is at %s and gRPC at %s:%d.", http.url, config.host, grpc.port)
        yield Servers(grpc, http)


def _stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping
