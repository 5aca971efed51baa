"""One blank's search, and what is done with its hits: likeness, variety and paging."""

from dataclasses import dataclass

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.index import Hits, Search, WordFilter
from blankverse.lexicon import family

# In logits. A cosine model's scores lie closer together, which `Ranking.unit` allows for.
_RELATIVE_PENALTY = 2.0
_JUST_USED_PENALTY = 1.5
_LIKENESS_WEIGHT = 14.0


@dataclass
class Ranking:
    query: Floats
    only: WordFilter
    wanted: int
    """The words up to the end of the page."""
    used: set[str]
    """The families of the words in the line and just before it."""
    unit: float
    likeness: Floats | None = None
    """Every word's cosine with the one to be replaced. The filter then keeps the likest."""

    def __post_init__(self) -> None:
        self._fetch = self.wanted + self.wanted // 2 + 2
        if self.likeness is not None and self.only.among is not None:
            self._fetch = int(self.only.among.sum()) + 1

    @property
    def search(self) -> Search:
        return Search(self.query, self._fetch, self.only)

    def settle(self, hits: Hits, spellings: list[str], grammar: int) -> bool:
        """Sets `rows` and `scores`. False if a word not yet fetched might still belong in them.

        Penalties only lower scores, so every page of a list agrees with every other.
        """
        scores = hits.scores.astype(np.float64)
        if self.likeness is not None:
            scores += self.unit * _LIKENESS_WEIGHT * self.likeness[hits.rows]
        order, penalties, seen = np.argsort(-scores, kind="stable"), [], dict[str, int]()
        for row in hits.rows[order].tolist():
            relatives = family(spellings[row])
            above = seen.get(relatives, 0)
            just_used = row >= grammar and relatives in self.used
            penalties.append(_RELATIVE_PENALTY * above + _JUST_USED_PENALTY * just_used)
            seen[relatives] = above + (row >= grammar)
        scores[order] -= self.unit * np.array(penalties)
        best = np.argsort(-scores, kind="stable")[: self.wanted]
        self.rows: Ids = hits.rows[best]
        self.scores: list[float] = scores[best].tolist()
        complete = len(hits.rows) < self._fetch or self.scores[-1] >= hits.scores[-1]
        self._fetch *= 2
        return bool(complete)
