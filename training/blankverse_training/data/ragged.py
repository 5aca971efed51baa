"""Rows of different lengths in one flat array, as a song's lines or a line's words are."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blankverse.arrays import Ids
from blankverse_training.workspace import Artifact


class Ragged(NamedTuple):
    values: NDArray[Any]
    starts: Ids
    """(rows + 1,) offsets into `values`."""

    @classmethod
    def of(cls, values: NDArray[Any], lengths: ArrayLike) -> Self:
        return cls(values, np.cumulative_sum(np.asarray(lengths, np.int64), include_initial=True))

    @classmethod
    def join(cls, parts: Sequence[Ragged]) -> Self:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of(np.concatenate([part.values for part in parts]), lengths)

    @property
    def lengths(self) -> Ids:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ids:
        """The row of each value."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def row(self, number: int) -> NDArray[Any]:
        return self.values[self.starts[number] : self.starts[number + 1]]

    def rows(self) -> list[NDArray[Any]]:
        return [self.row(number) for number in range(len(self.starts) - 1)]

    def take(self, rows: Ids) -> Ragged:
        lengths = self.starts[rows + 1] - self.starts[rows]
        shifts = np.repeat(self.starts[rows + 1] - lengths.cumsum(), lengths)
        return Ragged.of(self.values[shifts + np.arange(len(shifts))], lengths)

    def padded(self, rows: Ids, padding: int) -> Ids:
        """(rows, longest), and at least one wide."""
        taken = self.take(rows)
        table = np.full((len(rows), taken.lengths.max(initial=1)), padding, np.int64)
        table[np.arange(table.shape[1]) < taken.lengths[:, None]] = taken.values
        return table


class RaggedArtifact(Artifact):
    """Holds a row for each song of a shard."""

    @property
    def by_song(self) -> Ragged:
        return Ragged(*map(self.load, Ragged._fields))
