"""Lets the encoder judge the words of the best phrases, each before the words that follow it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from blankverse.arrays import Floats

_ROUNDS, _SLOTS_A_ROUND = 2, 4
_WEIGHT = 0.85
_RANK_OFFSET = 2
"""A phrase's vote for its slots is 1 / (this + its rank), as in reciprocal rank fusion."""


class Slot(NamedTuple):
    """A word's place in a phrase that is written from its end."""

    blanks_before: int
    ending: tuple[int, ...]


class Phrase(NamedTuple):
    words: tuple[int, ...]
    """Places in the pool."""
    score: float
    estimates: Sequence[float]
    """Each word's log-probability in its slot, as far as the search could tell."""

    @property
    def slots(self) -> list[Slot]:
        """Without the last word's, which the encoder has judged before the search."""
        return [Slot(place, self.words[place + 1 :]) for place in range(len(self.words) - 1)]


def rescored(phrases: Sequence[Phrase], judge: Callable[[list[Slot]], Floats]) -> list[Phrase]:
    """`judge` gives (slots, pool) log-probabilities. It is slow, so it gets only a few slots."""
    phrases, judged = list(phrases), set[Slot]()
    uses = defaultdict[Slot, list[int]](list)
    for number, phrase in enumerate(phrases):
        for slot in phrase.slots:
            uses[slot].append(number)
    for _ in range(_ROUNDS):
        order = sorted(range(len(phrases)), key=lambda number: -phrases[number].score)
        votes = {number: 1 / rank for rank, number in enumerate(order, _RANK_OFFSET)}
        totals = {s: sum(votes[n] for n in own) for s, own in uses.items() if s not in judged}
        if not (slots := sorted(totals, key=totals.__getitem__, reverse=True)[:_SLOTS_A_ROUND]):
            break
        judged.update(slots)
        for slot, log_probs in zip(slots, judge(slots), strict=True):
            for number in uses[slot]:
                words, score, estimates = phrases[number]
                change = log_probs[words[slot.blanks_before]] - estimates[slot.blanks_before]
                phrases[number] = Phrase(words, score + _WEIGHT * float(change), estimates)
    return phrases
