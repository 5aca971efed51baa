"""Turns a trained model into the files of a bundle's text part."""

from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from blankverse import manifest
from blankverse.arrays import Floats, Int8Table
from blankverse.bundle import Words
from blankverse.content import is_profane
from blankverse.errors import TrainingError
from blankverse.manifest import Cosine, Softmax
from blankverse.sketch import Sketch
from blankverse.vocabulary import FIRST_WORD
from blankverse_training import graphs
from blankverse_training.corpus import Corpus
from blankverse_training.models import Model, SoftmaxModel
from blankverse_training.offering import offered_words

Files = dict[str, bytes]

_TYPICAL_SHARE = 0.1
"""The paper's section 5.4: the top 10% by document frequency are typical."""
_DEFAULT_SURPRISE = 0.65
_COUNT_FLOOR = 10.0
"""Added to each word's count, so that surprise does not lift words that were hardly trained."""


def text_part(
    model: Model, corpus: Corpus, typical: Collection[str] | None
) -> tuple[Files, Cosine | Softmax]:
    offered = offered_words(corpus)
    if not offered:
        raise TrainingError("The catalogue has no word that is fit to offer. Add more songs.")
    ids = list(offered)
    keys = [corpus.vocabulary.keys[word - FIRST_WORD] for word in ids]
    vectors = model.word_vectors().detach().numpy()[ids]
    ranking: Cosine | Softmax
    if isinstance(model, SoftmaxModel):
        log_frequency = np.log(corpus.word_counts[ids] + _COUNT_FLOOR)
        vectors, ranking = _with_tail(vectors, model.bias.detach().numpy()[ids], log_frequency)
    else:
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        ranking = Cosine()
    if typical is None:
        commonest = np.argsort(-corpus.document_frequency[ids], kind="stable")
        typical = {keys[row] for row in commonest[: round(_TYPICAL_SHARE * len(ids))]}

    table = Int8Table.quantize(vectors)
    inputs = Int8Table.quantize(model.encoder.embedding.weight.detach().numpy())
    narrow = inputs.take(np.array(ids)) if isinstance(ranking, Softmax) else table
    sketch = Sketch.fit(table, narrow)
    arrays = {
        **table.to_arrays("words"),
        **sketch.to_arrays(),
        "words.ids": np.array(ids, np.int32),
        "words.atypical": np.array([key not in typical for key in keys]),
        "words.explicit": np.array([is_profane(key) for key in keys]),
    }
    for name, weights in model.encoder.state_dict().items():
        if name == "embedding.weight":
            arrays |= inputs.to_arrays(f"encoder.{name}")
        else:
            arrays[f"encoder.{name}"] = weights.half().numpy()
    words = Words(corpus.vocabulary.keys, list(offered.values()))
    files = {
        manifest.VOCABULARY: msgspec.json.encode(words),
        manifest.TEXT: safetensors.numpy.save(arrays),
        manifest.ENCODER: graphs.encoder_graph(model.encoder),
        manifest.SCAN: graphs.scan_graph(*sketch.table.codes.shape),
    }
    return files, ranking


def _with_tail(vectors: Floats, *columns: np.typing.NDArray[Any]) -> tuple[Floats, Softmax]:
    """Appends bias and log frequency, scaled to the others' range so that int8 suits all."""
    tail = np.stack(columns, axis=1)
    tail -= (tail.max(axis=0) + tail.min(axis=0)) / 2
    units = np.abs(tail).max(axis=0).clip(min=1e-6) / np.median(np.abs(vectors).max(axis=1))
    ranking = Softmax(float(units[0]), float(units[1]), _DEFAULT_SURPRISE)
    return np.hstack([vectors, tail / units], dtype=np.float32), ranking
