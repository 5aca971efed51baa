"""What is known about each word that a bundle offers: its stem, sound, rarity and neighbours."""

import math
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Ids, Mask
from blankverse.messages import Suggestion
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import Softmax
from blankverse.model.quantization import Int8Table
from blankverse.model.word_table import WordTable
from blankverse.phonetics.filters import (
    NO_FILTERS,
    FilterIndex,
    Matches,
    dictionary_words,
    rhyme_filters,
)
from blankverse.phonetics.g2p import is_pronounceable, pronounce
from blankverse.phonetics.stress import syllable_counts
from blankverse.request import Request
from blankverse.text.tokenizer import fold_accents, word_key

_STOP_WORD_SHARE = 0.008
"""This share of the LSTMs' words, the commonest, say nothing by themselves."""
_NEED_A_NEXT_WORD = frozenset(
    """a an the every my your our their its i he she we they and or but if as than when till til
    until just very gonna wanna gotta let's i'm i'll i'd i've you're you'll you'd you've he's she's
    it's we're we'll we've they're that's there's what's who's""".split()
)
"""In the training songs, each ends a line in under 2% of its uses."""


class Word(NamedTuple):
    key: str
    """Without accents."""
    stem: str
    is_stop_word: bool


class Lexicon:
    """A word is named by its row in the table."""

    def __init__(self, bundle: Bundle, words: WordTable, ranks: Ids | None = None) -> None:
        """A writer's own words come with `ranks`: each one's place in the order of frequency."""
        self._bundle, self.words, self._are_own = bundle, words, ranks is not None
        self._ranks = np.arange(len(words)) if ranks is None else ranks
        self.stop_words = self._ranks < int(_STOP_WORD_SHARE * len(bundle.lstm_words))
        self.language = bundle.language
        self.has_transformer = words.width > bundle.lstm_words.width
        self._clean = ~words.explicit
        self.word = cache(self._word)
        self._description = cache(self._describe)
        # A page asks to replace one word twice, with its music and without.
        self.similarities = lru_cache(4)(self._similarities)

    @cached_property
    def filters(self) -> FilterIndex:
        keys, spellings = list(map(fold_accents, self.words.keys)), self.words.spellings
        return FilterIndex(keys, lambda row: pronounce(spellings[row]), is_private=self._are_own)

    @cached_property
    def names(self) -> Mask:
        return np.array([word[0].isupper() and "'" not in word for word in self.words.spellings])

    @cached_property
    def need_a_next_word(self) -> Mask:
        return np.array([key in _NEED_A_NEXT_WORD for key in self.words.keys])

    def allowed(self, request: Request) -> Mask:
        """The words that the content filter lets through."""
        return np.ones_like(self._clean) if request.explicit else self._clean

    def matching(self, request: Request) -> Matches:
        """For phrases, only the filters that their last word must pass are applied."""
        filters = request.filters
        if request.phrases and filters:
            self.filters.check(filters)
            filters = rhyme_filters(filters)
        return self.filters.matching(filters, self.allowed(request)) if filters else NO_FILTERS

    def stem(self, key: str) -> str:
        """The stem of a typed word, whose key does not show whether a final g was dropped."""
        if (row := self.words.row(key)) is not None:
            return self.word(row).stem
        return self.language.stem(f"{key}'" if key.endswith("in") else key)

    def _similarities(self, key: str) -> Floats | None:
        """The cosine of every offered word with this one, or None if the model does not know it."""
        vocabulary = self._bundle.vocabulary
        if key in vocabulary:
            (vector,) = self._bundle.input_vectors.unit_rows(np.array([vocabulary.id(key)]))
        elif (row := self.words.row(key)) is not None:
            (vector,) = self._input_vectors.unit_rows(np.array([row]))
        else:
            return None
        return self._input_vectors.dots(vector)

    def suggestion(
        self,
        row: int,
        score: float,
        matches: Matches = NO_FILTERS,
        contributions: Sequence[float] = (0.0,) * 4,
    ) -> Suggestion:
        word, atypical, stress, rarity = self._description(row)
        kind = None
        if matches.pronunciations is not None:
            stress, kind = self.filters.sound(row, matches)
        music, left, right, theme, *verse = contributions
        described = word, round(score, 4), atypical, len(stress), stress, rarity
        return Suggestion(*described, left, right, music, theme, True, sum(verse, 0.0), kind)

    def unranked_rhymes(
        self, request: Request, score: float, replaced: str | None = None, syllables: int = 0
    ) -> list[Suggestion]:
        """Dictionary words that pass the filters, for a rhyme list that the model cannot fill."""
        language, filters = self.language, request.filters
        if not (language.has_dictionary and rhyme_filters(filters)):
            return []
        index, stem = self._dictionary_words, replaced and self.stem(replaced)
        every = np.ones(len(index.keys), bool)
        fitting = syllable_counts(index.stresses) == syllables if syllables else every
        matches = index.matching(filters, fitting)
        rows = (row for row in matches.rows() if language.stem(index.keys[row]) != stem)
        return [
            Suggestion(
                index.keys[row],
                score,
                True,
                len(stress),
                stress,
                1.0,
                ranked=False,
                rhyme_kind=kind,
            )
            for row in islice(rows, request.offset + request.n)
            for stress, kind in [index.sound(row, matches)]
        ]

    @cached_property
    def _dictionary_words(self) -> FilterIndex:
        return dictionary_words(without=self.filters)

    @cached_property
    def _input_vectors(self) -> Int8Table:
        """The LSTMs' own, with length one. A softmax model's word vectors begin with them."""
        if isinstance(self.words.ranking, Softmax):
            codes = self.words.vectors.codes[:, : self._bundle.manifest.block]
        else:
            codes = self._bundle.input_vectors.codes[self._bundle.word_ids[self._ranks]]
        norms = Int8Table(codes, np.ones(len(codes), np.float32)).norms()
        return Int8Table(codes, 1 / norms.clip(min=1))

    def _word(self, row: int) -> Word:
        spelling = self.words.spellings[row]
        key, stem = fold_accents(word_key(spelling)), self.language.stem(spelling)
        return Word(key, stem, bool(self.stop_words[row]))

    def _describe(self, row: int) -> tuple[str, bool, str, float]:
        """Its spelling, whether it is atypical, its usual stress and its rarity."""
        word = self.words.spellings[row]
        stress = pronounce(word)[0].stress if is_pronounceable(word) else ""
        rarity = math.log(1 + self._ranks[row]) / math.log(1 + len(self._bundle.lstm_words))
        atypical = bool(self.words.atypical[row])
        return word, atypical, stress, round(min(rarity, 1.0), 2)
