"""A bundle's optional parts as arrays, and back. Loading checks that their shapes agree."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Arrays
from blankverse.audio import tagger
from blankverse.audio.codebook import PATCH_WIDTH, AudioWordModel, Codebook
from blankverse.audio.features import FFT_SAMPLES, MEL_BANDS
from blankverse.audio.tag_model import TagModel
from blankverse.chords.emotion import EMOTIONS, SCALAR_FEATURES, EmotionFeatures, EmotionModel
from blankverse.chords.space import ChordSpace
from blankverse.model.manifest import ENDS, RHYME_KINDS, RHYME_SCHEMES, AudioSettings, rhyme_width
from blankverse.model.quantization import Int8Table, MixedTable
from blankverse.model.vocabulary import Vocabulary

AudioModel = AudioWordModel | TagModel

_TAG_ARRAYS = ("mean_logits", "vectors", "style_vectors", "metric")
_MAX_TAGGER_CHANNELS = 256


def audio_arrays(audio: AudioModel) -> Arrays:
    if isinstance(audio, TagModel):
        weights = {f"tagger.{name}": array for name, array in audio.tagger.weights.items()}
        return weights | {name: getattr(audio, name) for name in ("mel_filters", *_TAG_ARRAYS)}
    return {
        "mel_filters": audio.mel_filters,
        "codebook": audio.codebook.centroids.astype(np.float16),
        **audio.vectors.to_arrays("vectors"),
    }


def load_audio(arrays: Arrays, music_width: int, settings: AudioSettings) -> AudioModel:
    check_shape(arrays["mel_filters"], MEL_BANDS, FFT_SAMPLES // 2 + 1)
    if settings.kind == "tags":
        return _load_tag_model(arrays, music_width)
    centroids = arrays["codebook"].astype(np.float32)
    vectors = Int8Table.from_arrays(arrays, "vectors")
    check_shape(centroids, len(centroids), PATCH_WIDTH)
    check_table(vectors, len(centroids), music_width)
    codebook = Codebook(centroids)
    return AudioWordModel(arrays["mel_filters"], codebook, vectors, settings.ignore_level)


def _load_tag_model(arrays: Arrays, music_width: int) -> TagModel:
    weights = {n.removeprefix("tagger."): a for n, a in arrays.items() if n.startswith("tagger.")}
    _check_tagger(weights)
    own, tags = [arrays[name].astype(np.float32) for name in _TAG_ARRAYS], len(tagger.TAGS)
    shapes = (tags,), (tags, music_width), (tags, music_width), (tags, tags)
    for array, shape in zip(own, shapes, strict=True):
        check_shape(array, *shape)
    return TagModel(arrays["mel_filters"], tagger.Tagger(weights), *own)


def _check_tagger(weights: Arrays) -> None:
    """The shapes that its graph needs. They bound the memory and time that a patch can take."""
    shapes: dict[str, tuple[int, ...]] = {
        "mel_filters": (tagger.MEL_BANDS, tagger.FFT_SAMPLES // 2 + 1)
    }

    def normalisation(name: str, *shape: int) -> None:
        shapes[f"{name}.scale"] = shapes[f"{name}.shift"] = shape

    def convolution(name: str, *inputs: int) -> int:
        width = min(len(weights[f"{name}.bias"]), _MAX_TAGGER_CHANNELS)
        shapes[f"{name}.kernel"], shapes[f"{name}.bias"] = (width, *inputs), (width,)
        normalisation(name, width, 1, 1)
        return width

    normalisation("input", 1, 1, 1)
    widths = [sum(convolution(f"front{n}", 1, *k) for n, k in enumerate(tagger.FRONT_KERNELS))]
    for number in range(tagger.MIDDLE_LAYERS):
        widths.append(convolution(f"middle{number}", widths[-1], tagger.MIDDLE_FRAMES, 1))
    hidden, tags = len(weights["hidden.bias"]), len(tagger.TAGS)
    normalisation("pooled", 2 * sum(widths))
    normalisation("hidden", hidden)
    shapes |= {"hidden.kernel": (2 * sum(widths), hidden), "hidden.bias": (hidden,)}
    shapes |= {"output.kernel": (hidden, tags), "output.bias": (tags,)}
    if weights.keys() != shapes.keys() or len(set(widths[1:])) > 1:
        raise ValueError("its tagger has other layers than ours")
    for name, shape in shapes.items():
        check_shape(weights[name], *shape)


def chord_arrays(space: ChordSpace) -> Arrays:
    return {
        "word_rows": space.word_rows.astype(np.int32),
        "song_vectors": space.song_vectors.astype(np.float16),
        **space.vectors.to_arrays("vectors"),
    }


def load_chords(arrays: Arrays, numerals: list[str], music_width: int, words: int) -> ChordSpace:
    rows, vectors = arrays["word_rows"].astype(np.int64), Int8Table.from_arrays(arrays, "vectors")
    check_table(vectors, len(numerals) + len(rows), vectors.codes.shape[-1])
    check_shape(arrays["song_vectors"], len(numerals), music_width)
    check_shape(rows, len(rows))
    check_ids(rows, range(words))
    return ChordSpace(numerals, rows, vectors, arrays["song_vectors"].astype(np.float32))


def emotion_arrays(model: EmotionModel) -> Arrays:
    valence = model.features.valence.astype(np.float16)
    return {"valence": valence, "weights": np.ascontiguousarray(model.weights), "bias": model.bias}


def load_emotion(arrays: Arrays, vocabulary: Vocabulary, vectors: Int8Table) -> EmotionModel:
    check_shape(arrays["valence"], len(vocabulary))
    check_shape(arrays["weights"], SCALAR_FEATURES + vectors.codes.shape[1], len(EMOTIONS))
    check_shape(arrays["bias"], len(EMOTIONS))
    features = EmotionFeatures(vocabulary, vectors, arrays["valence"].astype(np.float32))
    return EmotionModel(features, arrays["weights"], arrays["bias"])


def check_encoder(layers: Arrays, words: int, block: int) -> None:
    """The shapes that `TorchNetwork` has. They bound the memory and time that a line can take."""
    rhyme, hidden, classes = rhyme_width(block), 3 * block // 2, layers["rhymes.classes"]
    shapes = {
        "salience": (words,),
        "meeting.weight": (hidden, 2 * block),
        "meeting.bias": (hidden,),
        "correction.weight": (2 * block, hidden),
        "topic.weight": (block - rhyme, block),
        "rhymes.classes": (words, RHYME_KINDS),
        "rhymes.sounds.weight": (len(layers["rhymes.sounds.weight"]), rhyme),
        "rhymes.scheme.0.weight": (RHYME_SCHEMES, ENDS * ENDS),
        "rhymes.scheme.0.bias": (RHYME_SCHEMES,),
        "rhymes.scheme.2.weight": (ENDS, RHYME_SCHEMES),
        "rhymes.scheme.2.bias": (ENDS,),
        "rhymes.at_end.weight": (1, block),
        "rhymes.at_end.bias": (1,),
    }
    for side, source in product(("left", "right"), ("ih", "hh")):
        shapes[f"{side}.weight_{source}_l0"] = (4 * block, block)
        shapes[f"{side}.bias_{source}_l0"] = (4 * block,)
    if layers.keys() != shapes.keys():
        raise ValueError("its encoder has other layers than ours")
    for name, shape in shapes.items():
        check_shape(layers[name], *shape)
    check_ids(classes, range(len(layers["rhymes.sounds.weight"])))


def check_ids(ids: NDArray[Any], allowed: range) -> None:
    if not ((ids >= allowed.start) & (ids < allowed.stop)).all():
        raise ValueError("it refers to rows that the bundle lacks")


def check_table(table: Int8Table, rows: int, width: int) -> None:
    check_shape(table.codes, rows, width)
    check_shape(table.scales, rows)
    if table.codes.dtype != np.int8:
        raise ValueError("a table is not int8")


def check_mixed_table(table: MixedTable, rows: int, width: int) -> None:
    fine_rows = len(table.fine.codes)
    check_table(table.fine, fine_rows, width)
    check_shape(table.nibbles, rows - fine_rows, (width + 1) // 2)
    check_shape(table.steps, rows - fine_rows)
    if table.nibbles.dtype != np.uint8:
        raise ValueError("a table is not packed in bytes")


def check_shape(array: NDArray[Any], *shape: int) -> None:
    if array.shape != shape:
        raise ValueError(f"an array has the shape {array.shape}, not {shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("an array holds values that are not numbers")
