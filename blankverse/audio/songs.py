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

_DECODER_VERSION = 3
"""Part of each cache key. Raise it when the same file would get other features."""
_Heard = tuple[Floats, list[Tag]]


class Songs(Protocol):
    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        """The song vector of a section. A server takes only ids, and the library only audio."""

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        """The best first. A model without a tagger gives none."""


class LocalSongs:
    """Caches features on disk and recent vectors in memory, so that a song is decoded once."""

    def __init__(self) -> None:
        self._of_file = lru_cache(maxsize=256)(_heard)

    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        return self._heard(bundle, song, section)[0]

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        return list(self._heard(bundle, song, section)[1])

    def _heard(self, bundle: Bundle, song: Audio | SongId, section: Section) -> _Heard:
        with naming_errors(audio := _audio(song)):
            recording = Recording.of(audio)
            return (self._of_file if recording.is_file else _heard)(bundle, recording, section)


def _audio(song: Audio | SongId) -> Audio:
    if isinstance(song, SongId):
        raise RequestError("Only a server knows songs by their id. Give the audio itself.")
    return song


def _heard(bundle: Bundle, recording: Recording, section: Section) -> _Heard:
    features = song_features(recording, bundle.audio.extractor)
    return bundle.audio.song_vector(features, section), bundle.audio.tags(features, section)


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
