"""One contract, for `blankverse serve` and for the stack."""

import hashlib
import json
import re
import shlex
import subprocess

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from blankverse import Request
from blankverse.errors import AudioError, RequestError, SongNotFoundError
from blankverse.rpc.client import Client
from blankverse.v1 import blankverse_pb2 as api
from tests.conftest import ROOT
from tests.planted import sound, write_audio
from tests.services.calls import LINE, chunks, failing, same_words, stub_at


@pytest.fixture(scope="module")
def port(ports):
    return ports.grpc_port


@pytest.fixture
def client(port):
    with Client(f"127.0.0.1:{port}") as client:
        yield client


@pytest.fixture(scope="module")
def long_song(tmp_path_factory):
    samples = np.concatenate([sound("calm", seconds=50), sound("harsh", seconds=50)])
    path = write_audio(tmp_path_factory.mktemp("songs") / "long.wav", samples)
    assert path.stat().st_size > 4 * 2**20
    return path


@pytest.mark.parametrize(
    "options",
    [{}, {"start": 55.5}, {"duration": 20, "surprise": 0, "music_strength": 2, "explicit": True}],
)
def test_a_song_over_4_mib_gives_the_embedded_modes_words(client, shipped, long_song, options):
    line = "Café 🎵 zorblat ___ in my ___"
    found, expected = (f.complete(line, audio=long_song, **options) for f in (client, shipped))
    assert (found.model, found.unknown) == (expected.model, ["zorblat"])
    for mine, theirs in zip(found.blanks, expected.blanks, strict=True):
        assert (mine.start, mine.end) == (theirs.start, theirs.end)
        same_words(mine.suggestions, theirs.suggestions)


def test_listening_gives_the_embedded_modes_words(client, shipped, long_song):
    same_words(client.listen(long_song, start=60), shipped.listen(long_song, start=60))
    found, expected = (f.tags(long_song, start=60, duration=30) for f in (client, shipped))
    assert [each.tag for each in found] == [each.tag for each in expected]
    assert [e.score for e in found] == pytest.approx([e.score for e in expected], abs=0.002)


def test_a_style_gives_the_embedded_modes_words(client, shipped):
    found, expected = (f.complete(LINE, style="country, sad").blanks[0] for f in (client, shipped))
    same_words(found.suggestions, expected.suggestions)
    assert {"country", "sad"} <= set(client.model().styles)
    with pytest.raises(RequestError, match="not a style"):
        client.complete(LINE, style="polka")


def test_chords_sheets_and_neighbours_are_the_embedded_modes(client, shipped, clips):
    options = {"chords": "Am Dm", "key": "Am", "audio": clips["calm"]}
    found, expected = (f.complete(f"[E7]{LINE}", **options).blanks[0] for f in (client, shipped))
    same_words(found.suggestions, expected.suggestions)
    for sheet in ("{t: Tide}\n| G | D |\n[Em]Salt on the [C]stairs\n{ns}\nNo chords here", "Am"):
        assert client.analyze_sheet(sheet) == shipped.analyze_sheet(sheet)
    assert client.near("F", key="Bb", n=3) == shipped.near("F", key="Bb", n=3)
    with pytest.raises(RequestError, match="not a chord"):
        client.complete(LINE, chords="Am what")


def test_sung_rhymes_are_the_embedded_modes(client, shipped):
    assert client.rhymes("hold me", n=5) == shipped.rhymes("hold me", n=5)
    found, expected = (f.complete(LINE, sung_rhyme="time").blanks[0] for f in (client, shipped))
    same_words(found.suggestions, expected.suggestions)
    assert [s.rhyme_kind for s in found.suggestions] == [s.rhyme_kind for s in expected.suggestions]


def test_phrases_that_fit_a_line_are_the_embedded_modes(client, shipped):
    options = {"phrases": True, "fit_line": "The sun goes down behind the hill", "rhyme": "day"}
    found, expected = (f.complete("And I will ___", **options).blanks[0] for f in (client, shipped))
    same_words(found.suggestions, expected.suggestions)
    assert " " in found.words[0]


def test_filters_themes_and_blends_travel(client, shipped, clips):
    options = {"theme": "winter", "before": "Snow again", "audio": clips["calm"], "offset": 2}
    options |= {"blend": clips["harsh"], "blend_share": 0.2, "near_rhyme": "time", "syllables": 1}
    found, expected = (f.complete(LINE, **options).blanks[0].suggestions for f in (client, shipped))
    same_words(found, expected)
    assert found[0].theme == pytest.approx(expected[0].theme, abs=0.002)
    assert client.complete(LINE, syllables=1, stress="01").blanks[0].emptied_by == "stress"


