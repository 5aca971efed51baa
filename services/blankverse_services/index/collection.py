"""What both forms of Qdrant share: the points, the settings, and the word index over either."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from blankverse.model.word_table import WordTable
from blankverse.search.index import Hits, Search

TAGS = "tags"
"""The one payload field, of keywords. The embedded engine reads a match on `True` as one on 1."""

NOT_BUILT = "The model has no word index. Run `blankverse publish`."

# HNSW is off. Word vectors differ in length, so its graph never reaches some, and a plain scan
# of their int8 form is as fast. `python -m benchmarks.recall` measures it.
HNSW_LINKS = 0
OVERSAMPLING = 6.0
_MOST_WORDS = 0.95
_POINTS_AT_ONCE = 500


class Point(NamedTuple):
    row: int
    vector: list[float]
    tags: list[str]


class Query(NamedTuple):
    vector: list[float]
    limit: int
    without_tags: list[str]
    only_rows: list[int] | None
    without_rows: list[int]
    exact: bool
    """Whether to skip the int8 scan. Under a narrow filter, float32 alone is as fast."""


class Collection(Protocol):
    """One model's words in Qdrant."""

    def build(self, width: int, points: Iterator[list[Point]], count: int) -> None:
        """Returns once it is whole and indexed. One that is already so is left alone."""

    def open(self) -> None: ...

    def query(self, queries: Sequence[Query]) -> list[list[tuple[int, float]]]: ...

    def close(self) -> None: ...

    def drop(self) -> None: ...


def build(collection: Collection, words: WordTable) -> None:
    def points() -> Iterator[list[Point]]:
        for first in range(0, len(words), _POINTS_AT_ONCE):
            vectors = words.vectors.rows(slice(first, first + _POINTS_AT_ONCE)).tolist()
            yield [
                Point(row, vector, ["explicit"] if words.explicit[row] else [])
                for row, vector in enumerate(vectors, first)
            ]

    collection.build(words.width, points(), len(words))


class QdrantIndex:
    def __init__(self, collection: Collection, words: WordTable) -> None:
        collection.open()
        self._collection = collection
        self._range = 127 * float(words.vectors.scales.max())

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        # Qdrant rounds a query to int8 on the words' scale, clipping whatever lies beyond it.
        gains = [self._range / (float(np.abs(search.query).max()) or 1) for search in searches]
        queries = [_query(search, gain) for search, gain in zip(searches, gains, strict=True)]
        return [
            Hits(
                np.array([row for row, _ in found], np.int64),
                np.array([score / gain for _, score in found], np.float32),
            )
            for found, gain in zip(self._collection.query(queries), gains, strict=True)
        ]


def _query(search: Search, gain: float) -> Query:
    """Filters on sound are sent as row ids, because Qdrant holds no pronunciations."""
    explicit, among = search.only
    query = Query(
        (gain * search.query).tolist(), search.n, [] if explicit else ["explicit"], None, [], False
    )
    if among is None:
        return query
    if among.mean() > _MOST_WORDS:
        return query._replace(without_rows=np.flatnonzero(~among).tolist())
    return query._replace(only_rows=np.flatnonzero(among).tolist(), exact=True)
