"""Starting vectors for whole words, in the space of a pretrained model's output layer."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from blankverse.arrays import Floats
from blankverse.model.bundle import Bundle
from blankverse.model.prompt import standard_spelling
from blankverse_training.models.rhyme_classes import rhyme_classes
from blankverse_training.transformer.pretrained import Pretrained

_FIRST, _REST, _MEANING = 0.45, 0.4, 0.85
"""How a word of several pieces mixes its first piece, its other pieces and its meaning."""
_RIDGE = 0.15


class PieceVectors(NamedTuple):
    vectors: Tensor
    """(words, state width), centred."""
    first_biases: Tensor
    """The output bias of each word's first piece."""
    counts: Tensor
    """How many pieces each word has."""


def piece_vectors(model: Pretrained, spellings: Sequence[str], word_states: Tensor) -> PieceVectors:
    """A word of one piece has that piece's vector. Those words teach a map from `word_states`.

    The map gives the other words their meaning, which their pieces alone do not: `shivers` begins
    like `shiv`, and lies near `shakes`.
    """
    pieces = model.word_pieces(map(standard_spelling, spellings))
    counts, firsts = torch.tensor(list(map(len, pieces))), [own[0] for own in pieces]
    vectors, whole = model.piece_vectors[firsts], counts == 1
    vectors -= vectors[whole].mean(dim=0) if whole.any() else vectors.mean(dim=0)
    if several := [own for own in pieces if len(own) > 1]:
        rest = torch.stack([model.piece_vectors[own[1:]].mean(dim=0) for own in several])
        meaning = ridge(word_states[whole].float(), vectors[whole], word_states[~whole].float())
        mixed = _FIRST * vectors[~whole] + _REST * (rest - rest.mean(dim=0)) + _MEANING * meaning
        vectors[~whole] = mixed
    return PieceVectors(vectors, model.piece_biases[firsts], counts)


def lstm_vectors(text: Bundle, keys: Sequence[str], features: Tensor) -> Tensor:
    """The LSTMs' vector of each word, without its bias and frequency.

    For the words after the bundle's own, the meaning is estimated from `features`.
    """
    known, block = torch.from_numpy(text.lstm_words.vectors.rows()[:, :-2]), text.manifest.block
    meaning = ridge(features[: len(known)], known[:, :block], features[len(known) :])
    sounds = torch.from_numpy(_rhyme_vectors(text, keys[len(known) :]))
    return torch.cat([known, torch.cat([meaning, sounds], dim=1)])


def ridge(inputs: Tensor, targets: Tensor, new_inputs: Tensor) -> Tensor:
    """Predict with a ridge regression on standardised inputs."""
    if len(inputs) < 2:
        return targets.sum(dim=0).expand(len(new_inputs), -1)
    mean, spread, base = inputs.mean(dim=0), inputs.std(dim=0).clamp(min=1e-6), targets.mean(dim=0)
    inputs = (inputs - mean) / spread
    covariance = inputs.T @ inputs / len(inputs) + _RIDGE * torch.eye(inputs.shape[1])
    weights: Tensor = torch.linalg.solve(covariance, inputs.T @ (targets - base) / len(inputs))
    return (new_inputs - mean) / spread @ weights + base


def _rhyme_vectors(text: Bundle, keys: Sequence[str]) -> Floats:
    layers, read = text.encoder_layers(), text.vocabulary
    classes = rhyme_classes([*read.keys, *keys], layers["rhymes.classes"])[len(read) :]
    vectors: Floats = layers["rhymes.sounds.weight"][classes].sum(axis=1)
    return vectors
