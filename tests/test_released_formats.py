"""What release 0.1.0 stored opens whole. The page's songs are in the page's tests."""

import json
import shutil

import numpy as np
import pytest

from blankverse import Completer
from blankverse.audio.features import Features
from blankverse.audio.recording import Recording
from blankverse.audio.songs import song_features
from blankverse_services.rollout.model_store import ModelStore
from blankverse_training.train import trainer
from tests.conftest import RELEASED

REPLIES = json.loads((RELEASED / "replies.json").read_text())


@pytest.mark.parametrize("objective", REPLIES)
def test_a_bundle_gives_the_replies_that_it_gave(objective, monkeypatch):
    monkeypatch.chdir(RELEASED)
    completer = Completer.load(objective)
    for saved in REPLIES[objective]["replies"]:
        reply = completer.complete(**saved["request"], n=5)
        assert (reply.model, reply.blanks[0].words) == (
            REPLIES[objective]["model"],
            [*saved["scores"]],
        )
        scores = [suggestion.score for suggestion in reply.blanks[0].suggestions]
        assert scores == pytest.approx([*saved["scores"].values()], abs=2e-3)


def test_a_bundle_keeps_its_chords_and_emotion_and_can_be_trained_further(run, tmp_path):
    flags = ["--from", RELEASED / "softmax", "--out", tmp_path / "model"]
    assert run("train", RELEASED / "songs.jsonl", *flags)[0] == 0
    for completer in map(Completer.load, (RELEASED / "softmax", tmp_path / "model")):
        assert [word.word for word in completer.near("Am", n=2).words] == ["razor", "venom"]
        assert completer.analyze_sheet("[Am]the razor")[0].lines[0].emotion == "negative"


def test_a_bundle_takes_a_new_audio_part(run, catalogue, tmp_path):
    assert run("refit", catalogue, "--model", RELEASED / "softmax", "--out", tmp_path)[0] == 0
    old, new = (Completer.load(path) for path in (RELEASED / "softmax", tmp_path))
    options = {"line": "the ___ in my heart", "chords": "Am Dm"}
    assert new.complete(**options).blanks == old.complete(**options).blanks
    assert new.listen(RELEASED / "take.wav")


def test_a_checkpoint_resumes_from_its_step(run, tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "checkpoint", tmp_path / "model.checkpoint")
    steps, learn = [], trainer._Learner.learn
    monkeypatch.setattr(
        trainer._Learner, "learn", lambda self, step: steps.append(step.number) or learn(self, step)
    )
    flags = ["--out", tmp_path / "model", "--block", 16, "--epochs", 6]
    assert run("train", RELEASED / "songs.jsonl", *flags)[0] == 0
    assert steps[0] == 200
    assert Completer.load(tmp_path / "model").complete("they ___ by the river").blanks[0].words


def test_a_pointer_names_its_models(tmp_path):
    shutil.copy(RELEASED / "pointer.json", tmp_path)
    pointer = ModelStore(str(tmp_path)).pointer()
    assert [pointer.current, pointer.previous] == [each["model"] for each in REPLIES.values()]


def test_stored_features_are_those_that_we_compute():
    stored = Features.from_bytes((RELEASED / "features.safetensors").read_bytes())
    extractor = Completer.load(RELEASED / "softmax").bundle.audio.extractor
    computed = song_features(Recording.of(RELEASED / "take.wav"), extractor)
    np.testing.assert_allclose(computed.mfcc, stored.mfcc, atol=0.05)
    np.testing.assert_allclose(computed.level, stored.level, atol=0.01)
