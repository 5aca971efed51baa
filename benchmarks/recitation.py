"""How often the likeliest words, or a list of phrases, finish a line as its song does."""

import argparse
import random
from collections import Counter
from pathlib import Path

from blankverse import Completer, Request
from blankverse.errors import BlankverseError
from blankverse.phonetics.metre import scan
from blankverse.request import MAX_PHRASE_WORDS
from blankverse.text.tokenizer import word_key, word_keys
from blankverse_training.data.catalogue import read_catalogue
from blankverse_training.data.lines import sung_lines

_LINES, _PHRASE_LINES = 5000, 1000
_MIN_WORDS = 8


def recited(completer: Completer, lines: list[tuple[str, ...]]) -> Counter[int]:
    """How many lines are finished rightly from their first half (0), or how many words right."""
    reached, going = Counter[int](), [(line, len(line) // 2) for line in lines]
    while going:
        requests = [
            Request(" ".join(line[:at]), 1, surprise=0, explicit=True) for line, at in going
        ]
        right = []
        for (line, at), reply in zip(going, completer.complete_many(requests), strict=True):
            if isinstance(reply, BlankverseError):
                raise reply
            if word_key(reply.blanks[0].words[0]) == line[at]:
                right.append((line, at + 1))
        reached.update(at - len(line) // 2 for line, at in right)
        going = [(line, at) for line, at in right if at < len(line)]
        reached[0] += len(right) - len(going)
    return reached


def is_offered(completer: Completer, line: tuple[str, ...]) -> bool:
    """Whether the line's last five words are in a list of phrases, given their syllables."""
    start, ending = line[:-MAX_PHRASE_WORDS], line[-MAX_PHRASE_WORDS:]
    syllables = next(scan([" ".join(ending)])).syllables
    reply = completer.complete(
        f"{' '.join(start)} ___", phrases=True, syllables=syllables, explicit=True
    )
    return list(ending) in map(word_keys, reply.blanks[0].words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lyrics", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    completer, lines = Completer.load(arguments.model), dict[str, set[tuple[str, ...]]]()
    for song in read_catalogue(arguments.lyrics, print):
        long = (line for line in sung_lines(song.lyrics) if len(line) >= _MIN_WORDS)
        lines.setdefault(song.split or "train", set()).update(long)
    print("| lines | next word right | next three | to the end | last five, as a phrase |")
    for name, among in (("training", lines["train"]), ("unseen", lines["test"] - lines["train"])):
        chosen = random.Random(0).sample(sorted(among), min(_LINES, len(among)))
        reached = recited(completer, chosen)
        shares = " | ".join(f"{reached[words] / len(chosen):.2%}" for words in (1, 3, 0))
        offered = [is_offered(completer, line) for line in chosen[:_PHRASE_LINES]]
        print(f"| {len(chosen):,} {name} | {shares} | {sum(offered) / len(offered):.1%} |")


if __name__ == "__main__":
    main()
