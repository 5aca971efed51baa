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
from blankverse.errors import BlankverseError
from blankverse.feature_cache import FeatureCache
from blankverse.finder import WordFinder
from blankverse.index import ExactIndex, Search, WordFilter, WordIndex
from blankverse.lexicon import Lexicon, family
from blankverse.line import Gap, Line, earlier_words, read_line
from blankverse.messages import (
    AnalyzedSheet,
    Blank,
    Completion,
    Neighbours,
    Options,
    Request,
    Section,
    Suggestion,
)
from blankverse.queries import Queries
from blankverse.ranking import Ranking
from blankverse.songs import LocalSongs, Songs
from blankverse.sounds.wishes import Passing, has_filters
from blankverse.text import tokenize
from blankverse.vocabulary import EDGE

_BAG_WORDS = 64
"""The latest distinct words of the earlier lines: as many as training showed the model."""
_JUST_USED_WORDS = 40
_THEME_WEIGHT = 4
"""A theme word counts as this many words of the draft."""
_LIKE_WORDS = 300


class _Task(NamedTuple):
    request: Request
    line: Line
    music: Floats
    bag: list[int]
    used: set[str]
    passing: Passing | None
    unknown: list[str]


class Completer(WordFinder):
    """Offers words for the blanks of a line. One instance serves any number of threads."""

    def __init__(self, bundle: Bundle, encoder: Encoder, index: WordIndex, songs: Songs) -> None:
        self.bundle = bundle
        self._encoder = encoder
        self._index = index
        self._songs = songs
        self._queries = Queries(bundle)
        self._lexicon = Lexicon(bundle)

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None) -> Self:
        """Run a bundle in this process: the shipped one, unless given another's folder."""
        bundle = Bundle(model)
        return cls(bundle, OnnxEncoder(bundle), ExactIndex(bundle), LocalSongs(FeatureCache()))

    def warm(self) -> None:
        """Builds the tables of sounds now, so that no writer waits for them later."""
        wishes: list[Options] = [
            {"rhyme": "purple"},
            {"near_rhyme": "time", "syllables": 1, "stress": "1", "starts_with": "l"},
            {"vowel_rhyme": "purple", "multi_rhyme": "purple"},
            {"multi_rhyme": "paradise"},
        ]
        for wish in wishes:
            self.complete("the [fire]", **wish)

    def complete_many(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        tasks = [self._task(request) for request in requests]
        gaps = [(task, gap) for task in tasks if isinstance(task, _Task) for gap in task.line.gaps]
        blocks = self._encoder.encode([self._context(*each) for each in gaps]) if gaps else ()
        rankings = [self._ranking(*each, row) for each, row in zip(gaps, blocks, strict=True)]
        unsettled, spellings, grammar = rankings, self.bundle.spellings, self._lexicon.grammar
        while unsettled:
            found = zip(unsettled, self._index.search([r.search for r in unsettled]), strict=True)
            unsettled = [r for r, hits in found if not r.settle(hits, spellings, grammar)]
        blanks = (
            self._blank(task, gap, row, ranking)
            for (task, gap), row, ranking in zip(gaps, blocks, rankings, strict=True)
        )
        return [
            Completion(
                self.bundle.fingerprint, task.unknown, [next(blanks) for _ in task.line.gaps]
            )
            if isinstance(task, _Task)
            else task
            for task in tasks
        ]

    def analyze_sheet(self, text: str, *, key: str | None = None) -> list[AnalyzedSheet]:
        return advice.analyze(self.bundle, text, key)

    def near(self, query: str, *, key: str | None = None, n: int = 10) -> Neighbours:
        return advice.near(self.bundle, query, key, n)

    def _listen(self, request: Request) -> list[Suggestion]:
        query = self._queries.for_listening(self._music(request, Line([], {}, [])))
        telling = np.arange(len(self.bundle.spellings)) >= self._lexicon.grammar
        (hits,) = self._index.search(
            [Search(query, request.n, WordFilter(request.explicit, telling))]
        )
        found = zip(hits.rows.tolist(), hits.scores.tolist(), strict=True)
        return [self._lexicon.suggestion(row, score, None) for row, score in found]

    def _task(self, request: Request) -> _Task | BlankverseError:
        try:
            self._queries.check(request)
            line, passing = read_line(request.line), None
            if has_filters(request):
                passing = self._lexicon.table.passing(request, self._lexicon.offerable(request))
            music = self._music(request, line)
        except BlankverseError as error:
            return error
        vocabulary, earlier = self.bundle.vocabulary, earlier_words(request.before)
        theme = {key: request.theme[a:b] for key, a, b in tokenize(request.theme) if key}
        # As in training, the bag leaves out the line's own words.
        draft = [key for key in dict.fromkeys(reversed(earlier)) if key not in line.typed]
        bag = [key for key in [*theme] * _THEME_WEIGHT + draft[:_BAG_WORDS] if key in vocabulary]
        used = {family(key) for key in (*line.typed, *earlier[-_JUST_USED_WORDS:])}
        unknown = [typed for key, typed in (line.typed | theme).items() if key not in vocabulary]
        ids = vocabulary.ids(bag) if self._queries.reads_drafts else []
        return _Task(request, line, music, ids, used, passing, unknown)

    def _music(self, request: Request, line: Line) -> Floats:
        music = np.zeros(self.bundle.manifest.song_block, np.float32)
        if request.audio is not None:
            music += self._songs.vector(self.bundle, request.audio, request.section)
        if request.blend is not None:
            other = self._songs.vector(self.bundle, request.blend, Section())
            music += request.blend_share * (other - music)
        # A model that knows no chords still completes a line that has some in it.
        inline = line.chords if self.bundle.manifest.chords else []
        key = advice.given_key(request.key)
        if chords := [*read_progression(request.chords), *inline]:
            music += advice.song_vector(self.bundle, chords, key)
        return request.music_strength * music

    def _context(self, task: _Task, gap: Gap) -> Context:
        ids = self.bundle.vocabulary.ids
        right = [] if gap.right is None else [EDGE, *ids(reversed(gap.right))]
        return Context([EDGE, *ids(gap.left)], right, task.bag)

    def _ranking(self, task: _Task, gap: Gap, blocks: Floats) -> Ranking:
        request, lexicon = task.request, self._lexicon
        wanted, likeness = request.offset + request.n, None
        among = task.passing.words if task.passing else None
        if gap.replaces and gap.replaces in self.bundle.vocabulary:
            likeness = lexicon.likeness(gap.replaces)
            candidates = np.flatnonzero(lexicon.offerable(request) if among is None else among)
            most = min(len(candidates), max(_LIKE_WORDS, wanted) + 20)
            likest = candidates[np.argpartition(-likeness[candidates], most - 1)[:most]]
            own = family(gap.replaces)
            others = [r for r in likest.tolist() if family(self.bundle.spellings[r]) != own]
            among = np.zeros(len(likeness), bool)
            among[others] = True
        query = self._queries.for_blank(blocks, task.music, request.surprise)
        only = WordFilter(request.explicit, among)
        return Ranking(query, only, wanted, task.used, self._queries.unit, likeness)

    def _blank(self, task: _Task, gap: Gap, blocks: Floats, ranking: Ranking) -> Blank:
        request, lexicon = task.request, self._lexicon
        rows, scores = ranking.rows[request.offset :], ranking.scores[request.offset :]
        found = zip(
            rows.tolist(), scores, self._queries.shares(rows, blocks, task.music), strict=True
        )
        page = [
            lexicon.suggestion(row, score, task.passing, shares) for row, score, shares in found
        ]
        spare = []
        if len(ranking.rows) < ranking.wanted:
            spare = lexicon.unranked_rhymes(request, round(min(ranking.scores, default=1.0) - 1, 4))
            page += spare[max(0, request.offset - len(ranking.rows)) :][: request.n - len(page)]
        emptied_by = task.passing.emptied_by if task.passing and not spare else None
        return Blank(gap.start, gap.end, page, emptied_by)
