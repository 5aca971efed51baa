"""Maximum inner product search over the word vectors: the interface, and the exact default."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from blankverse.arrays import Floats, Ids, Mask
from blankverse.model.onnx_graph import Node, OnnxGraph
from blankverse.model.quantization import Int8Table
from blankverse.model.word_table import WordTable

_ZERO_POINT = 64
"""A query's digits have 7 bits around this. With 8 bits, AVX2's 16-bit sums would overflow."""
_LARGEST_DIGIT = _ZERO_POINT - 1
_BASE = 2 * _LARGEST_DIGIT
_BATCH_SIZE = 32
_FILTERED_OUT = -1e30
_SCANNED_FROM = 0.06
"""Where a filter leaves a smaller share of the words, scoring them all is quicker than a scan."""


class WordFilter(NamedTuple):
    """Which words may be found. It applies inside the search, so a list is full if it can be."""

    explicit: bool = False
    among: Mask | None = None
    """None allows all words."""


class Search(NamedTuple):
    query: Floats
    n: int
    only: WordFilter


class Hits(NamedTuple):
    """Rows of the word table, best first, and their dot products with the query."""

    rows: Ids
    scores: Floats


class WordIndex(Protocol):
    def search(self, searches: Sequence[Search]) -> list[Hits]: ...


class ExactIndex:
    """An int8 scan picks every word that could be among the best. Those are rescored in float32.

    Each coordinate of a query is quantized to two digits, which are scanned as two queries. One
    digit would be so coarse that hundreds of words needed rescoring.
    """

    def __init__(self, words: WordTable, threads: int = 1) -> None:
        self._vectors = words.vectors
        nodes = [
            Node("Transpose", ["words"], ["columns"]),
            Node("MatMulInteger", ["queries", "columns", "zero"], ["dots"]),
        ]
        weights = {"words": words.vectors.codes, "zero": np.array([_ZERO_POINT], np.uint8)}
        self._scan = OnnxGraph(nodes, {"queries": np.uint8}, weights, threads)
        self._norms = words.vectors.norms()
        self._explicit, self._explicit_rows = words.explicit, np.flatnonzero(words.explicit)

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        few = [self._few_rows(search.only) for search in searches]
        pairs = list(zip(searches, few, strict=True))
        scanned = iter(self._scan_for([search for search, rows in pairs if rows is None]))
        return [next(scanned) if rows is None else self._best(each, rows) for each, rows in pairs]

    def _few_rows(self, only: WordFilter) -> Ids | None:
        if only.among is None or np.count_nonzero(only.among) > _SCANNED_FROM * len(only.among):
            return None
        return np.flatnonzero(only.among if only.explicit else only.among & ~self._explicit)

    def _scan_for(self, searches: Sequence[Search]) -> list[Hits]:
        hits: list[Hits] = []
        for first in range(0, len(searches), _BATCH_SIZE):
            batch = searches[first : first + _BATCH_SIZE]
            queries = np.stack([search.query for search in batch])
            steps = np.abs(queries).max(axis=1).clip(min=1e-12) / (_LARGEST_DIGIT * _BASE)
            quantized = np.rint(queries / steps[:, None])
            errors = np.linalg.norm(queries - quantized * steps[:, None], axis=1)
            high = np.rint(quantized / _BASE)
            digits = np.concatenate([high, quantized - _BASE * high]) + _ZERO_POINT
            dots = self._scan(queries=digits.astype(np.uint8)).reshape(2, len(batch), -1)
            for search, high_dots, low_dots, step, error in zip(
                batch, *dots, steps, errors, strict=True
            ):
                estimates = high_dots.astype(np.float32)
                estimates *= _BASE
                estimates += low_dots.astype(np.float32)
                estimates *= step * self._vectors.scales
                # By Cauchy-Schwarz, no estimate is further than this margin from the true score.
                hits.append(self._rescore(search, estimates, margins=error * self._norms))
        return hits

    def _rescore(self, search: Search, estimates: Floats, margins: Floats) -> Hits:
        if not search.only.explicit:
            estimates[self._explicit_rows] = _FILTERED_OUT
        if search.only.among is not None:
            estimates += np.float32(_FILTERED_OUT) * ~search.only.among
        count = min(search.n, len(estimates))
        lower_bound = np.partition(estimates - margins, -count)[-count]
        rows = np.flatnonzero(estimates + margins >= max(lower_bound, _FILTERED_OUT / 2))
        return self._best(search, rows)

    def _best(self, search: Search, rows: Ids) -> Hits:
        codes, scales = self._vectors
        scores = Int8Table(codes[rows], scales[rows]).dots(search.query)
        order = np.argsort(-scores, kind="stable")[: search.n]
        return Hits(rows[order], scores[order])
