"""From a query to its best words: the interface, and the exact default."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import simsimd

from blankverse.arrays import Floats, Ids, Int8Table
from blankverse.bundle import Bundle

_BLAS_FROM_QUERIES = 12
"""With this many queries, widening the table to floats pays for itself."""
_QUERIES_AT_ONCE = 128
_ROWS_AT_ONCE = 1024


class WordFilter(NamedTuple):
    """Which words may be found. It applies inside the search, so a list is full if it can be."""

    explicit: bool = False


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
        squares = np.asarray(simsimd.dot(table.codes, table.codes), np.float32)
        self._lengths = np.sqrt(squares) * table.scales

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        hits: list[Hits] = []
        for first in range(0, len(searches), _QUERIES_AT_ONCE):
            group = searches[first : first + _QUERIES_AT_ONCE]
            queries = np.stack([search.query for search in group])
            scan = self._scan_floats if len(group) >= _BLAS_FROM_QUERIES else self._scan_int8
            hits += map(self._best, group, *scan(queries))
        return hits

    def _scan_int8(self, queries: Floats) -> tuple[Floats, Floats]:
        """Rough scores, and the length of what rounding changed in each query."""
        body = queries.copy()
        body[:, -2:] = 0
        rounded = Int8Table.quantize(body)
        dots = simsimd.cdist(rounded.codes, self._table.codes, metric="dot")
        scores = np.asarray(dots, np.float32) * self._table.scales * rounded.scales[:, None]
        return scores + queries[:, -2:] @ self._tail, np.linalg.norm(body - rounded.rows(), axis=1)

    def _scan_floats(self, queries: Floats) -> tuple[Floats, Floats]:
        scores = np.empty((len(queries), len(self._lengths)), np.float32)
        for first in range(0, len(self._lengths), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            np.matmul(queries, self._table.rows(rows).T, out=scores[:, rows])
        return scores, np.zeros(len(queries), np.float32)

    def _best(self, search: Search, rough: Floats, rounding: np.float32) -> Hits:
        if not search.only.explicit:
            rough[self._explicit_rows] = -np.inf
        # By Cauchy-Schwarz, no rough score is further than this from the true one.
        doubt = rounding * self._lengths
        count = min(search.n, len(rough))
        sure = np.partition(rough - doubt, -count)[-count]
        rows = np.flatnonzero(rough + doubt >= max(sure, np.finfo(np.float32).min))
        scores = self._table.rows(rows) @ search.query
        order = np.argsort(-scores, kind="stable")[:count]
        return Hits(rows[order], scores[order])
