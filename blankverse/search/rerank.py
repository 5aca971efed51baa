"""Fetches each blank's best words from the index, and reorders them for variety and freshness."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.phonetics.stress import is_function_word
from blankverse.search.index import Hits, Search, WordFilter, WordIndex
from blankverse.search.lexicon import Lexicon
from blankverse.text.context import Context
from blankverse.text.tokenizer import fold_accents

# In logits. The first three do not apply to stop words.
_SAME_STEM_PENALTY = 1.0
_JUST_USED_PENALTY = 4.0
_IN_LINE_PENALTY = 3.0
"""A transformer is quick to copy a word of the blank's own line. The LSTMs alone are not."""
_COMMON_JUST_USED_PENALTY = 2.0
"""With a transformer, for a stop word that is no function word, such as `light`."""
JUST_USED_WORDS = 40
_MOST_FETCHED_WITH_BONUS = {False: 2000, True: 200}
"""By whether the bonus is small. A large one can lift any allowed word to the top."""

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
    is_bonus_small: bool = False
    """A rhyme's strength is a small bonus. One for metre or for likeness is a large one."""

    def search(self, attempt: int) -> Search:
        count = self.size + self.size // 2 + 2
        if self.bonus is not None:
            among = self.only.among
            allowed = len(self.bonus) if among is None else int(np.count_nonzero(among))
            count = max(count, min(allowed + 1, _MOST_FETCHED_WITH_BONUS[self.is_bonus_small]))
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
        (rows, scores), lexicon, context = hits, shortlist.lexicon, shortlist.context
        if shortlist.bonus is not None:
            scores = scores + self._logit * shortlist.bonus[rows]
        just_used, repeats = set(context.recent_words(JUST_USED_WORDS, fold_accents)), Repeats()
        in_line = set(map(lexicon.stem, _said_once(context) if lexicon.has_transformer else ()))

        def penalty(row: int) -> float:
            key, stem, is_stop_word = lexicon.word(row)
            logits = repeats.penalty({stem: _SAME_STEM_PENALTY}, counts=not is_stop_word)
            if not is_stop_word:
                logits += _JUST_USED_PENALTY * (key in just_used)
                logits += _IN_LINE_PENALTY * (stem in in_line)
            elif lexicon.has_transformer and key in just_used and not is_function_word(key):
                logits += _COMMON_JUST_USED_PENALTY
            return self._logit * logits

        return best_after_penalties(rows, scores, penalty, shortlist.size)


def _said_once(context: Context) -> set[str]:
    """The line's words, less those that it seems about to repeat, as in `hold on, ___ on tight`.

    Those stand beside the blank, or have its neighbours. One function word is too little to share.
    """
    keys, blank = ("^", *context.left, None, *(context.right or ()), "$"), len(context.left) + 1

    def is_echoed(place: int) -> bool:
        shared = [keys[blank + d] or "" for d in (-1, 1) if keys[blank + d] == keys[place + d]]
        return abs(place - blank) == 1 or len(shared) == 2 or not all(map(is_function_word, shared))

    echoed = {keys[place] for place in range(1, len(keys) - 1) if is_echoed(place)}
    return context.own_words(str) - echoed


class Repeats:
    """Counts what the candidates so far have in common, such as a stem."""

    def __init__(self) -> None:
        self._seen = Counter[Hashable]()

    def penalty(self, traits: Mapping[Hashable, float], *, counts: bool = True) -> float:
        """Each trait's weight, times the number of earlier candidates that have it."""
        total = 0.0
        for trait, weight in traits.items():
            total += weight * self._seen[trait]
            self._seen[trait] += counts
        return total


def best_after_penalties(
    items: Ids, scores: Floats, penalty: Callable[[int], float], size: int
) -> Ranked:
    """`penalty` is called in order of score, until no later item could be among the best."""
    order, ranked, best = np.argsort(-scores, kind="stable"), Ranked(), list[float]()
    for item, score in zip(items[order].tolist(), scores[order].tolist(), strict=True):
        if len(best) == size and best[0] >= score:
            break
        ranked.append((item, score - penalty(item)))
        (heapq.heappush if len(best) < size else heapq.heappushpop)(best, ranked[-1][1])
    return sorted(ranked, key=itemgetter(1), reverse=True)[:size]
