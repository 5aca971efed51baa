"""A bundle's ONNX graphs. They name their weights without holding them, so those exist once."""

import io
import warnings
from collections.abc import Collection

import onnx
import onnx.parser
import torch

from blankverse import manifest
from blankverse.index import SCAN_ZERO
from blankverse.torch_encoder import TorchEncoder

_OPSET = 18


def encoder_graph(encoder: TorchEncoder) -> bytes:
    inputs = ["left", "right", "bag"]
    exported = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter unrolls an LSTM to one length; this one keeps it a single operator.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            encoder.eval(),
            tuple(torch.ones(2, 3, dtype=torch.int64) for _ in inputs),
            exported,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=["blocks"],
            dynamic_axes={name: {0: "blanks", 1: f"{name}_length"} for name in inputs},
            do_constant_folding=False,
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    return _without_weights(model, encoder.state_dict())


def scan_graph(words: int, width: int) -> bytes:
    """Integer dot products of queries with every word, for `ExactIndex`."""
    model = onnx.parser.parse_model(
        f"""
        <ir_version: 8, opset_import: ["": {_OPSET}]>
        scan (uint8[n, {width}] queries) => (int32[n, {words}] dots)
        <uint8 zero = {{{SCAN_ZERO}}}> {{
            columns = Transpose(words)
            dots = MatMulInteger(queries, columns, zero)
        }}
        """
    )
    model.graph.initializer.add(
        name="words", data_type=onnx.TensorProto.INT8, dims=[words, width], raw_data=b""
    )
    return _without_weights(model, ["words"])


def _without_weights(model: onnx.ModelProto, names: Collection[str]) -> bytes:
    for weights in model.graph.initializer:
        if weights.name in names:
            onnx.external_data_helper.set_external_data(weights, manifest.TEXT)
            weights.ClearField("raw_data")
    return bytes(model.SerializeToString())
