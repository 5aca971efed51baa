"""How often a rhyme filter has the writer's own end word in its first five.

`non-rhymes.txt` holds the stock pairs that are no rhymes by any ear, such as `need/want`. They are
model-labelled, from the list of all stock pairs and without our score.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from blankverse import Completer
from blankverse.files import read_text
from blankverse.phonetics.g2p import pronounce, strong_forms
from blankverse.phonetics.sung_rhyme import NO_RHYME, Endings
from blankverse.text.tokenizer import word_key
from blankverse_training.data.catalogue import Song, read_catalogue
from blankverse_training.data.lines import sung_lines
from blankverse_training.evaluate.scores import interval
from blankverse_training.phonetics.rhyme_scores import nearby_ends

_MIN_ARTISTS, _MIN_TIMES_CHANCE = 4, 4
_COMMON_WORDS = 3000
_NON_RHYMES = Path(__file__).with_name("non-rhymes.txt")


class RhymedLine(NamedTuple):
    song: int
    before: str
    words: tuple[str, ...]
    rhymes_with: str


def stock_pairs(songs: Sequence[Song]) -> set[frozenset[str]]:
    """Line ends that several artists pair, far more than by chance. No sound is looked at."""
    pairs = Counter(map(frozenset, nearby_ends(songs)))
    uses = Counter(word for pair in pairs.elements() for word in pair)
    return {
        pair
        for pair, artists in pairs.items()
        for first, second in [pair]
        if artists >= _MIN_ARTISTS
        and artists > _MIN_TIMES_CHANCE * uses[first] * uses[second] / uses.total()
    }


def rhymed_lines(songs: Sequence[Song], pairs: set[frozenset[str]]) -> Iterator[RhymedLine]:
    for number, song in enumerate(songs):
        lines = sung_lines(song.lyrics)
        for row, line in enumerate(lines):
            earlier = lines[max(0, row - 3) : row]
            ends = (each[-1] for each in earlier[:-3:-1])
            if partner := next((end for end in ends if {end, line[-1]} in pairs), None):
                yield RhymedLine(number, "\n".join(map(" ".join, earlier)), line, partner)


def sample_lines(lyrics: Path, split: str, most: int) -> list[RhymedLine]:
    songs = list(read_catalogue(lyrics, print))
    pairs = stock_pairs([song for song in songs if song.is_in("train")])
    every = list(rhymed_lines([song for song in songs if song.split == split], pairs))
    print(f"{len(every):,} lines end with one of {len(pairs):,} pairs.")
    return random.Random(0).sample(every, min(most, len(every)))


def passing_share(words: Sequence[str]) -> float:
    """Of random pairs of these words, each in its usual pronunciation."""
    sounds = [strong_forms(pronounce(word))[0] for word in random.Random(0).sample(words, 3000)]
    others = Endings.of(sounds[500:])
    return float(np.mean([others.scores(Endings.of([s])) > NO_RHYME for s in sounds[:500]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lyrics", type=Path)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--lines", type=int, default=2000)
    arguments = parser.parse_args()
    completer = Completer.load()
    lines = sample_lines(arguments.lyrics, arguments.split, arguments.lines)

    def in_first_five(line: RhymedLine, name: str) -> bool:
        options = {"before": line.before, "explicit": True}
        options |= {name: line.rhymes_with} if name else {}
        reply = completer.complete(" ".join([*line.words[:-1], "___"]), 5, **options)  # type: ignore[arg-type]
        return line.words[-1] in map(word_key, reply.blanks[0].words)

    non_rhymes = {frozenset(pair.split("/")) for pair in read_text(_NON_RHYMES).split()}
    rhymes = np.array([{line.words[-1], line.rhymes_with} not in non_rhymes for line in lines])
    songs = np.array([line.song for line in lines])
    print(f"| filter | {rhymes.sum():,} lines that rhyme | all {len(lines):,} lines |")
    for name in ("sung_rhyme", "vowel_rhyme", "rhyme", ""):
        hits = np.array([in_first_five(line, name) for line in lines], float)
        cells = (
            "{:.1%} ({:.1%} to {:.1%})".format(hits[own].mean(), *interval(hits[own], songs[own]))
            for own in (rhymes, np.ones_like(rhymes))
        )
        print(f"| {name or 'no filter'} | {' | '.join(cells)} |")
    words = completer.bundle.words.spellings
    for name, among in (("offered", words), ("commonest", words[:_COMMON_WORDS])):
        print(
            f"Of random pairs of the {len(among):,} {name} words, {passing_share(among):.1%} pass."
        )


if __name__ == "__main__":
    main()
