"""Cuts a corpus into batches. Each depends only on the seed and its step, so runs resume."""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from blankverse.arrays import Ids
from blankverse.model.manifest import BAG_WORDS, ENDS
from blankverse.model.vocabulary import GAP, PADDING
from blankverse_training.data.corpus import Chunk, Corpus
from blankverse_training.settings import Settings

# How often each block, or a neighbouring word, is hidden, as it can be in a writer's query.
_NO_LEFT, _NO_RIGHT, _NO_SONG, _OTHER_BLANK = 0.005, 0.06, 0.45, 0.02
_DRAFT_WORDS = range(4, 100)
MIN_EPOCH_STEPS = 50


class Batch(NamedTuple):
    """Lines of one length, in which every word is a blank in its turn."""

    answers: Tensor
    """(lines, length) word ids. A position whose id is no word has no loss."""
    words: Tensor
    """The LSTMs' input: the same ids, with a few replaced by `GAP`."""
    bag: Tensor
    """(lines, words) from each song's earlier lines, padded."""
    ends: Tensor
    """(lines, ENDS): the last words of the lines before, the latest first, padded."""
    audio_words: Tensor
    """(lines, patches) of each song's audio, padded with -1."""
    blocks: Tensor
    """(lines, 3): 1 where the left, right and song block are present, else 0."""

    def lines(self, which: slice | Tensor) -> Batch:
        return Batch(*(tensor[which] for tensor in self))

    def to(self, device: torch.device) -> Batch:
        return Batch(*(tensor.to(device) for tensor in self))


class Step[AnyBatch](NamedTuple):
    number: int
    progress: float
    """The fraction of the run that was done before this step."""
    ends_epoch: bool
    batch: AnyBatch


class Batches:
    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self._corpus = corpus
        self._settings = settings
        self._epochs = math.ceil(settings.epochs)
        self._share = settings.epochs / self._epochs
        epoch_words = int(self._share * corpus.word_counts.sum())
        self.step_words = max(1, min(settings.batch_size, epoch_words // MIN_EPOCH_STEPS))

    def steps(self, done: int = 0) -> Iterator[Step[Batch]]:
        numbers, chunks = count(), self._corpus.chunk_count
        for epoch in range(self._epochs):
            rng = np.random.default_rng([self._settings.seed, epoch])
            for turn, songs in enumerate(self._corpus.chunks(rng)):
                plan = self._plan(songs, rng)
                for place, (lines, number) in enumerate(zip(plan, numbers, strict=False)):
                    if number >= done:
                        progress = (epoch + (turn + place / len(plan)) / chunks) / self._epochs
                        last = (turn + 1, place + 1) == (chunks, len(plan))
                        yield Step(number, progress, last, self._batch(songs, lines, number))

    def _plan(self, songs: Chunk, rng: np.random.Generator) -> list[Ids]:
        """The line numbers of each batch."""
        drawn = rng.random(len(songs.line_weights)) < self._share * songs.line_weights
        lines = rng.permutation(np.flatnonzero(drawn))
        lengths, plan = songs.lines.lengths[lines], []
        for length in np.unique(lengths):
            alike = lines[lengths == length]
            in_lines = self._settings.batch_unit == "lines"
            size = self._settings.batch_size if in_lines else max(1, self.step_words / length)
            plan += np.array_split(alike, math.ceil(len(alike) / size))
        return [plan[i] for i in rng.permutation(len(plan))]

    def _batch(self, songs: Chunk, lines: Ids, step: int) -> Batch:
        rng = np.random.default_rng([self._settings.seed, step, 1])
        answers = songs.lines.padded(lines, PADDING)
        song = np.searchsorted(songs.songs.starts, lines, side="right") - 1
        hiding = self._settings.blocks == "some"
        blocks = rng.random((len(lines), 3)) >= hiding * np.array([_NO_LEFT, _NO_RIGHT, _NO_SONG])
        # Background songs always have their song block, so that it explains their diction. A
        # query without that block then gets the catalogue's diction.
        blocks[:, 2] |= songs.background[song]
        # Writers ask for new words, so the line's own are removed from the earlier lines.
        draft = (_bags(songs, song, lines, rng), _ends(songs, song, lines, rng))
        bag, ends = (np.where(_among(words, answers), PADDING, words) for words in draft)
        arrays = (
            answers,
            np.where(rng.random(answers.shape) < hiding * _OTHER_BLANK, GAP, answers),
            -np.sort(-bag, axis=1)[:, :BAG_WORDS],
            ends,
            songs.audio_words.padded(song, -1),
            blocks.astype(np.float32),
        )
        return Batch(*(torch.from_numpy(np.ascontiguousarray(array)) for array in arrays))


def _bags(songs: Chunk, song: Ids, lines: Ids, rng: np.random.Generator) -> Ids:
    """The distinct words of a random span before each line. It wraps to the song's end."""
    tokens, starts = songs.lines
    first, last = (starts[songs.songs.starts[song + after], None] for after in (0, 1))
    back = np.arange(1, _DRAFT_WORDS.stop)
    words = tokens[first + (starts[lines, None] - first - back) % (last - first)]
    least, most = np.log([_DRAFT_WORDS.start, 2 * _DRAFT_WORDS.stop])
    reach = np.exp(rng.uniform(least, most, first.shape))
    bags = np.sort(np.where(back <= reach, words, PADDING), axis=1).astype(np.int64)
    return np.where(np.diff(bags, axis=1, prepend=PADDING) > 0, bags, PADDING)


def _ends(songs: Chunk, song: Ids, lines: Ids, rng: np.random.Generator) -> Ids:
    tokens, starts = songs.lines
    back = np.arange(ENDS)
    written = (lines - songs.songs.starts[song])[:, None]
    shown = back < np.minimum(written, rng.integers(1, 2 * ENDS, written.shape))
    words = tokens[starts[(lines[:, None] - back).clip(min=0)] - 1]
    return np.where(shown, words, PADDING).astype(np.int64)


def _among(words: Ids, lines: Ids) -> np.typing.NDArray[np.bool_]:
    return np.asarray((words[:, :, None] == lines[:, None, :]).any(axis=2))
