"""Fits how much the transformer and each of the LSTMs' terms count, on songs that neither saw."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from blankverse.model.bundle import Bundle
from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.model.transformer_encoder import TransformerEncoder
from blankverse.text.context import Context
from blankverse.text.lyrics import read_lyrics
from blankverse.text.tokenizer import tokenize
from blankverse_training.data.catalogue import Song
from blankverse_training.models.losses import Candidates

_BLANKS = 4000
_EARLIER_LINES = (0, 0, 1, 2, 3, 3, 4, 6)
_DEFAULT_BLANKS = 30
"""The default weights count as much as this many blanks, so that a few songs cannot mislead."""


class Mixture(NamedTuple):
    """The weight of each part of a word's logit."""

    verse: float = 0.75
    sides: float = 0.35
    topic: float = 0.3
    rhyme: float = 0.6
    lstm_bias: float = 0.25
    log_count: float = 0.0
    is_added: float = 0.0


class WordTerms(NamedTuple):
    """What each word adds to its logit, whatever the blank."""

    verse_bias: Tensor
    lstm_bias: Tensor
    log_count: Tensor
    is_added: Tensor

    def total(self, mixture: Mixture) -> Tensor:
        weights = (mixture.verse, mixture.lstm_bias, mixture.log_count, mixture.is_added)
        return torch.stack(self, dim=1) @ torch.tensor(weights)


@torch.no_grad()
def fit_mixture(
    bundle: Bundle, terms: WordTerms, songs: Sequence[Song], mask_probs: Mapping[str, float]
) -> Mixture:
    """By maximum likelihood. The bundle's transformer must have a weight of one."""
    assert bundle.transformer
    words, rng = bundle.words, random.Random(0)
    found = [
        (context, row)
        for song in songs
        for context, key in _blanks(song, mask_probs, rng)
        if (row := words.row(key)) is not None
    ]
    if not found:
        return Mixture()
    contexts, rows = zip(*rng.sample(found, min(_BLANKS, len(found))), strict=True)
    answers, probs = torch.tensor(rows), torch.tensor([mask_probs.get(k, 1.0) for k in words.keys])
    torch.manual_seed(0)
    among = Candidates.around(answers, terms.log_count.exp() * probs)
    vectors = torch.from_numpy(words.vectors.rows(among.words.numpy()))
    verse = TransformerEncoder(bundle, bundle.transformer, torch.get_num_threads()).encode(contexts)
    of_lstms = LstmEncoder(bundle).encode(contexts, hide_couplets=True)
    left, right, theme = torch.tensor(of_lstms).unbind(dim=1)
    block, width = bundle.manifest.block, bundle.manifest.word_width
    of_words = [each[among.words] for each in terms]
    parts = [
        torch.from_numpy(verse[:, 0]) @ vectors.T + of_words[0],
        (left + right) @ vectors[:, :width].T,
        theme[:, :block] @ vectors[:, :block].T,
        theme[:, block:] @ vectors[:, block:width].T,
        *of_words[1:],
    ]
    offsets = (probs[among.words].log() - among.log_probs).repeat(len(contexts), 1)
    # A list demotes the words that were just used, so they are no rivals here.
    places = {words.keys[row]: place for place, row in enumerate(among.words.tolist())}
    for own, context in zip(offsets, contexts, strict=True):
        own[[places[key] for key in context.recent_words(100, str) if key in places]] = -1e4
    return _most_likely(parts, offsets, torch.searchsorted(among.words, answers))


def _most_likely(parts: Sequence[Tensor], offsets: Tensor, answers: Tensor) -> Mixture:
    defaults = torch.tensor(Mixture())
    weights = defaults.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=30, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = sum((weight * part for weight, part in zip(weights, parts, strict=True)), offsets)
        penalty = _DEFAULT_BLANKS * (weights - defaults).square().sum()
        total = (cross_entropy(logits, answers, reduction="sum") + penalty) / len(answers)
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return Mixture(*np.round(weights.tolist(), 3).tolist())


def _blanks(
    song: Song, mask_probs: Mapping[str, float], rng: random.Random
) -> Iterator[tuple[Context, str]]:
    """Words that are not in the lines before, with common ones subsampled as in training."""
    lines = list(dict.fromkeys(line.text for line in read_lyrics(song.lyrics) if line.text))
    for row, line in enumerate(lines):
        above = "".join(
            f"{each}\n" for each in lines[max(0, row - rng.choice(_EARLIER_LINES)) : row]
        )
        for key, start, end in tokenize(line):
            if key and rng.random() < mask_probs.get(key, 1):
                left = above + line[:start]
                context = Context(f"{left}___{line[end:]}", len(left), len(left) + 3)
                if key not in context.recent_words(100, str):
                    yield context, key
