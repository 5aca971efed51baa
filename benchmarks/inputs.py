"""Inputs to time with, and the timing itself."""

import random
import time
from collections.abc import Callable, Iterable
from itertools import cycle
from pathlib import Path

import av
import msgspec
import numpy as np

from blankverse.files import read_lines, read_text


def distinct_lines(data: Path) -> list[str]:
    """The lines of the data folder's blanks, each once, in a fixed shuffled order."""
    blanks = msgspec.json.Decoder().decode_lines(read_text(data / "blanks.jsonl.gz"))
    lines = sorted({blank["line"] for blank in blanks})
    return [lines[i] for i in np.random.default_rng(0).permutation(len(lines))]


def verse_lines(data: Path) -> list[str]:
    """Lines of the verse's test split, which nothing was trained or tuned on, in their order."""
    poems = map(msgspec.json.decode, read_lines(data / "verse.jsonl.gz"))
    lines = (x for poem in poems if poem["split"] == "test" for x in poem["lyrics"].splitlines())
    plain = (line for line in lines if not set(line) & set("_[]<"))
    return [line for line in dict.fromkeys(plain) if 4 <= len(line.split()) <= 14]


def with_blank(line: str) -> str:
    words = line.split()
    words[random.Random(line).randrange(len(words))] = "___"
    return " ".join(words)


def mp3_of_length(path: Path, seconds: float) -> bytes:
    """The recording's frames, cut short or repeated."""
    with av.open(str(path)) as container:
        frames = [packet for packet in container.demux(audio=0) if packet.size]
        rate = container.streams.audio[0].rate
    content = zip(cycle(map(bytes, frames)), range(round(seconds * rate / 1152)), strict=False)
    return b"".join(frame for frame, _ in content)


def median_ms[T](call: Callable[[T], object], inputs: Iterable[T]) -> float:
    seconds = []
    for each in inputs:
        started = time.perf_counter()
        call(each)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))
