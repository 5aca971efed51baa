"""Makes a varied list of a blank's phrases, and describes each."""

from collections.abc import Hashable, Sequence

import numpy as np
from msgspec.structs import replace

from blankverse.backend import Backend
from blankverse.messages import Blank, Suggestion
from blankverse.model.bundle import Bundle
from blankverse.model.lstm_infiller import LstmInfillers
from blankverse.model.prompt import standard_spelling
from blankverse.phonetics.stress import as_asked
from blankverse.search.candidates import Prepared
from blankverse.search.lexicon import Lexicon
from blankverse.search.phrases.search import PhraseSearch
from blankverse.search.rerank import Repeats, best_after_penalties
from blankverse.search.scorer import Scorer
from blankverse.text.draft import Gap

# Penalties for each better phrase that shares a content or last word, all of those, or the length.
_SAME_WORD, _SAME_WORDS, _SAME_LENGTH = 0.2, 0.3, 0.1
_SAME_END = 0.2
"""Like the penalty for length, this applies only with no number of syllables to meet."""
_RESPELLING = 6.0
"""For one that differs only in spelling, as `'til mornin'` does from `till morning`."""


class PhraseRanker:
    def __init__(self, bundle: Bundle, lexicon: Lexicon, backend: Backend) -> None:
        self._scorer = Scorer(bundle, lexicon.words, backend.encoder)
        self._index, self._infillers = backend.index, LstmInfillers(bundle, backend.check)

    def fill(self, asked: Prepared, gap: Gap) -> Blank:
        """The search does not depend on `n`, so neither does the order."""
        request, search = asked.request, PhraseSearch(self._scorer, self._index, asked, gap)
        phrases, repeats = search.phrases(self._infillers), Repeats()
        ranked = best_after_penalties(
            np.arange(len(phrases)),
            np.array([phrase.score for phrase in phrases], np.float32),
            lambda number: repeats.penalty(_traits(search, phrases[number].words)),
            request.offset + request.n,
        )
        page = [_suggestion(search, phrases[at].words, s) for at, s in ranked[request.offset :]]
        last_filter = "fit_line" if gap.metre else next(reversed(request.filters), None)
        cause = asked.known.matches.emptied_by or last_filter
        return Blank(gap.start, gap.end, page, None if ranked else cause)


def _traits(search: PhraseSearch, words: Sequence[int]) -> dict[Hashable, float]:
    pool = search.pool
    stems = [pool.words[word].stem for word in words if pool.is_content[word] or word == words[-1]]
    traits: dict[Hashable, float] = dict.fromkeys(stems, _SAME_WORD)
    letters = "".join(standard_spelling(pool.spelling(word)) for word in words)
    traits |= {frozenset(stems): _SAME_WORDS, (letters.replace("ll", "l"),): _RESPELLING}
    if not search.constraints.syllables:
        traits |= {len(words): _SAME_LENGTH, ("end", stems[-1]): _SAME_END}
    return traits


def _suggestion(search: PhraseSearch, words: tuple[int, ...], score: float) -> Suggestion:
    pool, mosaics = search.pool, search.constraints.mosaics
    origins = [pool.origins[word] for word in words]
    parts = [source.lexicon.suggestion(row, score) for source, row in origins]
    stresses = [part.stress for part in parts]
    for place in range(len(words) - (words not in mosaics)):
        if not pool.is_content[words[place]]:
            stresses[place] = "0" * len(stresses[place])
    (lexicon, matches), row = origins[-1]
    last = lexicon.suggestion(row, score, matches, search.contributions(words))
    return replace(
        last,
        word=" ".join(part.word for part in parts),
        atypical=any(part.atypical for part in parts),
        syllables=sum(map(len, stresses)),
        stress=as_asked(search.constraints.stress, "".join(stresses)),
        rarity=max(part.rarity for part in parts),
        rhyme_kind=mosaics.get(words, last.rhyme_kind),
    )
