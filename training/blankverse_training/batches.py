"""Cuts a corpus into batches. Each depends on the seed and its step alone, so runs resume."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from blankverse.vocabulary import GAP, PADDING
from blankverse_training.corpus import Corpus, Ids
from blankverse_training.settings import Settings

# How often training meets each kind of query that writers make.
_NO_LEFT, _NO_RIGHT, _NO_SONG, _OTHER_BLANK = 0.01, 0.08, 0.55, 0.02
_MAX_BAG_WORDS = 64
_MIN_EPOCH_STEPS = 50


class Batch(NamedTuple):
    """Lines of one length, in which every word is a blank in its turn."""

    answers: Tensor
    """(lines, length) word ids."""
    words: Tensor
    """The same as the LSTMs read them: a few are `GAP`."""
    bag: Tensor
    """(lines, words) from each song's other lines, padded."""
    audio_words: Tensor
    """(lines, patches) of each song's audio, padded with -1."""
    blocks: Tensor
    """(lines, 3): 1 where the left, right and song block are present, else 0."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


class Batches:
    def __init__(self, corpus: Corpus, audio_words: Mapping[int, Ids], settings: Settings) -> None:
        self._corpus = corpus
        self._audio_words = audio_words
        self._seed = settings.seed
        epoch_tokens = int(corpus.word_counts.sum())
        self.step_tokens = max(1, min(settings.batch_tokens, epoch_tokens // _MIN_EPOCH_STEPS))

    def plan(self, epoch: int) -> list[Ids]:
        """The line numbers of each of an epoch's batches."""
        corpus, rng = self._corpus, np.random.default_rng([self._seed, epoch])
        drawn = rng.random(len(corpus.line_weights)) < corpus.line_weights
        lines = rng.permutation(np.flatnonzero(drawn))
        lengths = corpus.line_lengths[lines]
        plan = []
        for length in np.unique(lengths):
            alike = lines[lengths == length]
            steps = min(len(alike), -(-len(alike) * length // self.step_tokens))
            plan += np.array_split(alike, steps)
        return [plan[i] for i in rng.permutation(len(plan))]

    def batch(self, lines: Ids, step: int) -> Batch:
        corpus, rng = self._corpus, np.random.default_rng([self._seed, step, 1])
        places = corpus.line_starts[lines, None] + np.arange(corpus.line_lengths[lines[0]])
        answers = corpus.tokens[places]
        songs = corpus.line_songs[lines]
        blocks = rng.random((len(lines), 3)) >= (_NO_LEFT, _NO_RIGHT, _NO_SONG)
        # Background songs always show their song block, which then takes the blame for their
        # diction. A line without one is completed in the catalogue's.
        blocks[:, 2] |= songs >= corpus.catalogue_songs
        arrays = (
            answers,
            np.where(rng.random(answers.shape) < _OTHER_BLANK, GAP, answers),
            self._bags(songs, answers, rng),
            self._audio(songs),
            blocks.astype(np.float32),
        )
        return Batch(*map(torch.from_numpy, arrays))

    def _bags(self, songs: Ids, answers: Ids, rng: np.random.Generator) -> Ids:
        """A stretch of each song's words, without the line's own: a bag tells the topic only."""
        corpus = self._corpus
        starts = corpus.bag_starts[songs, None]
        sizes = corpus.bag_starts[songs + 1, None] - starts
        slots = np.arange(_MAX_BAG_WORDS)
        places = starts + (rng.integers(2**31, size=sizes.shape) + slots) % np.maximum(sizes, 1)
        bags = corpus.bags.take(places, mode="clip")
        used = slots < np.minimum(sizes, rng.integers(1, 2 * _MAX_BAG_WORDS, size=sizes.shape))
        in_line = (bags[:, :, None] == answers[:, None, :]).any(axis=2)
        return np.where(used & ~in_line, bags, PADDING)

    def _audio(self, songs: Ids) -> Ids:
        heard = [self._audio_words.get(song, ()) for song in songs.tolist()]
        padded = np.full((len(songs), max(1, *map(len, heard))), -1, np.int64)
        for row, audio_words in zip(padded, heard, strict=True):
            row[: len(audio_words)] = audio_words
        return padded
