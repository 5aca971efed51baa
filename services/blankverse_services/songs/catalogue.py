"""Featurizes a training catalogue on the stack's workers, as uploads that are then deleted."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from blankverse.audio.features import Features
from blankverse.audio.recording import Recording, naming_errors
from blankverse.errors import AudioError, BlankverseError, UnavailableError
from blankverse_services.config import Config, ConfigError
from blankverse_services.redis_client import reaching_redis
from blankverse_services.retry import poll, retry
from blankverse_services.songs.records import LOST, NO_AUDIO_MODEL
from blankverse_services.songs.redis_store import RedisSongs
from blankverse_services.songs.uploads import receiving

TIMEOUT_SECONDS = 60.0
_POLL_SECONDS = 0.02
_CHUNK_BYTES = 2**20


def featurize(paths: Iterable[Path]) -> Iterator[Features | AudioError]:
    """Each file's features, or why it has none, in the order of `paths`."""
    config = Config.of_stack()
    workers, in_flight = _Workers(config), deque[_Job | AudioError]()
    # The other half of the queue is left for writers' uploads.
    most = max(1, config.max_waiting_songs // 2)
    try:
        for path in paths:
            in_flight.append(workers.send(path))
            if len(in_flight) >= most:
                yield workers.collect(in_flight)
        while in_flight:
            yield workers.collect(in_flight)
    finally:
        with suppress(BlankverseError):
            for job in in_flight:
                workers.forget(job)


class _Job(NamedTuple):
    path: Path
    song_id: str
    ours: bool
    """False for a song that the stack held already, which is left there."""


class _Workers:
    def __init__(self, config: Config) -> None:
        self._config, self._songs = config, RedisSongs(config)
        self._records = self._songs.records
        try:
            with reaching_redis():
                self._records.pending_count()
        except UnavailableError as error:
            raise UnavailableError(
                "Redis does not answer. Start the stack, or set BLANKVERSE_REDIS_URL."
            ) from error

    def send(self, path: Path) -> _Job | AudioError:
        try:
            return retry(partial(self._upload, path), TIMEOUT_SECONDS)
        except AudioError as error:
            return error

    def collect(self, in_flight: deque[_Job | AudioError]) -> Features | AudioError:
        """Waits for the first job, and takes it off."""
        while isinstance(job := in_flight[0], _Job):
            self._wait(job.song_id)
            if outcome := retry(partial(self._outcome, job), TIMEOUT_SECONDS):
                retry(partial(self.forget, job), TIMEOUT_SECONDS)
                in_flight.popleft()
                return outcome
            # It was evicted, or forgotten along with an earlier copy of the same file.
            in_flight[0] = self.send(job.path)
        in_flight.popleft()
        return job

    def forget(self, job: _Job | AudioError) -> None:
        if isinstance(job, _Job) and job.ours:
            self._songs.delete(job.song_id)

    def _upload(self, path: Path) -> _Job:
        folder, megabytes = self._config.uploads, self._config.max_upload_megabytes
        with naming_errors(path), Recording.of(path).open() as file:
            chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
            with receiving(folder, megabytes) as upload:
                for chunk in chunks:
                    upload.write(chunk)
                song_id = upload.finish()
                return _Job(path, song_id, self._songs.submit(song_id, upload.path))

    def _wait(self, song_id: str) -> None:
        """A live worker keeps postponing a pending song's due time, however long the queue is."""
        due = partial(retry, reaching_redis()(partial(self._records.due, song_id)), TIMEOUT_SECONDS)
        while (last := due()) is not None:
            if not poll(lambda: due() != last, TIMEOUT_SECONDS, _POLL_SECONDS):
                raise UnavailableError(
                    "No featurizer answers. Run `blankverse featurizer` with the same Redis, and "
                    "publish a model with an audio part."
                )

    @reaching_redis()
    def _outcome(self, job: _Job) -> Features | AudioError | None:
        if features := self._records.features(job.song_id):
            if features.taggram:
                return features
            self._records.delete(job.song_id)  # It was stored without tags, so it is sent again.
        state = self._records.state(job.song_id)
        if state is None or state.failure is None:
            return None
        if state.failure == NO_AUDIO_MODEL:
            raise ConfigError("The featurizers need a model with an audio part. Publish one.")
        if state.failure == LOST:
            raise ConfigError(
                f"A featurizer cannot see {self._config.uploads}. Set BLANKVERSE_UPLOAD_FOLDER to "
                "the folder that the featurizers share."
            )
        return AudioError(f"Cannot use {job.path}. {state.failure}")
