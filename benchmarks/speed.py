"""Times every feature through the library, gRPC, HTTP and the command, beside a peer."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import peer
from benchmarks.inputs import median_ms, mp3_of_length, verse_lines, with_blank
from benchmarks.interfaces import Command, Fields, Interface, Python, served
from blankverse import Completer

_SECONDS = 0.8
"""How long each cell goes on drawing new inputs."""
_MOST_CALLS = 300
_OPTIONS: dict[str, Fields] = {
    "chords": {"chords": "Am F C G"},
    "a theme": {"theme": "winter, leaving"},
    "a rhyme": {"rhyme": "today"},
    "a sung rhyme": {"sung_rhyme": "today"},
    "phrases": {"phrases": True},
    "rhymed phrases": {"phrases": True, "sung_rhyme": "today", "syllables": 5},
    "own words": {"my_words": "Zendaya, Muskogee, delulu"},
    "four filters": {"near_rhyme": "time", "stress": "1", "starts_with": "s", "exclude": "sign"},
}


class Case(NamedTuple):
    name: str
    call: str
    """A method of `Interface`."""
    make: Callable[..., Any]
    """Gives a new input each time, so that no cache helps."""
    prompts: Callable[[Any], list[str]] | None = None
    """The same input for the peer, where it can take one."""
    peer: str = peer.BEST


def cases(data: Path, folder: Path) -> Iterator[Case]:
    lines, files = cycle(verse_lines(data)), (folder / str(number) for number in count())

    def line(**fields: Any) -> Fields:
        return {"line": with_blank(next(lines)), **fields}

    def of_words(words: int) -> Fields:
        return {"line": with_blank(" ".join(" ".join(islice(lines, words)).split()[:words]))}

    def draft(rows: int, **fields: Any) -> Fields:
        return line(before="\n".join(islice(lines, rows)), **fields)

    def to_fit() -> Fields:
        whole = next(lines)
        return {"line": with_blank(whole), "fit_line": f"Oh {whole}"}

    def batch(size: int, **fields: Any) -> list[Fields]:
        return [line(**fields) for _ in range(size)]

    def saved(content: bytes, suffix: str) -> Path:
        path = next(files).with_suffix(suffix)
        path.write_bytes(content + f"\n{path.name}".encode())
        return path

    def with_new_song(mp3: bytes) -> Fields:
        return line(audio=saved(mp3, ".mp3"))

    def each_framed(requests: list[Fields]) -> list[str]:
        return [prompt for fields in requests for prompt in framed(fields)]

    def framed(fields: Fields) -> list[str]:
        return [" / ".join([*fields.get("before", "").splitlines()[-3:], fields["line"]])]

    yield Case("a line of 3 words", "complete", partial(of_words, 3), framed)
    yield Case("a line", "complete", line, framed)
    yield Case("a line of 80 words", "complete", partial(of_words, 80), framed)
    for rows in (3, 30, 300):
        yield Case(f"after {rows} lines", "complete", partial(draft, rows), framed)
    song = data / "music/folk_full_song.mp3"
    yield Case("with a line to fit", "complete", to_fit)
    for name, options in ({"a known song": {"audio": song}} | _OPTIONS).items():
        yield Case(f"with {name}", "complete", partial(line, **options))
    words = cycle("[fire] [river] [heart] [lonely] [run] [cold] [night] [home]".split())
    yield Case(
        "replacing", "complete", lambda: {"line": line()["line"].replace("___", next(words))}
    )
    for size in (30, 1000):
        yield Case(f"a batch of {size:,}", "batch", partial(batch, size), each_framed)
    yield Case("fast, a line", "complete", partial(line, fast=True), framed, peer.FASTEST)
    yield Case(
        "fast, after 3 lines", "complete", partial(draft, 3, fast=True), framed, peer.FASTEST
    )
    for size in (30, 10_000):
        make = partial(batch, size, fast=True)
        yield Case(f"fast, a batch of {size:,}", "batch", make, each_framed, peer.FASTEST)
    for minutes in (0.5, 4, 40):
        mp3 = mp3_of_length(song, 60 * minutes)
        yield Case(f"a new MP3 of {minutes} min", "complete", partial(with_new_song, mp3))
    yield Case("listen, 4 min", "listen", partial(saved, mp3_of_length(song, 240), ".mp3"))
    sheets = (path.read_text(errors="replace") for path in sorted(data.glob("chords/carols/*.cho")))
    rows_of_sheets = [row for sheet in sheets for row in sheet.splitlines() if "[" in row]
    for rows in (8, 60, 600):
        content = "\n".join(islice(cycle(rows_of_sheets), rows)).encode()
        yield Case(f"a sheet of {rows} lines", "sheet", partial(saved, content, ".cho"))
    yield Case("chords near", "near", cycle(["Am", "G7", "lonely", "F", "summer"]).__next__)


def timed(call: Callable[[Any], object], make: Callable[[], Any]) -> float:
    """The median, in milliseconds. A call that takes seconds is made once."""
    took: list[float] = []
    while sum(took) < _SECONDS * 1000 * (1 + (len(took) < 3)) and len(took) < _MOST_CALLS:
        took.append(median_ms(call, [make()]))
    return float(np.median(took))


@cache
def peers_named(name: str) -> list[peer.Peer]:
    return [peer.Peer(peer.build(name), threads) for threads in {1, os.cpu_count() or 1}]


def peer_ms(case: Case) -> float | None:
    """At its best threads and batch size, on at most 512 lines of like length together."""
    if (prompts := case.prompts) is None:
        return None
    whole, peers = len(prompts(case.make())), peers_named(case.peer)

    def complete(model: peer.Peer, size: int, lines: list[str]) -> None:
        for first in range(0, len(lines), size):
            model.complete(lines[first : first + size])

    def make() -> list[str]:
        return sorted(prompts(case.make())[:512], key=len)

    sizes = (16, 64) if whole > 1 else (1,)
    best = min(timed(partial(complete, model, size), make) for model in peers for size in sizes)
    return best * whole / min(whole, 512)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, os.environ["BLANKVERSE_CACHE"] = Path(name), name
        completer, command = Completer.load(), Command(folder)
        completer.warm()
        every = list(cases(arguments.data, folder))
        print("| ms | library | gRPC | HTTP | command | its MB | peer | peer / library |")
        with served() as remote:
            interfaces: list[Interface] = [Python(completer), *remote, command]
            for case in (case for case in every if arguments.only in case.name):
                took = [timed(getattr(interface, case.call), case.make) for interface in interfaces]
                cells = [*took, command.peak_megabytes]
                if theirs := peer_ms(case):
                    cells += [theirs, theirs / took[0]]
                print(f"| {case.name} | {' | '.join(map(_figure, cells))} |", flush=True)

        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import torch"], check=True)
        print(f"import torch: {1000 * (time.perf_counter() - started):,.0f} ms")


def _figure(value: float) -> str:
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}"


if __name__ == "__main__":
    main()
