"""The stack's song store, as a gateway sees it."""

import logging
from contextlib import suppress
from pathlib import Path

from kombu.exceptions import KombuError
from redis import RedisError

from blankverse.arrays import Floats
from blankverse.audio.features import Features
from blankverse.audio.tag_model import is_tagged_by
from blankverse.errors import AudioError, SongNotFoundError, SongNotReadyError
from blankverse.messages import Tag
from blankverse.model.bundle import Bundle
from blankverse.request import Audio, Section, SongId
from blankverse_services.config import Config
from blankverse_services.metrics import CACHE
from blankverse_services.redis_client import reaching_redis
from blankverse_services.songs import jobs
from blankverse_services.songs.records import SongRecords
from blankverse_services.songs.store import SongState, id_of, not_found

log = logging.getLogger(__name__)


class RedisSongs:
    def __init__(self, config: Config) -> None:
        self.records = SongRecords(config)
        self._celery = jobs.celery_app(config)

    def add(self, song_id: str, upload: Path, bundle: Bundle) -> SongState:
        with suppress(SongNotFoundError, SongNotReadyError, AudioError), reaching_redis():
            if self.records.vector(song_id, bundle.fingerprint, Section()) is None:
                self._features(bundle, song_id)  # This drops a copy that the model cannot use.
        CACHE.labels("upload", "miss" if self.submit(song_id, upload) else "hit").inc()
        return self.state(song_id)

    @reaching_redis()
    def submit(self, song_id: str, upload: Path) -> bool:
        """Start a job unless the song is pending or ready, and return whether one began."""
        state = self.records.state(song_id)
        if state is not None and state.failure is None:
            return False
        # The file comes first, so that no pending song is ever without it.
        raw_audio = upload.replace(self.records.raw_audio(song_id))
        try:
            began = self.records.begin(song_id)
        finally:
            if self.records.due(song_id) is None:
                raw_audio.unlink(missing_ok=True)
        if began:
            try:
                jobs.send(self._celery, song_id)
            except KombuError, RedisError:
                log.warning(
                    "A job was not sent. A worker will find its song among the pending ones."
                )
        return began

    @reaching_redis()
    def state(self, song_id: str) -> SongState:
        if (state := self.records.state(song_id)) is None:
            raise not_found()
        return state

    @reaching_redis()
    def delete(self, song_id: str) -> None:
        self.records.delete(song_id)

    @reaching_redis()
    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        """The cached vector, or else one computed from the stored features."""
        song_id = id_of(song)
        vector = self.records.vector(song_id, bundle.fingerprint, section)
        CACHE.labels("vector", "miss" if vector is None else "hit").inc()
        if vector is None:
            vector = bundle.audio.song_vector(self._features(bundle, song_id), section)
            with suppress(RedisError):  # A full Redis only means deriving it again.
                self.records.keep_vector(song_id, bundle.fingerprint, section, vector)
        return vector

    @reaching_redis()
    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        return bundle.audio.tags(self._features(bundle, id_of(song)), section)

    def _features(self, bundle: Bundle, song_id: str) -> Features:
        """A song that lacks the model's tags counts as expired, so that it is uploaded again."""
        if (features := self.records.features(song_id)) is None:
            if failure := self.state(song_id).failure:
                raise AudioError(failure)
            raise SongNotReadyError("The song is still being featurized. Wait for it with GetSong.")
        if (tagger := bundle.audio.extractor.tagger) and not is_tagged_by(tagger, features):
            self.records.delete(song_id)
            raise not_found()
        return features
