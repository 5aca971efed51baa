"""The catalogue's audio: features on every core, and the codebook of audio-words."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import faiss
import joblib
import librosa
import numpy as np
from tqdm import tqdm

from blankverse.arrays import Floats
from blankverse.audio_words import Codebook, heard_frames, patches
from blankverse.errors import AudioError
from blankverse.feature_cache import FeatureCache
from blankverse.features import FFT_SAMPLES, MEL_BANDS, SAMPLE_RATE
from blankverse.messages import Section
from blankverse.recording import Recording, naming
from blankverse.songs import song_features
from blankverse_training.catalogue import Skip, Song
from blankverse_training.settings import Settings

_PATCHES_PER_CENTROID = range(8, 129)
"""With fewer, the codebook shrinks. With more, it is fitted to a sample."""
_FILES_WORTH_PROCESSES = 50


def mel_filters() -> Floats:
    return librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FFT_SAMPLES, n_mels=MEL_BANDS)


def hear(
    songs: Sequence[Song], cache: FeatureCache, skip: Skip, *, ignore_level: bool
) -> dict[int, Floats]:
    """The MFCC patches of each song that has usable audio, by the song's number."""
    paths = {number: song.audio for number, song in enumerate(songs) if song.audio}
    if not paths:
        return {}
    filters, job = mel_filters(), joblib.delayed(_patches)
    workers = joblib.Parallel(
        -1 if len(paths) >= _FILES_WORTH_PROCESSES else 1, return_as="generator"
    )
    results = workers(job(path, filters, cache, ignore_level) for path in paths.values())
    heard = {}
    progress = tqdm(results, "Listening", len(paths), unit="song")
    for number, result in zip(paths, progress, strict=True):
        if isinstance(result, str):
            skip(result)
        else:
            heard[number] = result
    return heard


def _patches(path: Path, filters: Floats, cache: FeatureCache, ignore_level: bool) -> Floats | str:
    try:
        with naming(path):
            features = song_features(Recording.of(path), filters, cache)
            return patches(heard_frames(features, Section(), ignore_level=ignore_level))
    except AudioError as error:
        return str(error)


def fit_codebook(heard: Mapping[int, Floats], settings: Settings) -> Codebook:
    """k-means++ over all songs' patches, rounded to the precision that a bundle stores."""
    points = np.concatenate(list(heard.values()))
    size = max(1, min(settings.audio_words, len(points) // _PATCHES_PER_CENTROID.start))
    kmeans = faiss.Kmeans(
        points.shape[1],
        size,
        niter=15,
        seed=settings.seed,
        init_method=faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS,
        min_points_per_centroid=1,
        max_points_per_centroid=_PATCHES_PER_CENTROID.stop,
    )
    kmeans.train(points)
    return Codebook(np.asarray(kmeans.centroids, np.float16).astype(np.float32))
