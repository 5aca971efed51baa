"""Songs as arrays of word ids, with a vocabulary, and how often each line is trained on."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from blankverse.errors import TrainingError
from blankverse.vocabulary import FIRST_WORD, Vocabulary
from blankverse_training.catalogue import Song
from blankverse_training.dictionary import dictionary_spelling
from blankverse_training.lyrics import sung_lines
from blankverse_training.settings import Settings

Ids = NDArray[np.int64]
Lines = list[tuple[str, ...]]

_BACKGROUND_VOTE = 0.05
"""What a background song counts for, beside a catalogue song, when words are admitted."""
_NAME_VOTE = 0.5
"""What a catalogue song counts for when the word is a name, a possessive or a dropped g."""
_DOUBTFUL_VOTE = 0.25
"""The same for a word that the dictionary lacks, which may be a typo."""


@dataclass(frozen=True)
class Corpus:
    """Catalogue songs come first, then background songs."""

    vocabulary: Vocabulary
    tokens: Ids
    line_starts: Ids
    """(lines + 1,) offsets into `tokens`."""
    line_songs: Ids
    line_weights: NDArray[np.float64]
    """Each line's chance of being in an epoch."""
    bags: Ids
    """Each song's distinct words, one song after another."""
    bag_starts: Ids
    """(songs + 1,) offsets into `bags`."""
    catalogue_songs: int

    @cached_property
    def line_lengths(self) -> Ids:
        return np.diff(self.line_starts)

    @cached_property
    def word_counts(self) -> NDArray[np.float64]:
        """How often an epoch is expected to hold each id."""
        weights = np.repeat(self.line_weights, self.line_lengths)
        return np.bincount(self.tokens, weights, len(self.vocabulary)).astype(np.float64)

    @cached_property
    def document_frequency(self) -> Ids:
        """How many catalogue songs hold each id."""
        words = self.bags[: self.bag_starts[self.catalogue_songs]]
        return np.bincount(words, minlength=len(self.vocabulary))

    def bag(self, song: int) -> Ids:
        return self.bags[self.bag_starts[song] : self.bag_starts[song + 1]]

    def digest(self) -> str:
        """Tells a checkpoint whether it was made from this corpus."""
        digest = hashlib.sha256("\n".join(self.vocabulary.keys).encode())
        for array in (self.tokens, self.line_starts, self.line_songs, self.line_weights.round(6)):
            digest.update(array.tobytes())
        return digest.hexdigest()


def build_corpus(
    catalogue: Sequence[Song],
    background: Sequence[Song],
    settings: Settings,
) -> Corpus:
    songs = [
        sung_lines(song.lyrics) for song in tqdm([*catalogue, *background], "Reading", unit="song")
    ]
    bags = [dict.fromkeys(chain.from_iterable(song)) for song in songs]
    if not any(bags[: len(catalogue)]):
        raise TrainingError("The catalogue has no sung lines to train on. Check its lyrics.")
    vocabulary = _admit_words(
        Counter(chain.from_iterable(bags[: len(catalogue)])),
        Counter(chain.from_iterable(bags[len(catalogue) :])),
        settings.max_words,
    )
    lines = list(chain.from_iterable(songs))
    lengths = np.fromiter(map(len, lines), np.int64)
    line_songs = np.repeat(np.arange(len(songs)), [len(song) for song in songs])
    known = [vocabulary.ids(key for key in bag if key in vocabulary) for bag in bags]
    return Corpus(
        vocabulary=vocabulary,
        tokens=np.array(vocabulary.ids(chain.from_iterable(lines)), np.int64),
        line_starts=np.cumulative_sum(lengths, include_initial=True),
        line_songs=line_songs,
        line_weights=_line_weights(lines, lengths, line_songs, catalogue, settings),
        bags=np.fromiter(chain.from_iterable(known), np.int64),
        bag_starts=np.cumulative_sum([len(bag) for bag in known], include_initial=True),
        catalogue_songs=len(catalogue),
    )


def _admit_words(
    catalogue: Counter[str],
    background: Counter[str],
    most: int,
) -> Vocabulary:
    """The words that most songs hold. The background adds only plain dictionary words."""
    votes = {}
    for key in catalogue.keys() | {key for key, songs in background.items() if songs > 1}:
        spelling = dictionary_spelling(key)
        if spelling == key and key.isalpha():
            votes[key] = catalogue[key] + _BACKGROUND_VOTE * background[key]
        elif spelling and catalogue[key]:
            votes[key] = _NAME_VOTE * catalogue[key]
        elif catalogue[key] > 1:  # The rest teach the model what an unknown word is like.
            votes[key] = _DOUBTFUL_VOTE * catalogue[key]
    vocabulary = Vocabulary(sorted(votes, key=lambda key: (-votes[key], key))[:most])
    if len(vocabulary) < FIRST_WORD + 2:
        raise TrainingError("The catalogue has too few words to train on. Add more songs.")
    return vocabulary


def _line_weights(
    lines: Lines, lengths: Ids, line_songs: Ids, catalogue: Sequence[Song], settings: Settings
) -> NDArray[np.float64]:
    """A line that several songs share, as covers do, counts once in all."""
    copies = Counter(lines)
    weights = 1 / np.fromiter((copies[line] for line in lines), np.float64)
    own = line_songs < len(catalogue)

    _, song_artists = np.unique([song.artist.casefold() for song in catalogue], return_inverse=True)
    line_artists = song_artists[line_songs[own]]
    artist_words = np.bincount(line_artists, (weights * lengths)[own])
    excess = artist_words / (settings.artist_share * artist_words.sum())
    weights[own] /= np.sqrt(np.maximum(excess, 1))[line_artists]

    if not own.all():
        words = weights * lengths
        weights[~own] *= min(1, settings.background_share * words[own].sum() / words[~own].sum())
    return weights
