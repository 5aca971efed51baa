"""From a recording to its song vector: the interface, and the default that works in process."""

from functools import cache, lru_cache
from typing import Protocol

from blankverse.arrays import Arrays, Floats
from blankverse.audio.features import FeatureExtractor, Features
from blankverse.audio.recording import Recording, naming_errors
from blankverse.audio.tag_model import TagModel
from blankverse.cache import cached
from blankverse.errors import RequestError
from blankverse.messages import Tag
from blankverse.model.bundle import Bundle
from blankverse.request import Audio, Section, SongId

_DECODER_VERSION = 2
"""Part of each cache key. Raise it when the same file would get other features."""


class Songs(Protocol):
    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        """The song vector of a section. A server takes only ids, and the library only audio."""

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        """The best first. A model without a tagger gives none."""


class LocalSongs:
    """Caches features on disk and recent vectors in memory, so that a song is decoded once."""

    def __init__(self) -> None:
        self._file_vector = lru_cache(maxsize=256)(_vector)

    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        with naming_errors(audio := _audio(song)):
            recording = Recording.of(audio)
            compute = self._file_vector if recording.is_file else _vector
            return compute(bundle, recording, section)

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        with naming_errors(audio := _audio(song)):
            features = song_features(Recording.of(audio), bundle.audio.extractor)
            return bundle.audio.tags(features, section)


def _audio(song: Audio | SongId) -> Audio:
    if isinstance(song, SongId):
        raise RequestError("Only a server knows songs by their id. Give the audio itself.")
    return song


def _vector(bundle: Bundle, recording: Recording, section: Section) -> Floats:
    return bundle.audio.song_vector(song_features(recording, bundle.audio.extractor), section)


def song_features(recording: Recording, extractor: FeatureExtractor) -> Features:
    def compute() -> Arrays:
        from blankverse.audio.decode import decode  # FFmpeg is slow to load, and often not needed.

        with recording.open() as file:
            return extractor.extract(decode(file)).to_arrays()

    key = f"{recording.song_id()}-{extractor.digest}-v{_DECODER_VERSION}"
    return Features.from_arrays(cached("features", key, compute))


@cache
def shipped_tag_model() -> TagModel:
    """Training takes its tagger, and so does a featurizer whose own model has none."""
    audio = Bundle(preload_transformer=False).audio
    assert isinstance(audio, TagModel)
    return audio
