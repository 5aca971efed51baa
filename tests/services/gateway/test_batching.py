"""How calls wait, share a batch and are refused."""

import http.client
import json
import threading
import time
from types import SimpleNamespace

import pytest

from benchmarks.faults.checks import eventually, is_same
from blankverse import Completer
from blankverse.messages import Completion
from blankverse.model.lstm_infiller import LstmInfiller
from blankverse.rpc import wire
from blankverse.rpc.client import Client
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services.config import Config
from blankverse_services.gateway import flood
from blankverse_services.gateway.batcher import Batcher
from blankverse_services.gateway.server import embedded
from blankverse_services.metrics import CALLS
from tests.services.calls import LINE, failing, stub_at

HELD = "hold the ___"


@pytest.fixture
def busy(monkeypatch):
    """A batch with the line `HELD` lasts until it is released. Each batch's lines are recorded."""
    state = SimpleNamespace(batches=[], arrived=0, released=threading.Event())
    complete_many, answer = Completer.complete_many, Batcher.answer

    def recorded(self, requests):
        state.batches.append(lines := [request.line for request in requests])
        if HELD in lines:
            state.released.wait(30)
        if "a fault" in lines:
            raise KeyError
        return complete_many(self, requests)

    def counted(self, call):
        state.arrived += 1
        return answer(self, call)

    def send(method, message):
        """Returns once the gateway has admitted the call."""
        arrived, call = state.arrived, method.future(message)
        eventually(lambda: state.arrived > arrived)
        return call

    monkeypatch.setattr(Completer, "complete_many", recorded)
    monkeypatch.setattr(Batcher, "answer", counted)
    state.send = send
    state.complete = lambda stub, line, **more: send(
        stub.Complete, api.CompleteRequest(line=line, **more)
    )
    yield state
    state.released.set()


def test_calls_that_arrive_together_share_a_batch_and_get_their_own_replies(
    serve, busy, tiny_bundles
):
    stub, lines = stub_at(serve()), [LINE, "they ___ by the river", "a ___", "we carry the"]
    busy.complete(stub, HELD)
    first, bad = busy.complete(stub, lines[0]), busy.complete(stub, LINE, stress="loud")
    batch = api.BatchCompleteRequest(requests=[{"line": line} for line in lines[1:3]])
    middle, last = busy.send(stub.BatchComplete, batch), busy.complete(stub, lines[3])
    busy.released.set()
    replies = [first.result(), *(r.completion for r in middle.result().results), last.result()]
    with failing("INVALID_ARGUMENT", "BAD_REQUEST"):
        bad.result()
    assert busy.batches == [[HELD], [LINE, *lines]]
    library = Completer.of(tiny_bundles["softmax"])
    for line, reply in zip(lines, replies, strict=True):
        assert is_same(wire.read(reply, Completion), library.complete(line))


def test_a_fault_in_one_call_spares_its_batch(serve, busy):
    stub = stub_at(serve())
    _, faulty, good = (busy.complete(stub, line) for line in (HELD, "a fault", LINE))
    busy.released.set()
    assert (faulty.code().name, good.code().name) == ("INTERNAL", "OK")


@pytest.mark.parametrize("slow", [{"phrases": True}, {"n": 1000}, {"song_id": "a" * 64}])
def test_words_wait_for_no_slower_kind_of_call(serve, busy, slow):
    stub = stub_at(serve())
    held = busy.complete(stub, HELD, **slow)
    assert stub.Complete(api.CompleteRequest(line=LINE), timeout=20).blanks
    assert not held.done()


def test_calls_past_the_bound_are_refused_and_only_a_waiting_one_can_give_up_its_slot(serve, busy):
    stub, cancelled = stub_at(serve(max_calls=2)), CALLS.labels("Complete", "CANCELLED")._value
    before, calls = cancelled.get(), [busy.complete(stub, x) for x in (HELD, "given up ___")]
    with failing("RESOURCE_EXHAUSTED", "OVERLOADED"):
        stub.Complete(api.CompleteRequest(line=LINE))
    for call in calls:
        call.cancel()
    eventually(lambda: cancelled.get() > before)
    admitted = busy.complete(stub, LINE)
    with failing("RESOURCE_EXHAUSTED", "OVERLOADED"):
        stub.Complete(api.CompleteRequest(line=LINE))
    busy.released.set()
    assert admitted.result().blanks
    assert busy.batches == [[HELD], [LINE]]


@pytest.mark.parametrize("protocol", ["gRPC", "HTTP"])
def test_a_search_for_phrases_ends_when_its_caller_goes(tiny_bundles, monkeypatch, protocol):
    searching, ended, log_probs = threading.Event(), threading.Event(), LstmInfiller.log_probs

    def endlessly(self, *arguments):
        searching.set()
        try:
            for _ in range(3000):
                log_probs(self, *arguments)
                time.sleep(0.01)
        finally:
            ended.set()

    monkeypatch.setattr(LstmInfiller, "log_probs", endlessly)
    request = {"line": LINE, "phrases": True}
    with embedded(Config(grpc_port=0, http_port=0, max_calls=1), tiny_bundles["softmax"]) as at:
        if protocol == "gRPC":
            leave = stub_at(at.grpc.port).Complete.future(api.CompleteRequest(**request)).cancel
        else:
            link = http.client.HTTPConnection("127.0.0.1", at.http.port)
            link.request("POST", "/v1/Complete", json.dumps(request))
            leave = link.close
        assert searching.wait(30)
        leave()
        assert ended.wait(20)
        assert eventually(lambda: Client(f"127.0.0.1:{at.grpc.port}").complete(LINE)).blanks


def test_a_flood_shortens_the_queue_until_it_has_passed(serve, busy, monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(flood, "time", SimpleNamespace(monotonic=lambda: clock.now))
    stub = stub_at(serve(max_calls=4))

    def burst(refusals, seconds=0):
        busy.released.clear()
        calls = [busy.complete(stub, HELD) for _ in range(4)]
        for _ in range(refusals):
            clock.now += seconds / refusals
            with failing("RESOURCE_EXHAUSTED", "OVERLOADED"):
                stub.Complete(api.CompleteRequest(line=LINE))
        busy.released.set()
        return [call.code().name == "OK" for call in calls]

    everyone = [True] * 4
    assert [burst(refusals=3), burst(refusals=40), burst(refusals=0)] == [everyone] * 3
    assert burst(refusals=40, seconds=0.5) == [True, False, False, True]
    assert burst(refusals=0) == [True, True, False, False]
    clock.now += 2
    assert burst(refusals=0) == everyone
