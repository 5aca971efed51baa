"""The Celery worker. Import it only once `PROMETHEUS_MULTIPROC_DIR` is set."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import prometheus_client
from celery import bootsteps
from kombu.exceptions import KombuError
from prometheus_client import multiprocess
from redis import RedisError
from redis.lock import Lock

from blankverse.arrays import Floats
from blankverse.atomic import PARTIAL_PREFIX
from blankverse.audio.decode import decode
from blankverse.audio.features import FeatureExtractor
from blankverse.audio.songs import shipped_tag_model
from blankverse.errors import BlankverseError, ServiceError
from blankverse.model.bundle import Bundle
from blankverse.model.parts import AudioModel
from blankverse.request import Section
from blankverse_services.config import Config
from blankverse_services.memory import release_memory
from blankverse_services.redis_client import reaching_redis
from blankverse_services.retry import retry
from blankverse_services.rollout.model_store import ModelStore
from blankverse_services.songs import jobs
from blankverse_services.songs.records import LEASE_SECONDS, LOST, NO_AUDIO_MODEL, SongRecords
from blankverse_services.songs.store import SONG_ID, featurize

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
_SWEEP_SECONDS = 2.0
_STRAY_SECONDS = 900
"""An upload of no pending song is deleted at this age, which is longer than any upload lasts."""

JOBS = prometheus_client.Histogram(
    "blankverse_featurize_seconds",
    "Time to featurize a song, by how it ended.",
    ["outcome"],
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)


class _Model(NamedTuple):
    fingerprint: str
    audio: AudioModel | None


@lru_cache(maxsize=1)
def _load(folder: Path) -> _Model:
    """Keep only the audio part, to save memory in each process."""
    bundle = Bundle(folder, preload_transformer=False)
    model = _Model(bundle.fingerprint, bundle.audio if bundle.manifest.audio else None)
    del bundle
    release_memory()
    return model


class Featurizer:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._records = SongRecords(config)
        self._store = ModelStore(config.model_store)

    def process(self, song_id: str) -> None:
        """A job may arrive many times. Only the holder of the song's lease works on it."""
        model, lease = self._model(), self._records.lease(song_id)
        if model is None or not lease.acquire():
            return
        try:
            if attempt := self._records.attempt(song_id):
                started = time.perf_counter()
                outcome = self._try(song_id, attempt, lease, model)
                JOBS.labels(outcome).observe(time.perf_counter() - started)
        finally:
            with suppress(RedisError):
                lease.release()

    def _model(self) -> _Model | None:
        """None while no model can be loaded. Songs then wait, and use up no attempts."""
        try:
            return _load(self._store.bundle(self._store.current()))
        except (BlankverseError, OSError) as error:
            log.warning("Songs wait for a model. %s", error)
            return None

    def _try(self, song_id: str, attempt: int, lease: Lock, model: _Model) -> str:
        if model.audio is None:
            failure = NO_AUDIO_MODEL
        elif attempt > MAX_ATTEMPTS:
            failure = f"Featurizing it broke off {MAX_ATTEMPTS} times. Export it as MP3 or WAV."
        else:
            try:
                with self._records.raw_audio(song_id).open("rb") as file:
                    chunks = _renewing(lease, decode(file))
                    features = featurize(chunks, _with_tagger(model.audio.extractor))
                vector = model.audio.song_vector(features, Section())
            except FileNotFoundError:
                failure = LOST
            except BlankverseError as error:
                failure = str(error)
            else:
                # A Redis that is down or full for a while should not use up the song's attempts.
                finish = partial(self._records.finish, song_id, features, model.fingerprint, vector)
                retry(reaching_redis()(finish))
                return "ready"
        self._records.fail(song_id, failure)
        return "failed"

    def sweep(self) -> list[str]:
        """Deletes audio that a crash left behind, and gives the songs whose job may be lost."""
        for path in self._config.uploads.iterdir():
            with suppress(FileNotFoundError):
                old = time.time() - path.stat().st_mtime > _STRAY_SECONDS
                ours = SONG_ID.fullmatch(path.name) or path.name.startswith(PARTIAL_PREFIX)
                if ours and old and path.is_file() and self._records.due(path.name) is None:
                    path.unlink()
        return (
            self._records.take_overdue() if self._records.pending_count() and self._model() else []
        )


def _with_tagger(extractor: FeatureExtractor) -> FeatureExtractor:
    """The audio is deleted once it is featurized, and the next model may need its tags."""
    return extractor._replace(tagger=extractor.tagger or shipped_tag_model().tagger)


def _renewing(lease: Lock, chunks: Iterable[Floats]) -> Iterator[Floats]:
    renewed = time.monotonic()
    for chunk in chunks:
        if time.monotonic() - renewed > LEASE_SECONDS / 4:
            with suppress(RedisError):  # At worst, another worker repeats the job.
                lease.reacquire()
            renewed = time.monotonic()
        yield chunk


def run(config: Config) -> None:
    app, featurizer = jobs.celery_app(config), Featurizer(config)

    @app.task(name=jobs.FEATURIZE)  # type: ignore[untyped-decorator]
    def process(song_id: str) -> None:
        try:
            featurizer.process(song_id)
        except RedisError, ServiceError:
            log.warning("Redis is down or full, so a song waits.")

    def send_overdue() -> None:
        try:
            for song_id in featurizer.sweep():
                jobs.send(app, song_id)
        except KombuError, RedisError:
            log.warning("Redis is down or full, so no lost job was looked for.")

    class Sweeper(bootsteps.StartStopStep):  # type: ignore[misc]
        """A step of the consumer, so that it starts again with each new connection."""

        timer: Any = None

        def start(self, consumer: Any) -> None:
            self.timer = consumer.timer.call_repeatedly(_SWEEP_SECONDS, send_overdue)

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()

    app.steps["consumer"].add(Sweeper)
    registry = prometheus_client.CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    for outcome in ("ready", "failed"):
        JOBS.labels(outcome)
    prometheus_client.start_http_server(
        config.featurizer_metrics_port, config.metrics_host, registry
    )
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", f"--concurrency={config.featurizer_processes}", *quiet])
