"""Converts musicnn's weights, and checks our port against its makers' program.

`docs/training.md` says how to run it. It needs TensorFlow, which nothing else here does.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # The makers' program uses TensorFlow 1's layers.

import librosa
import musicnn.extractor
import numpy as np
import tensorflow
from scipy.io import wavfile

from blankverse.arrays import Arrays, Floats
from blankverse.audio import features, tagger
from blankverse.audio.spectrum import power
from blankverse.audio.tag_model import TagModel
from blankverse.audio.tagger import FRONT_KERNELS, MIDDLE_LAYERS, PATCH_FRAMES, TAGS, Tagger
from blankverse.errors import TrainingError
from blankverse.model.bundle import Bundle
from blankverse_training.export.bundle_writer import BundleWriter
from blankverse_training.output import Output

_MODEL = "MSD_musicnn"
_EPSILON = 1e-3
_DEAD_WEIGHT = 1e-6
"""Weight decay has left nine in ten of the front end's filters with nothing larger than this."""
_MOST_POWER = 6.0
"""Their program computes in half precision, which overflows on a louder band."""
_TOLERANCE = 0.005
"""In a tag's probability."""


def read_checkpoint() -> Arrays:
    """TensorFlow reads a checkpoint only if its files' names have a prefix, which these lack."""
    with tempfile.TemporaryDirectory() as folder:
        for path in Path(musicnn.extractor.__file__).with_name(_MODEL).glob(".*"):
            shutil.copy(path, Path(folder, f"model{path.name}"))
        reader = tensorflow.train.load_checkpoint(f"{folder}/model")
        return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def converted(stored: Arrays) -> dict[str, Floats]:
    """With our names and axes, and each batch normalisation as a scale and a shift."""
    front = [f"front{number}" for number in range(len(FRONT_KERNELS))]
    middle = [f"middle{number}" for number in range(MIDDLE_LAYERS)]
    weights: dict[str, Floats] = {}

    def read(kind: str, number: int, *names: str) -> list[Floats]:
        return [stored[f"{kind}_{number}/{name}".replace("_0/", "/")] for name in names]

    for number, layer in enumerate(["input", *front, *middle, "pooled", "hidden"]):
        names = "gamma", "beta", "moving_mean", "moving_variance"
        gamma, beta, mean, variance = read("batch_normalization", number, *names)
        scale = np.divide(gamma, np.sqrt(variance + _EPSILON), dtype=np.float32)
        shape = (-1,) if layer in ("pooled", "hidden") else (-1, 1, 1)
        weights[f"{layer}.scale"] = scale.reshape(shape)
        weights[f"{layer}.shift"] = (beta - mean * scale).reshape(shape)
    for number, layer in enumerate([*front, *middle]):
        kernel, weights[f"{layer}.bias"] = read("conv2d", number, "kernel", "bias")
        # Their middle layers take the channels as bands.
        weights[f"{layer}.kernel"] = (
            kernel.transpose(3, 2, 0, 1) if layer in front else kernel.transpose(3, 1, 0, 2)
        )
    for number, layer in enumerate(["hidden", "output"]):
        weights[f"{layer}.kernel"], weights[f"{layer}.bias"] = read(
            "dense", number, "kernel", "bias"
        )
    return weights


def pruned(weights: dict[str, Floats]) -> dict[str, Floats]:
    """The same function without the dead filters, which is several times faster.

    A dead filter gives a constant. One channel of ones stands for them all, because the next layer
    pads with zeros, and so a bias would be wrong at a patch's ends.
    """
    weights, is_live, constants = dict(weights), [], []
    for number in range(len(FRONT_KERNELS)):
        names = [f"front{number}.{name}" for name in ("kernel", "bias", "scale", "shift")]
        kernel, bias, scale, shift = (weights[name] for name in names)
        is_live.append(np.abs(kernel).max(axis=(1, 2, 3)) > _DEAD_WEIGHT)
        constants.append(bias.clip(min=0) * scale.ravel() + shift.ravel())
        weights |= {name: weights[name][is_live[-1]] for name in names}
    for name, value in zip(names, (0, 0, 0, 1), strict=True):
        weights[name] = np.concatenate([weights[name], np.full_like(weights[name][:1], value)])
    live, constant = np.concatenate(is_live), np.concatenate(constants)

    kernel = weights["middle0.kernel"]
    for_ones = np.einsum("ocfb,c->ofb", kernel[:, ~live], constant[~live])[:, None]
    weights["middle0.kernel"] = np.concatenate([kernel[:, live], for_ones], axis=1)

    # Each channel is pooled twice: its maximum, and then its mean.
    dead, end = np.flatnonzero(~live.repeat(2)), 2 * len(live)
    pooled = (
        constant.repeat(2)[dead] * weights["pooled.scale"][dead] + weights["pooled.shift"][dead]
    )
    weights["hidden.bias"] = weights["hidden.bias"] + pooled @ weights["hidden.kernel"][dead]
    for name in ("pooled.scale", "pooled.shift", "hidden.kernel"):
        rows = np.insert(weights[name], [end, end], 0, axis=0)
        weights[name] = np.delete(rows, dead, axis=0)
    return weights


def largest_difference(ours: Tagger, path: Path) -> float:
    """Between a tag's probability in their program and in ours, over all patches of a file."""
    samples, spectrogram = librosa.load(path, sr=tagger.SAMPLE_RATE)[0], ours.spectrogram()
    spectrogram.add(samples)
    spectrogram.finish()
    frames = power(np.concatenate(spectrogram.spectra))
    gain = min(1.0, _MOST_POWER / float(frames.max()))
    with tempfile.TemporaryDirectory() as folder:
        wavfile.write(quieter := f"{folder}/audio.wav", tagger.SAMPLE_RATE, gain**0.5 * samples)
        theirs, names = musicnn.extractor.extractor(quieter, _MODEL, extract_features=False)
    if [name.lower() for name in names] != TAGS:
        raise TrainingError("This musicnn has other tags than ours. Install version 0.1.0.")
    frames = gain * frames[: len(theirs) * PATCH_FRAMES]
    logits = ours.logits(frames.reshape(len(theirs), PATCH_FRAMES, -1))
    return float(np.abs(1 / (1 + np.exp(-logits)) - theirs).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", nargs="+", type=Path, help="recordings to compare the two on")
    parser.add_argument("--out", type=Path, required=True, help="for the shipped bundle's copy")
    arguments = parser.parse_args()
    weights = {
        name: np.ascontiguousarray(a, np.float32)
        for name, a in pruned(converted(read_checkpoint())).items()
    }
    ours = Tagger(
        weights
        | {"mel_filters": _mel_filters(tagger.SAMPLE_RATE, tagger.FFT_SAMPLES, tagger.MEL_BANDS)}
    )
    for path in arguments.audio:
        print(f"{path.name}: they differ by at most {(gap := largest_difference(ours, path)):.4f}")
        if not gap < _TOLERANCE:
            raise TrainingError("Our port does not give what the makers' program gives.")
    bundle, tags = Bundle(), len(TAGS)
    shapes = (tags,), *[(tags, bundle.manifest.music_width)] * 2, (tags, tags)
    filters = _mel_filters(features.SAMPLE_RATE, features.FFT_SAMPLES, features.MEL_BANDS)
    writer = BundleWriter.copy_of(bundle)
    writer.set_audio(TagModel(filters, ours, *(np.zeros(s, np.float32) for s in shapes)), songs=0)
    writer.write(Output(arguments.out))
    print("Its tags steer no words yet. Put it in the shipped bundle's place, and refit it.")


def _mel_filters(rate: int, fft_samples: int, bands: int) -> Floats:
    return librosa.filters.mel(sr=rate, n_fft=fft_samples, n_mels=bands)


if __name__ == "__main__":
    main()
