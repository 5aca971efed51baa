"""What the trainer needs from a model."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from blankverse.model.torch_network import TorchNetwork
from blankverse.model.vocabulary import FIRST_WORD
from blankverse_training.data.batches import Batch
from blankverse_training.models.losses import Candidates
from blankverse_training.settings import Settings

INITIAL_STD = 0.25
"""Of a new vector's coordinates. It is large, so that one update cannot overwrite a vector."""


class Sample(NamedTuple):
    """A batch, with the negative examples that were drawn for it."""

    batch: Batch
    negatives: Tensor | None = None
    """(lines, length, negatives), where each blank has its own."""
    candidates: Candidates | None = None
    """Where all blanks share theirs."""

    def part(self, lines: slice, device: torch.device) -> Sample:
        """One process's share, on its device."""
        return Sample(
            self.batch.lines(lines).to(device),
            None if self.negatives is None else self.negatives[lines].to(device),
            self.candidates and Candidates(*(column.to(device) for column in self.candidates)),
        )


class Trainable(nn.Module, ABC):
    """`forward` takes what `share` gives, and returns the loss of each blank."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def share(self, batch: Any, part: slice) -> object:
        """One process's part of a batch, on this model's device."""

    def rate_factor(self, parameter: str) -> float:
        """A parameter's learning rate, relative to the run's."""
        return 1.0

    def mixed_precision(self) -> torch.autocast:
        """Computes in bfloat16 where that is faster."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._suits_bfloat16())

    def _suits_bfloat16(self) -> bool:
        return self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)


class Model(Trainable):
    def __init__(self, encoder: TorchNetwork, settings: Settings) -> None:
        super().__init__()
        self.encoder = encoder
        self._dropout = settings.dropout
        nn.init.normal_(encoder.embedding.weight, std=INITIAL_STD)

    def share(self, batch: Batch, part: slice) -> Sample:
        return self.sample(batch).part(part, self.device)

    @abstractmethod
    def sample(self, batch: Batch) -> Sample:
        """Make the random choices, for the whole batch and on the CPU.

        Processes that then split the batch learn what one process would.
        """

    @abstractmethod
    def forward(self, sample: Sample) -> Tensor:
        """The loss of each blank."""

    @abstractmethod
    def scores(self, batch: Batch) -> Tensor:
        """(blanks, word ids)."""

    def _sides(self, batch: Batch, first: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """(blanks, 2 * block): the LSTMs' states at the batch's blanks."""
        sides = self.encoder.sides(batch.words, self._dropout, first)
        shown = [side * batch.blocks[:, None, i, None] for i, side in enumerate(sides)]
        at_blanks = torch.cat(shown, dim=2)[batch.answers >= FIRST_WORD]
        return nn.functional.dropout(at_blanks, self._dropout, self.training)


def words_only(counts: np.typing.ArrayLike) -> Tensor:
    """Counts by id, with zeros for the ids that are no word."""
    tensor = torch.tensor(np.asarray(counts), dtype=torch.float32)
    tensor[:FIRST_WORD] = 0
    return tensor
