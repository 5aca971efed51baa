"""A browser app on another origin."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from blankverse_services.config import Config
from blankverse_services.gateway.server import embedded

CALL = """([url, key]) => fetch(url, {
  method: "POST",
  headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
  body: JSON.stringify({ line: "The ___ in my heart" }),
}).then((reply) => reply.status, () => "blocked")"""


def test_only_an_allowed_origin_can_call_and_it_still_needs_the_key(browser, shipped, tmp_path):
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as app, browser.new_context() as context:
        threading.Thread(target=app.serve_forever, daemon=True).start()
        allowed, other = (f"http://{host}:{app.server_port}" for host in ("127.0.0.1", "localhost"))
        config = Config(grpc_port=0, http_port=0, api_key="k" * 16, allowed_origins=allowed)
        page, found = context.new_page(), []
        with embedded(config, shipped.bundle) as servers:
            for origin, key in ((allowed, "k" * 16), (allowed, "wrong"), (other, "k" * 16)):
                page.goto(origin)
                found.append(page.evaluate(CALL, [f"{servers.http.url}/v1/Complete", key]))
        app.shutdown()
    assert found == [200, 401, "blocked"]
