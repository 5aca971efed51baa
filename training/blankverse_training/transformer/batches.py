"""The batches of a transformer's training. Each depends only on the seed, so runs resume."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import torch
from torch import Tensor

from blankverse.model.prompt import MASK, UNFINISHED, Line, PromptWriter
from blankverse_training.data.batches import MIN_EPOCH_STEPS, Step
from blankverse_training.transformer.frozen import BACKGROUND_HEADING
from blankverse_training.transformer.passages import Passage
from blankverse_training.transformer.pretrained import Pretrained

NO_WORD = -1
"""The answer of a mask whose word is not offered."""
_STEP_PIECES, _STEP_MASKS = 3072, 512
_WINDOW_LINES = (1, 1, 1, 2, 3, 4, 4, 5, 6, 7)
# How often a window keeps its theme, stops at its last mask's line, or has an unfinished line.
_KEEPS_THEME, _STOPS_EARLY, _UNFINISHED = 0.6, 0.6, 0.08


class Prompts(NamedTuple):
    pieces: list[list[int]]
    masks: list[list[int]]
    """For each prompt, its masks' numbers among those of all passages."""


class Epochs[AnyBatch]:
    def __init__(
        self, plan: Callable[[int], Sequence[AnyBatch]], epochs: float, step_words: int
    ) -> None:
        """`plan` gives an epoch's batches. A last, partial epoch takes the first of them."""
        self._plan, self._epochs, self.step_words = plan, epochs, step_words

    def steps(self, done: int = 0) -> Iterator[Step[AnyBatch]]:
        numbers = count()
        for epoch in range(math.ceil(self._epochs)):
            plan = self._plan(epoch)
            length = math.ceil(min(1, self._epochs - epoch) * len(plan))
            for place, number in zip(range(length), numbers, strict=False):
                if number >= done:
                    progress = (epoch + place / len(plan)) / self._epochs
                    yield Step(number, progress, place + 1 == length, plan[place])


def mask_batches(answers: Tensor, epochs: float, seed: int) -> Epochs[Tensor]:
    """For a head alone: the numbers of masks that have an answer."""
    masks = (answers != NO_WORD).nonzero()[:, 0]
    size = max(1, min(_STEP_MASKS, len(masks) // MIN_EPOCH_STEPS))

    def plan(epoch: int) -> Sequence[Tensor]:
        order = torch.randperm(len(masks), generator=torch.Generator().manual_seed(seed + epoch))
        return masks[order].split(size)  # type: ignore[no-any-return,no-untyped-call]

    return Epochs(plan, epochs, size)


def prompt_batches(
    passages: Sequence[Passage], model: Pretrained, writer: PromptWriter, epochs: float, seed: int
) -> Epochs[Prompts]:
    """Each epoch cuts the passages into new windows, like those that writers ask about."""
    words, masks = sum(p.words for p in passages), sum(len(p.answers) for p in passages)
    step_pieces = max(1, min(_STEP_PIECES, words // MIN_EPOCH_STEPS))

    def plan(epoch: int) -> list[Prompts]:
        rng = random.Random(f"{seed} {epoch}")
        texts, numbers = zip(*windows(passages, writer, rng), strict=True)
        prompts = list(zip(model.pieces(texts), numbers, strict=True))
        prompts.sort(key=lambda prompt: (len(prompt[0]), rng.random()))
        batches = [Prompts([], [])]
        for pieces, own in prompts:
            if len(batches[-1].pieces) * len(pieces) >= step_pieces:
                batches.append(Prompts([], []))
            batches[-1].pieces.append(pieces)
            batches[-1].masks.append(own)
        return rng.sample(batches, len(batches))

    return Epochs(plan, epochs, max(1, step_pieces * masks // words))


def windows(
    passages: Sequence[Passage], writer: PromptWriter, rng: random.Random
) -> Iterator[tuple[str, list[int]]]:
    """Prompts of one or more lines, each with the numbers of its masks."""
    numbers = count()
    for passage in passages:
        lines = list(map(str.split, passage.lines))
        masks = [[next(numbers) for key in line if key == MASK] for line in lines]
        heading, first = BACKGROUND_HEADING * passage.is_background, 0
        while first < len(lines):
            window = slice(first, first := first + rng.choice(_WINDOW_LINES))
            if any(masks[window]):
                shown, own = _varied(lines[window], masks[window], rng)
                theme = passage.theme if rng.random() < _KEEPS_THEME else []
                yield writer.write(shown, theme, heading), own


def _varied(
    lines: list[list[str]], masks: list[list[int]], rng: random.Random
) -> tuple[Sequence[Line], list[int]]:
    asked = [row for row, own in enumerate(masks) if own]
    if rng.random() < _UNFINISHED:
        row = asked[-1]
        kept = rng.randint(1, len(masks[row]))
        end = [place for place, key in enumerate(lines[row]) if key == MASK][kept - 1]
        lines[row], masks[row] = [*lines[row][: end + 1], UNFINISHED], masks[row][:kept]
    stop = asked[-1] + 1 if rng.random() < _STOPS_EARLY else len(lines)
    return lines[:stop], [mask for own in masks for mask in own]
