"""Cuts songs into passages with masked words, which a transformer is trained on."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

import joblib
import numpy as np
from tqdm import tqdm

from blankverse.model.prompt import MARKS, MASK, Line, punctuated
from blankverse.model.vocabulary import FIRST_WORD
from blankverse.text.lyrics import read_lyrics
from blankverse_training.data.catalogue import Song
from blankverse_training.data.corpus import Corpus
from blankverse_training.data.shards import SHARD_SONGS
from blankverse_training.workspace import Artifact, Stored, Values, Workspace

_MASK_RATE = 0.45
"""For a rare word. Many more masks would leave too little of the verse to read."""
_SUBSAMPLING_SHARE = 1.5e-4
"""Words with a larger share of the corpus are masked less often."""
_SUBSAMPLING_MIN_USES = 100
_ADJACENT_MASKS = 0.1
_PASSAGE_LINES, _PASSAGE_WORDS, _LINE_WORDS = range(5, 9), 80, 40
_WITH_THEME, _THEME_WORDS, _THEME_CANDIDATES = 0.35, 3, 6
_MID_LINE_WORD = re.compile(r"(?<=[a-z] )[A-Za-z]++(?!['’])")
_MIN_CAPITALISED, _CAPITALISED_SHARE = 3, 0.75


class Passage(NamedTuple):
    """A few distinct lines of one song."""

    lines: list[str]
    """The parts of each `Line`, joined by spaces."""
    answers: list[str]
    """The key of each masked word, in order."""
    theme: list[str]
    """Words that mark the song, and that are not in these lines."""
    is_background: bool

    @property
    def words(self) -> int:
        return sum(line.count(" ") + 1 for line in self.lines)


class Passages(NamedTuple):
    sampled: list[Passage]
    """In a random order."""
    capitalised: Counter[str]
    """How many songs write each word with a capital in the middle of a line."""
    names: set[str]
    """The words that most of the catalogue's songs write so."""


class _ShardPassages(Artifact):
    kind = "passages"
    passages = Stored[list[tuple[list[str], list[str], list[str]]]]()
    capitalised = Stored[dict[str, int]]()
    lower_case = Stored[dict[str, int]]()


def mask_probs(corpus: Corpus) -> dict[str, float]:
    """For each common word, how often it is masked, relative to a rare one."""
    total = float(corpus.word_counts.sum())
    most = max(_SUBSAMPLING_SHARE, _SUBSAMPLING_MIN_USES / total)
    shares = zip(
        corpus.vocabulary.keys, (corpus.word_counts[FIRST_WORD:] / total).tolist(), strict=True
    )
    return {key: math.sqrt(most / share) for key, share in shares if share > most}


def masked_again(passage: Passage, probs: Mapping[str, float], rng: random.Random) -> Passage:
    """The same lines, with other words masked."""
    hidden, answers = iter(passage.answers), list[str]()
    lines = ([next(hidden) if key == MASK else key for key in x.split()] for x in passage.lines)
    masked = [" ".join(_masked(line, probs, rng, answers)) for line in lines]
    return passage._replace(lines=masked, answers=answers) if answers else passage


def cut_passages(
    workspace: Workspace, corpus: Corpus, songs: Iterable[Iterable[Song]], words: int, seed: int
) -> Passages:
    """`songs` are the corpus's catalogue and background. At most `words` words are sampled."""
    shards, probs = (*corpus.catalogue, *corpus.background), mask_probs(corpus)
    groups = chain.from_iterable(map(_groups, songs))
    jobs = (
        joblib.delayed(_cut_shard)(
            workspace, group, np.split(numbering.weights, shard.song_starts[1:-1]), probs, seed
        )
        for group, shard, numbering in zip(groups, shards, corpus.numbering, strict=True)
    )
    workers = joblib.Parallel(-1 if len(shards) > 8 else 1, return_as="generator", batch_size=1)
    # A large corpus is thinned as it is read, which bounds memory.
    rng, kept_share = random.Random(seed), 2 * words / corpus.word_counts.sum()
    sampled = list[Passage]()
    capitalised, in_songs, lower_case = Counter[str](), Counter[str](), Counter[str]()
    for place, cut in enumerate(tqdm(workers(jobs), "Cutting passages", len(shards), leave=False)):
        is_background = place >= len(corpus.catalogue)
        kept = (each for each in cut.passages if rng.random() < kept_share)
        sampled.extend(Passage._make((*each, is_background)) for each in kept)
        capitalised.update(cut.capitalised)
        if not is_background:  # Old poems give capitals to many plain nouns.
            in_songs.update(cut.capitalised)
            lower_case.update(cut.lower_case)
    rng.shuffle(sampled)
    count = 1 + np.searchsorted(np.cumsum([passage.words for passage in sampled]), words)
    names = {
        key
        for key, songs in in_songs.items()
        if songs >= max(_MIN_CAPITALISED, _CAPITALISED_SHARE * (songs + lower_case[key]))
    }
    return Passages(sampled[:count], capitalised, names)


