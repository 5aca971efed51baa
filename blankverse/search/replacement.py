"""Picks the candidates to replace a word in brackets, and scores their likeness to it."""

import numpy as np

from blankverse.arrays import Floats, Ids, Mask
from blankverse.request import MAX_SUGGESTIONS
from blankverse.search.lexicon import Lexicon
from blankverse.text.thesaurus import NO_REPLACEMENT, related_words

_COSINE_WEIGHT = {False: 14.0, True: 9.0}
"""Logits for a cosine of one. A transformer needs fewer, as it has read the word in its line."""
_SYNONYM_WEIGHT = 4.0
_COMPOUND_PENALTY, _COMPOUND_LETTERS = 4.0, 4
"""`torchlight` has a vector much like that of `light`, but is seldom what a writer wants for it."""
_CLOSE_WORDS = 800
_DISTANT_PENALTY = 100.0
"""Puts the other candidates after the close ones, so a long list starts as a short one does."""
_MAX_BARRED = 150
"""More forms and opposites than a word has among the close ones. A list is full without them."""


class Likeness:
    """How well each word of a lexicon could stand for another."""

    def __init__(self, lexicon: Lexicon, key: str) -> None:
        self._lexicon = lexicon
        related = _related(lexicon, key)
        barred = (word for word, closeness in related.items() if closeness == NO_REPLACEMENT)
        self.stem = lexicon.stem(key)
        self.barred_stems = set(map(lexicon.stem, barred))
        """Those of its opposites, and of its irregular forms."""
        cosines = lexicon.similarities(key)
        self.is_known = cosines is not None
        self.logits: Floats = np.zeros(len(lexicon.words), np.float32)
        if cosines is not None:
            self.logits += _COSINE_WEIGHT[lexicon.has_transformer] * cosines
        for word, closeness in related.items():
            for form in {word, word.removesuffix("g") if word.endswith("ing") else word}:
                if (row := lexicon.words.row(form)) is not None:
                    self.logits[row] += _SYNONYM_WEIGHT * closeness

    def replacements(self, rows: Ids) -> list[int]:
        """Those that are neither barred nor a form of the word."""
        barred = {self.stem, *self.barred_stems}
        return [row for row in rows.tolist() if self._lexicon.word(row).stem not in barred]


def replacement_candidates(
    lexicon: Lexicon, key: str, allowed: Mask, size: int
) -> tuple[Mask, Floats]:
    """The words that may replace `key` in a list of that size, and each word's bonus in logits."""
    likeness = Likeness(lexicon, key)
    bonus, candidates = likeness.logits, np.zeros(len(allowed), bool)
    if not likeness.is_known:
        # The model cannot tell what is similar, but the word's own forms are still no replacement.
        letters = likeness.stem[: max(1, len(likeness.stem) - 2)]
        alike = lexicon.filters.starting_with(letters)
        candidates[likeness.replacements(np.flatnonzero(alike))] = True
        return allowed & (candidates | ~alike), bonus
    rows = np.flatnonzero(allowed)
    if len(rows) > (most := MAX_SUGGESTIONS + _MAX_BARRED):
        rows = rows[np.argpartition(-bonus[rows], most)[:most]]
    rows = rows[np.argsort(-bonus[rows], kind="stable")]
    bonus[rows[_CLOSE_WORDS:]] -= _DISTANT_PENALTY
    kept = likeness.replacements(rows[:_CLOSE_WORDS])
    if len(kept) < size:
        kept += likeness.replacements(rows[_CLOSE_WORDS:])
    candidates[kept] = True
    if len(key) >= _COMPOUND_LETTERS:
        bonus[[row for row in kept if key in lexicon.word(row).key]] -= _COMPOUND_PENALTY
    return candidates, bonus


def _related(lexicon: Lexicon, key: str) -> dict[str, float]:
    if not lexicon.language.has_dictionary:
        return {}
    return related_words(key) or (related_words(f"{key}g") if key.endswith("in") else {})
