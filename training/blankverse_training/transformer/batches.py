"""The order of a transformer's training steps. It depends only on the seed, so runs resume."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import torch
from torch import Tensor

from blankverse_training.data.batches import MIN_EPOCH_STEPS, Step

NO_WORD = -1
"""The answer of a mask whose word is not offered."""
_STEP_MASKS = 512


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
