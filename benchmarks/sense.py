"""The share of the first ten words that are grammatical in a blank, and make sense in its verse.

The verses in `sense.jsonl` are model-written, and the words in `sense-labels.jsonl` are
model-labelled. `--unlabelled` lists the words that still need a label, pooled and in alphabetical
order, so that whoever labels them cannot tell which model offered which.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.masked_models import MaskedModel
from benchmarks.peer import BEST
from blankverse import Completer
from blankverse.files import read_text
from blankverse.text.tokenizer import word_key
from blankverse_training.evaluate.scores import interval

_TOP = 10


class Verse(msgspec.Struct):
    genre: str
    before: str
    line: str


class Labels(msgspec.Struct):
    line: str
    fit: str
    unfit: str


def lists_of(verses: Sequence[Verse], model: str | None) -> dict[str, list[list[str]]]:
    """Each model's words for each verse, as keys, which hide its habits of spelling."""
    completer, peer = Completer.load(model), MaskedModel(BEST)

    def ours(verse: Verse, fast: bool) -> list[str]:
        reply = completer.complete(verse.line, _TOP, before=verse.before, fast=fast)
        return list(map(word_key, reply.blanks[0].words))

    prompts = [peer.prompt(verse.line, verse.before.splitlines()) for verse in verses]
    best = np.argsort(-peer.log_probs(peer.states(prompts)), axis=1)[:, :_TOP]
    return {
        "Blankverse": [ours(verse, fast=False) for verse in verses],
        "with `--fast`": [ours(verse, fast=True) for verse in verses],
        BEST.partition("/")[2]: np.array(peer.keys)[best].tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--unlabelled", action="store_true")
    arguments, here = parser.parse_args(), Path(__file__).parent
    verses = msgspec.json.Decoder(Verse).decode_lines(read_text(here / "sense.jsonl"))
    fits = defaultdict[str, dict[str, bool]](dict)
    for row in msgspec.json.Decoder(Labels).decode_lines(read_text(here / "sense-labels.jsonl")):
        fits[row.line] |= dict.fromkeys(row.unfit.split(), False) | dict.fromkeys(
            row.fit.split(), True
        )
    lists = lists_of(verses, arguments.model)
    missing = [
        msgspec.to_builtins(verse) | {"words": " ".join(sorted(words))}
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
        shares = np.array([np.mean([fits[v.line].get(w, False) for w in own]) for v, own in pairs])
        low, high = interval(shares, np.arange(len(shares)))
        cells = " | ".join(
            f"{shares[genres == genre].mean():.0%}" for genre in dict.fromkeys(genres)
        )
        print(f"| {name} | {shares.mean():.0%} ({low:.0%} to {high:.0%}) | {cells} |")


if __name__ == "__main__":
    main()
