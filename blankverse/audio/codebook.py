"""The paper's bag of audio-words (section 3.1): from MFCC frames to one song vector."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from blankverse.arrays import Floats, Ids
from blankverse.audio.features import MFCCS, FeatureExtractor, Features
from blankverse.errors import RequestError
from blankverse.messages import Tag
from blankverse.model.quantization import Int8Table
from blankverse.request import Section

PATCH_FRAMES = 10
PATCH_WIDTH = PATCH_FRAMES * MFCCS
_STEADY_PATCHES = 3000
_PATCHES_AT_ONCE = 512
_TIE = 50.0
"""In halved squared distance. About one patch in a hundred has two centroids this close."""


def section_frames(features: Features, section: Section, *, ignore_level: bool) -> Floats:
    """The MFCCs of a section.

    With `ignore_level`, silent frames are dropped and the first MFCC is centred. It is the only
    one that depends on the recording's gain.
    """
    mfcc = features.mfcc[features.frames(section, skip_pauses=ignore_level)]
    if ignore_level:
        mfcc[:, 0] -= mfcc[:, 0].mean()
    return mfcc


def patches(mfcc: Floats, step: int = PATCH_FRAMES) -> Floats:
    """(patches, PATCH_WIDTH): 20x10 pieces, by default without overlap."""
    pieces = sliding_window_view(mfcc.ravel(), PATCH_WIDTH)[:: step * MFCCS]
    return np.ascontiguousarray(pieces)


@dataclass(frozen=True)
class Codebook:
    centroids: Floats
    """(audio-words, PATCH_WIDTH)."""

    @cached_property
    def _half_norms(self) -> Floats:
        half_norms: Floats = np.square(self.centroids).sum(axis=1) / 2
        return half_norms

    def audio_words(self, patches: Floats) -> Ids:
        """The nearest centroid of each patch."""
        return np.concatenate([block.argmax(axis=1) for block in self._closeness(patches)])

    def histogram(self, patches: Floats) -> Floats:
        """Each audio-word's share of the patches. A near tie counts for both of its centroids.

        Rounding differs between machines and thread counts. If it decided ties, the same song
        could get different words from the library and from the stack.
        """
        counts = np.zeros(len(self.centroids), np.float32)
        for closeness in self._closeness(patches):
            rows, first = np.arange(len(closeness)), closeness.argmax(axis=1)
            best = closeness[rows, first]
            closeness[rows, first] = -np.inf
            second = closeness.argmax(axis=1)
            shared = (1 - (best - closeness[rows, second]) / _TIE).clip(min=0) / 2
            np.add.at(counts, np.append(first, second), np.append(1 - shared, shared))
        counts /= len(patches)
        return counts

    def _closeness(self, patches: Floats) -> Iterator[Floats]:
        """Blocks of (patches, centroids): minus half the squared distance, up to a constant."""
        for block in np.array_split(patches, -(-len(patches) // _PATCHES_AT_ONCE)):
            yield block @ self.centroids.T - self._half_norms


@dataclass(frozen=True)
class AudioWordModel:
    """A bundle's audio part with a codebook."""

    mel_filters: Floats
    codebook: Codebook
    vectors: Int8Table
    """u(aw): each audio-word's vector in the song block."""
    ignore_level: bool

    @property
    def extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.mel_filters)

    def tags(self, features: Features, section: Section) -> list[Tag]:
        return []

    def style_vector(self, text: str) -> Floats:
        raise RequestError(
            "This model has no tagger, so it knows no styles. Leave the style out, or give the "
            "model a tagger with `blankverse refit`."
        )

    def song_vector(self, features: Features, section: Section) -> Floats:
        """The mean audio-word vector."""
        mfcc = section_frames(features, section, ignore_level=self.ignore_level)
        step = PATCH_FRAMES
        if self.ignore_level:
            # Patches of a short clip overlap, so that where the first one starts does not matter.
            step = min(step, max(1, len(mfcc) // _STEADY_PATCHES))
        shares = self.codebook.histogram(patches(mfcc, step))
        heard = np.flatnonzero(shares)
        vector: Floats = shares[heard] @ self.vectors.rows(heard)
        return vector
