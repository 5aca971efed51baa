"""Array types, and the forms in which a bundle stores them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
Arrays = Mapping[str, NDArray[Any]]


class Int8Table(NamedTuple):
    """A table of vectors as int8, with a scale for each row."""

    codes: NDArray[np.int8]
    scales: Floats

    @classmethod
    def quantize(cls, vectors: Floats, steps: int = 127) -> Self:
        scales = np.abs(vectors).max(axis=1).clip(min=1e-12) / steps
        codes = np.rint(vectors / scales[:, None]).astype(np.int8, order="C")
        return cls(codes, scales.astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Self:
        return cls(arrays[name], arrays[f"{name}.scales"])

    def to_arrays(self, name: str) -> Arrays:
        return {name: self.codes, f"{name}.scales": self.scales}

    def take(self, which: Ids) -> "Int8Table":
        return Int8Table(self.codes[which], self.scales[which])

    def rows(self, which: Ids | slice = slice(None)) -> Floats:
        """The dequantised values, which are the model."""
        rows = self.codes[which].astype(np.float32)
        rows *= self.scales[which, None]
        return rows

    def unit_rows(self, which: Ids | slice = slice(None)) -> Floats:
        rows = self.codes[which].astype(np.float32)
        unit: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1)
        return unit
