"""The word-finder. Every way into Blankverse calls this class."""

import os
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from blankverse.arrays import Floats
from blankverse.bundle import Bundle
from blankverse.chords import advice
from blankverse.chords.rows import read_progression
from blankverse.encoder import Context, Encoder, OnnxEncoder
from blankverse.errors import BlankverseError, RequestError
from blankverse.feature_cache import FeatureCache
from blankverse.finder import WordFinder
from blankverse.index import ExactIndex, Hits, Search, WordFilter, WordIndex
from blankverse.line import Gap, Line, read_line
from blankverse.manifest import Softmax
from blankverse.messages import AnalyzedSheet, Blank, Completion, Neighbours, Request, Suggestion
from blankverse.songs import LocalSongs, Songs
from blankverse.vocabulary import EDGE

_LISTEN_FAMILIARITY = 0.5
"""Without a line to fit, some log frequency keeps a song's words from being oddities. It is
measured against how far the song sets everyday words apart."""
_EVERYDAY_WORDS = slice(1000)
_GRAMMAR_SHARE = 0.008
"""The commonest words, which come first in a bundle, say nothing about a song by themselves."""


class _Task(NamedTuple):
    request: Request
    line: Line
    music: Floats


class Completer(WordFinder):
    """Offers words for the blanks of a line. One instance serves any number of threads."""

    def __init__(self, bundle: Bundle, encoder: Encoder, index: WordIndex, songs: Songs) -> None:
        self.bundle = bundle
        self._encoder = encoder
        self._index = index
        self._songs = songs
        self._ranking = bundle.manifest.ranking
        block = bundle.manifest.block
        self._width = 3 * block
        self._song_block = slice(2 * block, 2 * block + bundle.manifest.song_block)

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None) -> Self:
        """Run a bundle in this process: the shipped one, unless given another's folder."""
        bundle = Bundle(model)
        return cls(bundle, OnnxEncoder(bundle), ExactIndex(bundle), LocalSongs(FeatureCache()))

    def complete_many(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        tasks = [self._task(request) for request in requests]
        gaps = [(task, gap) for task in tasks if isinstance(task, _Task) for gap in task.line.gaps]
        blocks = self._encoder.encode([self._context(gap) for _, gap in gaps]) if gaps else ()
        searches = [self._search(task, row) for (task, _), row in zip(gaps, blocks, strict=True)]
        hits = iter(self._index.search(searches))
        return [
            self._completion(task.line, [next(hits) for _ in task.line.gaps])
            if isinstance(task, _Task)
            else task
            for task in tasks
        ]

    def _listen(self, request: Request) -> list[Suggestion]:
        assert request.audio is not None
        query = np.zeros(self._width, np.float32)
        query[self._song_block] = self._songs.vector(self.bundle, request.audio, request.section)
        if isinstance(self._ranking, Softmax):
            spread = np.std(self.bundle.word_vectors.rows(_EVERYDAY_WORDS) @ query)
            query[-1] = _LISTEN_FAMILIARITY * spread * self._ranking.frequency_unit
        else:
            query = _unit(query)
        grammar = int(_GRAMMAR_SHARE * len(self.bundle.spellings))
        (hits,) = self._index.search(
            [Search(query, request.n + grammar, WordFilter(request.explicit))]
        )
        telling = np.flatnonzero(hits.rows >= grammar)[: request.n]
        return self._suggestions(Hits(hits.rows[telling], hits.scores[telling]))

    def analyze_sheet(self, text: str, *, key: str | None = None) -> list[AnalyzedSheet]:
        return advice.analyze(self.bundle, text, key)

    def near(self, query: str, *, key: str | None = None, n: int = 10) -> Neighbours:
        return advice.near(self.bundle, query, key, n)

    def _task(self, request: Request) -> _Task | BlankverseError:
        if request.surprise is not None and not isinstance(self._ranking, Softmax):
            return RequestError(
                "This model ranks by cosine, as the paper does. Leave out surprise."
            )
        try:
            line = read_line(request.line)
            return _Task(request, line, self._music(request, line))
        except BlankverseError as error:
            return error

    def _music(self, request: Request, line: Line) -> Floats:
        music = np.zeros(self.bundle.manifest.song_block, np.float32)
        if request.audio is not None:
            music += self._songs.vector(self.bundle, request.audio, request.section)
        # A model that knows no chords still completes a line that has some in it.
        inline = line.chords if self.bundle.manifest.chords else []
        key = advice.given_key(request.key)
        if chords := [*read_progression(request.chords), *inline]:
            music += advice.song_vector(self.bundle, chords, key)
        return request.music_strength * music

    def _context(self, gap: Gap) -> Context:
        ids = self.bundle.vocabulary.ids
        right = [] if gap.right is None else [EDGE, *ids(reversed(gap.right))]
        return Context([EDGE, *ids(gap.left)], right)

    def _search(self, task: _Task, blocks: Floats) -> Search:
        request, ranking = task.request, self._ranking
        query = np.zeros(self._width, np.float32)
        query[: len(blocks)] = blocks
        query[self._song_block] += task.music
        if isinstance(ranking, Softmax):
            surprise = ranking.surprise if request.surprise is None else request.surprise
            query[-2:] = ranking.bias_unit, -surprise * ranking.frequency_unit
        else:
            query = _unit(query)
        return Search(query, request.n, WordFilter(request.explicit))

    def _completion(self, line: Line, hits: list[Hits]) -> Completion:
        unknown = [typed for key, typed in line.typed.items() if key not in self.bundle.vocabulary]
        blanks = [
            Blank(gap.start, gap.end, self._suggestions(found))
            for gap, found in zip(line.gaps, hits, strict=True)
        ]
        return Completion(self.bundle.fingerprint, unknown, blanks)

    def _suggestions(self, hits: Hits) -> list[Suggestion]:
        words = [self.bundle.spellings[row] for row in hits.rows.tolist()]
        scores = hits.scores.astype(float).round(4).tolist()
        return list(map(Suggestion, words, scores, self.bundle.atypical[hits.rows].tolist()))


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
