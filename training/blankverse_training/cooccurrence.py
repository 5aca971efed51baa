"""Starting vectors from word counts: a minute's work gives rare words what epochs would not."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from blankverse.vocabulary import EDGE
from blankverse_training.corpus import Corpus

_NEIGHBOURS = (-2, -1, 1, 2)
_NEIGHBOUR_WORDS = 4000
"""The commonest words, whose exact place beside a word tells its grammar."""
_TOPIC_WINDOW = 6
_TOPIC_WORDS = slice(100, 8000)
"""Words whose mere nearness tells a word's meaning."""
_CATALOGUE_WEIGHT = 3.0
_RARE_PAIR_SHRINK = 1.0


def starting_vectors(corpus: Corpus, width: int, seed: int) -> NDArray[np.float32]:
    """(words, at most width) unit rows: the SVD of positive pointwise mutual information."""
    words = len(corpus.vocabulary)
    tokens = np.insert(corpus.tokens, corpus.line_starts, EDGE).astype(np.int32)
    weights = np.ones(len(tokens), np.float32)
    catalogue_lines = np.searchsorted(corpus.line_songs, corpus.catalogue_songs)
    weights[: corpus.line_starts[catalogue_lines] + catalogue_lines] = _CATALOGUE_WEIGHT

    def pairs(distance: int) -> sparse.csr_array:
        """How often the column's word stands `distance` places after the row's."""
        places = (tokens[:-distance], tokens[distance:])
        return sparse.coo_array((weights[:-distance], places), (words, words)).tocsr()

    following = {distance: pairs(distance) for distance in range(1, _TOPIC_WINDOW + 1)}
    near: sparse.csr_array = sum(following.values())
    tables = [following[d] if d > 0 else following[-d].T.tocsr() for d in _NEIGHBOURS]
    tables = [table[:, :_NEIGHBOUR_WORDS] for table in tables]
    tables.append((near + near.T)[:, _TOPIC_WORDS])
    information = normalize(sparse.hstack([_ppmi(table) for table in tables], format="csr"))
    rank = min(width, *information.shape)
    vectors, strengths, _ = randomized_svd(information, rank, n_iter=2, random_state=seed)
    vectors = vectors * np.sqrt(strengths)
    unit: NDArray[np.float32] = normalize(vectors - vectors.mean(axis=0)).astype(np.float32)
    return unit


def _ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    table = counts.tocoo()
    contexts = counts.sum(axis=0) ** 0.75
    chance = counts.sum(axis=1)[table.row] * contexts[table.col] / contexts.sum()
    trust = table.data / (table.data + _RARE_PAIR_SHRINK)
    table.data = (np.log(table.data / chance).clip(min=0) * trust).astype(np.float32)
    table.eliminate_zeros()
    return table.tocsr()
