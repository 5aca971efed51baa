"""How often a list of phrases has the writer's own last words, and how long it takes."""

import argparse
import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.causal_model import NAME, CausalModel
from benchmarks.rhymes import RhymedLine, sample_lines
from blankverse import Completer
from blankverse.phonetics.metre import scan
from blankverse.search.lexicon import Lexicon
from blankverse.text.tokenizer import word_keys
from blankverse_training.evaluate.scores import interval

_TOP, _KEPT_WORDS = 20, 2


class Cut(NamedTuple):
    line: RhymedLine
    start: str
    answer: str
    syllables: int


def cuts(lines: Sequence[RhymedLine]) -> Iterator[Cut]:
    """Without the last two or three words."""
    rng = random.Random(0)
    for line in lines:
        if (at := len(line.words) - rng.choice((2, 3))) >= _KEPT_WORDS:
            answer = " ".join(line.words[at:])
            yield Cut(line, " ".join(line.words[:at]), answer, next(scan([answer])).syllables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lyrics", type=Path)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--lines", type=int, default=600)
    parser.add_argument("--without-peer", action="store_true")
    arguments = parser.parse_args()
    completer = Completer.load()
    completer.warm()

    def ours(fast: bool) -> Callable[[Cut], list[str]]:
        return lambda cut: (
            completer.complete(
                f"{cut.start} ___",
                _TOP,
                before=cut.line.before,
                syllables=cut.syllables,
                sung_rhyme=cut.line.rhymes_with,
                phrases=True,
                fast=fast,
            )
            .blanks[0]
            .words
        )

    finders = {"Blankverse": ours(fast=False), "with `--fast`": ours(fast=True)}
    if not arguments.without_peer:
        peer = CausalModel(Lexicon(completer.bundle, completer.bundle.words))
        finders[NAME.partition("/")[2]] = lambda cut: peer.phrases(
            [*cut.line.before.splitlines(), cut.start], cut.syllables, cut.line.rhymes_with, _TOP
        )
    every = list(cuts(sample_lines(arguments.lyrics, arguments.split, arguments.lines)))
    print(f"| {len(every):,} lines | Score@{_TOP} | median ms | p95 |")
    for name, find in finders.items():
        hits, took = [], []
        for cut in every:
            started, found = time.perf_counter(), find(cut)
            took.append(1000 * (time.perf_counter() - started))
            hits.append(cut.answer.split() in map(word_keys, found))
        low, high = interval(np.array(hits, float), np.array([cut.line.song for cut in every]))
        times = "{:.0f} | {:.0f}".format(*np.percentile(took, [50, 95]))
        print(f"| {name} | {np.mean(hits):.3f} ({low:.3f} to {high:.3f}) | {times} |", flush=True)


if __name__ == "__main__":
    main()
