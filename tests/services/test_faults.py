"""The short form of `python -m benchmarks.faults`, and the fixes for what it found."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from benchmarks import overload
from benchmarks.faults import shortages
from benchmarks.faults.checks import is_same
from benchmarks.faults.kills import KILLS, kill
from benchmarks.faults.one_cache import shared_cache
from benchmarks.faults.traffic import traffic
from benchmarks.faults.writer import Writer
from blankverse.audio.recording import Recording
from blankverse.audio.songs import song_features
from blankverse.errors import DeadlineError, UnavailableError
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services import deadline
from blankverse_services.config import Config
from blankverse_services.gateway import http_server
from blankverse_services.gateway.server import embedded
from blankverse_services.rollout.model_store import ModelStore
from blankverse_services.scratch import scratch_folder
from blankverse_services.songs.jobs import celery_app
from tests.services.calls import LINE


@pytest.fixture
def writer(stack, shipped, tmp_path):
    stack.wait_until_up()
    return Writer(stack, shipped, tmp_path)


def test_the_check_of_replies_notices_one_wrong_word_score_or_place(shipped):
    reply = shipped.complete(LINE)
    (blank,) = reply.blanks
    first, second, *rest = blank.suggestions
    assert is_same(reply, reply)
    for wrong in (
        [replace(first, word="zorblat"), second, *rest],
        [replace(first, score=first.score + 0.01), second, *rest],
        [second, first, *rest],
        [first, second, *rest[:-1]],
    ):
        assert not is_same(replace(reply, blanks=[replace(blank, suggestions=wrong)]), reply)


@pytest.mark.parametrize("drill", [*shortages.DRILLS, shared_cache])
def test_nothing_is_damaged(writer, drill):
    """A drill raises `FaultError` for each promise that is broken."""
    drill(writer)


def test_under_load_each_service_is_killed_and_recovers(writer, stack):
    writer.waits_for(steering := writer.upload())
    with traffic(writer, steering, calls_a_second=5) as (counts, _):
        for song in [kill(writer, victim)[1] for victim in KILLS]:
            writer.waits_for(song)
    assert min(counts["completions"], counts["uploads"], counts["completions refused in an outage"])
    scratch = Path(stack.environment["TMPDIR"]).glob("blankverse-*")
    kinds = sorted(folder.name.split("-")[1] for folder in scratch)
    indexes = 2 * stack.config.gateway_workers  # `fast` has an index of its own.
    assert kinds == ["encoder", "featurizer", *["index"] * indexes]
    for stray in stack.config.uploads.iterdir():  # The gateway may have died in an upload.
        os.utime(stray, (0, 0))
    shortages.check_unharmed(writer, [])


def test_a_flood_is_answered_or_refused(writer):
    def start():
        return writer.stub.Complete.future(api.CompleteRequest(line=writer.line()), timeout=60)

    assert overload.offered(start, 3000, seconds=0.2).keys() == {"OK", "RESOURCE_EXHAUSTED"}
    writer.complete()


def test_only_its_own_deadline_is_blamed_on_a_caller():
    with pytest.raises(DeadlineError), deadline.within(0):
        deadline.seconds_left()
    with pytest.raises(UnavailableError), deadline.within(600), deadline.within(0):
        deadline.seconds_left()


def test_an_upload_that_falls_silent_gives_up_its_slot(tiny_bundles, monkeypatch):
    monkeypatch.setattr(http_server, "SILENT_SECONDS", 0.1)
    with (
        embedded(Config(grpc_port=0, http_port=0), tiny_bundles["softmax"]) as servers,
        socket.create_connection(("127.0.0.1", servers.http.port), timeout=30) as link,
    ):
        link.sendall(shortages.HALF_AN_UPLOAD)
        assert any(b"broke off" in piece for piece in iter(lambda: link.recv(4096), b""))


def test_only_a_dead_process_loses_its_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    dying = (
        "import os; from blankverse_services.scratch import scratch_folder\n"
        "with scratch_folder('index'): os._exit(0)"
    )
    (mine := tmp_path / "blankverse-index-notes").mkdir()
    with scratch_folder("index") as first:
        subprocess.run([sys.executable, "-c", dying], check=True)
        assert len([*tmp_path.iterdir()]) == 3
        with scratch_folder("index") as second:
            assert {*tmp_path.iterdir()} == {mine, first, second}
    assert [*tmp_path.iterdir()] == [mine]


def test_what_a_killed_process_half_wrote_is_deleted(tmp_path, shipped, clips, monkeypatch):
    monkeypatch.setenv("BLANKVERSE_CACHE", str(tmp_path))
    names = (
        "features/.blankverse-partial-old",
        "features/.blankverse-partial-new",
        "models/shards/.blankverse-partial-a",
        "models/shards/.partial-of-a-user",
    )
    old, new, partial, shard = folders = [tmp_path / name for name in names]
    for folder in folders:
        folder.mkdir(parents=True)
    os.utime(old, (0, 0))
    extractor = shipped.bundle.audio.extractor
    song_features(Recording.of(clips["calm"]), extractor)
    with ModelStore(str(tmp_path / "models")).locked():
        assert (old.exists(), partial.exists(), new.exists(), shard.exists()) == (0, 0, 1, 1)


def test_celery_keeps_to_our_redis_and_checks_its_certificate(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    app = celery_app(Config(redis_url="rediss://127.0.0.1:1/0"))
    for unopened in (app.connection_for_read(), app.connection_for_write()):
        assert (unopened.port, unopened.ssl["ssl_cert_reqs"].name) == (1, "CERT_REQUIRED")
