"""What qdrant-client's local mode cannot show: our gRPC messages, and a server's bad states."""

# ruff: noqa: N802

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from qdrant_client import QdrantClient
from qdrant_client import grpc as wire

from blankverse.errors import OverloadedError, ServiceError, UnavailableError
from blankverse_services.config import ConfigError
from blankverse_services.index.collection import Point, Query
from blankverse_services.index.server import ServerCollection

QUERY = Query([1.0, 0.0], 5, ["explicit"], [7], None)


class Scripted(wire.CollectionsServicer, wire.PointsServicer):
    """Holds one point, passes through `states`, and fails queries with `code`."""

    def __init__(self):
        self.states, self.code, self.received = [], None, {}

    def CollectionExists(self, request, context):
        return wire.CollectionExistsResponse(result={"exists": False})

    def Create(self, request, context):
        self.received["create"] = request
        return wire.CollectionOperationResponse(result=True)

    def Count(self, request, context):
        return wire.CountResponse(result={"count": 1})

    def Get(self, request, context):
        config = {
            "params": {"vectors_config": {"params": {"size": 2, "distance": "Dot"}}},
            "hnsw_config": {"m": 32, "ef_construct": 500, "full_scan_threshold": 10},
            "optimizer_config": {"default_segment_number": 1, "flush_interval_sec": 5},
            "wal_config": {"wal_capacity_mb": 32, "wal_segments_ahead": 0},
        }
        info = {"status": self.states.pop(0), "optimizer_status": {"ok": True}, "config": config}
        return wire.GetCollectionInfoResponse(result=info)

    def Update(self, request, context):
        self.received["update"] = request
        return wire.CollectionOperationResponse(result=True)

    def QueryBatch(self, request, context):
        if self.code:
            context.set_trailing_metadata([("retry-after", "1")])
            context.abort(self.code, "No.")
        (self.received["query"],) = request.query_points
        return wire.QueryBatchResponse(result=[{"result": [{"id": {"num": 7}, "score": 0.5}]}])


@pytest.fixture
def qdrant():
    scripted, server = Scripted(), grpc.server(ThreadPoolExecutor(1))
    wire.add_CollectionsServicer_to_server(scripted, server)
    wire.add_PointsServicer_to_server(scripted, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    client = QdrantClient("127.0.0.1", grpc_port=port, prefer_grpc=True, check_compatibility=False)
    with closing(ServerCollection(client, "model")) as collection:
        yield scripted, collection
    server.stop(0)


def test_a_build_wakes_paused_indexing_and_reports_a_failed_one(qdrant):
    scripted, collection = qdrant
    scripted.states = ["Grey", "Yellow", "Green", "Red"]
    points = [[Point(7, [1.0, 0.0], [])]]
    collection.build(2, iter(points), 1)
    assert scripted.states == ["Red"]
    assert scripted.received["update"].HasField("optimizers_config")
    assert scripted.received["create"].quantization_config.scalar.memory == wire.Pinned
    with pytest.raises(ServiceError, match="failed to index"):
        collection.build(2, iter(points), 1)


def test_a_query_carries_its_filter_and_each_failure_names_its_mend(qdrant):
    scripted, collection = qdrant
    assert collection.query([QUERY]) == [[(7, 0.5)]]
    sent = scripted.received["query"]
    assert (sent.params.exact, sent.filter.must[0].has_id.has_id[0].num) == (True, 7)
    assert sent.filter.must_not[0].field.match.keyword == "explicit"
    for code, error, fix in [
        ("UNAUTHENTICATED", ConfigError, "BLANKVERSE_QDRANT_API_KEY"),
        ("NOT_FOUND", UnavailableError, "blankverse publish"),
        ("RESOURCE_EXHAUSTED", OverloadedError, "rate limit"),
        ("UNAVAILABLE", UnavailableError, "is down"),
    ]:
        scripted.code = grpc.StatusCode[code]
        with pytest.raises(error, match=fix):
            collection.query([QUERY])
