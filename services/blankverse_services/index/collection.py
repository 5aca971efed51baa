"""What both forms of Qdrant share: the points, the settings, and the word index over either."""

import math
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
_OVERSAMPLING = 6.0
"""For each word that is wanted, so many are picked by the int8 scan and rescored in float32."""
_BROAD_SHARE, _SPARE_WORDS, _MOST_FETCHED = 0.15, 4.0, 2000
"""A broad filter is applied to the results, of which `_SPARE_WORDS` times enough are fetched."""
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
    oversampling: float | None
    """None skips the int8 scan."""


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
        """Qdrant holds no pronunciations, so a filter on sound is a set of rows.

        A narrow one is sent. A broad one would cost more to send than the search does, so it is
        applied to a longer list of results, and is sent only if too few of those pass.
        """
        limits = list(map(_unfiltered_limit, searches))
        hits = self._found(searches, limits)
        short = [n for n, limit in enumerate(limits) if limit and len(hits[n].rows) < searches[n].n]
        again = self._found([searches[number] for number in short], [None] * len(short))
        for number, found in zip(short, again, strict=True):
            hits[number] = found
        return hits

    def _found(self, searches: Sequence[Search], limits: Sequence[int | None]) -> list[Hits]:
        # Qdrant rounds a query to int8 on the words' scale, clipping whatever lies beyond it.
        gains = [self._range / (float(np.abs(search.query).max()) or 1) for search in searches]
        replies = self._collection.query(list(map(_query, searches, gains, limits, strict=True)))
        return list(map(_hits, searches, gains, replies, strict=True))


def _unfiltered_limit(search: Search) -> int | None:
    """How many words to fetch without a broad filter. It is None for any other, or for none."""
    among = search.only.among
    if among is None or (share := np.count_nonzero(among) / len(among)) < _BROAD_SHARE:
        return None
    # A filter that leaves out only a few words, as `exclude` does, needs only that many more.
    left_out = int(np.count_nonzero(~among))
    limit = min(math.ceil(_SPARE_WORDS * search.n / share), search.n + left_out)
    return limit if limit <= _MOST_FETCHED else None


def _query(search: Search, gain: float, unfiltered_limit: int | None) -> Query:
    (explicit, among), vector = search.only, (gain * search.query).tolist()
    query = Query(vector, search.n, [] if explicit else ["explicit"], None, _OVERSAMPLING)
    if unfiltered_limit:
        spare = min(_SPARE_WORDS, unfiltered_limit / search.n)
        return query._replace(limit=unfiltered_limit, oversampling=_OVERSAMPLING / spare)
    if among is None:
        return query
    rows = np.flatnonzero(among).tolist()
    # A broad filter that must be sent has its best words where scores lie too close for int8.
    suits_int8 = 2 * _OVERSAMPLING * search.n < len(rows) < _BROAD_SHARE * len(among)
    return query._replace(only_rows=rows, oversampling=_OVERSAMPLING if suits_int8 else None)


def _hits(search: Search, gain: float, found: list[tuple[int, float]]) -> Hits:
    rows = np.array([row for row, _ in found], np.int64)
    scores = np.array([score / gain for _, score in found], np.float32)
    passed = slice(None) if search.only.among is None else search.only.among[rows]
    return Hits(rows[passed][: search.n], scores[passed][: search.n])
