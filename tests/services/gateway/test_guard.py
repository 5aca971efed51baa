"""Keys, TLS and limits, which `blankverse serve` and the gateway share."""

import asyncio
import logging
import operator
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest
import trustme

from benchmarks.faults.checks import eventually
from blankverse import Completer
from blankverse.audio.recording import Recording
from blankverse.errors import (
    AudioError,
    OverloadedError,
    ServiceError,
    SongNotFoundError,
    UnauthenticatedError,
    UnavailableError,
)
from blankverse.rpc.client import Client
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services.config import Config, ConfigError
from blankverse_services.gateway.batcher import Batcher
from blankverse_services.gateway.guard import Guard
from blankverse_services.metrics import CALLS
from tests.services.calls import LINE, chunks, failing, stub_at

KEY = "a-secret-of-some-length"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "gateway.example"])
def test_listening_beyond_loopback_needs_a_key_or_an_opt_out(host):
    with pytest.raises(ConfigError, match="BLANKVERSE_API_KEY"):
        Guard(Config(host=host))
    assert Guard(Config(host=host, api_key=KEY))
    assert Guard(Config(host=host, no_api_key=True))


@pytest.mark.parametrize("name", ["API_KEY", "GRPC_PORT", "NO_API_KEY"])
def test_a_bad_setting_is_named(name):
    with pytest.raises(ConfigError, match=f"BLANKVERSE_{name}"):
        Config.from_environment({f"BLANKVERSE_{name}": "short"})


def test_a_key_is_required_once_it_is_set(serve, clips):
    address = f"127.0.0.1:{serve(api_key=KEY, no_api_key=True)}"
    for wrong in (None, KEY[:-1]):
        for call in (lambda c: c.complete(LINE), lambda c: c.upload(clips["calm"]), Client.model):
            with pytest.raises(UnauthenticatedError):
                call(Client(address, api_key=wrong))
    assert Client(address, api_key=KEY).complete(LINE, audio=clips["calm"]).blanks


def test_tls(serve, tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("localhost")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "server.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    port = serve(tls_certificate=str(tmp_path / "server.pem"), tls_key=str(tmp_path / "key.pem"))
    assert (
        Client(f"https://localhost:{port}", trusted_certificate=tmp_path / "ca.pem").model().words
    )
    for address in (f"https://localhost:{port}", f"localhost:{port}"):
        with pytest.raises(UnavailableError):
            Client(address).model()


def test_a_port_is_not_shared(serve):
    with pytest.raises(ConfigError, match="in use"):
        serve(grpc_port=serve())


def test_uploads_have_limits_of_size_and_rate(serve, clips):
    client = Client(f"127.0.0.1:{serve(max_upload_megabytes=1, uploads_per_minute=2)}")
    with pytest.raises(AudioError, match="over 1 MB"):
        client.upload(bytes(3 * 10**6))
    client.upload(clips["calm"])
    with pytest.raises(OverloadedError, match="2 uploads a minute"):
        client.upload(clips["harsh"])


def test_an_abandoned_upload_leaves_no_song_and_frees_its_slot(serve, clips):
    port, content, stall = serve(max_uploads=1), clips["calm"].read_bytes(), threading.Event()
    cancelled = CALLS.labels("UploadSong", "CANCELLED")._value
    before = cancelled.get()

    def stalling():
        yield from chunks(content)
        stall.wait(30)

    with failing("DEADLINE_EXCEEDED", "DEADLINE_EXCEEDED"):
        stub_at(port).UploadSong(stalling(), timeout=0.5)
    stall.set()
    eventually(lambda: cancelled.get() > before)
    client = Client(f"127.0.0.1:{port}")
    with pytest.raises(SongNotFoundError):
        client.song(Recording.of(content).song_id())
    assert client.upload(content)


def test_a_cancelled_upload_is_never_taken_for_a_whole_one(serve, clips):
    """gRPC reports the end of the stream and its cancellation in either order."""
    port, content = serve(uploads_per_minute=1000), clips["calm"].read_bytes()
    stub, stall = stub_at(port), threading.Event()

    def stalling():
        yield from chunks(content)
        stall.wait(30)

    for _ in range(60):
        with failing("DEADLINE_EXCEEDED", "DEADLINE_EXCEEDED"):
            stub.UploadSong(stalling(), timeout=0.04)
    stall.set()
    with pytest.raises(SongNotFoundError):
        Client(f"127.0.0.1:{port}").song(Recording.of(content).song_id())


def test_a_fault_is_logged_without_the_writers_words(serve, monkeypatch, caplog):
    monkeypatch.setattr(Completer, "complete_many", lambda self, requests: {}[requests[0].line])
    with caplog.at_level(logging.DEBUG), pytest.raises(Exception, match="INTERNAL"):
        stub_at(serve()).Complete(api.CompleteRequest(line=LINE))
    assert "KeyError" in caplog.text
    assert "heart" not in caplog.text


def test_a_fault_on_the_event_loop_is_logged_without_them_too(serve, monkeypatch, caplog):
    deliver = Batcher._deliver

    def failing(self, batch, *more):
        faulty = partial(operator.getitem, {}, batch[0].call.message.line)
        asyncio.get_running_loop().call_soon(faulty)
        deliver(self, batch, *more)

    monkeypatch.setattr(Batcher, "_deliver", failing)
    stub_at(serve()).Complete(api.CompleteRequest(line=LINE))
    assert "KeyError" in caplog.text
    assert "heart" not in caplog.text


def test_serve_needs_no_torch_celery_or_qdrant_and_stops_cleanly(run):
    program = (
        "import sys; sys.modules.update(torch=None, celery=None, redis=None, qdrant_edge=None);"
        "from blankverse.cli import main; sys.exit(main(['serve', '--grpc-port=0', '--port=0']))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stderr.readline().split()[-1].rstrip(".")
            assert Client(address).complete(LINE).blanks
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
    with pytest.raises(ServiceError):
        Client(address).model()
    status, _, err = run("complete", LINE, "--server", address)
    assert (status, err.count("\n")) == (1, 1)


def test_settings_saved_on_windows_read_the_same():
    saved = {"BLANKVERSE_API_KEY": f"{KEY}\r", "BLANKVERSE_HOST": "::1\r", "QDRANT_URL": "\r"}
    assert Config.from_environment(saved) == Config(host="::1", api_key=KEY)
