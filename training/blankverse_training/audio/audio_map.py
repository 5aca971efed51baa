"""Maps a song's tags into the song block, and finds what each style sounds like."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from blankverse.arrays import Floats
from blankverse.audio.songs import shipped_tag_model
from blankverse.audio.tag_model import TagModel
from blankverse.model.bundle import Bundle
from blankverse_training.audio.song_map import Regularization, fit_song_map
from blankverse_training.audio.steps import AudioSteps, MeanTags, songs_with_audio
from blankverse_training.data.catalogue import Song
from blankverse_training.data.shards import Shard

_REGULARIZATION = Regularization(rank=8, ridge=200.0)
_MAX_SONGS = 5000
"""More songs would not improve a map of such a low rank."""
_MAX_MEMOS = 1000
"""So many songs are also heard as phone memos. The others count twice as they are."""
_STYLE_SHARE = 0.05
"""A style is the mean of this share of the songs: those that have most of its tag."""


def fit_to_catalogue(
    bundle: Bundle, shards: Sequence[Shard], audio: Sequence[MeanTags], steps: AudioSteps
) -> tuple[TagModel, float]:
    songs, rows = zip(*_sampled_pairs(shards, audio), strict=True)
    logits, paths = np.stack(rows), [song.audio for song in songs[:_MAX_MEMOS]]
    made, memos = steps.mean_tags(paths, as_memos=True).by_song, logits.copy()
    memos[made.owners] = made.values
    return fit_tag_model(bundle, songs, logits, memos)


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
    bundle: Bundle, songs: Sequence[Song], logits: Floats, memos: Floats
) -> tuple[TagModel, float]:
    """The model and its AUC on unseen artists, from (songs, tags) logits of songs and memos."""
    versions = np.stack([logits, memos], dtype=np.float64)
    mean = versions.mean(axis=(0, 1))
    vectors, auc, _ = fit_song_map(
        bundle, songs, versions, mean + np.eye(len(mean)), _REGULARIZATION
    )
    most = np.argsort(-logits, axis=0)[: max(1, round(_STYLE_SHARE * len(songs)))]
    longest = max(float(np.linalg.norm((logits - mean) @ vectors, axis=1).max()), 1e-6)
    model = replace(
        shipped_tag_model(),
        mean_logits=mean.astype(np.float32),
        vectors=vectors,
        style_logits=logits[most].mean(axis=0),
        metric=vectors @ vectors.T / longest**2,
    )
    return model, auc
