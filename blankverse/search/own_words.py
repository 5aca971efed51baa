"""Gives vectors to a writer's own words, with no training.

The encoder is asked what goes with the word, as in `zydeco and ___`. A transformer reads the word
in pieces, and answers with words of its kind. The mean of their vectors stands for it.
"""

from functools import lru_cache

import numpy as np

from blankverse.arrays import Floats
from blankverse.backend import Backend
from blankverse.errors import RequestError
from blankverse.model.bundle import Bundle
from blankverse.model.encoder import TERMS
from blankverse.model.quantization import Int8Table
from blankverse.model.word_table import WordTable
from blankverse.search.index import Search, WordFilter
from blankverse.search.lexicon import Lexicon
from blankverse.search.query import QueryBuilder
from blankverse.text.context import Context
from blankverse.text.tokenizer import tokenize

BONUS = 3.0
"""In logits. A writer is likelier to want their own word than another that fits as well."""
MAX_WORDS = 100
_NEIGHBOURS, _SURPRISE = 12, 0.9
_CACHED_WORDS = 2000


class OwnWords:
    def __init__(
        self, bundle: Bundle, lexicon: Lexicon, backend: Backend, queries: QueryBuilder
    ) -> None:
        self._bundle, self._lexicon = bundle, lexicon
        self._backend, self._queries = backend, queries
        # An editor sends the same words with every keystroke.
        self.lexicon = lru_cache(32)(self._new_lexicon)
        self._estimate = lru_cache(_CACHED_WORDS)(self._estimated_vector)

    def _new_lexicon(self, text: str) -> Lexicon | None:
        """The words of a request's `my_words`, or None if it has none."""
        content, known = self._bundle.language.content, self._lexicon.words
        tokens = (token for token in tokenize(text) if token.key and not content.is_slur(token.key))
        typed = {str(key): text[start:end] for key, start, end in tokens}
        if len(typed) > MAX_WORDS:
            raise RequestError(f"my words has {len(typed)} words. Give at most {MAX_WORDS}.")
        if not typed:
            return None
        spellings, vectors, ranks = [], [], []
        for key, spelling in typed.items():
            if (row := known.row(key)) is None:
                spellings.append(spelling)
                vectors.append(self._estimate(key, spelling[0].isupper()))
            else:
                spellings.append(known.spellings[row] if spelling == key else spelling)
                vectors.append(known.vectors.rows(np.array([row]))[0])
            ranks.append(len(known) if row is None else row)
        table = WordTable(
            spellings,
            list(typed),
            Int8Table.quantize(np.stack(vectors)),
            np.append(known.atypical, True)[ranks],
            np.array(list(map(content.is_profane, typed))),
            known.ranking,
        )
        return Lexicon(self._bundle, table, np.array(ranks).clip(max=len(known) - 1))

    def _estimated_vector(self, key: str, is_name: bool) -> Floats:
        text, encoder, index = f"{key} and ", self._backend.encoder, self._backend.index
        encoded = encoder.encode([Context(f"{text}___", len(text), len(text) + 3)])
        if encoded.shape[1] == len(TERMS):  # The LSTMs cannot read the word, so they are left out.
            encoded = encoded[:, -1:]
        query = self._queries.for_blank(self._queries.terms(encoded)[0], _SURPRISE)
        alike = ~self._lexicon.stop_words & (self._lexicon.names == is_name)
        (hits,) = index.search(
            [Search(query, _NEIGHBOURS, WordFilter(True, alike if alike.any() else None))]
        )
        mean: Floats = self._lexicon.words.vectors.rows(hits.rows).mean(axis=0)
        return mean
