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
            raise RequestError(
                "This model ranks by cosine, so it gives no probabilities and no phrases."
            )
        self._encoder, self._words = encoder, words
        self.queries = QueryBuilder(bundle, words)

    def log_probs(self, contexts: Sequence[Context], music: Floats | None = None) -> Floats:
        """(contexts, offered words): the log-softmax of the logits, with no surprise or penalty."""
        return self.among(self.terms(contexts, music), self._words.vectors.rows())

    def terms(self, contexts: Sequence[Context], music: Floats | None) -> Floats:
        song_vectors = [] if music is None else [music] * len(contexts)
        return self.queries.terms(self._encoder.encode(contexts), song_vectors)

    def among(self, terms: Floats, vectors: Floats) -> Floats:
        """(contexts, vectors): the log-probabilities, if the word is one of these."""
        queries = np.stack([self.queries.for_blank(each, 0) for each in terms])
        # Unlike `@`, this leaves BLAS's threads asleep, and the cores to the transformer.
        logits: Floats = np.vecdot(vectors[:, None], queries).T
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits
