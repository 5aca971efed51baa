"""Training's use of the stack's workers."""

from itertools import islice

import numpy as np
import pytest
import redis

from blankverse.audio.decode import decode
from blankverse.audio.songs import shipped_tag_model
from blankverse.errors import AudioError, UnavailableError
from blankverse.model.bundle import Bundle
from blankverse_services.config import ConfigError
from blankverse_services.songs import catalogue
from blankverse_training.audio.featurizers import featurizer_named
from deploy.native import free_ports
from tests.planted import lyrics, sound, write_audio


@pytest.fixture
def featurize(stack, client, monkeypatch):
    monkeypatch.setenv("BLANKVERSE_MODEL_STORE", stack.config.model_store)
    monkeypatch.setenv("BLANKVERSE_MAX_WAITING_SONGS", "6")
    return featurizer_named("celery")


@pytest.fixture
def paths(tmp_path):
    return [write_audio(tmp_path / f"{n}.wav", sound("calm", 300 + n, 1 + n % 3)) for n in range(8)]


def songs_held(stack):
    return set(redis.from_url(stack.config.redis_url).keys("blankverse:song:*"))


def test_results_are_those_of_one_process_in_order(featurize, stack, client, paths, tmp_path):
    (tmp_path / "notes.mp3").write_text("not audio")
    bad = [tmp_path / "notes.mp3", tmp_path / "missing.mp3"]
    paths = [paths[0], paths[0], *bad, *paths[1:]]
    client.upload(paths[-1])
    before = songs_held(stack)
    for path, result in zip(paths, featurize(paths), strict=True):
        if path in bad:
            assert isinstance(result, AudioError)
            assert path.name in str(result)
        else:
            with path.open("rb") as file:
                expected = shipped_tag_model().extractor.extract(decode(file))
            np.testing.assert_allclose(result.mfcc, expected.mfcc, atol=1e-3)
            np.testing.assert_allclose(result.level, expected.level, atol=1e-3)
            np.testing.assert_allclose(result.taggram[0], expected.taggram[0], atol=1e-2)
    assert songs_held(stack) == before


def test_few_are_in_flight_and_a_run_that_stops_leaves_none(featurize, stack, paths):
    before, unread = songs_held(stack), iter(paths)
    results = featurize(unread)
    assert len(list(islice(results, 2))) == 2
    assert len(songs_held(stack) - before) == 2
    results.close()
    assert list(unread) == paths[4:]
    assert songs_held(stack) == before
    assert list(stack.config.uploads.iterdir()) == []


def test_a_missing_folder_worker_or_redis_is_named(featurize, stack, paths, tmp_path, monkeypatch):
    monkeypatch.setenv("BLANKVERSE_UPLOAD_FOLDER", str(tmp_path / "unshared"))
    with pytest.raises(ConfigError, match="BLANKVERSE_UPLOAD_FOLDER"):
        next(featurize(paths))
    monkeypatch.setattr(catalogue, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setenv("BLANKVERSE_REDIS_URL", stack.config.redis_url.removesuffix("0") + "1")
    with pytest.raises(UnavailableError, match="No featurizer answers"):
        next(featurize(paths))
    monkeypatch.setenv("BLANKVERSE_REDIS_URL", f"redis://127.0.0.1:{free_ports()['REDIS_PORT']}")
    with pytest.raises(UnavailableError, match="BLANKVERSE_REDIS_URL"):
        next(featurize(paths))


def test_a_job_hears_the_same_through_the_workers(featurize, run, paths, tiny_bundles, tmp_path):
    for number, path in enumerate(paths):
        path.with_suffix(".txt").write_text(lyrics("calm", number))
    for name in ("local", "celery"):
        flags = ["--model", tiny_bundles["softmax"].path, "--featurizer", name]
        assert "8 with audio" in run("refit", tmp_path, "--out", tmp_path / name, *flags)[1]
    ours, theirs = (Bundle(tmp_path / name).audio for name in ("local", "celery"))
    np.testing.assert_allclose(theirs.style_vectors, ours.style_vectors, atol=0.02)
