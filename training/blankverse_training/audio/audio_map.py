"""Maps a song's tags into the song block, and finds what each style sounds like."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from blankverse.arrays import Floats
from blankverse.audio.songs import shipped_tag_model
from blankverse.audio.tag_model import TagModel
from blankverse.model.bundle import Bundle
from blankverse_training.audio.featurizers import SIMULATIONS
from blankverse_training.audio.song_map import Regularization, fit_song_map
from blankverse_training.audio.steps import AudioSteps, MeanTags, songs_with_audio
from blankverse_training.audio.styles import style_directions
from blankverse_training.data.catalogue import Song
from blankverse_training.data.shards import Shard

_REGULARIZATION = Regularization(rank=8, ridge=200.0)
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
    versions = np.stack([rows] * (1 + len(SIMULATIONS)))
    for logits, simulation in zip(versions[1:], SIMULATIONS, strict=True):
        made = steps.mean_tags([song.audio for song in songs[:_MAX_SIMULATED]], simulation).by_song
        logits[made.owners] = made.values
    return fit_tag_model(bundle, songs, versions)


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
    bundle: Bundle, songs: Sequence[Song], versions: Floats
) -> tuple[TagModel, float]:
    """The model, and its AUC on unseen artists.

    `versions` is (versions, songs, tags): the logits of the songs, and then of each simulation.
    """
    logits = versions.astype(np.float64)
    mean = logits.mean(axis=(0, 1))
    fitted = fit_song_map(bundle, songs, logits, mean + np.eye(len(mean)), _REGULARIZATION)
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
