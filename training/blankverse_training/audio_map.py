"""Places audio-words in the song block, by how each one sounds."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from blankverse.arrays import Floats, Ids
from blankverse.audio_words import PATCH_FRAMES, Codebook
from blankverse.bundle import Bundle
from blankverse.features import MFCCS
from blankverse_training.catalogue import Song
from blankverse_training.song_map import Matrix, Restraint, SongMap, fit_song_map

_RESTRAINT = Restraint(rank=6, ridge=600.0, boldness=1.2)


def fit_audio_map(
    bundle: Bundle, songs: Sequence[Song], patches: Sequence[Floats], codebook: Codebook
) -> SongMap:
    audio_words = [codebook.audio_words(song) for song in patches]
    sounds = _sounds(np.concatenate(patches), np.concatenate(audio_words), codebook)
    heard = np.stack([sounds[song].mean(axis=0) for song in audio_words])
    return fit_song_map(bundle, songs, heard, sounds, _RESTRAINT)


def _sounds(patches: Floats, audio_words: Ids, codebook: Codebook) -> Matrix:
    """Each audio-word's mean spectrum, spread and rate of change, over the patches that it names.

    Its centroid alone would not do: averaging has smoothed the spread and the change away.
    """
    frames = np.concatenate([patches, codebook.centroids]).reshape(-1, PATCH_FRAMES, MFCCS)
    members = np.concatenate([audio_words, np.arange(len(codebook.centroids))])
    weights = np.where(np.arange(len(members)) < len(patches), 1, 1e-6)  # For one that names none.
    spread, change = frames.std(axis=1), np.abs(np.diff(frames, axis=1)).mean(axis=1)
    described = np.hstack([frames.mean(axis=1), np.log(spread + 0.5), np.log(change + 0.5)])
    membership = sparse.csr_array((weights, (members, np.arange(len(members)))))
    means: Matrix = normalize(membership, "l1") @ described
    return means
