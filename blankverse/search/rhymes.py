"""Lists a word's rhymes by kind and syllables, with no line."""

from collections import defaultdict

import numpy as np

from blankverse.messages import RhymeGroup, Rhymes
from blankverse.phonetics.sung_rhyme import KINDS
from blankverse.request import Request
from blankverse.search.lexicon import Lexicon

_RARITY_WEIGHT = 0.5
"""What a word's rhyme score loses for each unit of the log of its place in order of frequency."""
_COMMON_WORDS = 300
"""These count as equally common."""


def find_rhymes(lexicon: Lexicon, word: str, n: int, explicit: bool) -> Rhymes:
    """Each group has at most `n` words. Dictionary words fill up a short list of perfect rhymes."""
    matches = lexicon.matching(Request("", sung_rhyme=word, explicit=explicit))
    strengths, rows = matches.rhyme_strengths, np.array(matches.rows(), np.int64)
    assert strengths is not None
    merits = strengths[rows] - _RARITY_WEIGHT * np.log(rows.clip(min=_COMMON_WORDS))
    groups = defaultdict[tuple[int, int], list[str]](list)
    for row in rows[np.argsort(-merits, kind="stable")].tolist():
        stress, kind = lexicon.filters.sound(row, matches)
        groups[KINDS.index(kind), len(stress)].append(lexicon.words.spellings[row])
    if sum(len(words) for (kind, _), words in groups.items() if not kind) < n:
        for each in lexicon.unranked_rhymes(Request("", n, rhyme=word), 0):
            groups[0, each.syllables].append(each.word)
    found = sorted(groups.items())
    return Rhymes(word, [RhymeGroup(KINDS[kind], size, words[:n]) for (kind, size), words in found])
