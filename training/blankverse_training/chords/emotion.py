"""Fits the shipped emotion classifier."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from blankverse.arrays import Floats, Ids
from blankverse.bundle import Bundle
from blankverse.chords.emotion import SCALAR_FEATURES, EmotionFeatures, EmotionModel, Segment
from blankverse.chords.rows import read_progression
from blankverse.errors import TrainingError
from blankverse.files import read_text
from blankverse.vocabulary import FIRST_WORD

_VECTOR_SCALE = 0.2
"""The 300 coordinates of the mean word vector are held back harder than the few other features."""
_VERSE_WEIGHT = 0.15
_MIN_PER_LABEL = 5
_SPLIT_WORD = re.compile(r" (n't|'(?:s|m|re|ve|ll|d)\b)|(?<=\bgon|\bwan|\bgot) (na|ta)\b")


class _Row(msgspec.Struct):
    lyrics: str
    label: Literal[-1, 0, 1]
    chords: str | None = None
    roman: str | None = None


class Labelled(NamedTuple):
    segments: list[Segment]
    labels: Ids
    """Indexes of `EMOTIONS`."""
    numerals: list[list[str]]
    """As the file gives them, in the key of the segment's whole song."""


def read_segments(path: Path) -> Labelled:
    """JSON Lines as the paper's authors give them, whose text is split like `do n't`."""
    try:
        rows = msgspec.json.Decoder(_Row).decode_lines(read_text(path))
    except msgspec.DecodeError as error:
        raise TrainingError(f"{path} has a bad segment ({error}). Mend or remove it.") from error
    labels = np.array([row.label + 1 for row in rows], np.int64)
    if np.bincount(labels, minlength=3).min() < _MIN_PER_LABEL:
        raise TrainingError(f"{path} needs {_MIN_PER_LABEL} or more segments of each label.")
    segments = [
        Segment(_SPLIT_WORD.sub(r"\1\2", row.lyrics), read_progression(row.chords or ""))
        for row in rows
    ]
    return Labelled(segments, labels, [(row.roman or "").split() for row in rows])


def read_verse(paths: Sequence[Path]) -> Labelled:
    """Rows of id, line and label, as in poem_sentiment. Its fourth label, mixed, is left out."""
    rows = [
        row
        for path in paths
        for row in csv.reader(io.StringIO(read_text(path)), delimiter="\t", quoting=csv.QUOTE_NONE)
        if len(row) == 3 and row[2] in ("-1", "0", "1")
    ]
    if paths and not rows:
        raise TrainingError(f"{paths[0]} has no rows of id, line and label, parted by tabs.")
    labels = np.array([int(row[2]) + 1 for row in rows], np.int64)
    return Labelled([Segment(row[1], []) for row in rows], labels, [[] for _ in rows])


def features_for(bundle: Bundle) -> EmotionFeatures:
    """VADER's lexicon gives some words a valence, and our word vectors spread it to the rest."""
    lexicon, keys = SentimentIntensityAnalyzer().lexicon, bundle.vocabulary.keys
    rated = [lexicon.get(key + "g" * key.endswith("in"), lexicon.get(key, 0)) / 4 for key in keys]
    listed = np.array([0] * FIRST_WORD + rated)
    vectors = bundle.input_vectors.unit_rows()
    spread = Ridge(3).fit(vectors, listed, np.where(listed != 0, 1, 0.2)).predict(vectors)
    valence = (0.6 * (listed + spread)).astype(np.float16).astype(np.float32)
    valence[:FIRST_WORD] = 0
    return EmotionFeatures(bundle.vocabulary, bundle.input_vectors, valence)


def fit(features: EmotionFeatures, described: Floats, labels: Ids, verse: int) -> EmotionModel:
    """The last `verse` rows are lines of verse, which count for less."""
    scale = np.where(np.arange(described.shape[1]) < SCALAR_FEATURES, 1, _VECTOR_SCALE)
    weights = np.where(np.arange(len(labels)) < len(labels) - verse, 1, _VERSE_WEIGHT)
    fitted = LogisticRegression(max_iter=1000).fit(described * scale, labels, weights)
    scaled = (fitted.coef_ * scale).T.astype(np.float32)
    return EmotionModel(features, scaled, fitted.intercept_.astype(np.float32))
