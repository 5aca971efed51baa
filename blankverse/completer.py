"""The word-finder behind every interface: it parses each request, and hands it to a ranker."""

import os
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from blankverse.arrays import Floats
from blankverse.audio.songs import LocalSongs, Songs
from blankverse.backend import Backends, local_backends
from blankverse.chords import analysis
from blankverse.chords.rows import read_progression
from blankverse.errors import BlankverseError, RequestError
from blankverse.finder import WordFinder
from blankverse.messages import (
    AnalyzedSheet,
    Blank,
    Completion,
    Neighbours,
    Rhymes,
    Suggestion,
    Tag,
)
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import Softmax
from blankverse.phonetics.metre import fitted_metre
from blankverse.request import (
    MAX_PHRASE_BLANKS,
    MAX_REPLACED_WORDS,
    Audio,
    Request,
    Section,
    SongId,
)
from blankverse.search.candidates import Prepared
from blankverse.search.lexicon import Lexicon
from blankverse.search.ranker import Ranker
from blankverse.search.rhymes import find_rhymes
from blankverse.search.scorer import Scorer
from blankverse.text.draft import Draft, Gap, parse_draft


class _Parsed(NamedTuple):
    draft: Draft
    ranker: Ranker
    asked: Prepared


class Completer(WordFinder):
    """Offers words for the blanks of a line. Any number of threads may share one."""

    def __init__(self, bundle: Bundle, backends: Backends, songs: Songs) -> None:
        self.bundle, self._backends, self._songs = bundle, backends, songs
        self._rankers: dict[bool, Ranker] = {}
        self._lexicon = cache(lambda fast: Lexicon(bundle, bundle.word_table(fast)))
        self._loading = threading.Lock()

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None) -> Self:
        """Run a bundle in this process: the shipped one, unless given another's folder."""
        return cls.of(Bundle(model))

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        return cls(bundle, local_backends(bundle), LocalSongs())

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.bundle, self.bundle.words, self._ranker(fast=False).backend.encoder)

    def warm(self) -> None:
        """Load the transformer and build the filters' tables now, so that no request must wait."""
        for fast in (False, True):
            for filters in (
                {"rhyme": "purple"},
                {"near_rhyme": "time", "syllables": 1, "stress": "1", "starts_with": "l"},
                {"vowel_rhyme": "purple", "multi_rhyme": "purple"},
                {"multi_rhyme": "paradise"},
                {"sung_rhyme": "purple"},
            ):
                self.complete("the [fire]", fast=fast, **filters)
            phrases = isinstance(self.bundle.words.ranking, Softmax)
            self.complete(
                "the ___", fast=fast, phrases=phrases, fit_line="oh my my", rhyme="lonely"
            )

    def complete_many(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        parsed = list(map(self._parse, requests))
        gaps = defaultdict[Ranker, list[tuple[Prepared, Gap]]](list)
        for draft, ranker, asked in (each for each in parsed if isinstance(each, _Parsed)):
            gaps[ranker] += [(asked, gap) for gap in draft.gaps]
        blanks = {ranker: iter(ranker.fill(own) if own else ()) for ranker, own in gaps.items()}
        return [
            self._completion(each, [next(blanks[each.ranker]) for _ in each.draft.gaps])
            if isinstance(each, _Parsed)
            else each
            for each in parsed
        ]

    def analyze_sheet(self, text: str, *, key: str | None = None) -> list[AnalyzedSheet]:
        return analysis.analyze(self.bundle, text, key)

    def near(self, query: str, *, key: str | None = None, n: int = 10) -> Neighbours:
        return analysis.near(self.bundle, query, key, n)

    def _listen(
        self, song: Audio | SongId, section: Section, n: int, explicit: bool
    ) -> list[Suggestion]:
        vector = self._songs.vector(self.bundle, song, section)
        return self._ranker(fast=True).favoured(vector, n, explicit)

    def _tags(self, song: Audio | SongId, section: Section) -> list[Tag]:
        return self._songs.tags(self.bundle, song, section)

    def _rhymes(self, word: str, n: int, explicit: bool) -> Rhymes:
        return find_rhymes(self._lexicon(self.bundle.transformer is None), word, n, explicit)

    def _ranker(self, fast: bool) -> Ranker:
        """Each is loaded at its first use."""
        fast = fast or self.bundle.transformer is None
        if fast not in self._rankers:
            with self._loading:
                if fast not in self._rankers:
                    backend = self._backends(fast)
                    self._rankers[fast] = Ranker(self.bundle, self._lexicon(fast), backend)
        return self._rankers[fast]

    def _parse(self, request: Request) -> _Parsed | BlankverseError:
        try:
            draft = _read_draft(request)
            music, ranker = self._music(request, draft), self._ranker(request.fast)
            return _Parsed(draft, ranker, ranker.prepare(request, music))
        except BlankverseError as error:
            return error

    def _music(self, request: Request, draft: Draft) -> Floats:
        """The sum of the song vectors of the audio, the style and the chords."""
        music = np.zeros(self.bundle.manifest.music_width, np.float32)
        if request.song is not None:
            music += self._songs.vector(self.bundle, request.song, request.section)
        if request.second_song is not None:
            second = self._songs.vector(self.bundle, request.second_song, Section())
            music += request.blend_share * (second - music)
        if request.style.strip():
            music += self.bundle.audio.style_vector(request.style)
        # A model that knows no chords still completes a line that has some in it.
        inline = draft.chords if self.bundle.manifest.chords else []
        key = analysis.given_key(request.key)
        if chords := [*read_progression(request.chords), *inline]:
            music += analysis.song_vector(self.bundle, chords, key)
        return request.music_strength * music

    def _completion(self, parsed: _Parsed, blanks: list[Blank]) -> Completion:
        tables = [each.lexicon.words for each in (parsed.asked.known, parsed.asked.own) if each]
        unknown = [
            word
            for key, word in parsed.draft.typed.items()
            if key not in self.bundle.vocabulary and all(each.row(key) is None for each in tables)
        ]
        return Completion(self.bundle.fingerprint, unknown, blanks)


def _read_draft(request: Request) -> Draft:
    texts = request.line, request.before, request.theme, request.after
    draft = parse_draft(*texts, phrases=request.phrases)
    if request.phrases and (count := len(draft.gaps)) > MAX_PHRASE_BLANKS:
        raise RequestError(
            f"The line has {count} blanks. For phrases, use at most {MAX_PHRASE_BLANKS}."
        )
    if any(len((gap.replaces or "").split()) > MAX_REPLACED_WORDS for gap in draft.gaps):
        raise RequestError(f"Put at most {MAX_REPLACED_WORDS} words in brackets, to be replaced.")
    if not request.fit_line:
        return draft
    fitted = [gap._replace(metre=fitted_metre(request.fit_line, gap.context)) for gap in draft.gaps]
    return draft._replace(gaps=fitted)
