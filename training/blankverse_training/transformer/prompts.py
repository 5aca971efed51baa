"""The batches for fine-tuning. Each epoch masks the passages anew, and cuts them into prompts."""

import math
import os
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from tokenizers import Tokenizer
from torch.utils.data import DataLoader, Dataset

from blankverse.arrays import Ids
from blankverse.model.prompt import MASK, UNFINISHED, Line, PromptWriter
from blankverse_training.data.batches import Step
from blankverse_training.transformer.batches import NO_WORD, Epochs
from blankverse_training.transformer.frozen import BACKGROUND_HEADING
from blankverse_training.transformer.passages import Passage, masked_again

_POOL_STEPS = 16
"""The prompts of this many steps are sorted by length together, so they need little padding."""
_MIN_STEPS = 120
"""A short run on a small catalogue takes smaller steps, so that it has at least this many."""
_MAX_WORKERS = 6
_WINDOW_LINES = (1, 1, 1, 2, 3, 4, 4, 5, 6, 7)
# How often a window keeps its theme, stops at its last mask's line, or has an unfinished line.
_KEEPS_THEME, _STOPS_EARLY, _UNFINISHED = 0.6, 0.6, 0.08


class Prompts(NamedTuple):
    pieces: list[Ids]
    """(prompts, length) padded ids for the model, and then for its teacher if it has one."""
    answers: list[list[int]]
    """For each prompt, the row of the word at each of its masks."""


class Window(NamedTuple):
    lines: Sequence[Line]
    answers: list[str]
    theme: list[str]
    heading: str

    @property
    def words(self) -> int:
        return sum(map(len, self.lines)) + 2 * len(self.theme) + len(self.lines)


class _Pool(NamedTuple):
    passages: Sequence[Passage]
    seed: int


@dataclass(frozen=True)
class PromptMaker:
    tokenizers: Sequence[tuple[PromptWriter, Tokenizer]]
    """The model's, and then its teacher's. They pad."""
    mask_probs: Mapping[str, float]
    rows: Mapping[str, int]
    fold: Callable[[str], str]

    def batches(self, pool: _Pool) -> list[Prompts]:
        """At most `_POOL_STEPS`, each with about as many words."""
        rng = random.Random(pool.seed)
        masked = (masked_again(passage, self.mask_probs, rng) for passage in pool.passages)
        found = sorted((w for each in masked for w in windows(each, rng)), key=lambda w: w.words)
        ends = np.cumsum([window.words for window in found])
        places = (ends - 1) * _POOL_STEPS // ends[-1]
        parts = np.split(np.arange(len(found)), 1 + np.flatnonzero(np.diff(places)))
        return [self._prompts([found[n] for n in part]) for part in rng.sample(parts, len(parts))]

    def _prompts(self, batch: Sequence[Window]) -> Prompts:
        pieces = []
        for writer, tokenizer in self.tokenizers:
            texts = [writer.write(w.lines, w.theme, w.heading) for w in batch]
            pieces.append(np.array([each.ids for each in tokenizer.encode_batch_fast(texts)]))
        answers = [[self.rows.get(self.fold(key), NO_WORD) for key in w.answers] for w in batch]
        return Prompts(pieces, answers)


class PromptBatches:
    def __init__(
        self,
        passages: Sequence[Passage],
        maker: PromptMaker,
        size: int,
        epochs: float,
        seed: int,
        in_background: bool,
    ) -> None:
        """A step holds about `size` words. A GPU needs them made `in_background` to stay busy."""
        self._passages, self._maker, self._epochs, self._seed = passages, maker, epochs, seed
        words, masks = sum(p.words for p in passages), sum(len(p.answers) for p in passages)
        size = max(1, min(size, int(words * epochs) // _MIN_STEPS))
        self._pools = min(len(passages), math.ceil(words / size / _POOL_STEPS))
        self.step_words = max(1, masks // (self._pools * _POOL_STEPS))
        self._workers = in_background * min(_MAX_WORKERS, (os.process_cpu_count() or 1) - 1)

    def steps(self, done: int = 0) -> Iterator[Step[Prompts]]:
        pools = list(Epochs(self._plan, self._epochs, 0).steps(done // _POOL_STEPS))
        # A list serves as a dataset, and without a batch size each item is collated alone.
        options: dict[str, Any] = {"batch_size": None, "collate_fn": self._maker.batches}
        dataset = cast("Dataset[_Pool]", [pool.batch for pool in pools])
        loader = DataLoader(dataset, num_workers=self._workers, **options)
        for pool, batches in zip(pools, loader, strict=True):
            share = min(1 / self._pools / self._epochs, 1 - pool.progress) / len(batches)
            for place, batch in enumerate(batches):
                if (number := pool.number * _POOL_STEPS + place) >= done:
                    ends_epoch = pool.ends_epoch and place + 1 == len(batches)
                    yield Step(number, pool.progress + place * share, ends_epoch, batch)

    def _plan(self, epoch: int) -> list[_Pool]:
        rng = random.Random(f"{self._seed} {epoch}")
        order = rng.sample(self._passages, len(self._passages))
        return [_Pool(order[n :: self._pools], rng.getrandbits(64)) for n in range(self._pools)]


def windows(passage: Passage, rng: random.Random) -> Iterator[Window]:
    """Runs of one or more lines, like those that writers ask about. Each has a mask."""
    lines, hidden = list(map(str.split, passage.lines)), iter(passage.answers)
    answers = [[next(hidden) for key in line if key == MASK] for line in lines]
    heading, first = BACKGROUND_HEADING * passage.is_background, 0
    while first < len(lines):
        window = slice(first, first := first + rng.choice(_WINDOW_LINES))
        if any(answers[window]):
            shown, own = _varied(lines[window], answers[window], rng)
            yield Window(shown, own, passage.theme if rng.random() < _KEEPS_THEME else [], heading)


def _varied(
    lines: list[list[str]], answers: list[list[str]], rng: random.Random
) -> tuple[Sequence[Line], list[str]]:
    asked = [row for row, own in enumerate(answers) if own]
    if rng.random() < _UNFINISHED:
        row = asked[-1]
        kept = rng.randint(1, len(answers[row]))
        end = [place for place, key in enumerate(lines[row]) if key == MASK][kept - 1]
        lines[row], answers[row] = [*lines[row][: end + 1], UNFINISHED], answers[row][:kept]
    stop = asked[-1] + 1 if rng.random() < _STOPS_EARLY else len(lines)
    return lines[:stop], list(chain.from_iterable(answers))
