"""How much sooner our trainer reaches the validation score of the paper's plain recipe.

Both run at their default settings, on the same songs and one thread. Times are CPU time, without
the scoring.
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks import plain_recipe
from blankverse.files import read_text
from blankverse_training.data.batches import Batches
from blankverse_training.data.catalogue import read_catalogue
from blankverse_training.data.corpus import prepare
from blankverse_training.evaluate.blanks import read_blanks, sample
from blankverse_training.evaluate.validation import best_words, ranks
from blankverse_training.models.base import Model
from blankverse_training.settings import Settings
from blankverse_training.train.setup import softmax_setup
from blankverse_training.train.trainer import Run, fit
from blankverse_training.workspace import Workspace

_BUDGETS = (0.5, 1, 2, 3, 4, 5, 7)
"""In epochs. Our rate falls to zero over a run, so each budget is a run of its own."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--songs", type=int, default=1000)
    parser.add_argument("--epochs", type=int, default=10, help="of the plain recipe")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    every = read_blanks(arguments.data / "blanks.jsonl.gz", "valid", print)
    blanks = [blank for blank in every if blank.task == "atypicality"]
    typical = set(read_text(arguments.data / "typical_words.txt").split())
    rare = np.array([blank.answer not in typical for blank in blanks])
    songs = (
        s for s in read_catalogue(arguments.data / "lyrics.jsonl.gz", print) if s.is_in("train")
    )

    with tempfile.TemporaryDirectory() as folder:
        corpus = prepare(Workspace(Path(folder)), sample(songs, arguments.songs), [], Settings())
        print(
            f"{corpus.word_counts.sum():,.0f} words an epoch, {len(corpus.vocabulary):,} distinct"
        )

        def scored(name: str, model: Model, seconds: float) -> tuple[float, float, float]:
            best = best_words(model, corpus.vocabulary, blanks, {})
            hits = np.isfinite(ranks(best, corpus.vocabulary, blanks))
            print(f"| {name} | {seconds:.0f} | {hits.mean():.3f} | {hits[rare].mean():.3f} |")
            return float(hits.mean()), float(hits[rare].mean()), seconds

        print("| trainer | seconds | Atypicality | rare answers |")
        plain, spent, started = [], 0.0, time.process_time()
        for epoch, model in enumerate(islice(plain_recipe.epochs(corpus), arguments.epochs), 1):
            spent += time.process_time() - started
            plain.append(scored(f"plain, epoch {epoch}", model, spent))
            started = time.process_time()
        score, rare_score, seconds = max(plain)

        for epochs in _BUDGETS:
            started, settings = time.process_time(), Settings(epochs=epochs)
            ours = softmax_setup(corpus, [], settings, Workspace(Path(folder, str(epochs)))).model
            fit(ours, Batches(corpus, settings), settings, Run())
            found = scored(f"ours, {epochs:g} epochs", ours, time.process_time() - started)
            if found[0] >= score and found[1] >= rare_score:
                print(f"Ours matches both scores {seconds / found[2]:.1f} times sooner.")
                return
        print("Ours does not match both scores.")


if __name__ == "__main__":
    main()
