import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from blankverse_services.config import Config
from blankverse_services.gateway.server import embedded
from blankverse_services.gateway.workers import ThreadWorker
from tests.planted import sound, write_audio
from tests.services.page.steps import open_page

expect.set_options(timeout=20_000)


class Server(ExitStack):
    """Can be closed, and started again on the same port."""

    port = 0

    def start(self, bundle):
        config = Config(grpc_port=0, http_port=self.port, uploads_per_minute=1000)
        self.port = self.enter_context(embedded(config, bundle)).http.port


class Hang:
    def __init__(self):
        self.called, self.released = threading.Event(), threading.Event()

    def wait_for_call(self, page):
        for _ in range(400):
            if self.called.is_set():
                return
            page.wait_for_timeout(50)
        pytest.fail("The page never made the call.")


@pytest.fixture(scope="package")
def browser(tool):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=flags)


@pytest.fixture(scope="package")
def server(shipped):
    with Server() as server:
        server.start(shipped.bundle)
        yield server


@pytest.fixture(scope="package")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    return {
        mood: write_audio(folder / f"{mood}.mp3", sound(mood, seconds=seconds), codec="libmp3lame")
        for mood, seconds in (("calm", 90), ("harsh", 8))
    }


@pytest.fixture
def address(server):
    return f"http://127.0.0.1:{server.port}/"


@pytest.fixture
def context(request, browser, address):
    """No page may throw an error, or ask anything of another host."""
    faults = []
    with browser.new_context(**getattr(request, "param", {})) as context:
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        yield context
    assert faults == []


@pytest.fixture
def page(context, address):
    """An empty song, as on any visit but the first."""
    context.add_init_script("if (location.host) localStorage['blankverse.visited'] = 'yes'")
    return open_page(context, address)


@pytest.fixture
def outage(server, shipped):
    """Calling it stops the server. Calling what that gives starts it again."""
    with ExitStack() as stack:

        def stop():
            server.close()
            stack.callback(server.start, shipped.bundle)
            return stack.close

        yield stop


@pytest.fixture
def hang(monkeypatch):
    """Makes the server hold each call of a method, until it is released."""
    held = Hang()

    def hold(name):
        replies = ThreadWorker._replies

        def waiting(self, calls, cancelled):
            if calls[0].method == name:
                held.called.set()
                held.released.wait(30)
            return replies(self, calls, cancelled)

        monkeypatch.setattr(ThreadWorker, "_replies", waiting)
        return held

    yield hold
    held.released.set()
