"""A gateway worker's links to TorchServe, Qdrant, Redis and the model store, and their health."""

import logging
from collections.abc import Callable
from contextlib import ExitStack

from blankverse.backend import Backend
from blankverse.model.bundle import Bundle
from blankverse_services import deadline, index
from blankverse_services.config import Config
from blankverse_services.encoder import client
from blankverse_services.gateway.models import Models, timed_completer
from blankverse_services.index.collection import QdrantIndex
from blankverse_services.metrics import PART_UP, WAITING_SONGS
from blankverse_services.redis_client import reaching_redis
from blankverse_services.rollout.heartbeat import Heartbeat
from blankverse_services.rollout.model_store import ModelStore
from blankverse_services.songs.redis_store import RedisSongs

log = logging.getLogger(__name__)

_PROBE_SECONDS = 5.0


class Backends:
    def __init__(self, config: Config) -> None:
        self.models = Models()
        self.songs = RedisSongs(config)
        self._config = config
        self._store = ModelStore(config.model_store)
        self._channel = client.connect(config)
        self._heartbeat = Heartbeat(config)
        self._failures: dict[str, str | None] = {}

    def follow(self) -> None:
        """Loads the model that the pointer names, while the old one keeps serving."""
        self._attempt("model_store", self._load_current)

    def purge(self) -> None:
        self._attempt("purge", self.songs.records.purge_log)

    def check(self) -> bool:
        """Whether lines can be completed. They can without Redis, if they need no song."""
        self._attempt("redis", self._report)
        return self._attempt("completion", self._probe)

    def close(self) -> None:
        self.models.switch(None)
        self._attempt("redis", self._report)
        self._channel.close()

    def _load_current(self) -> None:
        fingerprint = self._store.current()
        if fingerprint == self.models.fingerprint:
            return
        # While TorchServe is down, this fails before the bundle is read.
        client.TorchServeEncoder(self._channel, fingerprint, fast=True).encode(client.PROBE)
        bundle = Bundle(self._store.bundle(fingerprint), preload_transformer=False)
        with ExitStack() as collections:

            def backend(fast: bool) -> Backend:
                encoder = client.TorchServeEncoder(self._channel, fingerprint, fast)
                collection = index.collection_of(self._config, fingerprint, fast)
                collections.callback(collection.close)
                return Backend(encoder, QdrantIndex(collection, bundle.word_table(fast)))

            completer = timed_completer(bundle, backend, self.songs)
            completer.warm()
            self.models.switch(completer, collections.pop_all().close)
        log.info("Serving the model %s.", fingerprint)

    def _probe(self) -> None:
        with self.models.pinned() as completer, deadline.within(_PROBE_SECONDS):
            completer.complete("___", n=1, fast=True)

    @reaching_redis()
    def _report(self) -> None:
        self._heartbeat.announce(self.models.drain())
        WAITING_SONGS.set(self.songs.records.pending_count())

    def _attempt(self, part: str, step: Callable[[], None]) -> bool:
        """Log a failure when it begins and when it ends, and not on every attempt."""
        failure = None
        try:
            step()
        except Exception as error:  # Otherwise the health check would stop running.
            failure = str(error) or type(error).__name__
        if failure != self._failures.get(part):
            log.warning("%s: %s", part, failure or "Working again.")
        self._failures[part] = failure
        PART_UP.labels(part).set(failure is None)
        return failure is None
