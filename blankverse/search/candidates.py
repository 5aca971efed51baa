"""The words that a request allows, and how one blank narrows and favours them."""

from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Mask
from blankverse.phonetics.filters import Matches
from blankverse.phonetics.stress import clashes, syllable_counts
from blankverse.request import Request
from blankverse.search.lexicon import Lexicon
from blankverse.search.replacement import replacement_candidates
from blankverse.text.draft import Gap

_RHYME_WEIGHT = 0.5
"""Logits for each unit of a sung rhyme's score."""
_RUN_ON_PENALTY = 5.0
"""Logits for a word such as `the` or `your`, as the rhyme at a line's end."""
CLASH_PENALTY = 2.0
"""Logits for each syllable whose stress goes against the line to fit."""


class Candidates(NamedTuple):
    """Some words, and which of them pass a request's filters."""

    lexicon: Lexicon
    matches: Matches

    def for_gap(self, request: Request, gap: Gap) -> tuple[Mask | None, Floats | None]:
        """The words that may fill it, or None for all, and any logits to add to each."""
        lexicon, among, bonuses = self.lexicon, self.matches.words, []
        if gap.metre or gap.replaces:
            among = lexicon.allowed(request) if among is None else among
            if gap.metre:
                among = among & (syllable_counts(lexicon.filters.stresses) == len(gap.metre))
                bonuses.append(-CLASH_PENALTY * clashes(lexicon.filters.stresses, gap.metre))
            if gap.replaces:
                size = request.offset + request.n
                among, likeness = replacement_candidates(lexicon, gap.replaces, among, size)
                bonuses.append(likeness)
        if self.matches.rhyme_strengths is not None:
            bonuses.append(_RHYME_WEIGHT * self.matches.rhyme_strengths)
            if gap.context.right == ():
                bonuses.append(np.float32(-_RUN_ON_PENALTY) * lexicon.need_a_next_word)
        return among, np.sum(bonuses, axis=0, dtype=np.float32) if bonuses else None


class Prepared(NamedTuple):
    """A request, and all that its blanks share."""

    request: Request
    music: Floats
    known: Candidates
    own: Candidates | None
    """For phrases, both have passed only the filters that a last word must pass."""
