"""Lines to time with, and the timing itself."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from blankverse.files import read_text

T = TypeVar("T")


def distinct_lines(data: Path) -> list[str]:
    """The lines of the data folder's blanks, each once, in a fixed shuffled order."""
    blanks = msgspec.json.Decoder().decode_lines(read_text(data / "blanks.jsonl.gz"))
    lines = sorted({blank["line"] for blank in blanks})
    return [lines[i] for i in np.random.default_rng(0).permutation(len(lines))]


def median_ms(call: Callable[[T], object], inputs: Iterable[T]) -> float:
    seconds = []
    for each in inputs:
        started = time.perf_counter()
        call(each)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))
