"""Outages, rollouts and monitoring of the running stack."""

import json
import math
import os
import re
import subprocess
import sys
import threading
import time
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.faults.checks import eventually
from blankverse import Completer
from blankverse.errors import AudioError, RequestError, UnavailableError
from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.rpc.client import Client
from blankverse.text.context import Context
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services.encoder import client as torchserve
from blankverse_services.encoder.inference_pb2 import PredictionsRequest
from blankverse_services.encoder.inference_pb2_grpc import InferenceAPIsServiceStub
from blankverse_services.probe import is_up, metrics_page
from tests.planted import sound, write_audio
from tests.services.calls import LINE, chunks, failing, same_words, stub_at


@contextmanager
def load(call, threads=3):
    """Calls again and again meanwhile. Gives every result, and raises any error."""
    stop, results = threading.Event(), []

    def keep_calling():
        while not stop.wait(0.01):
            results.append(call())

    with ThreadPoolExecutor(threads) as pool:
        callers = [pool.submit(keep_calling) for _ in range(threads)]
        try:
            yield results
        finally:
            stop.set()
    for caller in callers:
        caller.result()


def test_torchserve_answers_a_batch_item_by_item(stack, shipped):
    stub = InferenceAPIsServiceStub(torchserve.connect(stack.config))
    contexts = [Context("Cold night\nThe ___ again", 15, 18, "winter"), Context("We were", 7, 7)]
    payloads = [(True, contexts), (True, [Context("___", 0, 99)]), "nonsense", (True, contexts[:1])]
    good, unknown, nonsense, short = [
        stub.Predictions.future(
            PredictionsRequest(
                model_name=shipped.bundle.fingerprint, input={"contexts": msgspec.msgpack.encode(p)}
            )
        )
        for p in payloads
    ]
    expected = LstmEncoder(shipped.bundle).encode(contexts)
    for call, blocks in ((good, expected), (short, expected[0])):
        assert list(memoryview(call.result().prediction).cast("f")) == pytest.approx(
            blocks.ravel(), abs=1e-4
        )
    assert unknown.result().prediction == nonsense.result().prediction == b""


def test_with_torchserve_down_calls_are_unavailable_and_then_recover(stack, client):
    expected, stub = client.complete(LINE), stub_at(stack.config.grpc_port)
    stack.control("stop", "encoder")
    try:
        eventually(lambda: not stack.processes("encoder"))
        with failing("UNAVAILABLE", "UNAVAILABLE"):
            stub.Complete(api.CompleteRequest(line=LINE), timeout=2)
        eventually(lambda: not is_up("gateway", stack.config))
    finally:
        stack.control("start", "encoder")
    stack.wait_until_up()
    assert client.complete(LINE) == expected


def test_a_deadline_reaches_a_hung_encoder_and_frees_the_call(stack, client):
    hung = stack.processes("encoder")
    for process in hung:
        process.suspend()
    try:
        with failing("DEADLINE_EXCEEDED", "DEADLINE_EXCEEDED"):
            stub_at(stack.config.grpc_port).Complete(api.CompleteRequest(line=LINE), timeout=0.3)
        ended = 'code="DEADLINE_EXCEEDED",method="Complete"'
        eventually(lambda: ended in metrics_page(stack.config.gateway_metrics_port), seconds=8)
    finally:
        for process in hung:
            process.resume()


def test_a_worker_gives_up_a_long_batch_that_is_cancelled(stack, client):
    def counted(pattern):
        found = re.search(f"{pattern}.* (.*)", metrics_page(stack.config.gateway_metrics_port))
        return float(found[1]) if found else 0

    encoded, cancelled = 'seconds_count{stage="encoder', 'CANCELLED",method="BatchComplete'
    before = counted(encoded), counted(cancelled)
    batch = api.BatchCompleteRequest(
        requests=[{"line": " ".join(["___"] * 8), "phrases": True}] * 3
    )
    call = stub_at(stack.config.grpc_port).BatchComplete.future(batch)
    eventually(lambda: counted(encoded) > before[0] + 8)
    call.cancel()
    eventually(lambda: counted(cancelled) > before[1])
    assert client.complete(LINE).blanks
    assert counted(encoded) < before[0] + 24 * 3  # Each blank would ask the encoder three times.


def test_with_redis_down_lines_are_still_completed(stack, client, clips):
    with_song = client.complete(LINE, audio=clips["harsh"])
    stack.control("stop", "redis")
    try:
        assert client.complete(LINE).blanks
        with pytest.raises(UnavailableError, match="song store"):
            client.complete(LINE, audio=clips["harsh"])
        with failing("UNAVAILABLE", "UNAVAILABLE"):
            stub_at(stack.config.grpc_port).UploadSong(chunks(b"audio"))
        assert list(stack.config.uploads.iterdir()) == []
    finally:
        stack.control("start", "redis")
    assert client.complete(LINE, audio=clips["harsh"]) == with_song


