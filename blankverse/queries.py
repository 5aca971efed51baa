"""Builds a query from its blocks, and tells what each block gave to a score."""

from functools import cached_property

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.bundle import Bundle
from blankverse.errors import RequestError
from blankverse.manifest import Softmax
from blankverse.messages import Request

_LISTEN_FAMILIARITY = 0.5
"""Without a line to fit, some log frequency keeps a song's words from being oddities. It is
measured against how far the song sets everyday words apart."""
_EVERYDAY_WORDS = slice(1000)
_COSINE_UNIT = 0.02


class Queries:
    def __init__(self, bundle: Bundle) -> None:
        self._vectors = bundle.word_vectors
        self._block = block = bundle.manifest.block
        self._song = slice(2 * block, 2 * block + bundle.manifest.song_block)
        ranking = bundle.manifest.ranking
        self._softmax = ranking if isinstance(ranking, Softmax) else None
        self.unit = 1.0 if self._softmax else _COSINE_UNIT
        """What one logit is worth in a score."""
        self.reads_drafts = self._softmax is not None
        """Whether words can steer the song block. The paper's model learns it from audio alone."""

    def check(self, request: Request) -> None:
        if not self._softmax and (request.surprise is not None or request.theme):
            raise RequestError(
                "This model ranks by cosine, as the paper does. Leave out surprise and theme."
            )

    def for_blank(self, blocks: Floats, music: Floats, surprise: float | None) -> Floats:
        query = np.zeros(3 * self._block, np.float32)
        query[: len(blocks)] = blocks
        query[self._song] += music
        if ranking := self._softmax:
            surprise = ranking.surprise if surprise is None else surprise
            query[-2:] = ranking.bias_unit, -surprise * ranking.frequency_unit
        return query / self._length(query)

    def for_listening(self, music: Floats) -> Floats:
        query = np.zeros(3 * self._block, np.float32)
        query[self._song] = music
        if ranking := self._softmax:
            spread = np.std(self._vectors.rows(_EVERYDAY_WORDS) @ query)
            query[-1] = _LISTEN_FAMILIARITY * spread * ranking.frequency_unit
        return query / self._length(query)

    def shares(self, rows: Ids, blocks: Floats, music: Floats) -> list[list[float]]:
        """What the left, right, music and theme gave each word, over an everyday one."""
        block, parts = self._block, np.zeros((4, 3 * self._block), np.float32)
        parts[0, :block], parts[1, block : 2 * block] = blocks[:block], blocks[block : 2 * block]
        parts[2, self._song], parts[3, self._song] = music, blocks[2 * block :]
        shares = (
            (self._vectors.rows(rows) - self._everyday) @ parts.T / self._length(parts.sum(axis=0))
        )
        rounded: list[list[float]] = shares.astype(float).round(3).tolist()
        return rounded

    @cached_property
    def _everyday(self) -> Floats:
        mean: Floats = self._vectors.rows(_EVERYDAY_WORDS).mean(axis=0)
        return mean

    def _length(self, query: Floats) -> float:
        return 1.0 if self._softmax else max(float(np.linalg.norm(query)), 1e-12)
