"""A beam search for phrases of one length. It writes from the end, so a rhyme is settled first."""

from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.model.lstm_infiller import LstmInfiller
from blankverse.model.onnx_network import RIGHT
from blankverse.search.phrases.constraints import Constraints

_FINAL_WIDTH, _OVERSAMPLING = 96, 3
_SAME_END_PENALTY = 0.15
"""For each better ending with the same last word, so that one word cannot take the whole beam."""


class Proposals(NamedTuple):
    phrases: Ids
    """(phrases, length)."""
    log_probs: Floats
    """The same shape: each word's, given those after it."""
    bonuses: Floats
    """For each phrase, the sum of all else that the search counted."""


def beam_search(
    infiller: LstmInfiller, constraints: Constraints, guidance: Floats, width: int
) -> Proposals:
    """`guidance` is (length, pool): logits to add to each word at each place."""
    beam = Proposals(
        np.zeros((1, 0), np.int64), np.zeros((1, 0), np.float32), np.zeros(1, np.float32)
    )
    states = infiller.start(RIGHT)
    for remaining in reversed(range(len(guidance))):
        log_probs = infiller.log_probs(RIGHT, states, remaining)
        bonuses = constraints.logits(beam.phrases, remaining)
        bonuses += guidance[remaining]
        scores = log_probs + bonuses + (beam.log_probs.sum(axis=1) + beam.bonuses)[:, None]
        if constraints.syllables > len(guidance):
            scores += constraints.outlook(beam.phrases, remaining)
        parents, words = _best(scores, beam.phrases, width if remaining else _FINAL_WIDTH)
        if not len(words):
            empty = np.zeros((0, len(guidance)), np.float32)
            return Proposals(empty.astype(np.int64), empty, empty[:, 0])
        beam = Proposals(
            np.column_stack([words, beam.phrases[parents]]),
            np.column_stack([log_probs[parents, words], beam.log_probs[parents]]),
            beam.bonuses[parents] + bonuses[parents, words],
        )
        if remaining:
            states = infiller.advance(RIGHT, states[:, parents], words)
    return beam


def _best(scores: Floats, endings: Ids, width: int) -> tuple[Ids, Ids]:
    """The rows and the columns of the best finite scores."""
    flat = scores.ravel()
    places = np.flatnonzero(np.isfinite(flat))
    if len(places) > (count := _OVERSAMPLING * width):
        places = places[np.argpartition(-flat[places], count)[:count]]
    places = places[np.argsort(-flat[places], kind="stable")]
    if endings.size:
        last = endings[places // scores.shape[1], -1]
        above = np.tril(last[:, None] == last, -1).sum(axis=1)
        places = places[np.argsort(_SAME_END_PENALTY * above - flat[places], kind="stable")]
    return np.divmod(places[:width], scores.shape[1])
