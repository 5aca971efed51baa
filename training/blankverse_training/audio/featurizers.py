"""From many audio files to their features: on this machine's cores, or on others' workers."""

from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import entry_points
from pathlib import Path

import joblib

from blankverse.audio.decode import decode
from blankverse.audio.features import Features
from blankverse.audio.recording import Recording, naming_errors
from blankverse.audio.songs import shipped_tag_model
from blankverse.cli.extras import needing_extra
from blankverse.errors import AudioError

Featurizer = Callable[[Sequence[Path]], Iterator[Features | AudioError]]
"""Yields each file's features or error, in the order of the paths."""

_FILES_WORTH_PROCESSES = 50


def on_every_core(paths: Sequence[Path], as_memos: bool = False) -> Iterator[Features | AudioError]:
    cores = -1 if len(paths) >= _FILES_WORTH_PROCESSES else 1
    seeds = range(len(paths)) if as_memos else [None] * len(paths)
    jobs = map(joblib.delayed(_features), paths, seeds)
    yield from joblib.Parallel(cores, return_as="generator")(jobs)


def featurizer_named(name: str) -> Featurizer:
    if name == "local":
        return on_every_core
    with needing_extra("featurizer", f"--featurizer {name}"):
        featurizer: Featurizer = entry_points(group="blankverse.featurizers")[name].load()
    return featurizer


def _features(path: Path, memo_seed: int | None) -> Features | AudioError:
    from blankverse_training.audio.memos import phone_memo  # SciPy would slow every `--help`.

    try:
        with naming_errors(path):
            audio = path if memo_seed is None else phone_memo(path, memo_seed)
            with Recording.of(audio).open() as file:
                return shipped_tag_model().extractor.extract(decode(file))
    except AudioError as error:
        return error