def _groups(songs: Iterable[Song]) -> Iterator[list[str]]:
    lyrics = (song.lyrics for song in songs)
    return iter(lambda: list(islice(lyrics, SHARD_SONGS)), [])


def _cut_shard(
    workspace: Workspace,
    songs: Sequence[str],
    line_weights: Sequence[np.typing.NDArray[np.float64]],
    probs: Mapping[str, float],
    seed: int,
) -> _ShardPassages:
    # A song is sampled as often as its lines are for the LSTMs, so covers count once in all.
    weights = [float(each.sum()) / max(1, len(each)) for each in line_weights]

    def cut() -> Values:
        passages, capitalised, lower_case = list[object](), Counter[str](), Counter[str]()
        for lyrics, weight in zip(songs, weights, strict=True):
            sung = [line.text for line in read_lyrics(lyrics)]
            cased = _cased_words(sung)
            capitalised.update(word.lower() for word in cased if word.istitle())
            lower_case.update(word for word in cased if word.islower())
            rng = random.Random(f"{seed} {lyrics}".encode(errors="replace"))
            if rng.random() < weight:
                passages += _song_passages(list(map(punctuated, sung)), probs, rng)
        return {"passages": passages, "capitalised": capitalised, "lower_case": lower_case}

    return workspace.step(_ShardPassages, [songs, weights, probs, seed], cut)


def _cased_words(lines: Iterable[str]) -> set[str]:
    """Words whose case means something: those inside a line that is mostly in lower case."""
    found = (_MID_LINE_WORD.findall(line) for line in set(lines))
    return {w for words in found if 2 * sum(map(str.islower, words)) > len(words) for w in words}


def _song_passages(
    sung: Sequence[Line], probs: Mapping[str, float], rng: random.Random
) -> Iterator[tuple[list[str], list[str], list[str]]]:
    uses = Counter(key for line in sung for key in line if key not in MARKS and key != MASK)
    by_salience = sorted(uses, key=lambda key: -uses[key] * probs.get(key, 1) ** 2)
    pieces = (
        line[at : at + _LINE_WORDS] for line in sung for at in range(0, len(line), _LINE_WORDS)
    )
    for lines in _runs(dict.fromkeys(line for line in pieces if MASK not in line), rng):
        answers: list[str] = []
        masked = [" ".join(_masked(line, probs, rng, answers)) for line in lines]
        own = set(chain.from_iterable(lines))
        others = [key for key in by_salience if key not in own and len(key) > 3][:_THEME_CANDIDATES]
        count = min(len(others), rng.randint(1, _THEME_WORDS)) * (rng.random() < _WITH_THEME)
        if answers:
            yield masked, answers, rng.sample(others, count)


def _runs(lines: Iterable[Line], rng: random.Random) -> Iterator[list[Line]]:
    run, most = list[Line](), rng.choice(_PASSAGE_LINES)
    for line in lines:
        if len(run) == most or sum(map(len, run)) + len(line) > _PASSAGE_WORDS:
            yield run
            run, most = [], rng.choice(_PASSAGE_LINES)
        run.append(line)
    yield run


def _masked(line: Line, probs: Mapping[str, float], rng: random.Random, answers: list[str]) -> Line:
    """Each masked word is added to `answers`."""
    masked: list[str] = []
    for key in line:
        rate = _MASK_RATE * probs.get(key, 1) * (_ADJACENT_MASKS if masked[-1:] == [MASK] else 1)
        if key not in MARKS and rng.random() < rate:
            answers.append(key)
            key = MASK
        masked.append(key)
    return masked
