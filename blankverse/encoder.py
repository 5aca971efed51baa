"""From the words around a blank to a query's blocks: the interface, and the ONNX default."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from blankverse import manifest
from blankverse.arrays import Floats, Ids
from blankverse.bundle import Bundle
from blankverse.vocabulary import PADDING

_BLANKS_AT_ONCE = 32


class Context(NamedTuple):
    """Word ids as `TorchEncoder.forward` takes them. An empty part gives a block of zeros."""

    left: Sequence[int]
    right: Sequence[int]
    bag: Sequence[int] = ()


class Encoder(Protocol):
    def encode(self, contexts: Sequence[Context]) -> Floats:
        """(contexts, width): the left, right and song blocks, side by side."""


def encode_padded(contexts: Sequence[Context], forward: Callable[..., Floats]) -> Floats:
    """Runs `forward(left, right, bag)` on groups of like length, so little of it is padding."""
    order = sorted(
        range(len(contexts)), key=lambda i: (len(contexts[i].left) // 3, len(contexts[i].right))
    )
    blocks = []
    for first in range(0, len(order), _BLANKS_AT_ONCE):
        group = [contexts[i] for i in order[first : first + _BLANKS_AT_ONCE]]
        blocks.append(forward(*(_padded(part) for part in zip(*group, strict=True))))
    return np.concatenate(blocks)[np.argsort(order)]


def _padded(rows: Sequence[Sequence[int]]) -> Ids:
    length = max(1, *map(len, rows))
    return np.array([[*row, *[PADDING] * (length - len(row))] for row in rows], np.int64)


class OnnxEncoder:
    def __init__(self, bundle: Bundle) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A line is too little work to share out.
        options.log_severity_level = 4
        weights = bundle.encoder_weights()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        with bundle.reading(manifest.ENCODER):
            try:
                options.add_external_initializers(list(weights), values)
                self._session = onnxruntime.InferenceSession(
                    bundle.encoder_graph, options, ["CPUExecutionProvider"], enable_fallback=False
                )
            except Exception as error:  # onnxruntime's errors share no narrower root.
                raise ValueError("it is no encoder for these weights") from error

    def encode(self, contexts: Sequence[Context]) -> Floats:
        return encode_padded(contexts, self._forward)

    def _forward(self, left: Ids, right: Ids, bag: Ids) -> Floats:
        blocks: Floats = self._session.run(None, {"left": left, "right": right, "bag": bag})[0]
        return blocks
