"""The network of `torch_network.py` without torch: LSTMs on onnxruntime, and the rest in numpy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Floats, Ids
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import BAG_PRIOR
from blankverse.model.onnx_graph import Node, OnnxGraph
from blankverse.model.vocabulary import PADDING

LEFT, RIGHT = 0, 1


class OnnxNetwork:
    """Computes what `TorchNetwork.forward` does. A test checks that the two agree."""

    def __init__(self, bundle: Bundle) -> None:
        self._embedding, self._block = bundle.input_vectors, bundle.manifest.block
        self._weights = weights = dict(bundle.encoder_layers())
        self._lstms = [_lstm(weights, side) for side in ("left", "right")]
        self._correction = _correction(weights)

    def __call__(self, left: Ids, right: Ids, bag: Ids, ends: Ids) -> Floats:
        sides = np.hstack([self._last_output(LEFT, left), self._last_output(RIGHT, right)])
        both = (left[:, :1] != PADDING) & (right[:, :1] != PADDING)
        blocks = np.zeros((len(sides), 3 * self._block), np.float32)
        blocks[:, : 2 * self._block] = sides
        if both.any():
            blocks[:, : 2 * self._block] += both * self.correction(sides)
        if bag.any() or ends.any():
            rhyme = self._rhyme(ends, sides[:, self._block :])
            blocks[:, 2 * self._block :] = np.hstack([self._topic(bag), rhyme])
        return blocks

    def correction(self, sides: Floats) -> Floats:
        """What is added to the two LSTMs' outputs where a blank has both sides."""
        return self._correction(sides=sides)

    def advance(self, side: int, words: Floats, states: Floats, lengths: Ids) -> Floats:
        """An LSTM's states after (steps, batch, block) input vectors.

        States are (2, batch, block): the outputs, and then the cells.
        """
        output, cell = states[:, None]
        return self._lstms[side](
            words=words, lengths=lengths.astype(np.int32), output=output, cell=cell
        )

    def _last_output(self, side: int, ids: Ids) -> Floats:
        lengths = (ids != PADDING).sum(axis=1)
        states = np.zeros((2, len(ids), self._block), np.float32)
        if lengths.any():
            states = self.advance(side, self._embedding.rows(ids.T.copy()), states, lengths)
        return np.where(lengths[:, None], states[0], 0)

    def _topic(self, bag: Ids) -> Floats:
        salience = self._weights["salience"][bag]
        total = (salience[:, None] @ self._embedding.rows(bag))[:, 0]
        total /= salience.sum(axis=1, keepdims=True) + BAG_PRIOR
        return self._linear("topic", total)

    def _rhyme(self, ends: Ids, right_state: Floats) -> Floats:
        classes = self._weights["rhymes.classes"][ends]
        sounds = self._weights["rhymes.sounds.weight"][classes].sum(axis=2)
        unit = sounds / np.maximum(np.linalg.norm(sounds, axis=2, keepdims=True), 1e-3)
        cosines = (unit @ unit.swapaxes(1, 2)).reshape(len(ends), -1)
        hidden = np.maximum(self._linear("rhymes.scheme.0", cosines), 0)
        weights = 1 + self._linear("rhymes.scheme.2", hidden)
        at_end = (1 + np.tanh(self._linear("rhymes.at_end", right_state) / 2)) / 2  # A sigmoid.
        expected: Floats = at_end * (weights[:, None] @ sounds)[:, 0]
        return expected

    def _linear(self, name: str, inputs: Floats) -> Floats:
        # Unlike `@`, this never wakes BLAS's threads.
        outputs: Floats = np.vecdot(inputs[:, None], self._weights[f"{name}.weight"])
        return outputs + self._weights.get(f"{name}.bias", np.float32(0))


def _correction(weights: dict[str, NDArray[Any]]) -> OnnxGraph:
    """Move the layers that join the two sides into a graph."""
    names = ("meeting.weight", "meeting.bias", "correction.weight")
    nodes = [
        Node("Gemm", ["sides", *names[:2]], ["sums"], {"transB": 1}),
        Node("Relu", ["sums"], ["hidden"]),
        Node("Gemm", ["hidden", names[2]], ["correction"], {"transB": 1}),
    ]
    return OnnxGraph(nodes, {"sides": np.float32}, {name: weights.pop(name) for name in names})


def _lstm(weights: dict[str, NDArray[Any]], side: str) -> OnnxGraph:
    """Move one LSTM's weights into a graph that gives its last output and cell."""

    def gates(name: str) -> Floats:
        entry, forget, cell, output = np.split(weights.pop(f"{side}.{name}_l0"), 4)
        return np.concatenate([entry, output, forget, cell])[None]  # ONNX's order, not torch's.

    bias = np.hstack([gates("bias_ih"), gates("bias_hh")])
    arrays = {"W": gates("weight_ih"), "R": gates("weight_hh"), "B": bias}
    size = {"hidden_size": arrays["R"].shape[2]}
    nodes = [
        Node("LSTM", ["words", *arrays, "lengths", "output", "cell"], ["", "h", "c"], size),
        Node("Concat", ["h", "c"], ["states"], {"axis": 0}),
    ]
    floats = dict.fromkeys(["words", "output", "cell"], np.float32)
    return OnnxGraph(nodes, {**floats, "lengths": np.int32}, arrays)
