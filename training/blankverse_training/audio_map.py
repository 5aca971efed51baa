"""Places audio-words in a song block that lyrics have shaped, from a few hundred pairs.

Free vectors for 3,000 audio-words would need far more pairs. So each one's vector is a low-rank
linear map of how it sounds, fitted by ridge regression to what each song's lyrics ask for.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler, normalize

from blankverse.arrays import Floats, Ids
from blankverse.audio_words import PATCH_FRAMES, Codebook
from blankverse.bundle import Bundle
from blankverse.features import MFCCS
from blankverse.text import word_key
from blankverse_training.catalogue import Song
from blankverse_training.lyrics import sung_lines

Matrix = NDArray[np.float64]

MIN_PAIRS = 4
_FOLDS = 8
_RANK = 6
_RIDGE = 600.0
_DAMPING = 2.0
"""In mean variances. It keeps the map to the directions in which songs' topics really differ."""
_MIN_TRUST = 0.1
_BOLDNESS = 1.2
"""The default music strength, in multiples of the one that best predicts unseen lyrics."""


class AudioMap(NamedTuple):
    vectors: Floats
    """(audio-words, song block)."""
    auc: float
    """How often a song's audio suits its own lyrics better than another's, by unseen artists."""


def fit_audio_map(
    bundle: Bundle, songs: Sequence[Song], patches: Sequence[Floats], codebook: Codebook
) -> AudioMap:
    audio_words = [codebook.audio_words(song) for song in patches]
    sounds = _sounds(np.concatenate(patches), np.concatenate(audio_words), codebook)
    heard = np.stack([sounds[song].mean(axis=0) for song in audio_words])
    lyrics, covariance = _lyrics(bundle, songs)

    artists = [song.artist.casefold() or str(number) for number, song in enumerate(songs)]
    groups = artists if len(set(artists)) >= _FOLDS else list(map(str, range(len(songs))))
    unseen = np.zeros_like(lyrics)
    for fitted, held in GroupKFold(min(_FOLDS, len(songs))).split(heard, groups=groups):
        unseen[held] = _predict(heard[fitted], lyrics[fitted], covariance, heard[held])
    # The multiple at which the held-out vectors add most to their lyrics' log-likelihood.
    trust = (unseen * lyrics).sum() / max(((unseen @ covariance) * unseen).sum(), 1e-12)
    vectors = _BOLDNESS * max(trust, _MIN_TRUST) * _predict(heard, lyrics, covariance, sounds)
    return AudioMap(vectors.astype(np.float32), _matching_auc(lyrics, unseen))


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


def _lyrics(bundle: Bundle, songs: Sequence[Song]) -> tuple[Matrix, Matrix]:
    """Each song's mean word in the song block, less the average song's; and words' covariance."""
    keys = [word_key(spelling) for spelling in bundle.spellings]
    rows = {key: row for row, key in enumerate(keys)}
    salience = bundle.encoder_weights()["salience"][bundle.vocabulary.ids(keys)]
    uses = sparse.lil_array((len(songs), len(keys)))
    for number, song in enumerate(songs):
        held = sorted({rows[k] for k in chain.from_iterable(sung_lines(song.lyrics)) if k in rows})
        uses[number, held] = salience[held]
    uses = normalize(uses.tocsr(), "l1")
    first = 2 * bundle.manifest.block
    words = bundle.word_vectors.rows()[:, first : first + bundle.manifest.song_block]
    means = uses @ words
    covariance = np.cov(words.T, aweights=uses.sum(axis=0) + 1e-12, bias=True)
    return means - means.mean(axis=0), covariance


def _predict(heard: Matrix, lyrics: Matrix, covariance: Matrix, sounds: Matrix) -> Matrix:
    """Fits songs' sounds to their lyrics, and gives the song vectors of other `sounds`."""
    variances, axes = np.linalg.eigh(covariance)
    damped = variances.clip(min=0) + _DAMPING * variances.mean()
    whitening = axes / np.sqrt(damped)
    scaler = StandardScaler().fit(heard)
    standard = scaler.transform(heard)
    weights = Ridge(_RIDGE).fit(standard, lyrics @ whitening).coef_.T
    moods = np.linalg.svd(standard @ weights, full_matrices=False).Vh[:_RANK]
    # Whitening twice is one Newton step on the softmax's log-likelihood of those lyrics.
    vectors: Matrix = scaler.transform(sounds) @ (weights @ moods.T @ moods @ whitening.T)
    return vectors


def _matching_auc(lyrics: Matrix, vectors: Matrix, most: int = 2000) -> float:
    fits = lyrics[:most] @ vectors[:most].T
    return float((fits.diagonal()[:, None] > fits).sum() / (fits.size - len(fits)))
