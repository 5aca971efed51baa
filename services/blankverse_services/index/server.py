"""A collection on a Qdrant server."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse

from blankverse.errors import OverloadedError, ServiceError, UnavailableError
from blankverse_services import deadline
from blankverse_services.config import Config, ConfigError
from blankverse_services.index import collection
from blankverse_services.index.collection import TAGS, Point, Query
from blankverse_services.retry import poll

_INDEXING_SECONDS = 600


def connect(config: Config) -> QdrantClient:
    """Over gRPC, on the server's port 6334: as JSON, a query takes longer to write than to run."""
    return QdrantClient(
        config.qdrant_url,
        api_key=config.qdrant_api_key,
        prefer_grpc=True,
        timeout=60,
        grpc_options={
            "grpc.max_reconnect_backoff_ms": 500,
            "grpc.dns_min_time_between_resolutions_ms": 1000,
            "grpc.enable_http_proxy": 0,
        },
        # That would ask over HTTP, on a port that need not be open, and can only warn.
        check_compatibility=False,
    )


@contextmanager
def _reaching_qdrant() -> Iterator[None]:
    try:
        yield
    except ResourceExhaustedResponse as error:
        raise OverloadedError("The word index is at its rate limit. Try again soon.") from error
    except grpc.RpcError as error:
        if error.code() in (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED):
            raise ConfigError("Qdrant refuses the key. Set BLANKVERSE_QDRANT_API_KEY.") from error
        if error.code() == grpc.StatusCode.NOT_FOUND:
            raise UnavailableError(collection.NOT_BUILT) from error
        deadline.seconds_left()  # This raises if the cause was the call's deadline.
        raise UnavailableError("The word index is down. Try again in a few seconds.") from error


class ServerCollection:
    def __init__(self, client: QdrantClient, name: str) -> None:
        self._client = client
        self._name = f"blankverse-{name}"

    @_reaching_qdrant()
    def build(self, width: int, points: Iterator[list[Point]], count: int) -> None:
        client, name = self._client, self._name
        if not client.collection_exists(name):
            client.create_collection(
                name,
                models.VectorParams(size=width, distance=models.Distance.DOT),
                hnsw_config=models.HnswConfigDiff(m=collection.HNSW_LINKS),
                quantization_config=models.ScalarQuantization(
                    scalar=models.ScalarQuantizationConfig(
                        type=models.ScalarType.INT8, memory=models.Memory.PINNED
                    )
                ),
                optimizers_config=models.OptimizersConfigDiff(default_segment_number=1),
            )
        if client.count(name, exact=True).count != count:
            client.create_payload_index(name, TAGS, models.PayloadSchemaType.KEYWORD)
            for group in points:
                rows = [models.PointStruct(id=r, vector=v, payload={TAGS: t}) for r, v, t in group]
                client.upsert(name, rows, wait=True)
        if not poll(self._is_indexed, _INDEXING_SECONDS):
            raise UnavailableError("Qdrant is still indexing the words. Publish again later.")

    def _is_indexed(self) -> bool:
        status = self._client.get_collection(self._name).status
        if status == models.CollectionStatus.RED:
            raise ServiceError("Qdrant failed to index the words. See its log.")
        if status == models.CollectionStatus.GREY:
            # After a restart, Qdrant resumes indexing only once it is sent some update.
            self._client.update_collection(self._name, models.OptimizersConfigDiff())
        return status == models.CollectionStatus.GREEN

    def open(self) -> None:
        pass

    @_reaching_qdrant()
    def query(self, queries: Sequence[Query]) -> list[list[tuple[int, float]]]:
        if not queries:
            return []
        replies = self._client.query_batch_points(
            self._name, list(map(_request, queries)), timeout=math.ceil(deadline.seconds_left())
        )
        return [[(int(point.id), point.score) for point in reply.points] for reply in replies]

    def close(self) -> None:
        self._client.close()

    @_reaching_qdrant()
    def drop(self) -> None:
        self._client.delete_collection(self._name)


def _request(query: Query) -> models.QueryRequest:
    unwanted: list[models.Condition] = [
        models.FieldCondition(key=TAGS, match=models.MatchValue(value=tag))
        for tag in query.without_tags
    ]
    wanted = [] if query.only_rows is None else [models.HasIdCondition(has_id=[*query.only_rows])]
    return models.QueryRequest(
        query=query.vector,
        limit=query.limit,
        with_payload=False,
        filter=models.Filter(must=[*wanted], must_not=unwanted) if wanted or unwanted else None,
        params=models.SearchParams(
            exact=query.oversampling is None,
            quantization=models.QuantizationSearchParams(
                rescore=True, oversampling=query.oversampling
            ),
        ),
    )
