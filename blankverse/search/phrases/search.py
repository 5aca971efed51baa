"""Finds and scores the phrases for one blank."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property, lru_cache
from itertools import pairwise, starmap

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.model.lstm_infiller import LstmInfiller, LstmInfillers
from blankverse.model.onnx_graph import THREADS
from blankverse.phonetics.g2p import is_pronounceable, pronounce
from blankverse.phonetics.phones import is_vowel
from blankverse.phonetics.stress import is_function_word
from blankverse.search.candidates import Prepared
from blankverse.search.index import Search, WordFilter, WordIndex
from blankverse.search.phrases.beam import beam_search
from blankverse.search.phrases.constraints import Constraints
from blankverse.search.phrases.pool import Pool, first_words
from blankverse.search.phrases.rescoring import Phrase, Slot, rescored
from blankverse.search.scorer import Scorer
from blankverse.text.content_filter import ContentFilter
from blankverse.text.context import Keys
from blankverse.text.draft import Gap

# The encoder is asked about each place of three blanks in a row, and about the blank as one word.
_PLACES = ((0, 3), (1, 3), (2, 3), (0, 1))
_FIRST, _MIDDLE, _LAST, _ALONE = range(4)
_FOUND_WORDS = (250, 150, 400, 60)
_BEAM_WIDTH = {False: 64, True: 40}
"""By whether there is a transformer, which takes half of the time that a list may."""
# These weights were fitted to model-labelled phrases and to the last words of `valid` lines
# together. The encoder counts by how far its log-probability at a place differs from the LSTMs'.
_FORWARD, _BACKWARD = 0.77, 0.43
_GUIDANCE = np.array([1.0, 0.7, 1.0, 1.0], np.float32)
_ESTIMATE_SLOPE, _ESTIMATE_OFFSET = 0.77, -0.5
"""From the right LSTM's log-probability of a word to what the encoder is expected to give it."""
_CONTENT_WORD_BONUS = 0.65
"""Function words are the likeliest way to fill a given number of syllables, but say nothing."""
_SURPRISE_SHARE = {False: 0.25, True: 0.1}
"""By whether there is a number of syllables, which few phrases that make sense meet. At full
strength, a discount on every word would leave no function words."""
_ONE_WORD_PENALTY = 2.0
"""Few long words meet a number of syllables, so each seems likelier than it is."""
_LENGTH_BONUSES = (0, 3.5, 5.6, 6.6, 7.2)
"""With no number of syllables to meet, these keep the shortest phrases from filling a list."""
_OTHER_LENGTH_PENALTY = 1.5
"""For each word more or fewer than the phrase that is replaced has."""
_LONE_FUNCTION_WORD_PENALTY = 3.0
"""`and` or `but` fits many a blank, but is not what a writer who asks for phrases wants."""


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

        def of_length(length: int) -> list[Phrase]:
            found = self._of_length(length, infiller, guidance)
            return [each for each in found if self._is_fit(each.words)]

        with ThreadPoolExecutor(THREADS) as threads:  # The longest search starts first.
            lengths = reversed(self.constraints.lengths)
            searches = [threads.submit(copy_context().run, of_length, n) for n in lengths]
        fit = [each for search in reversed(searches) for each in search.result()]
        return rescored(fit, self._judge) if pool.has_transformer else fit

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
        discount = _SURPRISE_SHARE[bool(self.constraints.syllables)] * self._surprise
        bonuses: Floats = self.pool.bonuses - discount * (frequencies - np.median(frequencies))
        if self.constraints.syllables:
            bonuses += _CONTENT_WORD_BONUS * np.array(self.pool.is_content)
        return bonuses

    def _of_length(self, length: int, infiller: LstmInfiller, guidance: Floats) -> Iterator[Phrase]:
        likeness, constraints = self.pool.likeness, self.constraints
        alike = likeness.max(axis=0, initial=0)
        logits = guidance[_places(length)] + self._word_bonuses + alike
        width = _BEAM_WIDTH[self.pool.has_transformer]
        phrases, backward, scores = beam_search(infiller, constraints, logits, width)
        if not len(phrases):
            return
        scores += _BACKWARD * backward.sum(axis=1) + _FORWARD * infiller.forward_log_probs(phrases)
        scores += constraints.check_mosaics(phrases)
        # Each replaced word counts once, however many words of the phrase are like it.
        scores += likeness[:, phrases].max(axis=2).sum(axis=0) - alike[phrases].sum(axis=1)
        if not constraints.syllables:
            replaced = len((self._gap.replaces or "").split())
            scores += _LENGTH_BONUSES[length - 1]
            scores -= _OTHER_LENGTH_PENALTY * (replaced and abs(length - replaced))
            if length == 1:
                scores -= (
                    _LONE_FUNCTION_WORD_PENALTY * ~np.array(self.pool.is_content)[phrases[:, 0]]
                )
        elif length == 1:
            scores -= _ONE_WORD_PENALTY
        estimates = _ESTIMATE_SLOPE * backward + _ESTIMATE_OFFSET
        for row in np.flatnonzero(np.isfinite(scores)).tolist():
            yield Phrase(tuple(phrases[row].tolist()), float(scores[row]), estimates[row].tolist())

    def _is_fit(self, words: Sequence[int]) -> bool:
        """It has no stutter or wrong article, is not what it replaces, and hides no barred word."""
        pool, (before, after), (old, old_stems) = self.pool, self._neighbours, self._replaced
        keys = [pool.words[word].key for word in words]
        stems = [pool.words[word].stem for word in words if pool.is_content[word]]
        if len(set(stems)) < len(stems) or keys[0] in before or keys[-1] in after:
            return False
        if keys == old or (old_stems and old_stems <= set(stems)):
            return False
        language, explicit = self._asked.known.lexicon.language, self._asked.request.explicit
        if language.has_dictionary and any(starmap(_is_wrong_article, pairwise([*keys, *after]))):
            return False
        return not any(_is_barred(a + b, language.content, explicit) for a, b in pairwise(keys))

    @cached_property
    def _neighbours(self) -> tuple[Keys, Keys]:
        """The word on each side of the blank, if there is one."""
        return self._gap.context.left[-1:], (self._gap.context.right or ())[:1]

    @cached_property
    def _replaced(self) -> tuple[list[str], set[str]]:
        """The keys of the words in brackets, and the stems of their content words."""
        keys, stem = (self._gap.replaces or "").split(), self._asked.known.lexicon.stem
        return keys, {stem(key) for key in keys if not is_function_word(key)}

    def _judge(self, slots: Sequence[Slot]) -> Floats:
        """The line alone takes half the time to read, and the guidance has counted the verse."""
        line, spelling = self._gap.context.line_alone(), self.pool.spelling
        contexts = [
            line.between(["___"] * slot.blanks_before, list(map(spelling, slot.ending)))
            for slot in slots
        ]
        return self._scorer.among(self._scorer.terms(contexts, None), self.pool.vectors)


@lru_cache(maxsize=2**14)
def _is_barred(key: str, content: ContentFilter, explicit: bool) -> bool:
    return content.is_slur(key) or (not explicit and content.is_profane(key))


def _is_wrong_article(key: str | None, following: str | None) -> bool:
    if key not in ("a", "an") or not following or not is_pronounceable(following):
        return False
    return all(is_vowel(sound.phones[0]) == (key == "a") for sound in pronounce(following))


def _places(length: int) -> list[int]:
    return [_FIRST, *[_MIDDLE] * (length - 2), _LAST] if length > 1 else [_ALONE]
