"""`blankverse train --transformer`, with tiny models."""

import json
import subprocess
import sys

import numpy as np
import pytest

from blankverse import Completer
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import TRANSFORMER_PART
from blankverse.model.transformer_encoder import TransformerEncoder
from blankverse.text.context import Context
from blankverse_training.transformer.mixture import Mixture
from blankverse_training.transformer.pretrained import Pretrained
from tests import planted
from tests.tiny_transformers import ARCHITECTURES, write_model

LINE = "they ___ by the river"


@pytest.fixture
def adding(catalogue, tiny_bundles):
    """The start of a command that adds a transformer to the tiny bundle."""
    return ["train", catalogue, "--from", tiny_bundles["softmax"].path, "--epochs", 0]


def verse_query(bundle, text="they ___ by the river"):
    encoder = TransformerEncoder(bundle, bundle.transformer, threads=1)
    return encoder.encode([Context(text, 5, 8)]).ravel()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_frozen_model_of_any_kind_runs_as_it_does_in_torch(run, adding, tmp_path, architecture):
    folder, out = write_model(tmp_path / "model", architecture), tmp_path / "out"
    assert run(*adding, "--transformer", folder, "--freeze", "--out", out)[0] == 0
    bundle, model = Bundle(out), Pretrained(str(folder))
    head = bundle.transformer.head
    for rest in ("", " by the river and a candle in the window" * 4):
        prompt = f" Song lyrics: they <mask>{rest}."
        (state,) = model(model.padded(model.pieces([prompt]))).detach().numpy()
        found, expected = verse_query(bundle, f"they ___{rest}") - head.bias, state @ head.weights
        assert np.linalg.norm(found - expected) < 0.04 * np.linalg.norm(expected)
    assert bundle.transformer.settings.hyperparameters["transformer"] == "model"


def test_one_command_trains_both_and_fits_their_weights(run, tiny_model, tmp_path):
    rows = [
        {"lyrics": planted.lyrics(mood, seed), "split": "valid" if seed < 3 else "train"}
        for seed in range(12)
        for mood in planted.WORDS
    ]
    (tmp_path / "songs.json").write_text(json.dumps(rows))
    flags = ["--block", 32, "--epochs", 8, "--transformer", tiny_model, "--teacher", tiny_model]
    assert run("train", tmp_path / "songs.json", "--out", tmp_path / "out", *flags)[0] == 0
    completer = Completer.load(tmp_path / "out")
    assert completer.complete(LINE).blanks[0].words[0] in planted.VERBS
    # This transformer has learned next to nothing, so the LSTMs must come to count for more.
    assert completer.bundle.transformer.settings.lstm_weights.sides > Mixture().sides + 0.1
    assert not (tmp_path / "out.checkpoint").exists()


def test_the_lstms_and_their_parts_are_kept_as_they_were(with_transformer, tiny_bundles):
    files = with_transformer.bundle.manifest.files
    assert files.items() >= tiny_bundles["softmax"].manifest.files.items()


def test_a_stopped_run_resumes_to_the_same_model(run, adding, tiny_model, tmp_path, interrupt):
    command = [*adding, "--transformer", tiny_model, "--out"]
    assert run(*command, tmp_path / "whole")[0] == 0
    steps = interrupt(after_steps=7)
    assert run(*command, tmp_path / "resumed")[0] == 130
    status, _, err = run(*command, tmp_path / "resumed", "--transformer-epochs", 3)
    assert (status, "other transformer_epochs" in err) == (2, True)
    assert run(*command, tmp_path / "resumed")[0] == 0
    assert steps[6:10] == [6, 7, 7, 8]
    assert Bundle(tmp_path / "resumed").fingerprint == Bundle(tmp_path / "whole").fingerprint


def test_two_processes_learn_what_one_does(run, adding, tiny_model, tmp_path):
    # A step may hold one prompt, which leaves a process none.
    command = [*adding, "--transformer", tiny_model, "--teacher", tiny_model, "--out"]
    assert run(*command, tmp_path / "one")[0] == 0
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "blankverse"]
    words = map(str, [sys.executable, *torchrun, *command, tmp_path / "two"])
    done = subprocess.run(list(words), capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("Wrote")) == (0, 1), done.stderr
    one, two = (verse_query(Bundle(tmp_path / name)) for name in ("one", "two"))
    assert np.linalg.norm(one - two) < 0.02 * np.linalg.norm(one)


def test_adapting_keeps_the_transformer_and_adds_the_writers_words(run, with_transformer, tmp_path):
    for seed in range(8):
        lyrics = (
            planted.lyrics("calm", seed).replace("harbor", "zorblat").replace("garden", "Nashville")
        )
        (tmp_path / "songs").mkdir(exist_ok=True)
        (tmp_path / f"songs/{seed}.txt").write_text(lyrics)
    old, out = with_transformer.bundle, tmp_path / "out"
    assert run("train", tmp_path / "songs", "--from", old.path, "--out", out)[0] == 0
    adapted = Completer.load(out)
    for name in TRANSFORMER_PART[:4]:
        assert adapted.bundle.manifest.files[name] == old.manifest.files[name]
    assert sorted(adapted.bundle.words.spellings) == sorted([*old.words.spellings, "zorblat"])
    before, after = (
        c.complete(LINE, n=5).blanks[0].suggestions for c in (with_transformer, adapted)
    )
    given = {each.word: each.verse for each in before}
    assert {each.word: each.verse for each in after} == pytest.approx(given, abs=0.3)
    before, after = (
        c.complete("they listen by the ___", n=1000).blanks[0].words
        for c in (with_transformer, adapted)
    )
    assert "zorblat" in after[:10]
    assert after.index("Nashville") < before.index("Nashville") / 2
    # The old songs often had `venom`, and these never do.
    before, after = (
        c.scorer.log_probs([Context("we carry the ___", 13, 16)])[0, c.bundle.words.row("venom")]
        for c in (with_transformer, adapted)
    )
    assert after < before - 0.5


def test_refitting_the_audio_keeps_the_transformer(run, with_transformer, catalogue, tmp_path):
    old, out = with_transformer.bundle, tmp_path / "out"
    assert run("refit", catalogue, "--model", old.path, "--out", out)[0] == 0
    assert Completer.load(out).complete(LINE).blanks == with_transformer.complete(LINE).blanks


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--freeze", "Give --transformer too"),
        ("--epochs 0", "--epochs cannot be 0"),
        ("--epochs 0 --transformer MODEL", "--epochs cannot be 0"),
        ("--transformer MODEL --objective paper", "takes no transformer"),
        ("--transformer MODEL --teacher MODEL --freeze", "cannot learn from a teacher"),
        ("--transformer SONGS", "cannot be loaded as a masked language model"),
        ("--transformer MODEL --teacher SONGS", "cannot be loaded as a masked language model"),
        ("--transformer MODEL --transformer-epochs 0", "--transformer-epochs cannot be 0"),
    ],
)
def test_a_mistake_is_refused_before_any_work(run, catalogue, tiny_model, tmp_path, flags, message):
    words = [{"MODEL": tiny_model, "SONGS": catalogue}.get(word, word) for word in flags.split()]
    status, _, err = run("train", catalogue, "--out", tmp_path / "out", *words)
    assert (status, message in err, list(tmp_path.iterdir())) == (2, True, [])
