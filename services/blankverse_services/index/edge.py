"""A collection in Qdrant's embedded engine."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import qdrant_edge as edge

from blankverse.atomic import atomic_path, remove_atomically
from blankverse.errors import UnavailableError
from blankverse_services.index import collection
from blankverse_services.index.collection import TAGS, Point, Query
from blankverse_services.scratch import scratch_folder


class EdgeCollection:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened = ExitStack()

    def build(self, width: int, points: Iterator[list[Point]], count: int) -> None:
        if self._folder.exists():
            return
        config = edge.EdgeConfig(
            vectors=edge.EdgeVectorParams(width, edge.Distance.Dot),
            hnsw_config=edge.HnswIndexConfig(
                collection.HNSW_LINKS, ef_construct=100, full_scan_threshold=10_000
            ),
            quantization_config=edge.ScalarQuantizationConfig(
                edge.ScalarType.Int8, memory=edge.Memory.Pinned
            ),
            optimizers=edge.EdgeOptimizersConfig(default_segment_number=1),
            max_search_threads=1,  # A search is not split, so more would only spin.
            wal_enabled=False,
        )
        with atomic_path(self._folder) as folder:
            folder.mkdir()
            shard = edge.EdgeShard.create(str(folder), config)
            shard.update(
                edge.UpdateOperation.create_field_index(TAGS, edge.PayloadSchemaType.Keyword)
            )
            for group in points:
                rows = [edge.Point(row, vector, {TAGS: tags}) for row, vector, tags in group]
                shard.update(edge.UpdateOperation.upsert_points(rows))
            shard.optimize()
            shard.flush()
            shard.close()

    def open(self) -> None:
        """A shard can be open only once, so each gateway opens a copy."""
        if not self._folder.exists():
            raise UnavailableError(collection.NOT_BUILT)
        copy = self._opened.enter_context(scratch_folder("index"))
        shutil.copytree(self._folder, copy, dirs_exist_ok=True)
        self._shard = edge.EdgeShard.load(str(copy))
        self._opened.callback(self._shard.close)

    def query(self, queries: Sequence[Query]) -> list[list[tuple[int, float]]]:
        found = self._shard.query_batch(edge.QueryBatchRequest(list(map(_request, queries))))
        return [[(point.id, point.score) for point in points] for points in found]  # type: ignore[misc]

    def close(self) -> None:
        self._opened.close()

    def drop(self) -> None:
        remove_atomically(self._folder)


def _request(query: Query) -> edge.QueryRequest:
    unwanted = [edge.FieldCondition(TAGS, edge.MatchValue(tag)) for tag in query.without_tags]
    wanted = [] if query.only_rows is None else [edge.HasIdCondition({*query.only_rows})]
    return edge.QueryRequest(
        query.limit,
        query=edge.Query.Nearest(query.vector),
        filter=edge.Filter([*wanted], must_not=[*unwanted]) if wanted or unwanted else None,
        params=edge.SearchParams(
            exact=query.oversampling is None,
            quantization=edge.QuantizationSearchParams(
                rescore=True, oversampling=query.oversampling
            ),
        ),
    )
