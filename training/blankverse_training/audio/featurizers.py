"""From many audio files to their features: on this machine's cores, or on others' workers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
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

SIMULATIONS = ("phone memos", "backing tracks")
COPIES = ("excerpts", "lossy copies")
"""Two simulations of the same stretch of a song, which should steer alike."""

_FILES_WORTH_PROCESSES = 50


def on_every_core(
    paths: Sequence[Path], simulation: str | None = None, tagged: bool = True
) -> Iterator[Features | AudioError]:
    """With one of `SIMULATIONS` or `COPIES`, each file is first made to sound like that."""
    cores, job = -1 if len(paths) >= _FILES_WORTH_PROCESSES else 1, joblib.delayed(_features)
    jobs = (job(path, simulation, seed, tagged) for seed, path in enumerate(paths))
    yield from joblib.Parallel(cores, return_as="generator")(jobs)


def featurizer_named(name: str) -> Featurizer:
    if name == "local":
        return on_every_core
    with needing_extra("featurizer", f"--featurizer {name}"):
        featurizer: Featurizer = entry_points(group="blankverse.featurizers")[name].load()
    return featurizer


def _features(path: Path, simulation: str | None, seed: int, tagged: bool) -> Features | AudioError:
    from blankverse_training.audio import simulations  # SciPy would slow every `--help`.

    makers: dict[str, Callable[[Path], bytes]] = {
        "phone memos": partial(simulations.phone_memo, seed=seed),
        "backing tracks": simulations.backing_track,
        "excerpts": simulations.excerpt,
        "lossy copies": partial(simulations.lossy_copy, seed=seed),
    }
    extractor = shipped_tag_model().extractor
    if not tagged:
        extractor = extractor._replace(tagger=None)
    try:
        with naming_errors(path):
            audio = makers[simulation](path) if simulation else path
            with Recording.of(audio).open() as file:
                return extractor.extract(decode(file))
    except AudioError as error:
        return error
