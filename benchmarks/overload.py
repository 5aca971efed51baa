"""Offers the stack five times the calls that it can answer. The load has a core of its own."""

import argparse
import os
import random
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import numpy as np

from benchmarks.inputs import verse_lines
from benchmarks.interfaces import Fields
from benchmarks.stack import temporary_stack, unique_requests
from blankverse.v1 import blankverse_pb2 as api
from blankverse.v1.blankverse_pb2_grpc import BlankverseStub

_CALLERS_AT_CAPACITY, _CAPACITY_SECONDS = 30, 5.0
_SECONDS = 30.0
"""In a flood, a gateway lets its queue fill once in this time, so it is one whole cycle."""
_LOADS = {"half of capacity": 0.5, "five times capacity": 5.0}

type Latencies = dict[str, list[float]]
"""Milliseconds, by the status code with which the calls ended."""
type Start = Callable[[], Any]
"""Begins a call, and gives its future."""


def capacity(start: Start, seconds: float) -> float:
    """The calls a second that are answered while none is refused."""
    began = time.perf_counter()
    answered = len(_calls(start, seconds, float("inf"), _CALLERS_AT_CAPACITY)["OK"])
    return answered / (time.perf_counter() - began)


def offered(start: Start, calls_a_second: float, seconds: float) -> Latencies:
    """Calls arrive at random whether or not earlier ones were answered, as many writers' would."""
    return _calls(start, seconds, calls_a_second, callers=10**5)


def _calls(start: Start, seconds: float, calls_a_second: float, callers: int) -> Latencies:
    took, free = defaultdict[str, list[float]](list), threading.Semaphore(callers)

    def ended(started: float, call: Any) -> None:
        took[call.code().name].append(1000 * (time.perf_counter() - started))
        free.release()

    due = began = time.perf_counter()
    while max(due, now := time.perf_counter()) < began + seconds and free.acquire():
        time.sleep(max(0, due - now))
        started = time.perf_counter()
        start().add_done_callback(partial(ended, started))
        due += random.expovariate(calls_a_second)
    for _ in range(callers):
        free.acquire()
    return took


def _start(stub: BlankverseStub, requests: Iterator[Fields]) -> Any:
    return stub.Complete.future(api.CompleteRequest(**next(requests)), timeout=60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    lines, (own, *others) = verse_lines(parser.parse_args().data), os.sched_getaffinity(0)
    sys.setswitchinterval(0.0005)  # Or a reply would wait for the thread that sends.
    os.sched_setaffinity(0, others)
    with temporary_stack() as stack:
        os.sched_setaffinity(0, [own])
        stub = BlankverseStub(grpc.insecure_channel(f"127.0.0.1:{stack.config.grpc_port}"))
        print("| | offered | | calls a second | p50, ms | p99, ms |")
        for mode in ("fast", "default"):
            start = partial(_start, stub, unique_requests(lines, mode == "fast"))
            offered(start, 10, _CAPACITY_SECONDS)  # Java compiles its code as it goes.
            capacity(start, _CAPACITY_SECONDS)
            most = capacity(start, _CAPACITY_SECONDS)
            for name, share in _LOADS.items():
                for code, took in sorted(offered(start, share * most, _SECONDS).items()):
                    rate, (p50, p99) = len(took) / _SECONDS, np.percentile(took, [50, 99])
                    figures = f"{rate:.0f} | {p50:.1f} | {p99:.1f}"
                    print(f"| {mode}, of {most:.0f} a second | {name} | {code} | {figures} |")


if __name__ == "__main__":
    main()
