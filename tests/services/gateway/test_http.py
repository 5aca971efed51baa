"""The JSON API, from `blankverse serve` and from the stack's gateway."""

import http.client
import json

import pytest
from openapi_core import OpenAPI
from openapi_core.testing import MockRequest, MockResponse

from blankverse_services.config import Config, ConfigError
from blankverse_services.gateway import server
from blankverse_services.gateway.server import embedded
from tests.services.calls import LINE


@pytest.fixture(scope="module")
def port(ports):
    return ports.http_port


def get(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def post(port, method, body, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(
        "POST", f"/v1/{method}", body if isinstance(body, bytes) else json.dumps(body), headers
    )
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def test_a_song_is_uploaded_and_steers_the_words(port, shipped, clips):
    _, song = post(port, "UploadSong", clips["harsh"].read_bytes())
    assert post(port, "GetSong", {"id": song["id"], "wait": "30s"})[1]["state"] == "READY"
    _, reply = post(port, "Complete", {"line": f"_ {LINE}", "song_id": song["id"], "rhyme": "rain"})
    expected = shipped.complete(f"_ {LINE}", audio=clips["harsh"], rhyme="rain")
    assert (reply["unknown"], reply["blanks"][0]["start"]) == ([], 0)
    assert [s["word"] for s in reply["blanks"][1]["suggestions"]] == expected.blanks[1].words


def test_a_cursors_target_gives_a_request_that_completes(port):
    text = "Zendaya was waiting\nAm    F\nThe fire in my heart\nIs out"
    _, found = post(port, "FindTarget", {"text": text, "row": 2, "start": 6, "end": 6})
    target, _ = found.pop("target"), found.pop("twin")
    around = {"before": "Zendaya was waiting", "after": "Is out", "chords": "Am F"}
    assert (found, target["start"], target["end"]) == (around | {"my_words": "Zendaya"}, 4, 8)
    (blank,) = post(port, "Complete", {"line": target["line"], **found})[1]["blanks"]
    assert "flame" in [each["word"] for each in blank["suggestions"]]
    assert "target" not in post(port, "FindTarget", {"text": text, "row": 1})[1]


def test_sung_rhymes_and_phrases_are_the_embedded_modes(port, shipped):
    options = {"sung_rhyme": "day", "fit_line": "The sun goes down behind the hill"}
    for line, more in (("And I will never fade ___", {}), ("And I will ___", {"phrases": True})):
        (blank,) = post(port, "Complete", {"line": line, **options, **more})[1]["blanks"]
        expected = shipped.complete(line, **options, **more).blanks[0].suggestions
        found = [(each["word"], each["rhyme_kind"]) for each in blank["suggestions"]]
        assert found == [(each.word, each.rhyme_kind) for each in expected]
        assert len(found) == 20
    _, rhymes = post(port, "FindRhymes", {"word": "moon"})
    assert rhymes["groups"][0]["words"] == shipped.rhymes("moon").groups[0].words


@pytest.mark.parametrize(
    ("method", "body", "status", "reason"),
    [
        ("Complete", {"line": LINE, "n": 0}, 400, "BAD_REQUEST"),
        ("Complete", {"line": LINE, "colour": 1}, 400, "BAD_REQUEST"),
        ("Complete", {"line": "\ud800"}, 400, "BAD_REQUEST"),
        ("Complete", [1], 400, "BAD_REQUEST"),
        ("Complete", b"\xff{", 400, "BAD_REQUEST"),
        ("Complete", b"[" * 10**5, 400, "BAD_REQUEST"),
        ("FindTarget", {"text": "one\ntwo", "row": 2}, 400, "BAD_REQUEST"),
        ("FindTarget", {"text": "one", "row": -1}, 400, "BAD_REQUEST"),
        ("FindTarget", {"text": "one", "start": 2, "end": 1}, 400, "BAD_REQUEST"),
        ("FindTarget", {"text": "one", "end": 4}, 400, "BAD_REQUEST"),
        ("FindTarget", {"text": "la " * 700}, 400, "BAD_REQUEST"),
        ("GetSong", {"id": "0" * 64}, 404, "SONG_NOT_FOUND"),
        ("__init__", {}, 404, "NOT_FOUND"),
    ],
    ids=range(13),
)
def test_errors_have_a_status_and_a_reason(port, method, body, status, reason):
    found, reply = post(port, method, body)
    assert (found, reply["reason"]) == (status, reason)


def test_other_sites_cannot_call(port):
    assert post(port, "GetModel", {}, origin=f"http://127.0.0.1:{port}")[0] == 200
    for headers in (
        {"origin": "http://elsewhere.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "elsewhere.example", "origin": "http://elsewhere.example"},
        {"host": "127.0.0.1.elsewhere.example"},
    ):
        assert post(port, "GetModel", {}, **headers)[0] == 403


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_may_be_saved_as_windows_does(port, encoding):
    body = json.dumps({"line": "Café ___"}, ensure_ascii=False)
    assert post(port, "Complete", body.encode(encoding)) == post(port, "Complete", body.encode())


def test_a_multipart_upload_is_refused(port, clips):
    body = b"--x\r\n\r\n" + clips["calm"].read_bytes()[:9000] + b"\r\n--x--\r\n"
    headers = {"content-type": "multipart/form-data; boundary=x"}
    status, reply = post(port, "UploadSong", body, **headers)
    assert (status, "--data-binary" in reply["error"]) == (400, True)


def test_calls_and_replies_are_as_the_openapi_description_says(port, clips):
    described = get(port, "/openapi.json")[1]
    api, song = (
        OpenAPI.from_dict(described),
        post(port, "UploadSong", clips["calm"].read_bytes())[1],
    )
    calls = {
        "GetSong": {"id": song["id"], "wait": "30s", "favoured_words": 2},
        "Complete": {"line": LINE, "song_id": song["id"], "start": "0.5s", "sung_rhyme": "rain"},
        "BatchComplete": {"requests": [{"line": LINE}, {"n": 0}]},
        "FindTarget": {"text": "to[G]night", "start": 1, "end": 1},
        "FindRhymes": {"word": "moon"},
        "AnalyzeSheet": {"text": "[Am]Salt on the [F]stairs"},
        "FindNeighbours": {"query": "Am"},
        "GetModel": {},
        "DeleteSong": {"id": song["id"]},
    }
    paths = {f"/v1/{name}" for name in [*calls, "UploadSong"]}
    assert described["paths"].keys() == paths | {"/healthz"}
    for method, body, expected in [*((*call, 200) for call in calls.items()), ("GetSong", {}, 400)]:
        status, reply = post(port, method, body)
        request = MockRequest(
            "http://host", "post", f"/v1/{method}", data=json.dumps(body).encode()
        )
        api.validate_request(request)
        api.validate_response(request, MockResponse(json.dumps(reply).encode(), status))
        assert status == expected


def test_health_needs_no_key_and_follows_the_gateway(shipped):
    for key in (None, "k" * 16):
        with embedded(Config(grpc_port=0, http_port=0, api_key=key), shipped.bundle) as servers:
            assert get(servers.http.port, "/healthz", host="10.0.0.7") == (
                200,
                {"status": "SERVING"},
            )
            server._on_loop(servers.grpc.set_serving(False))
            assert get(servers.http.port, "/healthz") == (503, {"status": "NOT_SERVING"})


def test_origins_are_read_as_operators_write_them():
    config = Config(
        allowed_origins="HTTPS://App.example:443/, http://localhost:5173 http://[::1]:80"
    )
    assert config.origins == ["https://app.example", "http://localhost:5173", "http://[::1]"]
    Config(allowed_origins="*", api_key="k" * 16).check_gateway()
    for origins in ("app.example", "https://app.example/page", "https://*.example", "null", "*"):
        with pytest.raises(ConfigError, match="BLANKVERSE_ALLOWED_ORIGINS"):
            Config(allowed_origins=origins).check_gateway()


def test_a_key_guards_the_json_api_too(tiny_bundles):
    config = Config(grpc_port=0, http_port=0, api_key="k" * 16)
    with embedded(config, tiny_bundles["softmax"]) as servers:
        assert post(servers.http.port, "GetModel", {})[0] == 401
        headers = {"authorization": f"Bearer {config.api_key}", "host": "words.example"}
        assert post(servers.http.port, "GetModel", {}, **headers)[0] == 200
