"""From a recording to its song vector: the interface, and the default that works in process."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG
from typing import Protocol

from blankverse.arrays import Floats
from blankverse.bundle import Bundle
from blankverse.errors import AudioError
from blankverse.feature_cache import FeatureCache
from blankverse.features import Features, extract
from blankverse.messages import Audio, Section

MAX_AUDIO_BYTES = 2**31


class Songs(Protocol):
    def vector(self, audio: Audio, section: Section) -> Floats:
        """The song block for a section of a recording."""


class LocalSongs:
    """Keeps features on disk and recent vectors in memory, so a song is decoded once."""

    def __init__(self, bundle: Bundle, cache: FeatureCache) -> None:
        self._bundle = bundle
        self._cache = cache
        self._file_vector = lru_cache(maxsize=256)(self._vector)

    def vector(self, audio: Audio, section: Section) -> Floats:
        if isinstance(audio, bytes):
            with naming("the audio"):
                return self._vector(audio, section)
        with naming(str(audio)):
            path = Path(audio).expanduser()
            return self._file_vector(path, section, _file_version(path))

    def _vector(self, audio: Path | bytes, section: Section, version: object = None) -> Floats:
        model = self._bundle.audio
        return model.song_vector(song_features(audio, model.mel_filters, self._cache), section)


def song_features(audio: Path | bytes, mel_filters: Floats, cache: FeatureCache) -> Features:
    with open_audio(audio) as file:
        key = cache.key(song_id(file), mel_filters)
        if (features := cache.get(key)) is None:
            from blankverse.audio import decode  # FFmpeg is slow to load, and often not needed.

            features = extract(decode(file), mel_filters)
            cache.put(key, features)
        return features


def open_audio(audio: Path | bytes) -> io.BytesIO | io.BufferedReader:
    if isinstance(audio, bytes):
        size = len(audio)
    else:
        size, *_ = _file_version(audio)
    if size > MAX_AUDIO_BYTES:
        raise AudioError(f"It is over {MAX_AUDIO_BYTES >> 30} GiB. Export it as MP3 or FLAC.")
    return io.BytesIO(audio) if isinstance(audio, bytes) else audio.open("rb")


def song_id(file: io.BytesIO | io.BufferedReader) -> str:
    """A song is known by the hash of its audio, whatever the model or the file's name."""
    return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Says which recording an error is about."""
    try:
        yield
    except AudioError as error:
        raise type(error)(f"Cannot use {name}. {error}") from error
    except OSError as error:
        raise AudioError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def _file_version(path: Path) -> tuple[int, ...]:
    """The file's size, then whatever else changes when it is saved again."""
    try:
        status = path.stat()
    except ValueError as error:
        raise AudioError("That is not a path. Give the path of an audio file.") from error
    if not S_ISREG(status.st_mode):
        raise AudioError("It is not a file. Give the path of an audio file.")
    return status.st_size, status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
