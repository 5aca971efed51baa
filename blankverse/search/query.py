"""Adds music, bias and surprise to an encoder's output, and splits a score into its terms."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from blankverse.arrays import Floats
from blankverse.errors import RequestError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import Softmax
from blankverse.model.word_table import WordTable
from blankverse.request import Request

_COMMON_WORDS = slice(1000)
_COSINE_LOGIT = 0.02
_LISTEN_FREQUENCY_WEIGHT = 1.0
"""Without a line to fit, music alone favours oddities, so `listen` adds some log frequency. The
weight is relative to the standard deviation of the common words' scores."""


class QueryBuilder:
    """Only this class knows that a softmax model's word vectors end with bias and log frequency."""

    def __init__(self, bundle: Bundle, words: WordTable) -> None:
        self._vectors = words.vectors
        self._music_projection = bundle.music_projection
        self._softmax = words.ranking if isinstance(words.ranking, Softmax) else None
        self.logit = 1.0 if self._softmax else _COSINE_LOGIT
        """What one logit is worth in this model's scores. Cosines lie much closer together."""

    def check(self, request: Request) -> None:
        if not self._softmax and (request.surprise is not None or request.theme):
            raise RequestError(
                "This model ranks by cosine, as the paper does. Leave out surprise and theme."
            )

    def terms(self, encoded: Floats, music: Sequence[Floats] = ()) -> Floats:
        """(blanks, terms, word width): the music's term, and then the encoder's."""
        terms = np.zeros((len(encoded), encoded.shape[1] + 1, encoded.shape[2]), np.float32)
        terms[:, 1:] = encoded
        # Music acts on the LSTMs' coordinates, which come first.
        music_terms = terms[:, 0, : self._music_projection.shape[1]]
        for term, song_vector in zip(music_terms, music, strict=False):
            if song_vector.any():
                np.matmul(song_vector, self._music_projection, out=term)
        if not self._softmax:
            norms = np.linalg.norm(terms.sum(axis=1, keepdims=True), axis=2, keepdims=True)
            terms /= norms.clip(min=1e-12)
        return terms

    def for_blank(self, terms: Floats, surprise: float | None) -> Floats:
        query: Floats = terms.sum(axis=0)
        if ranking := self._softmax:
            surprise = ranking.surprise if surprise is None else surprise
            query[-2:] = ranking.bias_unit, -surprise * ranking.frequency_unit
        return query

    def surprise(self, request: Request) -> float:
        """Few rhymes fit a line, so by default no discount lifts the rare ones that do not."""
        if request.surprise is not None:
            return request.surprise
        is_rhyme_list = request.sung_rhyme and not request.phrases
        return self._softmax.surprise if self._softmax and not is_rhyme_list else 0

    def log_frequencies(self, vectors: Floats) -> Floats:
        assert self._softmax
        return vectors[:, -1] * self._softmax.frequency_unit

    def for_music(self, song_vector: Floats) -> Floats:
        query: Floats = song_vector @ self._music_projection
        if ranking := self._softmax:
            spread = np.std(self._vectors.rows(_COMMON_WORDS) @ query)
            query[-1] = _LISTEN_FREQUENCY_WEIGHT * spread * ranking.frequency_unit
        else:
            query /= np.linalg.norm(query).clip(min=1e-12)
        return query

    def contributions(self, vectors: Floats, terms: Floats) -> list[list[float]]:
        """What each term gives each word's score, beyond what it gives an average common word."""
        given = (vectors - self._common_mean) @ terms.T
        rounded: list[list[float]] = given.astype(float).round(3).tolist()
        return rounded

    @cached_property
    def _common_mean(self) -> Floats:
        mean: Floats = self._vectors.rows(_COMMON_WORDS).mean(axis=0)
        return mean
