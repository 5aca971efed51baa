"""The music tagger: musicnn (Pons and Serra, 2019), as trained on the Million Song Dataset."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Arrays, Floats, Ids
from blankverse.audio.spectrum import Spectrogram, power
from blankverse.model.onnx_graph import THREADS, Node, OnnxGraph

SAMPLE_RATE, FFT_SAMPLES, HOP_SAMPLES, MEL_BANDS = 16_000, 512, 256, 96
PATCH_FRAMES = 187
FRONT_KERNELS = ((7, 38), (7, 67), (128, 1), (64, 1), (32, 1))
"""In frames and bands. The first two hear timbre, and the others rhythm."""
MIDDLE_LAYERS, MIDDLE_FRAMES = 3, 7
TAGS = (
    "rock, pop, alternative, indie, electronic, female vocalists, dance, 00s, alternative rock, "
    "jazz, beautiful, metal, chillout, male vocalists, classic rock, soul, indie rock, mellow, "
    "electronica, 80s, folk, 90s, chill, instrumental, punk, oldies, blues, hard rock, ambient, "
    "acoustic, experimental, female vocalist, guitar, hip-hop, 70s, party, country, "
    "easy listening, sexy, catchy, funk, electro, heavy metal, progressive rock, 60s, rnb, "
    "indie pop, sad, house, happy"
).split(", ")

_PATCH_RMS = 0.12
"""Each patch is brought to the level of a usual master."""
_SILENCE_DB = 55.0
"""Frames this far below the loudest are left out."""
_STEADY_PATCHES, _LEAST_STEP = 48, PATCH_FRAMES // 4
"""Patches of a short recording overlap, so that where the first one starts does not matter."""
_MOST_PATCHES, _PATCHES_AT_ONCE = 400, 2
"""Past twenty minutes, patches leave gaps, so that tagging never outlasts a featurizer's lease."""


class Taggram(NamedTuple):
    """A recording's tags over time."""

    tag_logits: Floats
    """(patches, TAGS)."""
    tag_seconds: Floats
    """The middle of each patch."""
    tagger_digest: NDArray[np.uint8]


class Tagger:
    def __init__(self, weights: Arrays) -> None:
        """Each layer has a `kernel` and a `bias`, and after its ReLU a `scale` and a `shift`."""
        self.weights = weights

    @cached_property
    def digest(self) -> NDArray[np.uint8]:
        content = b"".join(self.weights[name].tobytes() for name in sorted(self.weights))
        return np.frombuffer(hashlib.sha256(content).digest(), np.uint8)

    def spectrogram(self) -> Spectrogram:
        """An empty one, for samples at `SAMPLE_RATE`."""
        return Spectrogram(self.weights["mel_filters"], HOP_SAMPLES, np.float16)

    def taggram(self, spectrogram: Spectrogram) -> Taggram:
        spectrogram.finish()
        spectra, levels = np.concatenate(spectrogram.spectra), np.concatenate(spectrogram.levels)
        frames = np.flatnonzero(levels > levels.max() - _SILENCE_DB)
        frames = np.resize(frames, max(len(frames), PATCH_FRAMES))  # A short one is repeated.
        room = len(frames) - PATCH_FRAMES
        step = np.clip(room / _STEADY_PATCHES, _LEAST_STEP, PATCH_FRAMES)
        count = min(1 + round(room / step), _MOST_PATCHES)
        starts = np.linspace(0, room, count).round().astype(np.int64)

        def logits_at(some: Ids) -> Floats:
            rows = frames[some[:, None] + np.arange(PATCH_FRAMES)]
            gains = _PATCH_RMS**2 / power(levels[rows]).mean(axis=1)
            return self.logits(gains[:, None, None] * power(spectra[rows]))

        _ = self._graph  # Or each thread would build one.
        with ThreadPoolExecutor(THREADS) as threads:
            groups = np.array_split(starts, -(-len(starts) // _PATCHES_AT_ONCE))
            logits = list(threads.map(logits_at, groups))
        middles = frames[starts + PATCH_FRAMES // 2] * HOP_SAMPLES / SAMPLE_RATE
        return Taggram(np.concatenate(logits), middles.astype(np.float32), self.digest)

    def logits(self, patches: Floats) -> Floats:
        """(patches, TAGS) for (patches, PATCH_FRAMES, MEL_BANDS) of mel power."""
        return self._graph(patches=np.log10(1 + 10_000 * patches[:, None], dtype=np.float32))

    @cached_property
    def _graph(self) -> OnnxGraph:
        weights = {name: array.astype(np.float32) for name, array in self.weights.items()}
        del weights["mel_filters"]
        axes = {"bands": np.array([3]), "frames": np.array([2])}
        return OnnxGraph(_nodes(), {"patches": np.float32}, weights | axes)


def _nodes() -> list[Node]:
    """Values are (patches, channels, frames, bands), with one band after the front end."""
    nodes = list[Node]()

    def add(operator: str, inputs: Sequence[str], **attributes: int | list[int]) -> str:
        nodes.append(Node(operator, inputs, [f"value{len(nodes)}"], attributes))
        return nodes[-1].outputs[0]

    def normalised(layer: str, value: str) -> str:
        return add("Add", [add("Mul", [value, f"{layer}.scale"]), f"{layer}.shift"])

    def convolved(layer: str, value: str, frames: int) -> str:
        inputs = [value, f"{layer}.kernel", f"{layer}.bias"]
        return add("Relu", [add("Conv", inputs, pads=[(frames - 1) // 2, 0, frames // 2, 0])])

    def dense(layer: str, value: str) -> str:
        return add("Gemm", [value, f"{layer}.kernel", f"{layer}.bias"])

    patches, front = normalised("input", "patches"), []
    for number, (frames, _) in enumerate(FRONT_KERNELS):
        found = normalised(f"front{number}", convolved(f"front{number}", patches, frames))
        front.append(add("ReduceMax", [found, "bands"]))
    layers = [add("Concat", front, axis=1)]
    for number in range(MIDDLE_LAYERS):
        name = f"middle{number}"
        found = normalised(name, convolved(name, layers[-1], MIDDLE_FRAMES))
        layers.append(add("Add", [found, layers[-1]]) if number else found)
    joined = add("Concat", layers, axis=1)
    pooled = [add(operator, [joined, "frames"]) for operator in ("ReduceMax", "ReduceMean")]
    flat = normalised("pooled", add("Flatten", [add("Concat", pooled, axis=3)]))
    dense("output", normalised("hidden", add("Relu", [dense("hidden", flat)])))
    return nodes
