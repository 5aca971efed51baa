"""Score@N (the paper's equation 3), measured through the same `Completer` that users call."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from blankverse.completer import Completer
from blankverse.errors import AudioError, BlankverseError
from blankverse.request import Request
from blankverse.text.tokenizer import word_key, word_keys
from blankverse_training.data.catalogue import Skip
from blankverse_training.evaluate.blanks import TestBlank

_BLANKS_AT_ONCE = 512
_RESAMPLES = 2000


class Scores(msgspec.Struct):
    task: str
    music: str
    """`none`, the song's `own` audio, or `shuffled`: another song's."""
    blanks: int
    score_at: dict[int, float]
    interval: tuple[float, float]
    """The 95% interval of the score at the largest N, from resampling songs."""
    atypical_share: float
    gain: tuple[float, float, float] | None
    """What the music adds to that score, and its interval."""


class Outcomes(NamedTuple):
    ranks: NDArray[np.float64]
    """From 1; infinite where the answer was not offered, as when the model does not know it."""
    atypical_shares: NDArray[np.float64]

    def take(self, blanks: Sequence[int]) -> Outcomes:
        return Outcomes(self.ranks[blanks], self.atypical_shares[blanks])


def evaluate(
    completer: Completer,
    blanks: Sequence[TestBlank],
    typical: Collection[str] | None,
    skip: Skip,
    **options: Any,
) -> list[Scores]:
    """Songs with audio are also scored with it, if the model has an audio part."""
    n = options.setdefault("n", 20)
    plain = outcomes_of(completer, blanks, {}, typical, options)
    scores = scores_of("none", blanks, plain, None, n)
    if own := _usable_audio(completer, blanks, skip):
        with_audio = [number for number, blank in enumerate(blanks) if blank.song in own]
        blanks, plain = [blanks[i] for i in with_audio], plain.take(with_audio)
        for music, audio in (("own", own), ("shuffled", shuffled(own))):
            outcomes = outcomes_of(completer, blanks, audio, typical, options)
            scores += scores_of(music, blanks, outcomes, plain, n)
    return scores


def shuffled[T](audio: Mapping[str, T]) -> dict[str, T]:
    """Gives each song another's audio."""
    songs = np.random.default_rng(0).permutation(list(audio)).tolist()
    return {song: audio[songs[place - 1]] for place, song in enumerate(songs)}


def _usable_audio(completer: Completer, blanks: Sequence[TestBlank], skip: Skip) -> dict[str, str]:
    if completer.bundle.manifest.audio is None:
        return {}
    usable = {}
    for song, audio in {blank.song: blank.audio for blank in blanks if blank.audio}.items():
        try:
            completer.listen(audio, n=1)
            usable[song] = audio
        except AudioError as error:
            skip(str(error))
    return usable


def outcomes_of(
    completer: Completer,
    blanks: Sequence[TestBlank],
    audio: Mapping[str, str],
    typical: Collection[str] | None,
    options: dict[str, Any],
) -> Outcomes:
    ranks, shares, fold = [], [], completer.bundle.language.fold
    typical_keys = None if typical is None else set(map(fold, typical))
    for first in tqdm(range(0, len(blanks), _BLANKS_AT_ONCE), "Scoring", leave=False, disable=None):
        group = blanks[first : first + _BLANKS_AT_ONCE]
        requests = [
            Request(b.line, audio=audio.get(b.song), before=b.before, **options) for b in group
        ]
        for blank, reply in zip(group, completer.complete_many(requests), strict=True):
            if isinstance(reply, BlankverseError):
                raise reply
            offered = reply.blanks[0].suggestions
            keys = [fold(word_key(suggestion.word)) for suggestion in offered]
            answer = fold(" ".join(word_keys(blank.answer)))
            ranks.append(keys.index(answer) + 1 if answer in keys else np.inf)
            flags = (
                [s.atypical for s in offered]
                if typical_keys is None
                else [key not in typical_keys for key in keys]
            )
            shares.append(sum(flags) / max(1, len(flags)))
    return Outcomes(np.array(ranks, np.float64), np.array(shares))


def scores_of(
    music: str, blanks: Sequence[TestBlank], outcomes: Outcomes, plain: Outcomes | None, n: int
) -> list[Scores]:
    tasks, songs = np.array([(blank.task, blank.song or blank.line) for blank in blanks]).T
    scores = []
    for task in dict.fromkeys(tasks.tolist()):
        chosen = tasks == task
        ranks = outcomes.ranks[chosen]
        hits = (ranks <= n).astype(np.float64)
        gain = None
        if plain is not None:
            change = hits - (plain.ranks[chosen] <= n)
            gain = (float(change.mean()), *interval(change, songs[chosen]))
        score_at = {top: float((ranks <= top).mean()) for top in range(1, n + 1)}
        share = float(outcomes.atypical_shares[chosen].mean())
        scores.append(
            Scores(task, music, len(ranks), score_at, interval(hits, songs[chosen]), share, gain)
        )
    return scores


def interval(values: NDArray[np.float64], groups: NDArray[np.generic]) -> tuple[float, float]:
    """A 95% bootstrap interval of the mean, which resamples whole groups."""
    _, members = np.unique(groups, return_inverse=True)
    sums, counts = np.bincount(members, values), np.bincount(members)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.quantile([sums[d].sum() / counts[d].sum() for d in draws], [0.025, 0.975])
    return float(low), float(high)
