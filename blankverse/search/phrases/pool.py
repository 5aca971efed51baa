"""The few thousand words from which one blank's phrases are made."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from blankverse.arrays import Floats, Ids, Mask
from blankverse.phonetics import targets
from blankverse.phonetics.stress import is_function_word, syllable_counts
from blankverse.request import Request
from blankverse.search import own_words
from blankverse.search.candidates import Candidates, Prepared
from blankverse.search.lexicon import Lexicon
from blankverse.search.replacement import Likeness
from blankverse.search.rerank import JUST_USED_WORDS
from blankverse.text.draft import Gap
from blankverse.text.tokenizer import fold_accents, word_keys

_COMMON_WORDS = 1500
_ALIKE_WORDS, _EQUALLY_ALIKE = 150, 8
"""So many words like each replaced one are added. The best few count as much as the word itself."""
_JUST_USED_PENALTY = 1.0
_OWN_WORD_BONUS = 3.5 * own_words.BONUS
"""More than in a list of words, because the LSTMs, which do not know them, count for more here."""


class Pool:
    """The commonest words, those that the index found for this blank, and the writer's own.

    A word is named by its place in the pool. A content word is any but a function word.
    """

    def __init__(self, asked: Prepared, gap: Gap, found: Sequence[Ids]) -> None:
        self._request, self._gap, known = asked.request, gap, asked.known.lexicon
        self.has_transformer = known.has_transformer
        self._sources = [asked.known, *([asked.own] if asked.own else [])]
        replaced = [key for key in (gap.replaces or "").split() if not is_function_word(key)]
        self._likeness = [[Likeness(s.lexicon, key) for key in replaced] for s in self._sources]
        alike = [np.argsort(-each.logits)[:_ALIKE_WORDS] for each in self._likeness[0]]
        rows = np.unique([*chain(range(min(_COMMON_WORDS, len(known.words))), *found, *alike)])
        self._rows = [rows]
        if asked.own:
            own = asked.own.lexicon.words
            rows = np.setdiff1d(
                rows, [r for k in own.keys if (r := known.words.row(k)) is not None]
            )
            self._rows = [rows, np.arange(len(own))]
        self._rows = list(map(self._usable, self._sources, self._rows, self._likeness, strict=True))
        parts = list(zip(self._sources, self._rows, strict=True))
        self.origins: list[tuple[Candidates, int]] = [
            (source, row) for source, rows in parts for row in rows.tolist()
        ]
        self.words = [source.lexicon.word(row) for source, row in self.origins]
        self.vectors = np.vstack(
            [source.lexicon.words.vectors.rows(rows) for source, rows in parts]
        )
        self.stresses = np.concatenate([s.lexicon.filters.stresses[rows] for s, rows in parts])
        self.syllables = syllable_counts(self.stresses).clip(min=1)
        self.is_content = [not is_function_word(word.key) for word in self.words]

    def __len__(self) -> int:
        return len(self.words)

    @property
    def known_rows(self) -> Ids:
        """The rows of the first words, which are not the writer's own."""
        return self._rows[0]

    def spelling(self, word: int) -> str:
        source, row = self.origins[word]
        return source.lexicon.words.spellings[row]

    @cached_property
    def vowels(self) -> Ids:
        parts = zip(self._sources, self._rows, strict=True)
        return np.vstack([source.lexicon.filters.last_vowels[rows] for source, rows in parts])

    @cached_property
    def bonuses(self) -> Floats:
        """Logits that a word gets wherever it stands."""
        recent = set(self._gap.context.recent_words(JUST_USED_WORDS, fold_accents))
        is_used = [word.key in recent and not word.is_stop_word for word in self.words]
        is_own = np.arange(len(self)) >= len(self.known_rows)
        logits: Floats = _OWN_WORD_BONUS * is_own - _JUST_USED_PENALTY * np.array(is_used)
        return logits.astype(np.float32)

    @cached_property
    def rhyme_strengths(self) -> Floats:
        """As a last word: its score for a sung rhyme, 0 for any other, and -inf if it fails."""
        parts = []
        for (_, matches), rows in zip(self._sources, self._rows, strict=True):
            passes = True if matches.words is None else matches.words[rows]
            scores = np.zeros(len(rows)) if (s := matches.rhyme_strengths) is None else s[rows]
            parts.append(np.where(passes, scores, -np.inf))
        return np.concatenate(parts, dtype=np.float32)

    @cached_property
    def may_start(self) -> Mask:
        typed = self._request.starts_with
        letters = fold_accents(typed and targets.first_letters(typed))
        return np.array([word.key.startswith(letters) for word in self.words])

    @cached_property
    def likeness(self) -> Floats:
        """(replaced content words, pool): logits from 0, for a word that is nothing like it."""
        logits = np.zeros((len(self._likeness[0]), len(self)), np.float32)
        for row, of_sources in zip(logits, zip(*self._likeness, strict=True), strict=True):
            row[:] = np.concatenate(
                [e.logits[r] for e, r in zip(of_sources, self._rows, strict=True)]
            )
            best = np.sort(row)[-_ALIKE_WORDS:]
            row[:] = row.clip(best[0], best[-_EQUALLY_ALIKE:][0]) - best[0]
        return logits

    def _usable(self, source: Candidates, rows: Ids, replaced: Sequence[Likeness]) -> Ids:
        """Without excluded words, opposites of replaced ones, and content words of the line."""
        lexicon, request = source.lexicon, self._request
        in_line = self._gap.context.own_words(str)
        stems = {lexicon.stem(key) for key in in_line if not is_function_word(key)}
        stems = stems.union(*(each.barred_stems for each in replaced))
        excluded = set(map(fold_accents, word_keys(request.exclude)))
        rows = rows[lexicon.allowed(request)[rows]]
        words = map(lexicon.word, rows.tolist())
        usable: Ids = rows[[w.key not in excluded and w.stem not in stems for w in words]]
        return usable


def first_words(lexicon: Lexicon, request: Request) -> Mask | None:
    """The words that a phrase may begin with, or None for all."""
    if not request.starts_with:
        return None
    return lexicon.filters.starting_with(targets.first_letters(request.starts_with))
