"""Fetches each blank's best words from the index, and reorders them for variety and freshness."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.search.index import Hits, Search, WordFilter, WordIndex
from blankverse.search.lexicon import Lexicon
from blankverse.text.context import Context
from blankverse.text.tokenizer import fold_accents

# In logits. Function words get neither penalty.
_SAME_STEM_PENALTY = 1.0
_JUST_USED_PENALTY = 4.0
_JUST_USED_WORDS = 40
_MIN_FETCHED_WITH_BONUS = 330
"""Enough for all the close replacements of a word, and for most lists of sung rhymes."""

Ranked = list[tuple[int, float]]
"""Rows of the word vectors with their scores, the best first."""


class Shortlist(NamedTuple):
    """What one blank asks for."""

    lexicon: Lexicon
    query: Floats
    only: WordFilter
    size: int
    """How many words lie up to the end of the requested page."""
    context: Context
    bonus: Floats | None = None
    """Logits to add to each word that `only.among` allows."""

    def search(self, attempt: int) -> Search:
        count = self.size + self.size // 2 + 2
        if self.bonus is not None:
            count = max(count, _MIN_FETCHED_WITH_BONUS)
        return Search(self.query, count << attempt, self.only)

    def largest_bonus(self, without: Ids) -> float:
        if self.bonus is None or self.only.among is None:
            return 0.0
        others = self.only.among.copy()
        others[without] = False
        return float(self.bonus[others].max(initial=-np.inf))


class Reranker:
    def __init__(self, index: WordIndex, logit: float) -> None:
        self._index, self._logit = index, logit

    def rank(self, shortlists: Sequence[Shortlist]) -> list[Ranked]:
        """Search for all at once, and again with twice the words wherever that gave too few.

        Penalties only lower scores. So a list is final once its last word beats every word that
        was not fetched, whatever its bonus, and the order never depends on the list's length.
        """
        final, attempt = dict[int, Ranked](), 0
        while pending := [number for number in range(len(shortlists)) if number not in final]:
            searches = [shortlists[number].search(attempt) for number in pending]
            found = zip(pending, searches, self._index.search(searches), strict=True)
            for number, search, hits in found:
                ranked = self.rerank(shortlists[number], hits)
                bonus = self._logit * shortlists[number].largest_bonus(without=hits.rows)
                if len(hits.rows) < search.n or ranked[-1][1] >= hits.scores[-1] + bonus:
                    final[number] = ranked
            attempt += 1
        return [final[number] for number in range(len(shortlists))]

    def rerank(self, shortlist: Shortlist, hits: Hits) -> Ranked:
        scores, ranked, stems_above = hits.scores, Ranked(), dict[str, int]()
        if shortlist.bonus is not None:
            scores = scores + self._logit * shortlist.bonus[hits.rows]
        just_used = set(shortlist.context.recent_words(_JUST_USED_WORDS, fold_accents))
        for row, score in _best_first(list(zip(hits.rows.tolist(), scores.tolist(), strict=True))):
            word = shortlist.lexicon.word(row)
            above = stems_above.get(word.stem, 0)
            repeated = word.is_content_word and word.key in just_used
            penalty = _SAME_STEM_PENALTY * above + _JUST_USED_PENALTY * repeated
            ranked.append((row, score - self._logit * penalty))
            stems_above[word.stem] = above + word.is_content_word
        return _best_first(ranked)[: shortlist.size]


def _best_first(words: Ranked) -> Ranked:
    return sorted(words, key=itemgetter(1), reverse=True)
