"""Traces a masked language model, of any architecture, into ONNX nodes and int8 weights."""

import io
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from blankverse.model.onnx_graph import CONTRIB, OPSET, Node
from blankverse_training.transformer.int8 import Int8Linear

_ROW_BY_ROW = {
    *("Add", "Sub", "Mul", "Div", "Erf", "Tanh", "Sigmoid", "Relu", "Pow", "Identity"),
    *("LayerNormalization", "DynamicQuantizeMatMul"),
}
"""Operators whose result for one piece depends on that piece alone."""

Weights = dict[str, NDArray[Any]]


class _QuantizedMatMul(torch.autograd.Function):
    @staticmethod
    def forward(
        context: object, inputs: Tensor, codes: Tensor, scales: Tensor, bias: Tensor
    ) -> Tensor:
        return inputs @ (codes * scales) + bias

    @staticmethod
    def symbolic(graph: Any, inputs: Any, codes: Any, scales: Any, bias: Any) -> Any:
        zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        node = graph.op(f"{CONTRIB}::DynamicQuantizeMatMul", inputs, codes, scales, zero, bias)
        sizes = [*inputs.type().varyingSizes()[:-1], codes.type().sizes()[1]]
        return node.setType(inputs.type().with_sizes(sizes))


def _traced_linear(layer: Int8Linear, inputs: Tensor) -> Tensor:
    smoothed = inputs * layer.smoothing
    return _QuantizedMatMul.apply(smoothed, layer.codes, layer.scales, layer.bias)  # type: ignore[no-any-return]


class _AtBlank(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pieces: Tensor, blank: Tensor) -> Tensor:
        states: Tensor = self.model(inputs_embeds=pieces).logits
        return states.index_select(1, blank)


def trace(model: nn.Module, example: Tensor) -> tuple[list[Node], Weights]:
    """The graph takes `pieces`, (1, length, width) input vectors, and `blank`, some places.

    It gives the states at those places. `model` must be quantized, and is of no use afterwards.
    """
    for layer in model.modules():
        if isinstance(layer, Int8Linear):
            layer.forward = _traced_linear.__get__(layer)  # type: ignore[method-assign]
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _AtBlank(model).eval(),
            (example, torch.tensor([1])),
            file,  # type: ignore[arg-type]
            input_names=["pieces", "blank"],
            dynamic_axes={"pieces": {1: "length"}},
            opset_version=OPSET,
            custom_opsets={CONTRIB: 1},
            dynamo=False,
        )
    graph = onnx.load_from_string(file.getvalue()).graph
    weights = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    nodes = []
    for node in graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        inputs, outputs = list(node.input), list(node.output)
        if node.op_type == "Constant":
            weights[outputs[0]] = numpy_helper.to_array(attributes["value"])
        elif node.op_type == "Identity" and inputs[0] in weights:
            weights[outputs[0]] = weights[inputs[0]]
        elif node.op_type == "ConstantOfShape":  # A `Node` cannot hold its tensor attribute.
            weights[value := f"{outputs[0]}.value"] = numpy_helper.to_array(attributes["value"])
            nodes.append(Node("Expand", [value, *inputs], outputs))
        else:
            if node.op_type == "DynamicQuantizeMatMul":
                # Without VNNI, onnxruntime refuses layers that share their weights, as ALBERT's do.
                for place in (1, 3):
                    weights[own := f"{outputs[0]}.{place}"] = weights[inputs[place]]
                    inputs[place] = own
            nodes.append(Node(node.op_type, inputs, outputs, attributes, node.domain))
    nodes = _only_at_blank(nodes, weights)
    used = set(chain.from_iterable(node.inputs for node in nodes))
    return nodes, {name: array for name, array in weights.items() if name in used}


def _only_at_blank(nodes: Sequence[Node], weights: Weights) -> list[Node]:
    """Pick the blank's row as early as possible, which saves most of the last layer's work."""
    *body, gather = nodes
    uses, needed = Counter(name for node in body for name in node.inputs), {gather.inputs[0]: 0}
    early, late = list[Node](), list[Node]()
    for node in reversed(body):
        # A node moves if all that read its output have moved.
        if node.operator in _ROW_BY_ROW and needed.get(node.outputs[0]) == uses[node.outputs[0]]:
            late.append(node)
            del needed[node.outputs[0]]
            for name in (name for name in node.inputs if name not in weights):
                needed[name] = needed.get(name, 0) + 1
        else:
            early.append(node)
    picked = {name: f"{name}.blank" for name in needed}
    picks = [Node("Gather", [name, "blank"], [row], {"axis": 1}) for name, row in picked.items()]
    moved = [
        node._replace(inputs=[picked.get(name, name) for name in node.inputs]) for node in late
    ]
    return [*reversed(early), *picks, *reversed(moved)]
