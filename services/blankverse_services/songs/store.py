"""The interface of a store for uploaded songs, and its in-memory implementation."""

import re
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from cachetools import LRUCache

from blankverse.arrays import Floats
from blankverse.audio.decode import decode
from blankverse.audio.features import FeatureExtractor, Features
from blankverse.audio.songs import Songs
from blankverse.errors import AudioError, RequestError, SongNotFoundError
from blankverse.messages import Tag
from blankverse.model.bundle import Bundle
from blankverse.request import Audio, Section, SongId

SONG_ID = re.compile("[0-9a-f]{64}")
MAX_SECTIONS = 64
"""How many vectors are kept for one song, across models and sections."""
_MEMORY_BYTES = 256 * 2**20
_ENTRY_BYTES = 100_000
"""An allowance for a song's vectors or failure message, added to its features' size."""


class SongState(NamedTuple):
    """Pending while it has neither."""

    seconds: float | None = None
    failure: str | None = None

    @property
    def pending(self) -> bool:
        return self.seconds is None and self.failure is None


class SongStore(Songs, Protocol):
    def add(self, song_id: str, upload: Path, bundle: Bundle) -> SongState:
        """Takes over a whole upload. The caller deletes the file if it is still there."""

    def state(self, song_id: str) -> SongState: ...

    def delete(self, song_id: str) -> None: ...


def checked_id(song_id: str) -> str:
    """Ids go into file names and keys, so nothing else may pass for one."""
    if not SONG_ID.fullmatch(song_id):
        raise RequestError("That is not a song id. Give the one that UploadSong returned.")
    return song_id


def id_of(song: Audio | SongId) -> str:
    if not isinstance(song, SongId):
        raise RequestError("A server reads no audio from a path. Upload it, and give its id.")
    return song.value


def not_found() -> SongNotFoundError:
    return SongNotFoundError("The song is unknown here, or has expired. Upload it again.")


def featurize(chunks: Iterable[Floats], extractor: FeatureExtractor) -> Features:
    features = extractor.extract(chunks)
    features.frames(Section(), skip_pauses=True)  # This refuses silence now, and not at each use.
    return features


class _Entry(NamedTuple):
    features: Features | None
    failure: str | None
    vectors: dict[Section, Floats]


def _size(song: _Entry) -> int:
    arrays = song.features.to_arrays().values() if song.features else ()
    return _ENTRY_BYTES + sum(array.nbytes for array in arrays)


class MemorySongs:
    """Featurizes during the upload, for one model. It evicts the least recently used."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._decoding = threading.Lock()
        self._songs = LRUCache[str, _Entry](_MEMORY_BYTES, _size)

    def add(self, song_id: str, upload: Path, bundle: Bundle) -> SongState:
        with self._decoding:  # One at a time bounds memory, and a duplicate finds the result.
            if song_id not in self._songs:
                try:
                    with upload.open("rb") as file:
                        features = featurize(decode(file), bundle.audio.extractor)
                    vector = bundle.audio.song_vector(features, Section())
                    song = _Entry(features, None, {Section(): vector})
                except AudioError as error:
                    song = _Entry(None, str(error), {})
                with self._lock:
                    self._songs[song_id] = song
        return self.state(song_id)

    def state(self, song_id: str) -> SongState:
        song = self._song(song_id)
        return SongState(song.features.seconds if song.features else None, song.failure)

    def delete(self, song_id: str) -> None:
        with self._lock:
            self._songs.pop(checked_id(song_id), None)

    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        features, failure, vectors = self._song(id_of(song))
        if features is None:
            raise AudioError(failure)
        if (vector := vectors.get(section)) is None:
            if len(vectors) >= MAX_SECTIONS:
                vectors.clear()
            vector = vectors[section] = bundle.audio.song_vector(features, section)
        return vector

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        features, failure, _ = self._song(id_of(song))
        if features is None:
            raise AudioError(failure)
        return bundle.audio.tags(features, section)

    def _song(self, song_id: str) -> _Entry:
        with self._lock:
            if (song := self._songs.get(checked_id(song_id))) is None:
                raise not_found()
            return song
