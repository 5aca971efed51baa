"""The tables of a bundle's transformer part. Loading checks that their shapes agree."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from blankverse.arrays import Arrays, Floats, Ids, Mask
from blankverse.model.parts import check_ids, check_mixed_table, check_shape
from blankverse.model.quantization import ROWS_IN_CACHE, Int8Table, MixedTable
from blankverse.model.word_table import WordTable


class Pieces(NamedTuple):
    """The transformer's input vectors. Pieces that no prompt can hold are left out."""

    rows: Ids
    """For each of the tokenizer's ids."""
    vectors: MixedTable
    mean: Floats
    """It was subtracted before the vectors were quantized."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        vectors, rows = MixedTable.from_arrays(arrays, "vectors"), arrays["rows"].astype(np.int64)
        check_mixed_table(vectors, *vectors.shape)
        check_shape(arrays["mean"], vectors.shape[1])
        check_shape(rows, len(rows))
        check_ids(rows, range(vectors.shape[0]))
        return cls(rows, vectors, arrays["mean"].astype(np.float32))

    def to_arrays(self) -> Arrays:
        rows = self.rows.astype(np.int32)
        return {"rows": rows, "mean": self.mean, **self.vectors.to_arrays("vectors")}

    def of(self, ids: Ids) -> Floats:
        return self.vectors.rows(self.rows[ids]) + self.mean


class Head(NamedTuple):
    """From the transformer's state to a query, and the word vectors that it is multiplied with.

    A whole word vector is the LSTMs' vector, then one of the transformer's own, and then the bias
    and the log frequency. The transformer's query covers the first two.
    """

    weights: Floats
    """(state width, whole width)."""
    bias: Floats
    own_vectors: MixedTable
    added_lstm_vectors: MixedTable
    """Estimates, for the words that the LSTMs were not trained to offer."""
    tail: Floats
    """(words, 2): each word's bias and log frequency, in the ranking's units."""
    atypical: Mask
    explicit: Mask

    @classmethod
    def from_arrays(cls, arrays: Arrays, lstm: WordTable, words: int) -> Self:
        head = cls(
            arrays["weights"].astype(np.float32),
            arrays["bias"].astype(np.float32),
            MixedTable.from_arrays(arrays, "own"),
            MixedTable.from_arrays(arrays, "added"),
            arrays["tail"].astype(np.float32),
            arrays["atypical"].astype(bool),
            arrays["explicit"].astype(bool),
        )
        width = lstm.width + head.own_vectors.shape[1] + 2
        check_mixed_table(head.own_vectors, words, head.own_vectors.shape[1])
        check_mixed_table(head.added_lstm_vectors, words - len(lstm), lstm.width - 2)
        check_shape(head.weights, len(head.weights), width)
        check_shape(head.bias, width)
        check_shape(head.tail, words, 2)
        check_shape(head.atypical, words)
        check_shape(head.explicit, words)
        return head

    def to_arrays(self) -> Arrays:
        return {
            "weights": self.weights.astype(np.float16, order="C"),
            "bias": self.bias,
            **self.own_vectors.to_arrays("own"),
            **self.added_lstm_vectors.to_arrays("added"),
            "tail": self.tail.astype(np.float16, order="C"),
            "atypical": self.atypical,
            "explicit": self.explicit,
        }

    def word_vectors(self, lstm: WordTable) -> Int8Table:
        codes = np.empty((len(self.tail), len(self.bias)), np.int8)
        scales = np.empty(len(self.tail), np.float32)
        for rows, vectors in self._whole_vectors(lstm):
            codes[rows], scales[rows] = Int8Table.quantize(vectors)
        return Int8Table(codes, scales)

    def _whole_vectors(self, lstm: WordTable) -> Iterator[tuple[slice, Floats]]:
        known, words = len(lstm), len(self.tail)
        for start, stop in ((0, known), (known, words)):
            for first in range(start, stop, ROWS_IN_CACHE):
                rows = slice(first, min(stop, first + ROWS_IN_CACHE))
                numbers = np.arange(rows.start, rows.stop)
                # The LSTMs' own bias and frequency stay zero, as the tail takes their place.
                vectors = np.zeros((len(numbers), len(self.bias)), np.float32)
                vectors[:, : lstm.width - 2] = (
                    lstm.vectors.rows(rows)[:, :-2]
                    if first < known
                    else self.added_lstm_vectors.rows(numbers - known)
                )
                vectors[:, lstm.width : -2] = self.own_vectors.rows(numbers)
                vectors[:, -2:] = self.tail[rows]
                yield rows, vectors
