"""Normalised log-probabilities. Unlike a list's scores, they compare and add across contexts."""

from collections.abc import Sequence

import numpy as np

from blankverse.arrays import Floats
from blankverse.errors import RequestError
from blankverse.model.bundle import Bundle
from blankverse.model.encoder import Encoder
from blankverse.model.manifest import Softmax
from blankverse.model.word_table import WordTable
from blankverse.search.query import QueryBuilder
from blankverse.text.context import Context


class Scorer:
    def __init__(self, bundle: Bundle, words: WordTable, encoder: Encoder) -> None:
        if not isinstance(words.ranking, Softmax):
            raise RequestError("This model ranks by cosine, so it gives no probabilities.")
        self._encoder = encoder
        self._queries = QueryBuilder(bundle, words)
        self._vectors = words.vectors.rows()

    def log_probs(self, contexts: Sequence[Context], music: Floats | None = None) -> Floats:
        """(contexts, offered words): the log-softmax of the logits, with no surprise or penalty."""
        song_vectors = [] if music is None else [music] * len(contexts)
        terms = self._queries.terms(self._encoder.encode(contexts), song_vectors)
        logits = np.stack([self._queries.for_blank(each, 0) for each in terms]) @ self._vectors.T
        logits -= logits.max(axis=1, keepdims=True)
        log_probs: Floats = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return log_probs
