"""A narrow stand-in for the word vectors, which the exact index scans in their place."""

from typing import NamedTuple, Self

import numpy as np

from blankverse.arrays import Arrays, Floats, Int8Table


class Sketch(NamedTuple):
    """A word's vector, but for its last two coordinates, is about its row of `table @ basis`."""

    table: Int8Table
    basis: Floats
    lengths: Floats
    """Of the table's rows."""
    errors: Floats
    """How far each word's vector is from its sketch."""

    @classmethod
    def fit(cls, vectors: Int8Table, table: Int8Table) -> Self:
        narrow, wide = table.rows(), vectors.rows()[:, :-2]
        basis = np.linalg.lstsq(narrow, wide)[0].astype(np.float16).astype(np.float32)
        errors = np.linalg.norm(wide - narrow @ basis, axis=1)
        return cls(table, basis, np.linalg.norm(narrow, axis=1), errors)

    @classmethod
    def from_arrays(cls, arrays: Arrays, table: Int8Table) -> Self:
        stored = (arrays[f"sketch.{name}"] for name in ("basis", "lengths", "errors"))
        return cls(table, *(array.astype(np.float32) for array in stored))

    def to_arrays(self) -> Arrays:
        """Without the table, which a bundle holds anyway."""
        return {
            "sketch.basis": self.basis.astype(np.float16, order="C"),
            "sketch.lengths": self.lengths,
            "sketch.errors": self.errors,
        }
