"""A request's filters on sound, as what a word gains or loses at each place of a phrase."""

from collections.abc import Sequence

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.phonetics import mosaic, targets
from blankverse.phonetics.filters import rhyme_filters
from blankverse.phonetics.stress import clashes
from blankverse.request import MAX_PHRASE_WORDS, Request
from blankverse.search.candidates import CLASH_PENALTY
from blankverse.search.phrases.pool import Pool
from blankverse.text.tokenizer import word_keys

_RHYME_WEIGHT = {False: 1.3, True: 0.8}
"""By whether there is a transformer. The LSTMs alone need more help to tell a rhyme that fits."""
_MAX_SYLLABLES = 20
"""Five words that fit a line have no more."""
_USUAL_SYLLABLES, _LONG_WORD_PENALTY = 2, 3.0
"""Few words have more syllables than this, and each further one costs these logits."""
_MOSAIC_QUANTILE = 0.9
"""Until its words are known, a mosaic is taken to rhyme as well as this share of single words."""


class Constraints:
    """A phrase is written from its end, so a word's place is the number of syllables after it."""

    def __init__(self, request: Request, metre: str, pool: Pool) -> None:
        self._pool, self.stress = pool, request.stress and targets.stress_pattern(request.stress)
        self._rhymes = rhyme_filters(request.filters)
        self._rhyme_weight = _RHYME_WEIGHT[pool.has_transformer]
        totals = {request.syllables or 0, len(self.stress), len(metre)} - {0}
        self._conflicts, self.syllables = len(totals) > 1, max(totals, default=0)
        """0 if a phrase may have any number."""
        vowels = mosaic.rhyme_vowels(self._rhymes)
        if self.syllables > _MAX_SYLLABLES:
            self._conflicts, self.syllables = True, 0
        places = max(self.syllables, len(vowels) + 1, 2)
        self._logits = np.zeros((2, places, len(pool)), np.float32)
        """First where the last word rhymes by itself, and then for a mosaic."""
        for after in range(self.syllables):
            if self.stress:
                clash = clashes(pool.stresses, self.stress[: self.syllables - after]) > 0
                self._logits[:, after, clash] = -np.inf
            if metre:
                wanted = metre[: self.syllables - after]
                self._logits[:, after] -= CLASH_PENALTY * clashes(pool.stresses, wanted)
        self._ends_mosaic, self._guess = np.zeros(len(pool), bool), 0.0
        if len(vowels) > 1:
            self._allow_mosaics(vowels)
        strengths = np.where(self._ends_mosaic, self._guess, pool.rhyme_strengths)
        self._logits[0, 0] += self._rhyme_weight * strengths
        self.mosaics = dict[tuple[int, ...], str | None]()
        """Those that `check_mosaics` has passed, each with its kind of sung rhyme."""

    def _allow_mosaics(self, vowels: Ids) -> None:
        pool, rhymes = self._pool, np.isfinite(self._pool.rhyme_strengths)
        self._ends_mosaic = mosaic.continues(pool.vowels, vowels) & ~rhymes
        self._ends_mosaic &= pool.syllables < len(vowels)
        for after in range(1, len(vowels)):
            self._logits[1, after, ~mosaic.continues(pool.vowels, vowels[after:])] = -np.inf
        if rhymes.any():
            self._guess = float(np.quantile(pool.rhyme_strengths[rhymes], _MOSAIC_QUANTILE))

    @property
    def lengths(self) -> range:
        """How many words a phrase may have."""
        most = min(MAX_PHRASE_WORDS, self.syllables or MAX_PHRASE_WORDS)
        return range(1, 0 if self._conflicts else most + 1)

    def logits(self, endings: Ids, remaining: int) -> Floats:
        """(endings, pool) for the word before each ending, which `remaining` more will precede."""
        after = self._pool.syllables[endings].sum(axis=1)
        is_mosaic = self._ends_mosaic[endings[:, -1:]].sum(axis=1)
        logits: Floats = self._logits[is_mosaic, after.clip(max=self._logits.shape[1] - 1)]
        if self.syllables:
            spare, own = (self.syllables - after - remaining)[:, None], self._pool.syllables
            logits[own > spare if remaining else own != spare] = -np.inf
        if not remaining:
            logits[:, ~self._pool.may_start] = -np.inf
        np.put_along_axis(logits, endings, -np.inf, axis=1)  # No word comes twice.
        return logits

    def outlook(self, endings: Ids, remaining: int) -> Floats:
        """(endings, pool): a penalty where the words still to come would have to be very long."""
        spare = self.syllables - self._pool.syllables[endings].sum(axis=1, keepdims=True)
        excess = spare - self._pool.syllables - _USUAL_SYLLABLES * remaining
        penalties: Floats = -_LONG_WORD_PENALTY * excess.clip(min=0).astype(np.float32)
        return penalties

    def check_mosaics(self, phrases: Ids) -> Floats:
        """What each phrase gains or loses once its consonants count too: -inf if it is no rhyme."""
        changes = np.zeros(len(phrases), np.float32)
        if not (rows := np.flatnonzero(self._ends_mosaic[phrases[:, -1]])).size:
            return changes
        words: Sequence[list[int]] = phrases[rows].tolist()
        texts = [" ".join(self._pool.words[word].key for word in each) for each in words]
        index, matches = mosaic.matching(texts, self._rhymes)
        typed = tuple(" " + " ".join(word_keys(str(v))[-2:]) for v in self._rhymes.values())
        changes[rows] = -np.inf
        for number in matches.rows():
            if phrases.shape[1] > 1 and not f" {texts[number]}".endswith(typed):
                strength = 0 if (s := matches.rhyme_strengths) is None else s[number] - self._guess
                changes[rows[number]] = self._rhyme_weight * strength
                self.mosaics[tuple(words[number])] = index.sound(number, matches).rhyme_kind
        return changes
