"""The encoder's one definition. Only training and model servers import this file, and torch."""

import torch
from torch import Tensor, nn

from blankverse.vocabulary import EDGE

_BAG_PRIOR = 4.0
"""Salience of imagined neutral words in every bag, so that a few words pull less than a song."""


class TorchEncoder(nn.Module):
    """Turns the words around a blank into the left, right and song blocks of a query."""

    salience: Tensor
    """How much each word counts in a bag, from 0 to 1."""

    def __init__(self, words: int, block: int, song_block: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, block)
        self.left = nn.LSTM(block, block, batch_first=True)
        self.right = nn.LSTM(block, block, batch_first=True)
        self.topic = nn.Linear(block, song_block, bias=False)
        self.register_buffer("salience", torch.zeros(words))

    def forward(self, left: Tensor, right: Tensor, bag: Tensor) -> Tensor:
        """The blocks of a batch of blanks, side by side: (blanks, 2 * block + song_block).

        Each input is (blanks, length) word ids, padded at the end with zeros. A side runs from the
        line's `EDGE` to the blank. An input of padding alone gives a block of zeros.
        """
        sides = [self._last_state(self.left, left), self._last_state(self.right, right)]
        return torch.cat([*sides, self.song(bag)], dim=1)

    def sides(self, lines: Tensor, dropout: float = 0.0) -> tuple[Tensor, Tensor]:
        """Left and right blocks for every word of (lines, length) ids, as if it were the blank."""
        framed = self.embedding(nn.functional.pad(lines, (1, 1), value=EDGE))
        framed = nn.functional.dropout(framed, dropout, self.training)
        left, _ = self.left(framed[:, :-2])
        right, _ = self.right(framed[:, 2:].flip(1))
        return left, right.flip(1)

    def song(self, bag: Tensor) -> Tensor:
        """The song block for (bags, length) ids: distinct words from the song's other lines."""
        weights = self.salience[bag].unsqueeze(1)
        total = (weights @ self.embedding(bag)).squeeze(1)
        block: Tensor = self.topic(total / (weights.sum(dim=2) + _BAG_PRIOR))
        return block

    def _last_state(self, lstm: nn.LSTM, side: Tensor) -> Tensor:
        states: Tensor = lstm(self.embedding(side))[0]
        present = side.sign()
        is_last = (present.cumsum(dim=1) == present.sum(dim=1, keepdim=True)).long() * present
        return (is_last.to(states.dtype).unsqueeze(1) @ states).squeeze(1)
