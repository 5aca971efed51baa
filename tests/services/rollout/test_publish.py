"""`blankverse publish` on a running stack: what it refuses, finishes and leaves alone."""

import json
import shutil
from pathlib import Path

import pytest
import redis

from benchmarks.faults.checks import eventually, is_same
from blankverse import Completer, Request
from blankverse.audio.recording import Recording
from blankverse.errors import SongNotFoundError
from blankverse.model.bundle import Bundle
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services.rollout import publish as rollout
from blankverse_services.songs.redis_store import RedisSongs
from blankverse_training.audio.simulations import encoded
from tests.conftest import RELEASED
from tests.planted import RATE, sound, write_audio
from tests.services.calls import chunks, stub_at


@pytest.fixture
def publish(stack, client, run, monkeypatch):
    monkeypatch.setenv("BLANKVERSE_MODEL_STORE", stack.config.model_store)
    return lambda *arguments: run("publish", *arguments)


@pytest.fixture(scope="module", autouse=True)
def _shipped_model_afterwards(stack, shipped):
    yield
    rollout.publish(stack.config, shipped.bundle)


def interrupt(*_):
    raise KeyboardInterrupt


def test_an_interrupted_rollout_is_finished_and_users_folders_stay(
    publish, stack, client, tiny_bundles, monkeypatch
):
    bundles, new = Path(stack.config.model_store, "bundles"), tiny_bundles["softmax"]
    mine = [shutil.copytree(new.path, bundles / name) for name in ("mine", "2027010112000000")]
    (bundles / "notes.txt").touch()
    with monkeypatch.context() as patch:
        patch.setattr(rollout, "_prepare", interrupt)
        assert publish(mine[0])[0] == 130
    assert client.model().fingerprint != new.fingerprint
    assert publish()[0] == 0
    assert client.model().fingerprint == new.fingerprint
    assert [Bundle(folder).fingerprint for folder in mine] == [new.fingerprint] * 2
    assert (bundles / "notes.txt").exists()


def test_going_back_abandons_an_interrupted_rollout(publish, client, tiny_bundles, monkeypatch):
    serving = client.model().fingerprint
    with monkeypatch.context() as patch:
        patch.setattr(rollout, "_prepare", interrupt)
        assert publish(tiny_bundles["paper"].path)[0] == 130
    assert serving in publish("--back")[1]
    assert serving in publish()[1]


def test_a_model_without_audio_must_be_asked_for_and_fails_waiting_uploads(
    publish, stack, client, tiny_bundles, tmp_path
):
    text_only = shutil.copytree(tiny_bundles["softmax"].path, tmp_path / "text_only")
    manifest = json.loads((text_only / "manifest.json").read_text())
    (text_only / "manifest.json").write_text(json.dumps(manifest | {"audio": None}))
    status, _, err = publish(text_only)
    assert (status, "--without-audio" in err, client.model().hears_audio) == (2, True, True)

    early, late = (write_audio(tmp_path / f"{n}.wav", sound("calm", n)) for n in (401, 402))
    stack.control("stop", "featurizer")
    try:
        song = stub_at(stack.config.grpc_port).UploadSong(chunks(early.read_bytes()))
        assert publish(text_only, "--without-audio")[0] == 0
        assert "no audio part" in client.song(song.id).failure.message
        assert list(stack.config.uploads.iterdir()) == []
    finally:
        stack.control("start", "featurizer")
    # As if a gateway had accepted this one just before it switched.
    RedisSongs(stack.config).submit("a" * 64, late.rename(stack.config.uploads / "late"))
    assert client.song("a" * 64, wait=30).state == api.Song.FAILED
    eventually(lambda: not list(stack.config.uploads.iterdir()))


def test_outside_the_checkout_it_stops_at_once_and_makes_nothing(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rollout, "retry", interrupt)
    status, _, err = run("publish")
    assert (status, "BLANKVERSE_MODEL_STORE" in err, [*tmp_path.iterdir()]) == (2, True, [])


def test_a_song_keeps_its_id_between_audio_words_and_tags(publish, client, tiny_bundles):
    takes = []
    for name in ("paper", "softmax", "paper"):
        assert publish(tiny_bundles[name].path)[0] == 0
        take = encoded(sound("calm", 700 + len(takes))[None], RATE, "wav", "pcm_s16le")
        takes.append((take, client.upload(take)))
        local = Completer.of(tiny_bundles[name])
        for take, song_id in takes:
            expected = local.complete("the ___ in my heart", audio=take)
            assert is_same(client.complete("the ___ in my heart", song_id=song_id), expected)
            assert bool(client.song(song_id).tags) == (name == "softmax")


def test_a_released_song_serves_audio_words_and_expires_for_tags(
    publish, stack, client, tiny_bundles
):
    records, take = RedisSongs(stack.config).records, RELEASED / "take.wav"
    song_id = Recording.of(take).song_id()

    def store():
        fields = {
            "attempts": 1,
            "seconds": 3,
            "features": (RELEASED / "features.safetensors").read_bytes(),
        }
        records.delete(song_id)
        redis.from_url(stack.config.redis_url).hset(f"blankverse:song:v1:{song_id}", mapping=fields)

    assert publish(tiny_bundles["paper"].path)[0] == 0
    store()
    assert client.complete("the ___", song_id=song_id).blanks[0].words
    assert publish(tiny_bundles["softmax"].path)[0] == 0
    with pytest.raises(SongNotFoundError, match="expired"):
        client.complete("the ___", song_id=song_id)
    store()
    assert client.tags(take)
    store()
    stub_at(stack.config.grpc_port).UploadSong(chunks(take.read_bytes()))
    assert client.song(song_id, wait=30).tags


def test_a_transformer_is_served_with_the_librarys_words(publish, client, with_transformer, clips):
    assert publish(with_transformer.bundle.path)[0] == 0
    model = client.model()
    assert (model.has_transformer, model.words) == (True, len(with_transformer.bundle.words))
    options = [
        {"before": "razor venom hammer", "after": "we carry the ___", "theme": "river"},
        {"audio": clips["calm"], "syllables": 2, "offset": 3},
        {"my_words": "Zorblat window", "n": 60},
    ]
    lines = ["the ___ in my heart", "they listen by the", "you ___ " * 20]
    requests = [
        Request(x, fast=fast, **o) for x in lines for o in options for fast in (False, True)
    ]
    expected = with_transformer.complete_many(requests)
    assert all(map(is_same, client.complete_many(requests), expected, strict=True))
