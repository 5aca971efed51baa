"""Turns a trained model into a bundle's files, and writes them."""

import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from blankverse import manifest
from blankverse.arrays import Floats, Int8Table
from blankverse.audio_words import AudioModel
from blankverse.bundle import Words, checksum
from blankverse.content import is_profane
from blankverse.errors import TrainingError
from blankverse.manifest import Cosine, Manifest, Softmax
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
    arrays = {
        **table.to_arrays("words"),
        "words.lengths": np.linalg.norm(table.rows(), axis=1),
        "words.atypical": np.array([key not in typical for key in keys]),
        "words.explicit": np.array([is_profane(key) for key in keys]),
    }
    for name, weights in model.encoder.state_dict().items():
        if name == "embedding.weight":
            arrays |= Int8Table.quantize(weights.numpy()).to_arrays(f"encoder.{name}")
        else:
            arrays[f"encoder.{name}"] = weights.half().numpy()
    words = Words(corpus.vocabulary.keys, list(offered.values()))
    files = {
        manifest.VOCABULARY: msgspec.json.encode(words),
        manifest.TEXT: safetensors.numpy.save(arrays),
        manifest.ENCODER: graphs.encoder_graph(model.encoder),
        manifest.SCAN: graphs.scan_graph(*vectors.shape),
    }
    return files, ranking


def _with_tail(vectors: Floats, *columns: np.typing.NDArray[Any]) -> tuple[Floats, Softmax]:
    """Appends bias and log frequency, scaled to the others' range so that int8 suits all."""
    tail = np.stack(columns, axis=1)
    tail -= (tail.max(axis=0) + tail.min(axis=0)) / 2
    units = np.abs(tail).max(axis=0).clip(min=1e-6) / np.median(np.abs(vectors).max(axis=1))
    ranking = Softmax(float(units[0]), float(units[1]), _DEFAULT_SURPRISE)
    return np.hstack([vectors, tail / units], dtype=np.float32), ranking


def audio_part(audio: AudioModel) -> Files:
    arrays: dict[str, np.typing.NDArray[Any]] = {
        "mel_filters": audio.mel_filters,
        "codebook": audio.codebook.centroids.astype(np.float16),
        **audio.vectors.to_arrays("vectors"),
    }
    return {manifest.AUDIO: safetensors.numpy.save(arrays)}


def check_destination(folder: Path) -> None:
    """A bundle may replace a bundle, and nothing else."""
    bundle_files = {manifest.MANIFEST, *manifest.TEXT_PART, manifest.AUDIO}
    if folder.exists() and (
        not folder.is_dir() or {path.name for path in folder.glob("[!.]*")} - bundle_files
    ):
        raise TrainingError(f"{folder} holds more than a bundle. Give --out a new folder.")


def write_bundle(folder: Path, description: Manifest, files: Mapping[str, bytes]) -> None:
    """An older bundle there gives way only once the new one is whole."""
    check_destination(folder)
    folder = folder.resolve()
    checksums = {name: checksum(content) for name, content in sorted(files.items())}
    encoded = msgspec.json.encode(msgspec.structs.replace(description, files=checksums))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        for name, content in {**files, manifest.MANIFEST: msgspec.json.format(encoded)}.items():
            Path(scratch, name).write_bytes(content)
        folder.mkdir(exist_ok=True)
        for name in (*files, manifest.MANIFEST):
            shutil.move(Path(scratch, name), folder / name)
    if manifest.AUDIO not in files:
        (folder / manifest.AUDIO).unlink(missing_ok=True)
