"""Tables of vectors in int8, and in four bits where a bundle must be smaller."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Arrays, Floats, Ids

ROWS_IN_CACHE = 128
"""A large table is converted in parts of this many rows, which stay in the processor's cache."""
_MIDDLE = 7.5
_STEPS = (0.3, 0.335, 0.37, 0.42, 0.5, 0.65)
"""Step sizes to try, in units of a row's RMS. 0.335 is best for normally distributed values."""


class Int8Table(NamedTuple):
    """Row `i` is `codes[i] * scales[i]`."""

    codes: NDArray[np.int8]
    scales: Floats

    @classmethod
    def quantize(cls, vectors: Floats) -> Self:
        scales = np.abs(vectors).max(axis=1).clip(min=1e-12) / 127
        codes = np.rint(vectors / scales[:, None]).astype(np.int8, order="C")
        return cls(codes, scales.astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Self:
        return cls(arrays[name], arrays[f"{name}.scales"])

    def to_arrays(self, name: str) -> Arrays:
        return {name: self.codes, f"{name}.scales": self.scales}

    def rows(self, which: Ids | slice = slice(None)) -> Floats:
        """The dequantized values. All scores are defined on these."""
        rows = self.codes[which].astype(np.float32)
        rows *= self.scales[which, None]
        return rows

    def norms(self) -> Floats:
        return self._of_each_row(lambda codes: np.sqrt(np.vecdot(codes, codes)))

    def dots(self, vector: Floats) -> Floats:
        """`rows() @ vector`, without holding all the rows in float32."""
        return self._of_each_row(lambda codes: np.vecdot(codes, vector))

    def _of_each_row(self, function: Callable[[Floats], Floats]) -> Floats:
        firsts = range(0, max(1, len(self.codes)), ROWS_IN_CACHE)
        parts = (self.codes[at : at + ROWS_IN_CACHE].astype(np.float32) for at in firsts)
        values: Floats = self.scales * np.concatenate(list(map(function, parts)))
        return values

    def unit_rows(self, which: Ids | slice = slice(None)) -> Floats:
        rows = self.codes[which].astype(np.float32)
        unit: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1)
        return unit


class MixedTable(NamedTuple):
    """The first rows, which are used most, are in int8. The others have four bits a value."""

    fine: Int8Table
    nibbles: NDArray[np.uint8]
    """The low halves of a row's bytes hold its first values, and the high halves the rest."""
    steps: Floats

    @classmethod
    def quantize(cls, vectors: Floats, fine_rows: int) -> Self:
        coarse = np.pad(vectors[fine_rows:], ((0, 0), (0, vectors.shape[1] % 2)))
        tried = np.outer(_STEPS, np.sqrt(np.square(coarse).mean(axis=1)).clip(min=1e-12))

        def levels(steps: Floats) -> Floats:
            return np.asarray(np.rint(coarse / steps[:, None] + _MIDDLE).clip(0, 15))

        errors = [
            np.square((levels(steps) - _MIDDLE) * steps[:, None] - coarse).sum(axis=1)
            for steps in tried.astype(np.float32)
        ]
        best = np.choose(np.argmin(errors, axis=0), tried).astype(np.float32)
        low, high = np.hsplit(levels(best), 2)
        return cls(
            Int8Table.quantize(vectors[:fine_rows]), (low + 16 * high).astype(np.uint8), best
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Self:
        fine = Int8Table.from_arrays(arrays, name)
        return cls(fine, arrays[f"{name}.nibbles"], arrays[f"{name}.steps"])

    def to_arrays(self, name: str) -> Arrays:
        coarse: Arrays = {f"{name}.nibbles": self.nibbles, f"{name}.steps": self.steps}
        return {**self.fine.to_arrays(name), **coarse}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.fine.codes) + len(self.nibbles), self.fine.codes.shape[1]

    def rows(self, which: Ids) -> Floats:
        fine_rows, width = self.fine.codes.shape
        if (is_fine := which < fine_rows).all():
            return self.fine.rows(which)
        places = which[~is_fine] - fine_rows
        packed = self.nibbles[places]
        coarse = np.hstack([packed & 15, packed >> 4], dtype=np.float32)[:, :width]
        coarse -= _MIDDLE
        coarse *= self.steps[places, None]
        if not is_fine.any():
            return coarse
        rows = np.empty((len(which), width), np.float32)
        rows[is_fine], rows[~is_fine] = self.fine.rows(which[is_fine]), coarse
        return rows
