"""Shards with a shared vocabulary. They are read one chunk at a time, to bound memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blankverse.arrays import Ids
from blankverse.errors import TrainingError
from blankverse.model.vocabulary import FIRST_WORD, UNKNOWN, Vocabulary
from blankverse.text.language import Language
from blankverse_training.data.catalogue import Song
from blankverse_training.data.line_weights import Weights, line_weights
from blankverse_training.data.ragged import Ragged, RaggedArtifact
from blankverse_training.data.shards import Shard, cut_shards
from blankverse_training.data.vocabulary import choose_keys, detect_language
from blankverse_training.settings import Settings
from blankverse_training.workspace import Artifact, Stored, Values, Workspace, digest

_CHUNK_TOKENS = 6_000_000


class _Vocabulary(Artifact):
    kind = "vocabulary"
    keys = Stored[list[str]]()


class _Numbering(Artifact):
    """For one shard: each key's id in the vocabulary, and each line's sampling weight."""

    kind = "numbering"
    ids = Stored[Ids]()
    weights = Stored[Weights]()


class Chunk(NamedTuple):
    """Some whole songs from every shard, in memory."""

    lines: Ragged
    """Word ids."""
    line_weights: Weights
    songs: Ragged
    """Each song's line numbers."""
    background: NDArray[np.bool_]
    """For each song."""
    audio_words: Ragged
    """For each song."""


@dataclass(frozen=True)
class Corpus:
    """Catalogue songs come first, then background songs."""

    language: Language
    vocabulary: Vocabulary
    word_counts: NDArray[np.float64]
    """How often an epoch is expected to hold each id."""
    document_frequency: Ids
    """How many catalogue songs hold each id."""
    catalogue: Sequence[Shard]
    background: Sequence[Shard]
    numbering: Sequence[_Numbering]
    audio_words: Sequence[RaggedArtifact] = ()
    """For each shard of the catalogue, where the model learns from audio."""
    chosen: NDArray[np.bool_] | None = None
    """For each song, whether it is trained on. None chooses all."""

    @cached_property
    def catalogue_songs(self) -> int:
        return sum(map(len, self.catalogue))

    @property
    def digest(self) -> str:
        """Tells a checkpoint whether it was made from this corpus."""
        chosen = None if self.chosen is None else self.chosen.tobytes()
        return digest([self.numbering, self.audio_words, chosen])

    def only(self, songs: NDArray[np.bool_]) -> Corpus:
        return replace(self, chosen=songs)

    @cached_property
    def chunk_count(self) -> int:
        shards = (*self.catalogue, *self.background)
        return 1 + sum(len(shard.lines.values) for shard in shards) // _CHUNK_TOKENS

    def chunks(self, rng: np.random.Generator) -> Iterator[Chunk]:
        """Songs go to chunks at random, which also shuffles a catalogue sorted by artist."""
        count, seed = self.chunk_count, rng.integers(2**32)
        for number in range(count):
            lines, weights, songs, background, audio = zip(
                *self._parts(number, count, np.random.default_rng(seed)), strict=True
            )
            sizes = np.concatenate([part.lengths for part in songs])
            yield Chunk(
                Ragged.join(lines),
                np.concatenate(weights),
                Ragged.of(np.arange(sizes.sum()), sizes),
                np.concatenate(background),
                Ragged.join(audio),
            )

    def _parts(self, number: int, count: int, rng: np.random.Generator) -> Iterator[Chunk]:
        first = 0
        for place, shard in enumerate((*self.catalogue, *self.background)):
            wanted = rng.integers(count, size=len(shard)) == number
            if self.chosen is not None:
                wanted &= self.chosen[first : first + len(shard)]
            first += len(shard)
            songs, starts = np.flatnonzero(wanted), shard.song_starts
            line_numbers = Ragged(np.arange(starts[-1]), starts).take(songs)
            lines = shard.lines.take(line_numbers.values)
            audio = Ragged.of(np.zeros(0, np.int32), np.zeros(len(shard)))
            if place < len(self.audio_words):
                audio = self.audio_words[place].by_song
            yield Chunk(
                Ragged(self.numbering[place].ids[lines.values], lines.starts),
                self.numbering[place].weights[line_numbers.values],
                line_numbers,
                np.full(len(songs), place >= len(self.catalogue)),
                audio.take(songs),
            )


def prepare(
    workspace: Workspace,
    songs: Iterable[Song],
    background: Iterable[Song],
    settings: Settings,
    known: Sequence[str] = (),
) -> Corpus:
    """The keys that are `known` keep their ids, and other words come after them."""
    own, other = cut_shards(workspace, songs), cut_shards(workspace, background)
    if not any(shard.keys for shard in own):
        raise TrainingError("The catalogue has no sung lines to train on. Check its lyrics.")
    language = detect_language(own)

    def keys() -> Values:
        admitted = choose_keys(own, other, settings, language)
        return {"keys": list(dict.fromkeys([*known, *admitted]))}

    inputs = [own, other, known, settings.vocabulary, settings.max_words]
    words = workspace.step(_Vocabulary, inputs, keys)
    vocabulary = Vocabulary(words.keys)
    if len(vocabulary) < FIRST_WORD + 2:
        raise TrainingError("The catalogue has too few words to train on. Add more songs.")

    numbering, inputs = [], [words, settings.artist_share, settings.background_share]
    word_counts, song_counts = np.zeros(len(vocabulary)), np.zeros(len(vocabulary), np.int64)
    weighted = zip((*own, *other), line_weights(own, other, settings), strict=True)
    for place, (shard, weights) in enumerate(weighted):
        make = partial(_numbered, shard, vocabulary, weights)
        numbering.append(workspace.step(_Numbering, [*inputs, place], make))
        ids, lines = numbering[-1].ids, shard.lines
        word_counts += np.bincount(ids[lines.values], weights[lines.owners], len(vocabulary))
        if place < len(own):
            np.add.at(song_counts, ids, shard.songs)
    song_counts[UNKNOWN] = 0
    return Corpus(language, vocabulary, word_counts, song_counts, own, other, numbering)


def _numbered(shard: Shard, vocabulary: Vocabulary, weights: Weights) -> Values:
    return {"ids": np.array(vocabulary.ids(shard.keys), np.int32), "weights": weights}
