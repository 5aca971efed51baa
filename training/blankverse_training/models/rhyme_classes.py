"""Sorts words into classes by how they end, for `Rhymes`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from blankverse.arrays import Ids
from blankverse.model.manifest import RHYME_KINDS
from blankverse.model.vocabulary import FIRST_WORD
from blankverse.phonetics.g2p import pronounce, strong_forms

Ending = tuple[int, tuple[str, ...]]
"""A kind of rhyme, and the sounds that words of one class share."""


def rhyme_classes(keys: Sequence[str], known: Ids | None = None) -> Ids:
    """(word ids, RHYME_KINDS). With a `known` table, new words join its existing classes."""
    endings = [_endings(key) for key in keys]
    table = np.zeros((FIRST_WORD + len(keys), RHYME_KINDS), np.int64)
    if known is None:
        members = Counter(ending for word in endings for ending in word)
        shared = (ending for ending, words in members.items() if words > 1)
        classes = {ending: number for number, ending in enumerate(shared, 1)}
    else:
        rows = zip(endings, known[FIRST_WORD:].tolist(), strict=False)
        # The table may come from an earlier dictionary, so an ending takes its commonest class.
        votes = Counter((ending, row[ending[0]]) for word, row in rows for ending in word)
        classes = dict(pair for pair, _ in reversed(votes.most_common()))
    table[FIRST_WORD:] = [[classes.get(ending, 0) for ending in word] for word in endings]
    if known is not None:
        table[: len(known)] = known
    return table


def _endings(key: str) -> list[Ending]:
    sound = strong_forms(pronounce(key))[0]
    # Singers rhyme `me` with `eternity`, whose last vowel has no stress.
    last_vowel = max(place for place, phone in enumerate(sound.phones) if phone[-1] in "012")
    last_syllable = tuple(phone.rstrip("012") for phone in sound.phones[last_vowel:])
    return list(enumerate([sound.rhyme, sound.near_rhyme, sound.vowel_rhyme, last_syllable]))
