"""Runs one of a bundle's ONNX graphs. They name their weights, and the bundle holds those."""

import os
from typing import Any

from numpy.typing import NDArray

from blankverse.arrays import Arrays
from blankverse.bundle import Bundle


class OnnxGraph:
    def __init__(self, bundle: Bundle, name: str, weights: Arrays) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A line is too little work to share out.
        options.log_severity_level = 4
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        with bundle.reading(name):
            try:
                options.add_external_initializers(list(weights), values)
                self._session = onnxruntime.InferenceSession(
                    bundle.graphs[name], options, ["CPUExecutionProvider"], enable_fallback=False
                )
            except Exception as error:  # onnxruntime's errors share no narrower root.
                raise ValueError("it is no graph for these weights") from error

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        output: NDArray[Any] = self._session.run(None, inputs)[0]
        return output
