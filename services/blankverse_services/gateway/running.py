"""Runs a gateway until it is told to stop: over remote parts, or with all of them in process."""

import logging
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import prometheus_client

from blankverse.bundle import Bundle
from blankverse.encoder import OnnxEncoder
from blankverse.index import ExactIndex
from blankverse_services.config import Config
from blankverse_services.gateway.grpc_server import GrpcServer
from blankverse_services.gateway.guard import Guard
from blankverse_services.gateway.handlers import Handlers
from blankverse_services.gateway.models import Models, timed_completer
from blankverse_services.song_store import MemorySongs, SongStore

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.5


@contextmanager
def embedded(config: Config, bundle: Bundle) -> Iterator[GrpcServer]:
    models, songs = Models(), MemorySongs()
    models.switch(timed_completer(bundle, OnnxEncoder(bundle), ExactIndex(bundle), songs))
    with (
        tempfile.TemporaryDirectory(prefix="blankverse-uploads-") as uploads,
        _listening(config, models, songs, Path(uploads)) as server,
    ):
        server.set_serving(True)
        yield server


def run_embedded(config: Config, bundle: Bundle) -> None:
    stopping = _stop_signal()
    with embedded(config, bundle):
        stopping.wait()


def run_gateway(config: Config) -> None:
    from blankverse_services.gateway.remote_parts import RemoteParts

    stopping, parts = _stop_signal(), RemoteParts(config)
    prometheus_client.start_http_server(config.gateway_metrics_port, config.metrics_host)
    with _listening(config, parts.models, parts.songs, config.uploads) as server:

        def check() -> None:
            while not stopping.wait(_WATCH_SECONDS):
                server.set_serving(parts.check())

        # On a thread of its own, so that a slow load does not look like a gateway that is gone.
        checker = threading.Thread(target=check, daemon=True)
        checker.start()
        while not stopping.is_set():
            parts.follow()
            stopping.wait(_WATCH_SECONDS)
        checker.join()
    parts.close()


@contextmanager
def _listening(
    config: Config, models: Models, songs: SongStore, uploads: Path
) -> Iterator[GrpcServer]:
    handlers = Handlers(models, songs, uploads, config.max_upload_megabytes)
    server = GrpcServer(config, handlers, Guard(config))
    log.info("gRPC is at %s:%d.", config.host, server.port)
    try:
        yield server
    finally:
        server.stop()


def _stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping
