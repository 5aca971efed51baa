"""The catalogue's audio, shard by shard: its tags or, for the paper's model, its audio-words."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from blankverse.arrays import Floats
from blankverse.audio.codebook import PATCH_WIDTH, Codebook, patches, section_frames
from blankverse.audio.features import Features
from blankverse.audio.recording import naming_errors
from blankverse.audio.songs import shipped_tag_model
from blankverse.audio.tag_model import mean_logits
from blankverse.audio.tagger import TAGS
from blankverse.errors import AudioError
from blankverse.request import Section
from blankverse_training.audio.featurizers import Featurizer, on_every_core
from blankverse_training.audio.kmeans import kmeans
from blankverse_training.data.catalogue import Skip, ignore_skip
from blankverse_training.data.ragged import Ragged, RaggedArtifact
from blankverse_training.settings import Settings
from blankverse_training.workspace import Artifact, Stored, Values, Workspace

_PATCHES_PER_CENTROID = range(8, 65)
"""With fewer patches the codebook shrinks, and with more it is fitted to a sample."""


class _OfAudio(RaggedArtifact):
    """A song without usable audio has no values."""

    problems = Stored[list[str]]()


class Patches(_OfAudio):
    kind = "patches"


class MeanTags(_OfAudio):
    kind = "tags"


class AudioWords(RaggedArtifact):
    kind = "audio-words"


class _Centroids(Artifact):
    kind = "codebook"
    centroids = Stored[NDArray[np.float16]]()


def songs_with_audio(shards: Sequence[_OfAudio]) -> int:
    return sum(int(np.count_nonzero(shard.by_song.lengths)) for shard in shards)


@dataclass(frozen=True)
class AudioSteps:
    workspace: Workspace
    featurizer: Featurizer
    skip: Skip
    activity: str = "Featurizing"
    """The title of the progress bar."""

    def patches(self, audio: Sequence[Path | None]) -> Patches:
        def of_song(features: Features) -> Floats:
            return patches(section_frames(features, Section(), ignore_level=False))

        steps = self
        if self.featurizer is on_every_core:  # The stack's workers always tag.
            steps = replace(self, featurizer=partial(on_every_core, tagged=False))
        return steps._step(Patches, audio, of_song, PATCH_WIDTH, version=False)

    def mean_tags(self, audio: Sequence[Path | None], simulation: str | None = None) -> MeanTags:
        """A simulation is made on this machine, and one that cannot be used is not reported."""

        def of_song(features: Features) -> Floats:
            return mean_logits(tagger, features, Section())[None]

        tagger, steps = shipped_tag_model().tagger, self
        if simulation:
            simulating = partial(on_every_core, simulation=simulation)
            steps = AudioSteps(self.workspace, simulating, ignore_skip, f"Simulating {simulation}")
        version = [tagger.digest.tobytes(), simulation]
        return steps._step(MeanTags, audio, of_song, len(TAGS), version)

    def codebook(self, shards: Sequence[Patches], settings: Settings) -> Codebook:
        inputs = [shards, settings.audio_words, settings.seed]
        found = self.workspace.step(_Centroids, inputs, partial(_centroids, shards, settings))
        return Codebook(found.centroids.astype(np.float32))

    def audio_words(self, shard: Patches, codebook: Codebook) -> AudioWords:
        def quantize() -> Values:
            values, starts = shard.by_song
            nearest = codebook.audio_words(values) if len(values) else np.zeros(0)
            return {"values": nearest.astype(np.int32), "starts": starts}

        return self.workspace.step(AudioWords, [shard, codebook.centroids.tobytes()], quantize)

    def _step[Kind: _OfAudio](
        self,
        kind: type[Kind],
        audio: Sequence[Path | None],
        of_song: Callable[[Features], Floats],
        width: int,
        version: object,
    ) -> Kind:
        """`version` is all that the result depends on apart from the files. It is in the key."""
        inputs = [[_stamp(path) for path in audio], version]
        found = self.workspace.step(kind, inputs, partial(self._extract, audio, of_song, width))
        for problem in found.problems:
            self.skip(problem)
        return found

    def _extract(
        self, audio: Sequence[Path | None], of_song: Callable[[Features], Floats], width: int
    ) -> Values:
        paths = {number: path for number, path in enumerate(audio) if path}
        nothing = np.zeros((0, width), np.float16)
        found, problems = [nothing] * len(audio), []
        results = self.featurizer(list(paths.values())) if paths else ()
        progress = tqdm(results, self.activity, len(paths), leave=False, disable=not paths)
        for (number, path), features in zip(paths.items(), progress, strict=True):
            if isinstance(features, AudioError):
                problems.append(str(features))
                continue
            try:
                with naming_errors(path):
                    found[number] = of_song(features).astype(np.float16)
            except AudioError as error:
                problems.append(str(error))
        songs = Ragged.of(np.concatenate([nothing, *found]), [len(song) for song in found])
        return {**songs._asdict(), "problems": problems}


def _stamp(path: Path | None) -> object:
    """A cache key that changes when the file does."""
    with suppress(OSError, ValueError):
        if path:
            status = path.stat()
            return str(path), status.st_size, status.st_mtime_ns
    return str(path)


def _centroids(shards: Sequence[Patches], settings: Settings) -> Values:
    """k-means++ over an even sample of all patches, at the precision that a bundle stores."""
    total = sum(len(shard.by_song.values) for shard in shards)
    size = max(1, min(settings.audio_words, total // _PATCHES_PER_CENTROID.start))
    share, rng = size * _PATCHES_PER_CENTROID[-1] / total, np.random.default_rng(settings.seed)
    each = (shard.by_song.values for shard in shards)
    points = np.concatenate([values[rng.random(len(values)) < share] for values in each])
    return {"centroids": kmeans(points.astype(np.float32), size, settings.seed).astype(np.float16)}
