"""Loads the whole stack on loopback with unique lines, and the peer in the same TorchServe.

The peer is distilroberta, so our calls are `fast` ones unless a row says otherwise.
"""

import argparse
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import grpc
import numpy as np

from benchmarks import peer
from benchmarks.inputs import distinct_lines
from blankverse.rpc.client import Client
from blankverse.v1 import blankverse_pb2 as api
from blankverse.v1.blankverse_pb2_grpc import BlankverseStub
from blankverse_services.encoder import client, management
from blankverse_services.encoder.inference_pb2 import PredictionsRequest
from blankverse_services.encoder.inference_pb2_grpc import InferenceAPIsServiceStub
from deploy.native import Stack, free_ports

SERVICES = ("gateway", "encoder", "featurizer", "redis", "prometheus")
_SECONDS = 10
_PEER_HANDLER = """\
import json
from pathlib import Path
from peer import Peer

def handle(requests, context):
    global model
    if requests:
        return [json.dumps(w) for w in model.complete([r["line"].decode() for r in requests])]
    model = Peer(Path(context.system_properties["model_dir"]), {threads})
"""


@contextmanager
def temporary_stack(**settings: str) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        stack.up(free_ports() | {"BLANKVERSE_MODEL_STORE": f"{folder}/models"} | settings)
        try:
            yield stack
        finally:
            stack.down()


def drive(
    name: str, start_call: Callable[[], Any], callers: int, seconds: float = _SECONDS
) -> None:
    """Keeps `callers` calls in flight. The load shares the machine with the stack."""
    free, took, codes = threading.Semaphore(callers), list[float](), Counter[str]()

    def ended(call: Any, started: float) -> None:
        codes[call.code().name] += 1
        if call.code() == grpc.StatusCode.OK:
            took.append(1000 * (time.perf_counter() - started))
        free.release()

    began = time.perf_counter()
    while free.acquire() and (now := time.perf_counter()) < began + seconds:
        start_call().add_done_callback(lambda call, started=now: ended(call, started))
    for _ in range(callers - 1):
        free.acquire()
    rate, (p50, p99) = len(took) / (time.perf_counter() - began), np.percentile(took, [50, 99])
    failed = codes.total() - len(took)
    if name:
        print(f"{name:<32}{callers:>8}{rate:>8.0f}{p50:>8.1f}{p99:>8.1f}{failed:>8}")


def unique(lines: list[str]) -> Iterator[str]:
    for turn in count():
        yield from (f"{line}{' oh' * turn}" for line in lines)


def megabytes(stack: Stack, service: str) -> float:
    return sum(process.memory_full_info().pss for process in stack.processes(service)) / 1e6


def ours(stack: Stack, lines: Iterator[str], song: Path) -> None:
    address = f"127.0.0.1:{stack.config.grpc_port}"
    stubs, turns = [BlankverseStub(grpc.insecure_channel(address))], count()
    started = time.perf_counter()
    song_id = Client(address).upload(song)
    upload_seconds = time.perf_counter() - started

    def call(song_id: str | None = None, fast: bool = True) -> Any:
        request = api.CompleteRequest(line=next(lines), song_id=song_id, fast=fast)
        return stubs[next(turns) % len(stubs)].Complete.future(request, timeout=30)

    drive("", call, 16)  # Warms Java up.
    for callers in (1, 16):
        drive("one gateway, not fast", lambda: call(fast=False), callers)
    for callers in (1, 16, 60):
        drive("one gateway", call, callers)
    drive("one gateway, with a song", lambda: call(song_id), 60)
    print("  MB:", ", ".join(f"{name} {megabytes(stack, name):.0f}" for name in SERVICES))
    with stack.replica() as port:
        stubs.append(BlankverseStub(grpc.insecure_channel(f"127.0.0.1:{port}")))
        for callers in (16, 60):
            drive("two gateways", call, callers)
        drive("two gateways, with a song", lambda: call(song_id), 60)
    print(f"  A whole song, from upload to ready: {upload_seconds:.2f} s")


def theirs(stack: Stack, lines: Iterator[str], workers: int, threads: int) -> None:
    """Asked directly, so the peer is spared our gateway."""
    folder, archive = peer.build(), Path(stack.config.model_store, "encoders/peer.mar")
    files = [folder / "peer.onnx", folder / "tokenizer.json", Path(peer.__file__)]
    management.build_archive(archive, files, workers, _PEER_HANDLER.format(threads=threads))
    before = megabytes(stack, "encoder")
    management.load(stack.config, archive)
    predict = InferenceAPIsServiceStub(client.connect(stack.config)).Predictions

    def call() -> Any:
        request = PredictionsRequest(model_name="peer", input={"line": next(lines).encode()})
        return predict.future(request, timeout=30)

    drive("", call, 4, seconds=2)
    for callers in (1, 4, 16, 60):
        drive(f"peer, {workers} workers x {threads} threads", call, callers, _SECONDS / 2)
    print(f"  MB: its workers {megabytes(stack, 'encoder') - before:.0f}")
    management.unload(stack.config, archive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    lines = distinct_lines(arguments.data)
    with temporary_stack(BLANKVERSE_MAX_CALLS="64") as stack:
        print(f"{'':<32} callers  calls/s p50 ms  p99 ms  failed")
        ours(stack, unique(lines), arguments.data / "music/folk_full_song.mp3")
        for workers, threads in () if arguments.no_peer else ((1, 2), (2, 1)):
            theirs(stack, unique(lines), workers, threads)


if __name__ == "__main__":
    main()
