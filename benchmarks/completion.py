"""Times the library and the command line beside the peer, in one run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import peer
from benchmarks.inputs import distinct_lines, median_ms
from blankverse import Completer, Request
from blankverse.messages import Options

_FILTERS: dict[str, Options] = {
    "rhyming": {"rhyme": "today"},
    "of two syllables": {"syllables": 2},
    "with four filters": {
        "near_rhyme": "time",
        "stress": "1",
        "starts_with": "s",
        "exclude": "sign",
    },
}
_LINE = "The ___ in my heart"
# A child's peak memory would count its parent's at the fork, so it reports its own at the end.
_MEASURED = (
    "import sys, blankverse.cli; status = blankverse.cli.main();"
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr);"
    "sys.exit(status)"
)


def command_line(name: str, *arguments: object, cached: bool = True) -> None:
    peaks = []
    with tempfile.TemporaryDirectory() as cache:

        def run(turn: int) -> None:
            environment = os.environ | {"BLANKVERSE_CACHE": f"{cache}/{0 if cached else turn}"}
            command = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
            done = subprocess.run(command, env=environment, capture_output=True, check=True)
            peaks.append(int(done.stderr) / 1024)

        print(f"{name:<44}{median_ms(run, range(5)):>8.0f} ms{max(peaks):>6.0f} MB")


def library(lines: list[str], song: Path) -> None:
    completer = Completer.load()
    peers = [peer.Peer(peer.build(), threads) for threads in {1, os.cpu_count() or 1}]
    long_lines = [" ".join([*(x.replace("___", "so") for x in lines[:9]), x]) for x in lines[:60]]
    print(f"{'warm, median':<44}{'ours':>11}{'peer':>11}{'ratio':>8}")

    def row(name: str, ours: float, theirs: float) -> None:
        print(f"{name:<44}{ours:>8.2f} ms{theirs:>8.2f} ms{theirs / ours:>8.1f}")

    def peer_ms(batches: list[list[str]]) -> float:
        return min(median_ms(each.complete, batches) / len(batches[0]) for each in peers)

    usual = peer_ms([[line] for line in lines[:500]])
    row("a line", median_ms(completer.complete, lines[:500]), usual)
    with_song = median_ms(lambda line: completer.complete(line, audio=song), lines[:500])
    row("a line, with a song (the peer has none)", with_song, usual)
    row(
        "ten lines' length",
        median_ms(completer.complete, long_lines),
        peer_ms([[x] for x in long_lines]),
    )
    completer.warm()
    for name, wish in _FILTERS.items():
        row(f"a line, {name}", median_ms(partial(completer.complete, **wish), lines[:500]), usual)
    replacing = [line.replace("___", "[fire]") for line in lines[:500]]
    row("a word to replace", median_ms(completer.complete, replacing), usual)
    by_length = sorted(lines[:1024], key=len)
    batched = min(peer_ms([by_length[i : i + n] for i in range(0, 1024, n)]) for n in (16, 64))
    ours = median_ms(lambda x: completer.complete_many(list(map(Request, x))), [by_length] * 3)
    row("a batch, per line", ours / len(by_length), batched)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lines, song = distinct_lines(data), data / "music/folk_full_song.mp3"
    library(lines, song)
    print(f"\n{'a new process, median':<44}{'time':>11}{'peak':>9}")
    command_line("complete", "complete", _LINE)
    command_line("complete --rhyme", "complete", _LINE, "--rhyme", "today")
    command_line("complete, a whole song", "complete", _LINE, "--audio", song, cached=False)
    command_line("complete, the same song again", "complete", _LINE, "--audio", song)
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as batch:
        print(
            *(json.dumps({"line": line}) for line in lines[:10_000]),
            sep="\n",
            file=batch,
            flush=True,
        )
        command_line("complete --batch, 10,000 lines", "complete", "--batch", batch.name)


if __name__ == "__main__":
    main()
