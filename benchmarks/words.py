"""Atypicality Score@N of the shipped model and of masked language models, on the same blanks."""

import argparse
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.masked_models import MaskedModel
from blankverse import Completer
from blankverse.files import read_text
from blankverse.model.bundle import Bundle
from blankverse_training.evaluate.blanks import TestBlank, read_blanks, without_drafts
from blankverse_training.evaluate.scores import Outcomes, interval, outcomes_of
from blankverse_training.export.word_files import log_counts
from blankverse_training.models.softmax import DEFAULT_SURPRISE

_PEERS = (
    "answerdotai/ModernBERT-large",
    "answerdotai/ModernBERT-base",
    "distilbert/distilroberta-base",
)
_RARE_BELOW_SONGS = 50

Row = tuple[str, Outcomes]


def ours(completer: Completer, blanks: Sequence[TestBlank], typical: set[str]) -> Iterator[Row]:
    for name, fast in (("Blankverse", False), ("with `--fast`", True)):
        yield name, outcomes_of(completer, blanks, {}, typical, {"fast": fast})


def theirs(
    peer: MaskedModel, bundle: Bundle, blanks: Sequence[TestBlank], typical: set[str]
) -> Iterator[Row]:
    """With our discount, a peer chooses among the words that we offer: only those have counts."""
    prompts = [peer.prompt(blank.line, blank.before.splitlines()) for blank in blanks]
    probs, name = peer.log_probs(peer.states(prompts)), peer.name.partition("/")[2]
    logs = dict(zip(bundle.words.keys, log_counts(bundle, len(bundle.words)).tolist(), strict=True))
    discount = DEFAULT_SURPRISE * np.array([logs.get(key, np.inf) for key in peer.keys], np.float32)
    for kind, scores in (("stock", probs), ("our discount", probs - discount)):
        best = np.array(peer.keys)[torch.from_numpy(scores).topk(20).indices.numpy()]
        yield f"{name}, {kind}", _outcomes(best, blanks, typical)


def _outcomes(
    best: np.typing.NDArray[np.str_], blanks: Sequence[TestBlank], typical: Collection[str]
) -> Outcomes:
    found = best == np.array([[blank.answer] for blank in blanks])
    ranks = np.where(found.any(axis=1), found.argmax(axis=1) + 1.0, np.inf)
    return Outcomes(ranks, 1 - np.isin(best, list(typical)).mean(axis=1))


def show(title: str, rows: Sequence[Row], blanks: Sequence[TestBlank]) -> None:
    songs = np.array([blank.song for blank in blanks])
    rare = np.array([(blank.answer_songs or 0) < _RARE_BELOW_SONGS for blank in blanks])

    def cell(values: np.typing.NDArray[np.float64], among: np.typing.NDArray[np.bool_]) -> str:
        low, high = interval(values[among], songs[among])
        return f"{values[among].mean():.3f} ({low:.3f} to {high:.3f})"

    print(f"\n{title}: {len(blanks):,} blanks, {rare.sum():,} of them rare")
    print("| model | Score@20 | ours minus this | Score@5 | rare answers | atypical |")
    hits, every = [1.0 * np.isfinite(outcomes.ranks) for _, outcomes in rows], rare | True
    for (name, outcomes), found in zip(rows, hits, strict=True):
        at_five = f"{(outcomes.ranks <= 5).mean():.3f}"
        cells = (cell(found, every), cell(hits[0] - found, every), at_five, cell(found, rare))
        print(f"| {name} | {' | '.join(cells)} | {outcomes.atypical_shares.mean():.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    completer = Completer.load(arguments.model)
    typical = set(read_text(arguments.data / "typical_words.txt").split())
    every = read_blanks(arguments.data / "blanks.jsonl.gz", arguments.split, print)
    drafts = [blank for blank in every if blank.fresh and blank.task == "atypicality"]
    tasks = {"The line alone": without_drafts(drafts), "With three earlier lines": drafts}
    rows = {title: list(ours(completer, blanks, typical)) for title, blanks in tasks.items()}
    for peer in map(MaskedModel, _PEERS):
        for title, blanks in tasks.items():
            rows[title] += theirs(peer, completer.bundle, blanks, typical)
    for title, blanks in tasks.items():
        show(title, rows[title], blanks)


if __name__ == "__main__":
    main()
