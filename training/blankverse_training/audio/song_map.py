"""Maps features of a song's music into a song block that was trained on lyrics.

A few hundred songs cannot fit free vectors. So the vector of a song's tags, or of a numeral, is a
low-rank linear map of its features, fitted by ridge regression to each song's lyrics.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.stats import rankdata
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler, normalize

from blankverse.arrays import Floats
from blankverse.model.bundle import Bundle
from blankverse_training.data.catalogue import Song
from blankverse_training.data.lines import sung_lines
from blankverse_training.evaluate.scores import interval

Matrix = NDArray[np.float64]

MIN_SONGS = 4
_FOLDS = 8
_DAMPING = 2.0
"""Added to each variance before whitening, in mean variances. It suppresses noisy directions."""
_MIN_SCALE = 0.1


class Regularization(NamedTuple):
    rank: int
    ridge: float
    gain: float = 1.0
    """Scales the fitted vectors. The fit sees no lines, and a blank in its line may need more."""
    noise_penalty: float = 0.0
    """For each song, the weight of the mean squared change that noise makes to a prediction."""


class SongMap(NamedTuple):
    vectors: Floats
    """(items, song block)."""
    auc: float
    """How often music suits its own lyrics better than another song's, for unseen artists."""
    auc_interval: tuple[float, float]
    newton_step: Matrix
    """From a centred mean of word vectors to the direction that favours those words."""


def fit_song_map(
    bundle: Bundle,
    songs: Sequence[Song],
    music: Matrix,
    items: Matrix,
    regularization: Regularization,
    noise: Matrix | None = None,
) -> SongMap:
    """`music` is (versions, songs, features), and the first version is the original.

    Each row of `items` gets a vector. Each row of `noise` is a change to the features that should
    leave a vector as it is.
    """
    noise = music[0, :0] if noise is None else noise
    lyrics, covariance = lyric_vectors(bundle, songs)
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes / np.sqrt(variances.clip(min=0) + _DAMPING * variances.mean())

    def predict(fitted: NDArray[np.intp] | slice, features: Matrix) -> Matrix:
        standard = (scaler := StandardScaler()).fit_transform(np.vstack(list(music[:, fitted])))
        targets = np.tile(lyrics[fitted] @ whitening, (len(music), 1))
        noise_weight = regularization.noise_penalty * len(lyrics[fitted]) / max(1, len(noise))
        inputs = np.vstack([standard, np.sqrt(noise_weight) * noise / scaler.scale_])
        ridge = Ridge(regularization.ridge, fit_intercept=False)  # The features are centred.
        weights = ridge.fit(inputs, np.pad(targets, ((0, len(noise)), (0, 0)))).coef_.T
        directions = np.linalg.svd(standard @ weights, full_matrices=False).Vh[
            : regularization.rank
        ]
        # Whitening twice is one Newton step on the softmax's log-likelihood of those lyrics.
        vectors: Matrix = scaler.transform(features) @ (
            weights @ directions.T @ directions @ whitening.T
        )
        return vectors

    artists = [song.artist.casefold() or str(number) for number, song in enumerate(songs)]
    groups = np.array(artists if len(set(artists)) >= _FOLDS else range(len(songs)))
    unseen = np.zeros_like(lyrics)
    for fitted, held in GroupKFold(min(_FOLDS, len(songs))).split(lyrics, groups=groups):
        unseen[held] = predict(fitted, music[0, held])
    aucs = song_aucs(unseen, lyrics)
    # The multiple at which the held-out vectors add most to their lyrics' log-likelihood.
    best_scale = (unseen * lyrics).sum() / max(((unseen @ covariance) * unseen).sum(), 1e-12)
    vectors = regularization.gain * max(best_scale, _MIN_SCALE) * predict(slice(None), items)
    auc, step = float(aucs.mean()), whitening @ whitening.T
    return SongMap(vectors.astype(np.float32), auc, interval(aucs, groups), step)


def song_aucs(music: Matrix, lyrics: Matrix) -> NDArray[np.float64]:
    """Each song's AUC: the share of other songs whose music suits its lyrics less than its own."""
    places = (rankdata(music @ words)[song] for song, words in enumerate(lyrics))
    return (np.fromiter(places, np.float64) - 1) / (len(lyrics) - 1)


def lyric_vectors(bundle: Bundle, songs: Sequence[Song]) -> tuple[Matrix, Matrix]:
    """Each song's mean word vector, centred over the songs, and the words' covariance."""
    rows = {word: row for row, word in enumerate(bundle.word_ids.tolist())}
    salience = bundle.text_array("encoder.salience", len(bundle.vocabulary))[bundle.word_ids]
    uses = sparse.lil_array((len(songs), len(rows)))
    for number, song in enumerate(songs):
        ids = bundle.vocabulary.ids(chain.from_iterable(sung_lines(song.lyrics)))
        held = sorted({rows[word] for word in ids if word in rows})
        uses[number, held] = salience[held]
    uses = normalize(uses.tocsr(), "l1")
    words = music_word_vectors(bundle)
    means = uses @ words
    covariance = np.cov(words.T, aweights=uses.sum(axis=0) + 1e-12, bias=True)
    return means - means.mean(axis=0), covariance


def music_word_vectors(bundle: Bundle) -> Floats:
    """The coordinates of each offered word that music's vectors are multiplied with."""
    return bundle.lstm_words.vectors.rows() @ bundle.music_projection.T
