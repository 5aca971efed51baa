"""From a query to its best words: the interface, and the exact default."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from blankverse import manifest
from blankverse.arrays import Floats, Ids, Int8Table
from blankverse.bundle import Bundle
from blankverse.onnx_graph import OnnxGraph

SCAN_ZERO = 64
"""The scan takes a query as unsigned 7-bit numbers about this: with 8, AVX2 sums would overflow."""
_QUERIES_AT_ONCE = 64
_RULED_OUT = np.float32(-np.inf)


class WordFilter(NamedTuple):
    """Which words may be found. It applies inside the search, so a list is full if it can be."""

    explicit: bool = False
    among: NDArray[np.bool_] | None = None
    """For each word, whether it may. None allows all."""


class Search(NamedTuple):
    query: Floats
    n: int
    only: WordFilter


class Hits(NamedTuple):
    """Rows of the bundle's word vectors, best first, and their dot products with the query."""

    rows: Ids
    scores: Floats


class WordIndex(Protocol):
    def search(self, searches: Sequence[Search]) -> list[Hits]: ...


class ExactIndex:
    """Scans the int8 table, then scores in floats every word that could be among the best."""

    def __init__(self, bundle: Bundle) -> None:
        self._table = table = bundle.word_vectors
        self._explicit_rows = np.flatnonzero(bundle.explicit)
        # A softmax query's last two coordinates dwarf the rest, and would cost it its precision.
        self._tail = Int8Table(table.codes[:, -2:], table.scales).rows().T.copy()
        self._lengths = bundle.word_lengths
        self._scan = OnnxGraph(bundle, manifest.SCAN, {"words": table.codes})

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        hits: list[Hits] = []
        for first in range(0, len(searches), _QUERIES_AT_ONCE):
            group = searches[first : first + _QUERIES_AT_ONCE]
            hits += map(self._best, group, *self._rough(np.stack([s.query for s in group])))
        return hits

    def _rough(self, queries: Floats) -> tuple[Floats, Floats]:
        """Scores from rounded queries, and the length of what rounding changed in each."""
        body = queries.copy()
        body[:, -2:] = 0
        rounded = Int8Table.quantize(body, SCAN_ZERO - 1)
        scores = self._scan(queries=(rounded.codes + SCAN_ZERO).view(np.uint8)).astype(np.float32)
        scores *= self._table.scales
        scores *= rounded.scales[:, None]
        scores += queries[:, -2:] @ self._tail
        return scores, np.linalg.norm(body - rounded.rows(), axis=1)

    def _best(self, search: Search, rough: Floats, rounding: np.float32) -> Hits:
        if not search.only.explicit:
            rough[self._explicit_rows] = _RULED_OUT
        if search.only.among is not None:
            rough = np.where(search.only.among, rough, _RULED_OUT)
        # By Cauchy-Schwarz, no rough score is further than this from the true one.
        doubt = rounding * self._lengths
        count = min(search.n, len(rough))
        sure = np.partition(rough - doubt, -count)[-count]
        rows = np.flatnonzero(rough + doubt >= max(sure, np.finfo(np.float32).min))
        scores = self._table.rows(rows) @ search.query
        order = np.argsort(-scores, kind="stable")[:count]
        return Hits(rows[order], scores[order])
