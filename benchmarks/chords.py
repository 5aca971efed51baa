"""Sheets against the authors' own reading of them, and skip-gram beside gensim."""

import argparse
import os
import re
import subprocess
import tarfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.inputs import median_ms
from blankverse.chords.keys import reduced
from blankverse.chords.symbols import Chord
from blankverse.files import read_text
from blankverse.text.lyrics import Sheet, read_lyrics, read_sheets
from blankverse_training.chords import skipgram
from blankverse_training.chords.sheets import Language, languages

_SHARPS = "C C# D D# E F F# G G# A A# B".split()


def _as_the_authors_write(chord: Chord) -> str:
    _, root, quality, seventh = reduced(chord)
    return _SHARPS[root] + {"minor": "m", "diminished": "dim"}.get(quality, seventh)


def agreement(sheets: list[Sheet], aligned: Path) -> None:
    """Lines are matched by their letters, within each song."""
    agreed = []
    for sheet, song in zip(
        sheets, msgspec.json.Decoder().decode_lines(read_text(aligned)), strict=True
    ):
        ours = defaultdict(set)
        for line in sheet.lines:
            chords = " ".join(map(_as_the_authors_write, line.chords))
            ours[re.sub("[^a-z]", "", line.text.lower())].add(chords)
        theirs = [(re.sub("[^a-z]", "", line["lyrics"]), line["chords"]) for line in song["lines"]]
        agreed += [chords in ours[words] for words, chords in theirs if words and words in ours]
    print(f"Chords agree on {np.mean(agreed):.1%} of the {len(agreed):,} lines that both hold.")


def parser_growth() -> None:
    """Rows of one repeated piece of markup would expose a pattern that takes quadratic time."""

    def milliseconds(start: str, piece: str, count: int) -> float:
        return median_ms(read_lyrics, [f"{start}{piece * count}:"] * 3)

    starts = ["", "[00:01][G]", "1 Contributor", "0:01 --> 0:02\n", "{"]
    pieces = [*"a([<{| 1-\nе\u0301", "a-", "<b ", "x2 ", "a:", "© ", "www.", "See ", "&#1"]
    rows = product(starts, pieces)
    worst = max(milliseconds(*row, 50_000) / milliseconds(*row, 5000) for row in rows)
    print(f"An odd row of ten times the length takes at most {worst:.0f} times as long.")


def skip_gram(words: Language, chords: Language, gensim_python: str) -> None:
    """Words alone, as gensim has no cross terms. Both draw the same pairs, so ours are counted.

    The work for a pair differs: ours shares one draw of negatives among a token's contexts, while
    gensim draws for each pair.
    """
    skipgram.embed(chords, chords, "lyrics")  # Compiles the kernel.
    started = time.perf_counter()
    pairs = skipgram.embed(words, chords, "lyrics").pairs
    rate = pairs / (time.perf_counter() - started) / 1e6
    print(f"Ours, with shared negatives, 1 thread: {rate:.2f}M pairs a second")
    songs = np.split(words.tokens, np.flatnonzero(np.diff(words.songs)) + 1)
    sentences = [[words.names[token] for token in song if token >= 0] for song in songs]
    command = [gensim_python, "-P", str(Path(__file__).with_name("gensim_peer.py"))]
    for workers in {1, os.cpu_count() or 1}:
        settings = {
            "vector_size": skipgram.WIDTH,
            "window": skipgram.WORD_WINDOW,
            "negative": skipgram.NEGATIVES,
            "sample": skipgram.SUBSAMPLING,
            "workers": workers,
        }
        job = msgspec.json.encode([sentences, skipgram.EPOCHS, settings])
        seconds = float(subprocess.check_output(command, input=job))
        print(f"gensim, {workers}: {pairs / seconds / 1e6:.2f}M")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("gensim_python", help="a Python that has gensim, which needs 3.13 or older")
    arguments = parser.parse_args()
    data = arguments.data
    started = time.perf_counter()
    files = sorted(data.glob("chords/raw_sheets_*"))
    sheets = [sheet for path in files for sheet in read_sheets(read_text(path))]
    keys = [sheet.keys() for sheet in sheets]
    print(f"Read {len(keys)} sheets and found their keys in {time.perf_counter() - started:.1f} s.")
    agreement(sheets, data / "chords/aligned.jsonl.gz")
    with tarfile.open(data / "formats/chordpro_tests.tar.gz") as archive:
        songs = (archive.extractfile(m) for m in archive if m.name.endswith((".cho", ".crd")))
        texts = {"ChordPro tests": [song.read().decode(errors="replace") for song in songs if song]}
    texts["carols"] = [read_text(path) for path in data.glob("chords/carols/*.cho")]
    for name, each in texts.items():
        print(f"{name}: {sum(bool(read_sheets(text)) for text in each)} of {len(each)} have lines.")
    parser_growth()
    skip_gram(*languages([sheet for sheet in sheets if sheet.chords]), arguments.gensim_python)


if __name__ == "__main__":
    main()
