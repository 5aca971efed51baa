"""lyrics-context2vec as the paper has it, and the softmax model that ships."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from blankverse.torch_encoder import TorchEncoder
from blankverse.vocabulary import FIRST_WORD
from blankverse_training import objectives
from blankverse_training.batches import Batch
from blankverse_training.corpus import Corpus
from blankverse_training.settings import Settings

_SPREAD = 0.25
"""Standard deviation of a new vector's coordinates: too wide for one update to undo."""
_FULL_SALIENCE_BELOW = 3e-4
"""A word with this share of the corpus counts half in a bag; rarer ones count nearly in full."""


class Model(nn.Module, ABC):
    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        super().__init__()
        self.encoder = TorchEncoder(len(corpus.vocabulary), settings.block, settings.song_block)
        self._dropout = settings.dropout
        nn.init.normal_(self.encoder.embedding.weight, std=_SPREAD)
        shares = _words_only(corpus.word_counts / corpus.word_counts.sum())
        self.encoder.salience[FIRST_WORD:] = 1 / (1 + shares[FIRST_WORD:] / _FULL_SALIENCE_BELOW)

    def forward(self, batch: Batch) -> Tensor:
        """The loss of each blank whose answer is a known word."""
        known = batch.answers >= FIRST_WORD
        return self.loss(self.queries(batch)[known], batch.answers[known])

    def queries(self, batch: Batch) -> Tensor:
        """(lines, length, width): the query for each word, were it the blank."""
        left, right = self.encoder.sides(batch.words, self._dropout)
        song = self.song(batch).unsqueeze(1).expand(-1, left.shape[1], -1)
        blocks = [
            nn.functional.dropout(side, self._dropout, self.training) for side in (left, right)
        ]
        present = batch.blocks[:, :, None, None].unbind(1)
        return torch.cat([b * p for b, p in zip([*blocks, song], present, strict=True)], dim=2)

    @abstractmethod
    def song(self, batch: Batch) -> Tensor:
        """The song block of each line."""

    @abstractmethod
    def loss(self, queries: Tensor, answers: Tensor) -> Tensor: ...

    @abstractmethod
    def word_vectors(self) -> Tensor:
        """(words, width): what the queries are multiplied with."""


class PaperModel(Model):
    """Free word and audio-word vectors, trained together by equation 2."""

    noise: Tensor

    def __init__(self, corpus: Corpus, settings: Settings, audio_words: int) -> None:
        super().__init__(corpus, settings)
        self.words = nn.Embedding(len(corpus.vocabulary), 3 * settings.block)
        nn.init.zeros_(self.words.weight)
        # Row 0 pads, so a song without audio has a block of zeros.
        self.audio = nn.EmbeddingBag(1 + audio_words, settings.block, mode="mean", padding_idx=0)
        nn.init.normal_(self.audio.weight, std=_SPREAD)
        # A word from the background alone has no document frequency, yet must be pushed away too.
        frequency = _words_only(corpus.document_frequency.clip(min=1))
        self.register_buffer("noise", objectives.noise_distribution(frequency), persistent=False)

    def song(self, batch: Batch) -> Tensor:
        mean_audio_word: Tensor = self.audio(batch.audio_words + 1)
        return mean_audio_word

    def loss(self, queries: Tensor, answers: Tensor) -> Tensor:
        draws = len(answers) * objectives.PAPER_NEGATIVES
        negatives = torch.multinomial(self.noise, draws, replacement=True).view(len(answers), -1)
        return objectives.equation_2(queries, self.words(answers), self.words(negatives))

    def word_vectors(self) -> Tensor:
        return self.words.weight

    def audio_word_vectors(self) -> Tensor:
        return self.audio.weight[1:]


class SoftmaxModel(Model):
    """Word vectors are a linear image of the input vectors, and lyrics shape the song block.

    A rare word then learns from each time that it is read or is the answer, on either side, and
    training multiplies in the narrow space.
    """

    frequency: Tensor

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        super().__init__(corpus, settings)
        self.fold = nn.Linear(2 * settings.block + settings.song_block, settings.block, bias=False)
        self.register_buffer("frequency", _words_only(corpus.word_counts), persistent=False)
        self.bias = nn.Parameter(torch.log(self.frequency + 0.1))

    def start_from(self, unit_vectors: Tensor) -> None:
        """Replace the random input vectors, in as many coordinates as are given."""
        width = unit_vectors.shape[1]
        self.encoder.embedding.weight.data[:, :width] = unit_vectors * _SPREAD * width**0.5

    def song(self, batch: Batch) -> Tensor:
        return self.encoder.song(batch.bag)

    def loss(self, queries: Tensor, answers: Tensor) -> Tensor:
        vectors = self.encoder.embedding.weight
        return objectives.sampled_softmax(
            self.fold(queries), answers, vectors, self.bias, self.frequency
        )

    def word_vectors(self) -> Tensor:
        return self.encoder.embedding.weight @ self.fold.weight


def _words_only(counts: np.typing.ArrayLike) -> Tensor:
    """Counts by id, with zeros for the ids that are no word."""
    tensor = torch.tensor(np.asarray(counts), dtype=torch.float32)
    tensor[:FIRST_WORD] = 0
    return tensor
