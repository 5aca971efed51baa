"""Maps a song's tags into the song block, and finds what each style sounds like."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.audio.songs import shipped_tag_model
from blankverse.audio.tag_model import TagModel
from blankverse.model.bundle import Bundle
from blankverse_training.audio.featurizers import COPIES, SIMULATIONS
from blankverse_training.audio.song_map import Regularization, fit_song_map
from blankverse_training.audio.steps import AudioSteps, MeanTags, songs_with_audio
from blankverse_training.audio.styles import style_directions
from blankverse_training.data.catalogue import Song
from blankverse_training.data.shards import Shard

_REGULARIZATION = Regularization(rank=8, ridge=200.0, noise_penalty=25.0)
_MAX_SONGS = 5000
"""More songs would not improve a map of such a low rank."""
_MAX_SIMULATED = 1000
"""So many songs are also heard in each simulation. The others count as often, as they are."""
_STYLE_LENGTH = 0.8
"""How far a style steers, as a share of how far the catalogue's most unusual song does."""


def fit_to_catalogue(
    bundle: Bundle, shards: Sequence[Shard], audio: Sequence[MeanTags], steps: AudioSteps
) -> tuple[TagModel, float]:
    songs, rows = zip(*_sampled_pairs(shards, audio), strict=True)

    def simulated(simulation: str) -> tuple[Floats, Ids]:
        """Each song's logits, and the numbers of the songs that could be simulated."""
        made = steps.mean_tags([song.audio for song in songs[:_MAX_SIMULATED]], simulation).by_song
        logits = np.stack(rows)
        logits[made.owners] = made.values
        return logits, made.owners

    versions = np.stack([rows, *(simulated(simulation)[0] for simulation in SIMULATIONS)])
    (clean, with_clean), (lossy, with_lossy) = map(simulated, COPIES)
    noise = (lossy - clean)[np.intersect1d(with_clean, with_lossy)]
    return fit_tag_model(bundle, songs, versions, noise)


def _sampled_pairs(
    shards: Sequence[Shard], audio: Sequence[MeanTags]
) -> Iterator[tuple[Song, Floats]]:
    """Songs with their mean logits, sampled evenly from the whole catalogue."""
    share, rng = _MAX_SONGS / songs_with_audio(audio), np.random.default_rng(0)
    for shard, tags in zip(shards, (each.by_song for each in audio), strict=True):
        numbers = np.flatnonzero(tags.lengths * (rng.random(len(shard)) < share)).tolist()
        for number, song in zip(numbers, shard.read_songs(numbers), strict=True):
            yield song, tags.row(number)[0].astype(np.float32)


def fit_tag_model(
    bundle: Bundle, songs: Sequence[Song], versions: Floats, noise: Floats
) -> tuple[TagModel, float]:
    """The model, and its AUC on unseen artists.

    `versions` is (versions, songs, tags): the logits of the songs, and then of each simulation.
    `noise` is (some songs, tags): how the logits of a lossy copy differ.
    """
    logits = versions.astype(np.float64)
    mean = logits.mean(axis=(0, 1))
    tags = mean + np.eye(len(mean))
    fitted = fit_song_map(bundle, songs, logits, tags, _REGULARIZATION, noise.astype(np.float64))
    of_songs = (logits[0] - mean) @ fitted.vectors
    longest = max(float(np.linalg.norm(of_songs, axis=1).max()), 1e-6)
    styles = style_directions(bundle, logits[0], of_songs, fitted.newton_step)
    model = replace(
        shipped_tag_model(),
        mean_logits=mean.astype(np.float32),
        vectors=fitted.vectors,
        style_vectors=(_STYLE_LENGTH * longest * styles).astype(np.float32),
        metric=fitted.vectors @ fitted.vectors.T / longest**2,
    )
    return model, fitted.auc
