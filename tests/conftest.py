import os
from pathlib import Path

import hypothesis
import pytest

from blankverse import Completer
from blankverse.cli import main
from blankverse.model.bundle import Bundle
from tests import planted

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests/released/0.1.0"
FLAGS = ["--block", 64, "--epochs", 12]


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["BLANKVERSE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shipped(_private_cache):
    return Completer.load()


@pytest.fixture(scope="session")
def catalogue(tmp_path_factory):
    return planted.write_catalogue(tmp_path_factory.mktemp("catalogue"))


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A recording of each mood that no model was trained on."""
    folder = tmp_path_factory.mktemp("clips")
    return {
        mood: planted.write_audio(folder / f"{mood}.wav", planted.sound(mood, seed=99))
        for mood in planted.WORDS
    }


@pytest.fixture(scope="session")
def tiny_bundles(catalogue, tmp_path_factory):
    """A real trained bundle for each objective."""
    folder = tmp_path_factory.mktemp("bundles")
    for objective in ("softmax", "paper"):
        flags = ["--out", folder / objective, "--objective", objective, *FLAGS]
        assert main(["train", str(catalogue), *map(str, flags)]) == 0
    return {objective: Bundle(folder / objective) for objective in ("softmax", "paper")}


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a masked language model."""
    from tests.tiny_transformers import write_model

    return write_model(tmp_path_factory.mktemp("tiny-model"))


@pytest.fixture(scope="session")
def with_transformer(tiny_bundles, tiny_model, tmp_path_factory):
    """The tiny softmax bundle, with a transformer that was really fine-tuned."""
    folder = tmp_path_factory.mktemp("transformer")
    out, catalogue = folder / "bundle", planted.write_verses(folder / "songs.jsonl")
    flags = ["--from", tiny_bundles["softmax"].path, "--epochs", 0, "--transformer", tiny_model]
    flags += ["--transformer-epochs", 15, "--transformer-learning-rate", 0.006, "--out", out]
    assert main(["train", str(catalogue), *map(str, flags)]) == 0
    return Completer.load(out)


@pytest.fixture
def run(capsys):
    """Runs the command line, and gives its exit status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
