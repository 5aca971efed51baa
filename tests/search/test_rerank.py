"""The reranker against its definition, applied to every word at once."""

import numpy as np
import pytest

from blankverse.search.index import Hits, WordFilter
from blankverse.search.lexicon import Lexicon
from blankverse.search.rerank import Reranker, Shortlist
from blankverse.text.context import Context

FORMS = "burns burned burning burn burnin'".split()
OTHERS = "velvet lantern harbor".split()


class FixedIndex:
    """Finds the same words for any query: each scores 0.1 less than the one before."""

    def __init__(self, rows):
        self._hits = Hits(np.array(rows), -0.1 * np.arange(len(rows), dtype=np.float32))

    def search(self, searches):
        return [Hits(*(column[: search.n] for column in self._hits)) for search in searches]


@pytest.mark.parametrize("size", [1, 2, 3, 8])
def test_each_further_form_loses_a_logit_and_a_word_just_used_four(shipped, size):
    spellings = shipped.bundle.lstm_words.spellings
    index = FixedIndex([spellings.index(word) for word in [*FORMS, *OTHERS]])
    lexicon = Lexicon(shipped.bundle, shipped.bundle.lstm_words)
    shortlist = Shortlist(lexicon, None, WordFilter(), size, Context("velvet\n___", 7, 10))
    (ranked,) = Reranker(index, 1.0).rank([shortlist])
    expected = {"burns": 0, "lantern": -0.6, "harbor": -0.7, "burned": -1.1, "burning": -2.2}
    expected |= {"burn": -3.3, "burnin'": -4.4, "velvet": -4.5}
    found = [(spellings[row], round(score, 4)) for row, score in ranked]
    assert found == list(expected.items())[:size]