def test_a_song_is_known_by_its_hash_until_it_is_deleted(client, clips):
    song_id = client.upload(clips["calm"])
    assert song_id == hashlib.sha256(clips["calm"].read_bytes()).hexdigest()
    song = client.song(song_id)
    assert (song.state, song.length.seconds) == (api.Song.READY, 3)
    before = client.complete(LINE, audio=clips["calm"])
    assert client.complete(LINE, song_id=song_id) == before
    client.delete_song(song_id)
    client.delete_song(song_id)
    with pytest.raises(SongNotFoundError):
        client.song(song_id)
    assert client.complete(LINE, audio=clips["calm"]) == before


def test_a_bad_upload_fails_with_its_cause(client, port, tmp_path):
    silent = write_audio(tmp_path / "silent.wav", np.zeros(30_000))
    with pytest.raises(AudioError, match=r"^Cannot use \S+silent.wav. It is silent"):
        client.complete(LINE, audio=silent)
    for content, cause in ((b"", "empty"), (b"not audio" * 99, "not audio")):
        song = client.song(stub_at(port).UploadSong(chunks(content)).id, wait=30)
        assert (song.state, song.failure.reason) == (api.Song.FAILED, "BAD_AUDIO")
        assert cause in song.failure.message


def test_errors_are_typed(port):
    stub = stub_at(port)
    for bad in (
        {},
        {"line": "_" * 3000},
        {"line": LINE, "n": 0},
        {"line": LINE, "surprise": np.nan},
    ):
        with failing("INVALID_ARGUMENT", "BAD_REQUEST"):
            stub.Complete(api.CompleteRequest(**bad))
    with failing("INVALID_ARGUMENT", "BAD_REQUEST"):
        stub.DeleteSong(api.DeleteSongRequest(id="../redis.conf"))
    with failing("INVALID_ARGUMENT", "BAD_REQUEST"):
        stub.Complete(api.CompleteRequest(line=LINE, song_id=__file__))
    with failing("NOT_FOUND", "SONG_NOT_FOUND"):
        stub.Complete(api.CompleteRequest(line=LINE, song_id="0" * 64))
    with failing("INVALID_ARGUMENT", "BAD_REQUEST"):
        stub.BatchComplete(api.BatchCompleteRequest(requests=[{"line": "_ " * 50}] * 11))


def test_a_bad_request_fails_alone_in_a_batch_of_any_size(client):
    requests = [Request("?"), Request(LINE, audio="missing.mp3"), *[Request("_ and _", 2)] * 260]
    no_words, no_file, *replies = client.complete_many(requests)
    assert (type(no_words), type(no_file)) == (RequestError, AudioError)
    expected = client.answer(requests[-1]).blanks[1].words
    assert [reply.blanks[1].words for reply in replies] == [expected] * 260


def test_the_model_and_the_health_are_told(client, port, shipped):
    model = client.model()
    assert (model.fingerprint, model.ranking) == (shipped.bundle.fingerprint, "softmax")
    assert (model.words, model.hears_audio) == (len(shipped.bundle.words), True)
    health = health_pb2_grpc.HealthStub(grpc.insecure_channel(f"127.0.0.1:{port}"))
    reply = health.Check(health_pb2.HealthCheckRequest(service="blankverse.v1.Blankverse"))
    assert reply.status == reply.SERVING


def test_the_command_line_asks_a_server(run, port, clips, shipped):
    status, out, _ = run(
        "complete", LINE, "--audio", clips["harsh"], "--server", f"127.0.0.1:{port}"
    )
    assert status == 0
    assert shipped.complete(LINE, audio=clips["harsh"]).blanks[0].words[0] in out


def test_grpcurl_works_as_the_docs_show(port, tool):
    docs = (ROOT / "docs/api.md").read_text()
    commands = re.findall(r"^grpcurl (.*)", docs.replace("\\\n", ""), re.MULTILINE)
    listed, completed = (
        subprocess.check_output([tool("grpcurl"), *shlex.split(c.replace("50051", str(port)))])
        for c in commands
    )
    assert b"blankverse.v1.Blankverse.UploadSong" in listed
    assert len(json.loads(completed)["blanks"][0]["suggestions"]) == 3