@pytest.fixture
def replica(stack):
    with stack.replica() as port, Client(f"127.0.0.1:{port}") as client:
        yield client


def test_a_publish_under_load_fails_no_request_and_mixes_no_models(
    stack, client, replica, shipped, tiny_bundles, clips
):
    new = Completer.load(tiny_bundles["softmax"].path)
    song_id, turns = client.upload(clips["calm"]), count()
    stubs = [client._stub, replica._stub]
    request = api.CompleteRequest(line=LINE, song_id=song_id)

    def publish(*arguments):
        command = [sys.executable, "-m", "blankverse", "publish", *map(str, arguments)]
        environment = os.environ | {"BLANKVERSE_MODEL_STORE": stack.config.model_store}
        subprocess.run(command, env=environment, check=True)
        (archive,) = Path(stack.config.model_store).rglob("*.mar")
        return {archive.stem, client.model().fingerprint, replica.model().fingerprint}

    with load(lambda: stubs[next(turns) % 2].Complete(request)) as replies:
        assert publish(new.bundle.path) == {new.bundle.fingerprint}
        assert publish("--back") == {shipped.bundle.fingerprint}
    expected = {c.bundle.fingerprint: c.complete(LINE, audio=clips["calm"]) for c in (shipped, new)}
    assert {reply.model for reply in replies} == expected.keys()
    for reply in replies:
        same_words(reply.blanks[0].suggestions, expected[reply.model].blanks[0].suggestions)


def test_every_dashboard_query_returns_data_under_load(stack, client, tmp_path):
    dashboard = json.loads(
        (Path(__file__).parents[2] / "deploy/grafana/dashboard.json").read_text()
    )
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    seeds = count(1000)

    def mixed_calls():
        song = write_audio(tmp_path / "a.wav", sound("calm", next(seeds), 1)).read_bytes()
        client.complete(LINE, audio=song)
        stub_at(stack.config.grpc_port).UploadSong(chunks(song))
        with suppress(AudioError, RequestError):
            client.song("no id")

    def has_data(query):
        parameters = urllib.parse.urlencode({"query": query.replace("$__rate_interval", "10s")})
        url = f"http://127.0.0.1:{stack.environment['PROMETHEUS_PORT']}/api/v1/query?{parameters}"
        with urllib.request.urlopen(url) as reply:
            series = json.load(reply)["data"]["result"]
        return any(math.isfinite(float(each["value"][1])) for each in series)

    with load(mixed_calls, threads=1):
        for query in queries:
            eventually(lambda query=query: has_data(query))
    assert len(queries) >= 10


def test_every_worker_takes_calls_and_the_metrics_count_them_all(stack, client, clips):
    stub, song_id = stub_at(stack.config.grpc_port), client.upload(clips["calm"])
    (gateway,) = (process for process in stack.processes("gateway") if process.children())

    def counts():
        page = text_string_to_metric_families(metrics_page(stack.config.gateway_metrics_port))
        samples = {(s.name, *s.labels.values()): s.value for family in page for s in family.samples}
        keys = [("stage_seconds_count", "song"), ("calls_total", "OK", "Complete")]
        return np.array([samples.get((f"blankverse_{k}", *labels), 0) for k, *labels in keys])

    time.sleep(1.5)  # A worker reports twice a second.
    before, request = counts(), api.CompleteRequest(line=LINE, song_id=song_id)
    for paused in gateway.children():
        paused.suspend()
        try:
            calls = [stub.Complete.future(request, timeout=60) for _ in range(10)]
            eventually(lambda calls=calls: sum(call.done() for call in calls) == 9)
        finally:
            paused.resume()
        assert all(call.result().blanks for call in calls)
    eventually(lambda: (counts() - before).tolist() == [20, 20], seconds=20)


def test_nothing_listens_beyond_loopback_and_no_log_holds_a_lyric(stack, client):
    client.complete("Marmalade zorblat ___")
    listening = [c for p in stack.processes() for c in p.net_connections() if c.status == "LISTEN"]
    assert len(listening) >= 8
    assert {connection.laddr.ip for connection in listening} <= {"127.0.0.1", "::ffff:127.0.0.1"}
    logs = "".join(path.read_text() for path in (stack.folder / "logs").iterdir()).lower()
    assert "marmalade" not in logs
    assert "in my heart" not in logs
