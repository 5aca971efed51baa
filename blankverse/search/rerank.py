"""Fetches each blank's best words from the index, and reorders them for variety and freshness."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from blankverse.arrays import Floats
from blankverse.search.index import Hits, Search, WordFilter, WordIndex
from blankverse.search.lexicon import Lexicon
from blankverse.text.context import Context
from blankverse.text.tokenizer import fold_accents

# In logits. Function words get neither penalty.
_SAME_STEM_PENALTY = 1.0
_JUST_USED_PENALTY = 4.0
_JUST_USED_WORDS = 40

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
    """Logits to add to each word. With a bonus, every word that the filter allows is fetched."""

    def search(self, attempt: int) -> Search:
        count = (self.size + self.size // 2 + 2) << attempt
        if self.bonus is not None and self.only.among is not None:
            count = int(self.only.among.sum()) + 1
        return Search(self.query, count, self.only)


class Reranker:
    def __init__(self, index: WordIndex, logit: float) -> None:
        self._index, self._logit = index, logit

    def rank(self, shortlists: Sequence[Shortlist]) -> list[Ranked]:
        """Search for all at once, and again with twice the words wherever that gave too few.

        Penalties only lower scores. So a list is final once its last word still beats every word
        that was not fetched, and its order never depends on its length.
        """
        final, attempt = dict[int, Ranked](), 0
        while pending := [number for number in range(len(shortlists)) if number not in final]:
            searches = [shortlists[number].search(attempt) for number in pending]
            found = zip(pending, searches, self._index.search(searches), strict=True)
            for number, search, hits in found:
                ranked = self.rerank(shortlists[number], hits)
                if len(hits.rows) < search.n or ranked[-1][1] >= hits.scores[-1]:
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
