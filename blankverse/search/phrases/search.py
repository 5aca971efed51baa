"""Finds and scores the phrases for one blank."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.model.lstm_infiller import LstmInfiller, LstmInfillers
from blankverse.phonetics.stress import is_function_word
from blankverse.search.candidates import Prepared
from blankverse.search.index import Search, WordFilter, WordIndex
from blankverse.search.phrases.beam import beam_search
from blankverse.search.phrases.constraints import Constraints
from blankverse.search.phrases.pool import Pool, first_words
from blankverse.search.scorer import Scorer
from blankverse.text.draft import Gap

# The encoder is asked about each place of three blanks in a row, and about the blank as one word.
_PLACES = ((0, 3), (1, 3), (2, 3), (0, 1))
_FIRST, _MIDDLE, _LAST, _ALONE = range(4)
_FOUND_WORDS = (250, 150, 400, 60)
# These weights were fitted to the last words of `valid` lines. The encoder counts by how far its
# log-probability at a place differs from that of the LSTMs alone.
_FORWARD, _BACKWARD = 0.7, 0.4
_GUIDANCE = np.array([0.8, 0.5, 0.6, 1.0], np.float32)
_RESCORED_ENDINGS = 6
_SURPRISE_SHARE = 0.4
"""At full strength, a discount on every word would leave no function words."""
_ONE_WORD_PENALTY = 2.5
"""Few long words meet a number of syllables, so each seems likelier than it is."""
_LENGTH_BONUSES = (0, 4.5, 7, 9, 10.5)
"""With no number of syllables to meet, these keep the shortest phrases from filling a list."""


class Phrase(NamedTuple):
    words: tuple[int, ...]
    """Places in the pool."""
    score: float
    first_word: float
    """The first word's log-probability before the others, as the score counts it."""


class PhraseSearch:
    def __init__(self, scorer: Scorer, index: WordIndex, asked: Prepared, gap: Gap) -> None:
        self._scorer, self._asked, self._gap = scorer, asked, gap
        contexts = [
            gap.context.between(["___"] * at, ["___"] * (of - 1 - at)) for at, of in _PLACES
        ]
        self._terms = scorer.terms(contexts, asked.music)
        self._surprise = scorer.queries.surprise(asked.request)
        self.pool = Pool(asked, gap, self._found_words(index))
        self.constraints = Constraints(asked.request, gap.metre, self.pool)

    def phrases(self, infillers: LstmInfillers) -> list[Phrase]:
        if not len(pool := self.pool):
            return []
        infiller = infillers.for_blank(self._gap.context, pool.vectors, pool.known_rows)
        plain = np.stack([infiller.place_log_probs(*place) for place in _PLACES])
        guidance = _GUIDANCE[:, None] * (self._scorer.among(self._terms, pool.vectors) - plain)
        lengths = (self._of_length(n, infiller, guidance) for n in self.constraints.lengths)
        return self._rescored([each for own in lengths for each in own if self._is_fit(each.words)])

    def contributions(self, words: Sequence[int]) -> list[float]:
        """What each term of the query gave to the words, each at its place."""
        given = [
            self._scorer.queries.contributions(self.pool.vectors[[word]], self._terms[place])[0]
            for word, place in zip(words, _places(len(words)), strict=True)
        ]
        sums: list[float] = np.sum(given, axis=0).round(3).tolist()
        return sums

    def _found_words(self, index: WordIndex) -> list[Ids]:
        request, (lexicon, matches) = self._asked.request, self._asked.known
        queries = (self._scorer.queries.for_blank(each, self._surprise) for each in self._terms)
        filters = (first_words(lexicon, request), None, matches.words, matches.words)
        searches = [
            Search(query, n, WordFilter(request.explicit, among))
            for query, n, among in zip(queries, _FOUND_WORDS, filters, strict=True)
            if among is None or among.any()
        ]
        return [hits.rows for hits in index.search(searches)]

    @cached_property
    def _word_bonuses(self) -> Floats:
        frequencies = self._scorer.queries.log_frequencies(self.pool.vectors)
        discount = _SURPRISE_SHARE * self._surprise
        bonuses: Floats = self.pool.bonuses - discount * (frequencies - np.median(frequencies))
        return bonuses

    def _of_length(self, length: int, infiller: LstmInfiller, guidance: Floats) -> Iterator[Phrase]:
        likeness, constraints = self.pool.likeness, self.constraints
        alike = likeness.max(axis=0, initial=0)
        logits = guidance[_places(length)] + self._word_bonuses + alike
        phrases, backward, scores = beam_search(infiller, constraints, logits)
        if not len(phrases):
            return
        scores += _BACKWARD * backward.sum(axis=1) + _FORWARD * infiller.forward_log_probs(phrases)
        scores += constraints.check_mosaics(phrases)
        # Each replaced word counts once, however many words of the phrase are like it.
        scores += likeness[:, phrases].max(axis=2).sum(axis=0) - alike[phrases].sum(axis=1)
        if not constraints.syllables:
            replaced = len((self._gap.replaces or "").split())
            scores += _LENGTH_BONUSES[length - 1] - (replaced and abs(length - replaced))
        elif length == 1:
            scores -= _ONE_WORD_PENALTY
        first = backward[:, 0] + guidance[_FIRST, phrases[:, 0]]
        for row in np.flatnonzero(np.isfinite(scores)).tolist():
            yield Phrase(tuple(phrases[row].tolist()), float(scores[row]), float(first[row]))

    def _is_fit(self, words: Sequence[int]) -> bool:
        """It does not stutter, say what it replaces, or spell a barred word in two parts."""
        pool, context, lexicon = self.pool, self._gap.context, self._asked.known.lexicon
        keys = [pool.words[word].key for word in words]
        stems = [pool.words[word].stem for word in words if pool.is_content[word]]
        if len(set(stems)) < len(stems):
            return False
        if keys[0] in context.left[-1:] or keys[-1] in (context.right or ())[:1]:
            return False
        old = (self._gap.replaces or "").split()
        old_stems = {lexicon.stem(key) for key in old if not is_function_word(key)}
        if keys == old or (old_stems and old_stems <= set(stems)):
            return False
        joined, content = list(map("".join, pairwise(keys))), lexicon.language.content
        is_profane = not self._asked.request.explicit and any(map(content.is_profane, joined))
        return not (is_profane or any(map(content.is_slur, joined)))

    def _rescored(self, phrases: Sequence[Phrase]) -> list[Phrase]:
        """The encoder reads the best endings in their line, and judges the word before each."""
        best = sorted(phrases, key=lambda phrase: -phrase.score)
        endings = list(dict.fromkeys(p.words[1:] for p in best if p.words[1:]))[:_RESCORED_ENDINGS]
        if not endings:
            return best
        contexts = [
            self._gap.context.between([], list(map(self.pool.spelling, e))) for e in endings
        ]
        terms = self._scorer.terms(contexts, self._asked.music)
        judged = dict(zip(endings, self._scorer.among(terms, self.pool.vectors), strict=True))
        for number, (words, score, first_word) in enumerate(best):
            if words[1:] in judged:
                log_prob = float(judged[words[1:]][words[0]])
                best[number] = Phrase(words, score + log_prob - first_word, log_prob)
        return best


def _places(length: int) -> list[int]:
    return [_FIRST, *[_MIDDLE] * (length - 2), _LAST] if length > 1 else [_ALONE]
