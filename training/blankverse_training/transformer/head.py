"""The output layer that names whole words, in place of a pretrained model's pieces."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from blankverse_training.transformer.word_vectors import PieceVectors

_RATES = {"query": 2e-4, "shift": 1e-2, "gain": 1e-2, "prior": 1e-2, "bias": 5e-3, "own": 1e-4}
"""Each parameter's peak learning rate."""
_SEVERAL_PIECES = -1.0
"""A masked model expects one piece in a blank, so the other words start this much lower."""


class Words(NamedTuple):
    """What a head knows of each word, apart from its pieces."""

    lstm_vectors: Tensor
    log_counts: Tensor
    is_added: Tensor
    log_mask_probs: Tensor


class WordHead(nn.Module):
    """It starts by scoring a word of one piece nearly as the pretrained model does.

    A word's vector is its LSTM vector, and then one of the head's own.
    """

    lstm: Tensor
    features: Tensor
    log_mask_probs: Tensor
    state_mean: Tensor

    def __init__(self, words: Words, pieces: PieceVectors, states: Tensor, width: int) -> None:
        """`states` are a sample of the model's. `width` is that of the head's own vectors."""
        super().__init__()
        mean, spread = states.mean(dim=0), float((states - states.mean(dim=0)).std())
        basis = _principal_axes(pieces.vectors, width)
        own, lstm = pieces.vectors @ basis, words.lstm_vectors - words.lstm_vectors.mean(dim=0)
        # With states and vectors of a fixed size, one set of learning rates suits every model.
        self._state_scale, self.lstm_scale = max(spread, 1e-6), _mean_norm(lstm)
        start = basis * spread * _mean_norm(own)
        self.query = nn.Parameter(torch.cat([start.new_zeros(len(basis), lstm.shape[1]), start], 1))
        self.shift = nn.Parameter(torch.zeros(self.query.shape[1]))
        self.gain = nn.Parameter(torch.ones(1))
        self.own = nn.Parameter(own / _mean_norm(own), requires_grad=False)
        features, weights = _prior_features(words, pieces, mean)
        self.prior, self.bias = nn.Parameter(weights), nn.Parameter(torch.zeros(len(own)))
        self.register_buffer("state_mean", mean)
        self.register_buffer("lstm", lstm / self.lstm_scale, persistent=False)
        self.register_buffer("features", features)
        self.register_buffer("log_mask_probs", words.log_mask_probs, persistent=False)

    @staticmethod
    def rate(parameter: str) -> float:
        return _RATES[parameter]

    def forward(self, states: Tensor, words: Tensor | slice = slice(None)) -> Tensor:
        """(states, words): the logits of being the word at a mask.

        Common words are masked less often. The last term accounts for that, so that the others
        give a word's true probability.
        """
        queries = self.gain * ((states - self.state_mean) / self._state_scale @ self.query)
        for_lstm, for_own = (queries + self.shift).tensor_split([self.lstm.shape[1]], dim=1)
        biases = self.word_biases()[words] + self.log_mask_probs[words]
        logits = torch.addmm(biases, for_lstm, self.lstm[words].T)
        return torch.addmm(logits, for_own, self.own[words].T)

    def word_biases(self) -> Tensor:
        return self.features @ self.prior + self.bias

    def query_layer(self) -> tuple[Tensor, Tensor]:
        """The weights and the bias that give a query from a state, for unscaled LSTM vectors."""
        scales = torch.ones_like(self.shift)
        scales[: self.lstm.shape[1]] /= self.lstm_scale
        weights = self.gain * self.query / self._state_scale
        return weights * scales, (self.shift - self.state_mean @ weights) * scales


def _mean_norm(vectors: Tensor) -> float:
    return max(float(vectors.norm(dim=1).mean()), 1e-6)


def _principal_axes(vectors: Tensor, width: int) -> Tensor:
    """The main axes, rotated at random so that all coordinates have a like range, to suit int8."""
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
    noise = torch.randn(axes.shape[1], axes.shape[1], generator=torch.Generator().manual_seed(0))
    rotated: Tensor = axes @ torch.linalg.qr(noise).Q
    return rotated


def _prior_features(
    words: Words, pieces: PieceVectors, mean_state: Tensor
) -> tuple[Tensor, Tensor]:
    """What predicts a word's bias, even if it is never an answer, and the starting weights."""
    whole, several = (pieces.counts == 1).float(), (pieces.counts > 1).float()
    logits = pieces.vectors @ mean_state + pieces.first_biases
    logits -= (logits * whole).sum() / whole.sum().clamp(min=1)
    log_counts = words.log_counts - (words.log_counts * whole).sum() / whole.sum().clamp(min=1)
    weighted = [
        (whole * logits, 1.0),
        (several * logits, 0.0),
        (whole * log_counts, 0.0),
        (several * log_counts, 1.0),
        (several, _SEVERAL_PIECES),
        ((pieces.counts > 2).float(), 0.0),
        (words.is_added.float(), -1.0),
    ]
    features, weights = zip(*weighted, strict=True)
    return torch.stack(features, dim=1), torch.tensor(weights)
