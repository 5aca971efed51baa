"""Runs that are killed, shared among processes, adapted from a bundle, or compared for a report."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from blankverse import Completer
from blankverse.model.bundle import Bundle
from blankverse_training.models.paper import DESIGNS
from blankverse_training.train import setup
from blankverse_training.workspace import Workspace
from tests import planted
from tests.conftest import FLAGS

COMMAND = [sys.executable, "-m", "blankverse"]


@pytest.fixture(scope="module")
def with_splits(catalogue, tmp_path_factory):
    """The planted songs, as a file that names their splits."""
    path = tmp_path_factory.mktemp("splits") / "songs.jsonl"
    rows = [
        {
            "lyrics": lyrics.read_text(),
            "audio": str(audio) if (audio := lyrics.with_suffix(".wav")).exists() else None,
            "split": {0: "valid", 1: "test"}.get(number // 2, "train"),
        }
        for number, lyrics in enumerate(sorted(catalogue.glob("*.txt")))
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def curves(out):
    events = EventAccumulator(f"{out}.logs").Reload()
    return {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}


def test_a_killed_run_resumes_to_the_same_model(run, catalogue, tiny_bundles, tmp_path):
    arguments = ["train", catalogue, "--out", tmp_path / "model", *FLAGS]
    state = tmp_path / "model.checkpoint/state.pt"
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        while not state.exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -9
    status, _, err = run(*arguments, "--seed", 1)
    assert (status, "other seed" in err) == (2, True)
    status, _, err = run(*arguments)
    assert (status, "Featurizing" in err) == (0, False)
    assert Bundle(tmp_path / "model").fingerprint == tiny_bundles["softmax"].fingerprint
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.logs"]


def test_a_run_stopped_within_an_epoch_goes_on_from_its_step(
    run, catalogue, tiny_bundles, tmp_path, interrupt
):
    command = ["train", catalogue, "--out", tmp_path / "model", "--objective", "paper", *FLAGS]
    steps = interrupt(after_steps=30)
    assert run(*command)[0] == 130
    assert run(*command)[0] == 0
    assert steps[29:33] == [29, 30, 30, 31]
    assert Bundle(tmp_path / "model").fingerprint == tiny_bundles["paper"].fingerprint


def test_two_runs_do_not_share_a_folder(run, catalogue, tmp_path):
    Workspace(tmp_path / "model.checkpoint").claim()
    with FileLock(tmp_path / "model.checkpoint/lock"):
        status, _, err = run("train", catalogue, "--out", tmp_path / "model")
    assert (status, "Another run" in err) == (2, True)


@pytest.mark.parametrize("objective", ["softmax", "paper"])
def test_two_processes_learn_what_one_does(run, with_splits, tmp_path, objective):
    # Each process would drop other units. Some steps have one line, which leaves a process none.
    flags = f"--objective {objective} --block 16 --epochs 1 --dropout 0 --batch-size 9".split()
    assert run("train", with_splits, "--out", tmp_path / "one", *flags)[0] == 0
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "blankverse"]
    command = [sys.executable, *torchrun, "train", with_splits, "--out", tmp_path / "two", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("Wrote")) == (0, 1), done.stderr
    one, two = (Bundle(tmp_path / name) for name in ("one", "two"))
    np.testing.assert_allclose(*(each.words.vectors.rows() for each in (two, one)), atol=0.02)
    for name in ("left.weight_hh_l0", "right.weight_ih_l0"):
        weights = (bundle.encoder_weights()[name] for bundle in (one, two))
        np.testing.assert_allclose(*weights, atol=1e-3)


def test_the_papers_preset_keeps_the_best_epoch_and_logs_curves(
    run, with_splits, tmp_path, monkeypatch
):
    def validation(*arguments):
        validate, scores = real(*arguments), iter([0.2, 0.9, 0.5])
        return lambda model: {**validate(model), "music+atypicality": next(scores)}

    real = setup.validation
    monkeypatch.setattr(setup, "validation", validation)
    monkeypatch.setattr(setup, "music_blanks", lambda *_: [])
    for epochs in (2, 3):
        flags = ["--preset", "paper", "--block", 16, "--epochs", epochs]
        assert run("train", with_splits, "--out", tmp_path / str(epochs), *flags)[0] == 0
    two, three = (Bundle(tmp_path / name).manifest for name in "23")
    assert two.files == three.files
    assert three.hyperparameters["learning_rate"] == 0.001
    logged = curves(tmp_path / "3")
    assert [point.value for point in logged["valid/music+atypicality"]] == pytest.approx(
        [0.2, 0.9, 0.5]
    )
    assert len(logged["valid/atypicality"]) == 3
    assert logged["train/loss"][-1].value < logged["train/loss"][0].value


def test_the_best_epoch_needs_a_valid_split(run, catalogue, tmp_path):
    status, _, err = run("train", catalogue, "--out", tmp_path / "model", "--preset", "paper")
    assert (status, "valid split" in err) == (2, True)


def test_a_bundle_adapts_to_a_writers_songs_and_keeps_its_music(run, shipped, clips, tmp_path):
    lines = [
        "we sail the zorblat till morning",
        "my zorblat is on the water",
        "a zorblat in the bay",
    ]
    rows = [
        {"lyrics": "\n".join([*(f"{line} {place}" for line in lines), planted.lyrics("calm", n)])}
        for n, place in enumerate(planted.PLACES)
    ]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("train", tmp_path / "mine.jsonl", "--out", tmp_path / "mine", "--from")[0] == 0
    mine = Completer.load(tmp_path / "mine")
    assert mine.bundle.lstm_words.spellings == [*shipped.bundle.lstm_words.spellings, "zorblat"]
    assert "zorblat" in mine.complete("they sail the ___ at night").blanks[0].words
    assert "streaming" in mine.complete("Tears are ___ down my face").blanks[0].words
    heard = ({s.word for s in finder.listen(clips["harsh"])} for finder in (mine, shipped))
    assert len(set.intersection(*heard)) >= 12
    assert mine.analyze_sheet("[Am]My lonely [E7]zorblat")[0].lines[0].emotion
    assert mine.near("Am").words == shipped.near("Am").words


def test_the_experiments_write_the_papers_figures_and_tables(run, with_splits, clips, tmp_path):
    flags = "--folds 2 --block 32 --epochs 2 --audio-epochs 5 --learning-rate 0.02 --batch-size 12"
    out = tmp_path / "report"
    status = run(
        "experiments", with_splits, "--out", out, "--example", clips["calm"], *flags.split()
    )[0]
    assert status == 0
    assert {path.name for path in out.iterdir()} == {"report.md", "figure-4.png", "figure-5.png"}
    rows = [line.strip("| ").split(" | ") for line in (out / "report.md").read_text().splitlines()]
    scores = {row[0]: row[1:] for row in reversed(rows)}
    assert scores.keys() >= {*DESIGNS, "Blankverse", "lyrics-context2vec, shuffled audio"}
    typicality = {name: float(scores[name][0].split()[0]) for name in DESIGNS}
    assert min(typicality["Bi-RNN-LM"], typicality["context2vec"]) > 0.8  # Chance is 20 in 32.
    assert ["`I ___ you`", "`calm.wav`", "Encoder-Decoder"] in [row[:3] for row in rows]
