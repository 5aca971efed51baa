"""The share of the first ten words that are grammatical in a blank, and make sense in its verse.

The verses in `sense.jsonl` and `sense-rhymes.jsonl` are model-written, and the words in
`sense-labels.jsonl` are model-labelled. `--unlabelled` lists the words that still need a label,
pooled and in alphabetical order, so that whoever labels them cannot tell which model offered which.
A phrase's words are joined by `_`.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks.causal_model import NAME as CAUSAL
from benchmarks.causal_model import CausalModel
from benchmarks.masked_models import MaskedModel
from benchmarks.peer import BEST
from blankverse import Completer
from blankverse.files import read_text
from blankverse.search.lexicon import Lexicon
from blankverse.text.tokenizer import word_keys
from blankverse_training.evaluate.scores import interval

_TOP, _MOST_RHYMES = 10, 50
_CEILING = f"the best {_TOP} of our first {_MOST_RHYMES}"
_HERE = Path(__file__).parent
_TASKS = {"words": "sense.jsonl", "rhymes": "sense-rhymes.jsonl", "phrases": "sense-rhymes.jsonl"}


class Verse(msgspec.Struct):
    genre: str
    before: str
    line: str
    rhyme: str = ""
    phrase_line: str = ""
    syllables: int = 0
    """Of the words that `phrase_line` leaves out."""


class Labels(msgspec.Struct):
    line: str
    fit: str
    unfit: str


def lists_of(verses: Sequence[Verse], task: str, model: str | None) -> dict[str, list[list[str]]]:
    """Each model's words for each verse, as keys, which hide its habits of spelling."""
    completer = Completer.load(model)

    def ours(verse: Verse, fast: bool = False, n: int = _TOP) -> list[str]:
        options: dict[str, Any] = {"before": verse.before, "sung_rhyme": verse.rhyme, "fast": fast}
        if task == "phrases":
            options |= {"phrases": True, "syllables": verse.syllables}
        return _keys(completer.complete(verse.line, n, **options).blanks[0].words)

    lists = {"Blankverse": list(map(ours, verses))}
    if task == "rhymes":
        lists[_CEILING] = [ours(verse, n=_MOST_RHYMES) for verse in verses]
    elif task == "phrases":
        writer = CausalModel(Lexicon(completer.bundle, completer.bundle.words))
        starts = ([*v.before.splitlines(), v.line.removesuffix(" ___")] for v in verses)
        lists[CAUSAL.partition("/")[2]] = [
            _keys(writer.phrases(lines, verse.syllables, verse.rhyme, _TOP))
            for verse, lines in zip(verses, starts, strict=True)
        ]
    else:
        peer = MaskedModel(BEST)
        prompts = [peer.prompt(verse.line, verse.before.splitlines()) for verse in verses]
        best = np.argsort(-peer.log_probs(peer.states(prompts)), axis=1)[:, :_TOP]
        lists["with `--fast`"] = [ours(verse, fast=True) for verse in verses]
        lists[BEST.partition("/")[2]] = np.array(peer.keys)[best].tolist()
    return lists


def _keys(texts: Sequence[str]) -> list[str]:
    return ["_".join(word_keys(text)) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", choices=_TASKS, default="words")
    parser.add_argument("--model")
    parser.add_argument("--unlabelled", action="store_true")
    arguments = parser.parse_args()
    verses = msgspec.json.Decoder(Verse).decode_lines(read_text(_HERE / _TASKS[arguments.task]))
    if arguments.task == "phrases":
        verses = [msgspec.structs.replace(verse, line=verse.phrase_line) for verse in verses]
    fits = defaultdict[str, dict[str, bool]](dict)
    for row in msgspec.json.Decoder(Labels).decode_lines(read_text(_HERE / "sense-labels.jsonl")):
        fits[row.line] |= dict.fromkeys(row.unfit.split(), False)
        fits[row.line] |= dict.fromkeys(row.fit.split(), True)
    lists = lists_of(verses, arguments.task, arguments.model)
    missing = [
        {"before": verse.before, "line": verse.line, "words": " ".join(sorted(words))}
        for verse, *own in zip(verses, *lists.values(), strict=True)
        if (words := set().union(*own) - fits[verse.line].keys())
    ]
    if arguments.unlabelled:
        print(msgspec.json.Encoder().encode_lines(missing).decode(), end="")
        return
    if missing:
        print(f"{len(missing)} verses have unlabelled words, which count as unfit.")
    genres = np.array([verse.genre for verse in verses])
    print(f"| model | all | {' | '.join(dict.fromkeys(genres))} |")
    for name, found in lists.items():
        pairs = zip(verses, found, strict=True)
        counts = np.array([sum(fits[v.line].get(w, 0) for w in own) for v, own in pairs])
        shares = counts.clip(max=_TOP) / _TOP
        low, high = interval(shares, np.arange(len(shares)))
        cells = " | ".join(
            f"{shares[genres == genre].mean():.0%}" for genre in dict.fromkeys(genres)
        )
        print(f"| {name} | {shares.mean():.0%} ({low:.0%} to {high:.0%}) | {cells} |")


if __name__ == "__main__":
    main()
