"""Fills blanks from one table of words: encode, search, rerank and reply."""

import heapq
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from blankverse.arrays import Floats
from blankverse.backend import Backend
from blankverse.messages import Blank, Suggestion
from blankverse.model.bundle import Bundle
from blankverse.phonetics.stress import FUNCTION_WORDS
from blankverse.request import Request
from blankverse.search import own_words
from blankverse.search.candidates import Candidates, Prepared
from blankverse.search.index import Hits, Search, WordFilter
from blankverse.search.lexicon import Lexicon
from blankverse.search.phrases.ranker import PhraseRanker
from blankverse.search.query import QueryBuilder
from blankverse.search.rerank import Ranked, Reranker, Shortlist
from blankverse.text.context import Context
from blankverse.text.draft import Gap
from blankverse.text.tokenizer import word_key

_FILLERS = FUNCTION_WORDS | frozenset(
    """o oh ooh ah aah uh huh ha hey yo yeah yes whoa woo hoo la na da mm hmm ye y'all c'mon i'ma
    let's what's won't can't don't ain't""".split()
)
"""Some music favours these, but they tell a writer nothing."""


class Ranker:
    def __init__(self, bundle: Bundle, lexicon: Lexicon, backend: Backend) -> None:
        self._bundle, self.backend, self.lexicon = bundle, backend, lexicon
        self._queries = QueryBuilder(bundle, lexicon.words)
        self._reranker = Reranker(backend.index, self._queries.logit)
        self._own_words = own_words.OwnWords(bundle, self.lexicon, backend, self._queries)

    def prepare(self, request: Request, music: Floats) -> Prepared:
        self._queries.check(request)
        if request.phrases:
            _ = self._phrases  # A model that gives none must fail this request, and not its batch.
        known = Candidates(self.lexicon, self.lexicon.matching(request))
        own = self._own_words.lexicon(request.my_words) if request.my_words else None
        return Prepared(
            request, music, known, Candidates(own, own.matching(request)) if own else None
        )

    def fill(self, gaps: Sequence[tuple[Prepared, Gap]]) -> list[Blank]:
        for_words = [(asked, gap) for asked, gap in gaps if not asked.request.phrases]
        filled = iter(self._fill_with_words(for_words) if for_words else ())
        return [
            self._phrases.fill(asked, gap) if asked.request.phrases else next(filled)
            for asked, gap in gaps
        ]

    @cached_property
    def _phrases(self) -> PhraseRanker:
        return PhraseRanker(self._bundle, self.lexicon, self.backend)

    def _fill_with_words(self, gaps: Sequence[tuple[Prepared, Gap]]) -> list[Blank]:
        """All gaps share one call to the encoder and, as a rule, one to the index."""
        # A page asks for one blank twice, with its music and without.
        places: dict[Context, int] = {}
        rows = [places.setdefault(gap.context, len(places)) for _, gap in gaps]
        encoded = self.backend.encoder.encode(list(places))[rows]
        terms = self._queries.terms(encoded, [asked.music for asked, _ in gaps])
        shortlists = [
            self._shortlist(asked.request, asked.known, gap, each)
            for (asked, gap), each in zip(gaps, terms, strict=True)
        ]
        found = zip(gaps, terms, self._reranker.rank(shortlists), strict=True)
        return [self._blank(*gap, each, ranked) for gap, each, ranked in found]

    def favoured(self, song_vector: Floats, n: int, explicit: bool) -> list[Suggestion]:
        """The words that music favours, whatever the line."""
        among = ~self.lexicon.stop_words
        among[[r for r in map(self.lexicon.words.row, _FILLERS) if r is not None]] = False
        only = WordFilter(explicit, among)
        (hits,) = self.backend.index.search([Search(self._queries.for_music(song_vector), n, only)])
        return list(
            map(self.lexicon.suggestion, hits.rows.tolist(), hits.scores.tolist(), strict=True)
        )

    def _shortlist(self, request: Request, words: Candidates, gap: Gap, terms: Floats) -> Shortlist:
        (among, bonus), size = words.for_gap(request, gap), request.offset + request.n
        query = self._queries.for_blank(terms, self._queries.surprise(request))
        only = WordFilter(request.explicit, among)
        is_bonus_small = not (gap.metre or gap.replaces)
        return Shortlist(words.lexicon, query, only, size, gap.context, bonus, is_bonus_small)

    def _blank(self, asked: Prepared, gap: Gap, terms: Floats, ranked: Ranked) -> Blank:
        request, count, lowest = asked.request, len(ranked), ranked[-1][1] if ranked else 1.0
        if asked.own:
            own = self._suggestions(
                asked.own, self._rank_own(request, asked.own, gap, terms), terms
            )
            merged = _merged(own, self._suggestions(asked.known, ranked, terms))
            page, count = merged[request.offset :][: request.n], len(merged)
            lowest = merged[-1].score if merged else lowest
        else:
            page = self._suggestions(asked.known, ranked[request.offset :], terms)
        unranked = []
        if len(page) < request.n:
            score = round(lowest - 1, 4)
            unranked = self.lexicon.unranked_rhymes(request, score, gap.replaces, len(gap.metre))
            if asked.own:
                own_words = asked.own.lexicon.words
                unranked = [each for each in unranked if own_words.row(each.word) is None]
            page += unranked[max(0, request.offset - count) :][: request.n - len(page)]
        cause = asked.known.matches.emptied_by or ("fit_line" if gap.metre else None)
        return Blank(gap.start, gap.end, page, None if count or unranked else cause)

    def _rank_own(self, request: Request, own: Candidates, gap: Gap, terms: Floats) -> Ranked:
        """They are too few to need an index."""
        shortlist = self._shortlist(request, own, gap, terms)
        among = shortlist.only.among
        rows = np.flatnonzero(own.lexicon.allowed(request) if among is None else among)
        scores = own.lexicon.words.vectors.rows(rows) @ shortlist.query
        scores += own_words.BONUS * self._queries.logit
        return self._reranker.rerank(shortlist, Hits(rows, scores))

    def _suggestions(self, words: Candidates, ranked: Ranked, terms: Floats) -> list[Suggestion]:
        lexicon, matches = words
        vectors = lexicon.words.vectors.rows(np.array([row for row, _ in ranked], np.int64))
        given = zip(ranked, self._queries.contributions(vectors, terms), strict=True)
        return [lexicon.suggestion(row, score, matches, each) for (row, score), each in given]


def _merged(*lists: list[Suggestion]) -> list[Suggestion]:
    """A word that is in several lists keeps its best place."""
    best: dict[str, Suggestion] = {}
    for suggestion in heapq.merge(*lists, key=lambda each: -each.score):
        best.setdefault(word_key(suggestion.word), suggestion)
    return list(best.values())
