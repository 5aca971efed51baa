"""Whether a line is negative, neutral or positive: logistic regression on its words and chords."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats
from blankverse.chords.symbols import Chord
from blankverse.model.quantization import Int8Table
from blankverse.model.vocabulary import Vocabulary
from blankverse.text.tokenizer import word_keys

EMOTIONS = ("negative", "neutral", "positive")
SCALAR_FEATURES = 12
_NEGATIONS = set("no not never nothing nobody without cannot dont cant aint".split())
_NEGATION_REACH = 3


class Segment(NamedTuple):
    text: str
    chords: Sequence[Chord]


@dataclass(frozen=True)
class EmotionFeatures:
    vocabulary: Vocabulary
    vectors: Int8Table
    valence: Floats
    """For each word id, from about -1, negative, to 1, positive."""

    def of(self, segments: Sequence[Segment]) -> Floats:
        """(segments, SCALAR_FEATURES + the vectors' width)."""
        return np.array([self._one(segment) for segment in segments], np.float32)

    def _one(self, segment: Segment) -> Floats:
        keys = word_keys(segment.text) or [""]
        ids = np.array(self.vocabulary.ids(keys))
        negations = np.array([key in _NEGATIONS or key.endswith("n't") for key in keys])
        negated = np.convolve(negations, [0] + [1] * _NEGATION_REACH)[: len(keys)] > 0
        valence = self.valence[ids]
        plain = valence * ~negated
        minor = [chord.quality in ("minor", "diminished") for chord in segment.chords]
        scalars = [
            plain.max(initial=0),
            plain.min(initial=0),
            np.tanh(plain.clip(min=0).sum()),
            np.tanh(plain.clip(max=0).sum()),
            np.tanh((valence * negated).sum()),
            negations.any(),
            np.log(min(len(keys), 20)),
            np.mean(minor) - 1 / 3 if minor else 0,  # Centred, so that no chords gives 0.
            minor[0] - 1 / 3 if minor else 0,
            minor[-1] - 1 / 3 if minor else 0,
            np.log(min(len(minor), 8) / 2) if minor else 0,
            any(chord.seventh for chord in segment.chords),
        ]
        return np.hstack([np.array(scalars), self.vectors.rows(ids).mean(axis=0)], dtype=np.float32)


@dataclass(frozen=True)
class EmotionModel:
    features: EmotionFeatures
    weights: Floats
    """(features, EMOTIONS)."""
    bias: Floats

    def probs(self, segments: Sequence[Segment]) -> Floats:
        """(segments, EMOTIONS) calibrated probabilities."""
        return self.probs_of(self.features.of(segments))

    def probs_of(self, features: Floats) -> Floats:
        logits = features @ self.weights + self.bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)
