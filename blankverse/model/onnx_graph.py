"""Builds ONNX graphs around a bundle's weights, and runs them on onnxruntime.

No ONNX file is ever loaded: it could ask for any amount of memory or time, or name other files. We
encode the protobuf messages here because importing the `onnx` package would double start-up time.
"""

import os
import struct
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from blankverse.arrays import Arrays

THREADS = min(4, os.process_cpu_count() or 1)
"""How many threads one request may use. More would gain little on one verse."""
OPSET = 18
CONTRIB = "com.microsoft"
_IR_VERSION = 8
_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9}
_FLOAT_ATTRIBUTE, _INT_ATTRIBUTE, _INTS_ATTRIBUTE, _EXTERNAL_DATA = 1, 2, 7, 1
_INLINE_BYTES = 256
"""Smaller arrays go into the graph itself, as shape inference must read some of them."""
_MAX_WORKING_BYTES, _MAX_SECONDS = 256 * 2**20, 30.0


class Node(NamedTuple):
    operator: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    attributes: Mapping[str, int | float | list[int]] = {}
    domain: str = ""


class GraphError(ValueError):
    """A graph is not valid, or went over its limit of memory or time."""


class OnnxGraph:
    """Its result is the last output of its last node."""

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Mapping[str, DTypeLike],
        weights: Arrays,
        threads: int = 1,
    ) -> None:
        runtime, self._threads = _runtime(), threads
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Idle threads would otherwise spin, and take the cores that the next stage needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        large = {name: array for name, array in weights.items() if array.nbytes > _INLINE_BYTES}
        values = list(map(runtime.OrtValue.ortvalue_from_numpy, large.values()))
        options.add_external_initializers(list(large), values)
        self._session = self._start(_model(nodes, inputs, weights), options)

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        output: NDArray[Any] = self._session.run(None, inputs)[0]
        return output

    def _start(self, model: bytes, options: Any, **settings: object) -> Any:
        return _runtime().InferenceSession(model, options, ["CPUExecutionProvider"], **settings)


class BoundedGraph(OnnxGraph):
    """For nodes that come from a bundle. They run within fixed limits of memory and time.

    A `Node` cannot hold a subgraph, so there are no loops.
    """

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        return self._run(inputs, on_pool=False)

    def run_many[Item](
        self, items: Sequence[Item], inputs_of: Callable[[Item], Arrays]
    ) -> list[NDArray[Any]]:
        """Each thread takes whole runs, which is a quarter faster than sharing each run."""
        outputs, numbers = dict[int, NDArray[Any]](), iter(range(len(items)))

        def work(on_pool: bool) -> None:
            try:
                for number in numbers:
                    outputs[number] = self._run(inputs_of(items[number]), on_pool)
            finally:
                deque(numbers, 0)  # After an error or Ctrl-C, the other threads stop too.

        with ThreadPoolExecutor(self._threads) as threads:
            others = [threads.submit(work, True) for _ in range(min(self._threads, len(items)) - 1)]
            work(on_pool=False)
        for other in others:
            other.result()
        return [outputs[number] for number in range(len(items))]

    def _run(self, inputs: Arrays, on_pool: bool) -> NDArray[Any]:
        """A run `on_pool` occupies one of the session's threads, which other runs then leave be."""
        options = _runtime().RunOptions()
        options.log_severity_level = 4
        watchdog = threading.Timer(_MAX_SECONDS, setattr, (options, "terminate", True))
        watchdog.start()
        try:
            if on_pool:
                done = Future[list[Any]]()
                self._session.run_async(None, inputs, _report, done, options)
            outputs = done.result() if on_pool else self._session.run(None, inputs, options)
            # A run on the pool that fails has no output. A copy leaves the arena free.
            output = np.array(outputs[0])
        except Exception as error:  # onnxruntime's exceptions have no common base class.
            raise GraphError(
                "its graph failed, or went over its limit of memory or time"
            ) from error
        finally:
            watchdog.cancel()
        return output

    def _start(self, model: bytes, options: Any, **settings: object) -> Any:
        _register_bounded_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        if _int8_sums_overflow():  # This setting makes them exact.
            options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            # Constant folding would run nodes while loading, outside the bounded arena.
            return super()._start(model, options, disabled_optimizers={"ConstantFolding"})
        except Exception as error:
            raise GraphError("its graph is not valid") from error


def _report(outputs: list[Any], done: Future[list[Any]], error: str) -> None:
    done.set_result([] if error else outputs)


@cache
def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime  # type: ignore[no-any-return]


@cache
def _int8_sums_overflow() -> bool:
    """They do on x86 processors without VNNI instructions, which add pairs in 16 bits."""
    node, weights = Node("MatMulInteger", ["a", "b"], ["c"]), np.full((64, 64), 127, np.int8)
    sums = OnnxGraph([node], {"a": np.uint8}, {"b": weights})(a=np.full((8, 64), 255, np.uint8))
    return bool((sums != 64 * 127 * 255).any())


@cache
def _register_bounded_arena() -> None:
    runtime = _runtime()
    arena, memory = runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, runtime.OrtMemType.DEFAULT
    limits = runtime.OrtArenaCfg({"max_mem": _MAX_WORKING_BYTES})
    runtime.create_and_register_allocator(runtime.OrtMemoryInfo("Cpu", arena, 0, memory), limits)


# The field numbers below are those of onnx.proto.


def _model(nodes: Sequence[Node], inputs: Mapping[str, DTypeLike], weights: Arrays) -> bytes:
    graph = (
        _field(1, *map(_node, nodes))
        + _field(2, "blankverse")
        + _field(5, *(_initializer(name, array) for name, array in weights.items()))
        + _field(11, *(_input(name, dtype) for name, dtype in inputs.items()))
        + _field(12, _field(1, nodes[-1].outputs[-1]))
    )
    opsets = _field(8, _field(2, OPSET), _field(1, CONTRIB) + _field(2, 1))
    return _field(1, _IR_VERSION) + _field(7, graph) + opsets


def _node(node: Node) -> bytes:
    attributes = (_field(1, name) + _attribute(value) for name, value in node.attributes.items())
    names = _field(1, *node.inputs) + _field(2, *node.outputs)
    return names + _field(4, node.operator) + _field(5, *attributes) + _field(7, node.domain)


def _attribute(value: int | float | list[int]) -> bytes:
    if isinstance(value, float):
        return _varint(2 << 3 | 5) + struct.pack("<f", value) + _field(20, _FLOAT_ATTRIBUTE)
    if isinstance(value, int):
        return _field(3, value) + _field(20, _INT_ATTRIBUTE)
    return _field(8, *value) + _field(20, _INTS_ATTRIBUTE)


def _initializer(name: str, array: NDArray[Any]) -> bytes:
    """A large array is described without its data, which the session takes from memory."""
    head = _field(1, *array.shape) + _field(2, _ELEMENT_TYPES[array.dtype.name]) + _field(8, name)
    if array.nbytes <= _INLINE_BYTES:
        return head + _field(9, array.tobytes())
    return head + _field(13, _field(1, "location") + _field(2, name)) + _field(14, _EXTERNAL_DATA)


def _input(name: str, dtype: DTypeLike) -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, _ELEMENT_TYPES[np.dtype(dtype).name])))


def _field(number: int, *values: int | str | bytes) -> bytes:
    encoded = []
    for value in values:
        if isinstance(value, int):
            encoded += [_varint(number << 3), _varint(value % 2**64)]
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(encoded)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
