"""Loads the whole stack on loopback with unique requests, and each peer in the same TorchServe.

Default requests come after three lines, and their peer is ModernBERT-large. `fast` ones are single
lines, and their peer is distilroberta.
"""

import argparse
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import grpc
import numpy as np

from benchmarks import peer
from benchmarks.inputs import median_ms, mp3_of_length, verse_lines, with_blank
from benchmarks.interfaces import Fields
from blankverse import Completer
from blankverse.rpc.client import Client
from blankverse.v1 import blankverse_pb2 as api
from blankverse.v1.blankverse_pb2_grpc import BlankverseStub
from blankverse_services.encoder import client, management
from blankverse_services.encoder.inference_pb2 import PredictionsRequest
from blankverse_services.encoder.inference_pb2_grpc import InferenceAPIsServiceStub
from deploy.native import Stack, free_ports

SERVICES = ("gateway", "encoder", "featurizer", "redis", "prometheus")
_SECONDS, _LONE_CALLS, _WARM_UP_CALLS = 10, 200, 3000
_PEER_SETTINGS = ((1, 2, 1, 1), (2, 1, 4, 16), (2, 1, 8, 32), (2, 1, 24, 60))
"""Workers, threads, batch size and callers."""
_FILTERS: dict[str, Fields] = {
    "no filter": {},
    "a rhyme": {"rhyme": "today"},
    "a sung rhyme": {"sung_rhyme": "today"},
    "a vowel rhyme": {"vowel_rhyme": "today"},
    "one syllable": {"syllables": 1},
    "two syllables": {"syllables": 2},
    "three syllables": {"syllables": 3},
    "four syllables": {"syllables": 4},
    "stress 10": {"stress": "10"},
    "starts with s": {"starts_with": "s"},
}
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


def drive(name: str, start_call: Callable[[], Any], callers: int) -> None:
    """Keeps `callers` calls in flight. The load shares the machine with the stack."""
    free, took, codes = threading.Semaphore(callers), list[float](), Counter[str]()

    def ended(call: Any, started: float) -> None:
        codes[call.code().name] += 1
        if call.code() == grpc.StatusCode.OK:
            took.append(1000 * (time.perf_counter() - started))
        free.release()

    began = time.perf_counter()
    while free.acquire() and (now := time.perf_counter()) < began + _SECONDS:
        start_call().add_done_callback(lambda call, started=now: ended(call, started))
    for _ in range(callers - 1):
        free.acquire()
    rate, (p50, p99) = len(took) / (time.perf_counter() - began), np.percentile(took, [50, 99])
    failed = codes.total() - len(took)
    print(f"| {name} | {callers} | {rate:.1f} | {p50:.1f} | {p99:.1f} | {failed} |", flush=True)


def unique_requests(lines: list[str], fast: bool) -> Iterator[Fields]:
    texts = (f"{line}{' oh' * turn}" for turn in count() for line in lines)
    while True:
        *before, line = islice(texts, 1 if fast else 4)
        yield {"line": with_blank(line), "before": "\n".join(before), "fast": fast}


def megabytes(stack: Stack, service: str) -> float:
    return sum(process.memory_full_info().pss for process in stack.processes(service)) / 1e6


def lone_calls(stub: BlankverseStub, requests: dict[str, Iterator[Fields]]) -> None:
    """The cases take turns, so that a slow spell of the machine affects them alike."""
    library = Completer.load()
    library.warm()
    cases = {"the library, no filter": lambda fields: library.complete(**fields)} | {
        name: lambda fields, more=more: stub.Complete(api.CompleteRequest(**fields, **more))
        for name, more in _FILTERS.items()
    }
    took = defaultdict[tuple[str, str], list[float]](list)
    for mode, own in requests.items():
        for _ in range(_LONE_CALLS // 20):
            for name, call in cases.items():
                took[name, mode].append(median_ms(call, list(islice(own, 20))))
    print(f"| a lone call, ms | {' | '.join(requests)} |")
    for name in cases:
        print(f"| {name} | {' | '.join(f'{np.median(took[name, m]):.1f}' for m in requests)} |")


def ours(stack: Stack, requests: dict[str, Iterator[Fields]], song: Path) -> None:
    address = f"127.0.0.1:{stack.config.grpc_port}"
    stub, finder = BlankverseStub(grpc.insecure_channel(address)), Client(address)
    song_id, mp3 = finder.upload(song), mp3_of_length(song, 240)
    new_songs = (mp3 + str(number).encode() for number in range(7))
    took = median_ms(lambda new: finder.complete("The ___ in my heart", audio=new), new_songs)
    print(f"From a new MP3 of 4 min to its words: {took:.0f} ms", flush=True)

    def call(mode: str, song_id: str | None = None) -> Any:
        message = api.CompleteRequest(**next(requests[mode]), song_id=song_id)
        return stub.Complete.future(message, timeout=30)

    for _ in range(_WARM_UP_CALLS):  # Java compiles its code as it goes.
        call("fast").result()
    lone_calls(stub, requests)
    print("| | callers | calls a second | p50, ms | p99, ms | failed |")
    for mode in requests:
        for callers in (1, 16, 60):
            drive(mode, partial(call, mode), callers)
        drive(f"{mode}, with a song", partial(call, mode, song_id), 60)
    print("MB:", ", ".join(f"{name} {megabytes(stack, name):.0f}" for name in SERVICES))


def theirs(stack: Stack, name: str, requests: Iterator[Fields]) -> None:
    """Asked directly, so the peer is spared our gateway. It batches, or takes lines one by one."""
    folder, archive = peer.build(name), Path(stack.config.model_store, "encoders/peer.mar")
    files = [folder / "peer.onnx", folder / "tokenizer.json", Path(peer.__file__)]
    predict = InferenceAPIsServiceStub(client.connect(stack.config)).Predictions

    def call() -> Any:
        fields = next(requests)
        line = " / ".join([*fields["before"].splitlines(), fields["line"]]).encode()
        return predict.future(PredictionsRequest(model_name="peer", input={"line": line}))

    for workers, threads, batch_size, callers in _PEER_SETTINGS:
        handler = _PEER_HANDLER.format(threads=threads)
        management.build_archive(archive, files, workers, handler, batch_size)
        before = megabytes(stack, "encoder")
        management.load(stack.config, archive)
        for warming in [call() for _ in range(8)]:
            warming.result()
        size = megabytes(stack, "encoder") - before
        title = f"{folder.name}, {workers} x {threads} threads, batch {batch_size}, {size:.0f} MB"
        drive(title, call, callers)
        management.unload(stack.config, archive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    lines = verse_lines(arguments.data)
    requests = {"default": unique_requests(lines, False), "fast": unique_requests(lines, True)}
    with temporary_stack(BLANKVERSE_MAX_CALLS="64") as stack:
        ours(stack, requests, arguments.data / "music/folk_full_song.mp3")
        if not arguments.no_peer:
            theirs(stack, peer.BEST, requests["default"])
            theirs(stack, peer.FASTEST, requests["fast"])


if __name__ == "__main__":
    main()
