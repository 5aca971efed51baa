"""Learns the sung rhyme score: `python -m blankverse_training.phonetics.rhyme_scores CATALOGUE`.

Nothing says which line ends rhyme. Pairs of nearby ends are taken for a mixture of rhymes and of
chance pairs, and a classifier tells them from shuffled pairs. Its odds are then
`1 - share + share * exp(score)`, where `share` is that of the rhymes.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from blankverse.arrays import Floats
from blankverse.atomic import write_atomically
from blankverse.phonetics import dictionary
from blankverse.phonetics.g2p import pronounce, strong_forms
from blankverse.phonetics.sung_rhyme import PARTS, PATH, SHAPES, SYMBOLS, ending_parts
from blankverse_training.data.catalogue import Song, read_catalogue
from blankverse_training.data.lines import sung_lines

_MAX_LINES_APART = 2
_STEPS, _STEP_PAIRS, _RATE = 1200, 4096, 0.05
_SHUFFLED_PER_PAIR = 2
_SHARED_PRIOR, _OWN_PRIOR = 1.0, 8.0
"""The precision of a Gaussian prior on the values that all shapes share, and on the others."""


class _Tables(nn.Module):
    """A rare pair of sounds falls back on whether the two are equal, and on other shapes."""

    def __init__(self) -> None:
        super().__init__()
        self.of_shapes = nn.Parameter(torch.zeros(SHAPES, 1, SHAPES, 1))
        self.if_equal = nn.Parameter(torch.zeros(PARTS, SHAPES, 1, SHAPES, 1))
        self.of_symbols = nn.Parameter(torch.zeros(PARTS, 1, SYMBOLS, 1, SYMBOLS))
        self.own = nn.Parameter(torch.zeros(PARTS, SHAPES, SYMBOLS, SHAPES, SYMBOLS))
        self.share_logit = nn.Parameter(torch.tensor(-1.0))

    def forward(self) -> Tensor:
        equal = torch.eye(SYMBOLS)[:, None]
        tables = self.of_shapes / PARTS + self.if_equal * equal + self.of_symbols + self.own
        square = tables.reshape(PARTS, SHAPES * SYMBOLS, -1)
        return (square + square.mT) / 2

    def penalty(self) -> Tensor:
        shared = self.of_symbols.square().sum() + self.if_equal.square().sum()
        return (_SHARED_PRIOR * shared + _OWN_PRIOR * self.own.square().sum()) / 2


def nearby_ends(songs: Iterable[Song]) -> Iterator[tuple[str, str]]:
    """Pairs of different words. Each counts once for an artist, so no one's habits dominate."""
    seen = set()
    for number, song in enumerate(songs):
        ends = [line[-1] for line in sung_lines(song.lyrics)]
        for apart in range(1, _MAX_LINES_APART + 1):
            for pair in zip(ends, ends[apart:], strict=False):
                if (
                    pair[0] != pair[1]
                    and (own := (song.artist or number, *sorted(pair))) not in seen
                ):
                    seen.add(own)
                    yield pair


def fit_rhyme_scores(pairs: Iterable[tuple[str, str]], steps: int = _STEPS) -> Floats:
    """Words whose sound would be a guess are left out."""
    words, numbers = np.unique(list(pairs), return_inverse=True)
    is_known = np.array([bool(dictionary.listed(w) or dictionary.listed(f"{w}g")) for w in words])
    sounds = (strong_forms(pronounce(word))[0] for word in words[is_known].tolist())
    codes = torch.zeros(len(words), PARTS, dtype=torch.int64)
    codes[is_known] = torch.tensor(list(map(ending_parts, sounds)))
    real = torch.from_numpy(numbers[is_known[numbers].all(axis=1)])
    torch.manual_seed(0)
    model = _Tables()
    optimizer = torch.optim.Adam(model.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        first, second = real[torch.randint(len(real), (_STEP_PAIRS,))].T
        others = real.flatten()[torch.randint(real.numel(), (_SHUFFLED_PER_PAIR, _STEP_PAIRS))]
        partners = torch.cat([second[None], others])
        places = (torch.arange(PARTS) * SHAPES * SYMBOLS + codes[first]) * SHAPES * SYMBOLS
        scores = model().take(places + codes[partners]).sum(dim=2)
        log_odds = torch.logaddexp(
            logsigmoid(-model.share_logit), logsigmoid(model.share_logit) + scores
        )
        shuffled = logsigmoid(-log_odds[1:]) * (others != first)
        loss = model.penalty() / len(real) - logsigmoid(log_odds[0]).mean() - shuffled.mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    tables: Floats = model().detach().numpy()
    return tables


def main(catalogue: Path) -> None:
    songs = (song for song in read_catalogue(catalogue, print) if song.is_in("train"))
    scores = fit_rhyme_scores(nearby_ends(songs)).astype(np.float16)
    write_atomically(PATH, safetensors.numpy.save({"scores": scores}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
