"""A recording's features over time: the MFCCs of `librosa.feature.mfcc`, its level and its tags."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy

from blankverse.arrays import Arrays, Floats, Ids
from blankverse.audio import tagger as tagging
from blankverse.audio.spectrum import Spectrogram
from blankverse.audio.tagger import Tagger, Taggram
from blankverse.errors import AudioError
from blankverse.request import Section

SAMPLE_RATE = 22_050
FFT_SAMPLES = 2048
HOP_SAMPLES = 512
FRAMES_PER_SECOND = SAMPLE_RATE / HOP_SAMPLES
MEL_BANDS = 128
MFCCS = 20
FORMAT_VERSION = 1
"""Of stored features. It is part of each song's key in Redis. A taggram is optional in it."""

_MIN_FRAMES = 10
"""A section needs at least the frames of one audio-word."""
_RANGE_DB = 80.0
_SILENT_DB = -70.0
"""A section that never gets louder than this is silence."""
_PAUSE_DB = 40.0
"""A frame this far below the section's loudest is a lead-in or a pause."""


def _dct_basis() -> Floats:
    basis = np.cos(np.pi / MEL_BANDS * np.outer(np.arange(MEL_BANDS) + 0.5, np.arange(MFCCS)))
    orthonormal: Floats = (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)
    return orthonormal


DCT = _dct_basis()
"""(mel bands, MFCCs). Its transpose turns MFCCs back into a smoothed spectrum."""


class Features(NamedTuple):
    mfcc: Floats
    """(frames, MFCCS)."""
    level: Floats
    """(frames,) mean power in dB below full scale."""
    taggram: Taggram | None = None

    @property
    def seconds(self) -> float:
        return len(self.level) / FRAMES_PER_SECOND

    def frames(self, section: Section, *, skip_pauses: bool) -> Ids:
        """The numbers of a section's frames."""
        first = round(section.start * FRAMES_PER_SECOND)
        if first >= len(self.level):
            raise AudioError(f"It ends at {self.seconds:.1f} s. Give an earlier start.")
        count = None if section.duration is None else round(section.duration * FRAMES_PER_SECOND)
        level = self.level[first:][:count]
        if len(level) and level.max() < _SILENT_DB:
            where = "It is" if section == Section() else "That section is"
            raise AudioError(f"{where} silent. Give audio with music in it.")
        lowest = level.max(initial=-np.inf) - _PAUSE_DB if skip_pauses else -np.inf
        if len(frames := first + np.flatnonzero(level > lowest)) < _MIN_FRAMES:
            raise AudioError("There is under a quarter of a second of sound. Give a longer part.")
        return frames

    def to_arrays(self) -> Arrays:
        tags = self.taggram._asdict() if self.taggram else {}
        return {"mfcc": self.mfcc, "level": self.level, **tags}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        tags = [arrays[name] for name in Taggram._fields if name in arrays]
        return cls(arrays["mfcc"], arrays["level"], Taggram(*tags) if tags else None)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(dict(self.to_arrays()))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls.from_arrays(safetensors.numpy.load(content))


class FeatureExtractor(NamedTuple):
    mel_filters: Floats
    """(MEL_BANDS, FFT_SAMPLES // 2 + 1)."""
    tagger: Tagger | None = None

    @property
    def digest(self) -> str:
        """The same for extractors that give the same features."""
        weights = self.tagger.digest.tobytes() if self.tagger else b""
        return hashlib.sha256(self.mel_filters.tobytes() + weights).hexdigest()[:8]

    def extract(self, chunks: Iterable[Floats]) -> Features:
        import soxr  # A command that finds its song in the cache does not need it.

        spectrogram, tagger = Spectrogram(self.mel_filters, HOP_SAMPLES), self.tagger
        for_tags = tagger.spectrogram() if tagger else None
        resampler = soxr.ResampleStream(SAMPLE_RATE, tagging.SAMPLE_RATE, 1)
        for chunk in chunks:
            spectrogram.add(chunk)
            if for_tags:
                for_tags.add(resampler.resample_chunk(chunk))
        features = _mfcc_features(spectrogram)
        if not (tagger and for_tags):
            return features
        for_tags.add(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
        return features._replace(taggram=tagger.taggram(for_tags))


def _mfcc_features(spectrogram: Spectrogram) -> Features:
    spectrogram.finish()
    loudest = np.max([spectrum.max() for spectrum in spectrogram.spectra])
    if not np.isfinite(loudest):
        raise AudioError("It holds samples that are not numbers. Export it again.")
    blocks = spectrogram.spectra
    for number, spectrum in enumerate(blocks):  # In place, so that memory does not grow.
        blocks[number] = spectrum.clip(min=loudest - _RANGE_DB) @ DCT
    return Features(np.concatenate(blocks), np.concatenate(spectrogram.levels))
