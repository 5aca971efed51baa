"""Turns a trained model into a bundle's text part."""

from collections.abc import Collection, Mapping

import msgspec
import numpy as np
import safetensors.numpy
import torch

from blankverse.arrays import Arrays, Floats
from blankverse.model import manifest
from blankverse.model.bundle import Bundle, Words
from blankverse.model.manifest import Cosine, Manifest, Softmax
from blankverse.model.quantization import Int8Table
from blankverse.model.torch_network import TorchNetwork
from blankverse.model.vocabulary import FIRST_WORD
from blankverse_training.data.corpus import Corpus
from blankverse_training.data.offered_words import offered_words, typical_keys
from blankverse_training.export.bundle_writer import BundleWriter
from blankverse_training.models.paper import PaperModel
from blankverse_training.models.softmax import COUNT_FLOOR, DEFAULT_SURPRISE, SoftmaxModel
from blankverse_training.settings import Settings


@torch.no_grad()
def export_text(
    model: SoftmaxModel | PaperModel,
    corpus: Corpus,
    settings: Settings,
    typical: Collection[str] | None = None,
    base: Bundle | None = None,
) -> BundleWriter:
    """The words of a `base` model keep their rows and spellings, and stay typical or not."""
    vocabulary, language = corpus.vocabulary, base.language if base else corpus.language
    offered: Mapping[int, str] = offered_words(corpus, language.content)
    if base:
        old = dict(zip(base.word_ids.tolist(), base.lstm_words.spellings, strict=True))
        offered = {**old, **offered, **old}
        typical = typical or [
            base.lstm_words.keys[row] for row in np.flatnonzero(~base.lstm_words.atypical)
        ]
    ids, keys = torch.tensor(list(offered)), [vocabulary.keys[i - FIRST_WORD] for i in offered]
    ranking: Cosine | Softmax = Cosine()
    arrays = dict(_encoder_arrays(model.encoder))
    if isinstance(model, SoftmaxModel):
        tail = torch.stack([model.bias, torch.log(model.counts + COUNT_FLOOR)], dim=1)
        vectors = model.word_vectors(ids).numpy()
        scaled, ranking = scaled_tail(vectors, tail[ids].numpy(), DEFAULT_SURPRISE)
        vectors = np.hstack([vectors, scaled], dtype=np.float32)
        projection = torch.nn.functional.pad(model.full_projection(), (0, 2)).half()
        # With the bias and count of every word, training can continue from the bundle.
        kept = {manifest.PROJECTION: projection, "bias": model.bias.data, "counts": model.counts}
        arrays |= {name: array.numpy() for name, array in kept.items()}
    else:
        vectors = torch.nn.functional.normalize(model.words(ids)).numpy()
    typical_ids = vocabulary.ids(typical or typical_keys(corpus, offered))
    arrays |= {
        **Int8Table.quantize(vectors).to_arrays("words"),
        "words.ids": ids.int().numpy(),
        "words.atypical": ~np.isin(ids.numpy(), typical_ids),
        "words.explicit": np.array([language.content.is_profane(key) for key in keys]),
    }
    files = {
        manifest.VOCABULARY: msgspec.json.encode(Words(vocabulary.keys, list(offered.values()))),
        manifest.TEXT: safetensors.numpy.save(arrays),
    }
    described = Manifest(settings.block, ranking, msgspec.to_builtins(settings), [], language.tag)
    return BundleWriter(described, files)


def _encoder_arrays(encoder: TorchNetwork) -> Arrays:
    state = {f"encoder.{name}": weights for name, weights in encoder.state_dict().items()}
    name = "encoder.embedding.weight"
    inputs = Int8Table.quantize(state.pop(name).numpy()).to_arrays(name)
    halved = {name: w.half() if w.is_floating_point() else w.int() for name, w in state.items()}
    return {**inputs, **{name: weights.numpy() for name, weights in halved.items()}}


def scaled_tail(vectors: Floats, tail: Floats, surprise: float) -> tuple[Floats, Softmax]:
    """Each word's bias and log frequency, scaled to the vectors' range to suit int8."""
    tail = tail - (tail.max(axis=0) + tail.min(axis=0)) / 2
    units = np.abs(tail).max(axis=0).clip(min=1e-6) / np.median(np.abs(vectors).max(axis=1))
    ranking = Softmax(float(units[0]), float(units[1]), surprise)
    return tail / units, ranking
