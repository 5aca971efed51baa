"""Cuts a catalogue into shards of tokenized songs, on every core."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from blankverse.arrays import Ids
from blankverse_training.data.catalogue import Song
from blankverse_training.data.lines import sung_lines
from blankverse_training.data.ragged import Ragged
from blankverse_training.workspace import Artifact, Stored, Values, Workspace

SHARD_SONGS = 512
_SHARDS_WORTH_PROCESSES = 8


class Shard(Artifact):
    """Each shard has its own list of word keys, so it needs no global vocabulary."""

    kind = "shards"
    keys = Stored[list[str]]()
    uses = Stored[Ids]()
    """How often each key occurs."""
    songs = Stored[Ids]()
    """How many songs hold each key."""
    tokens = Stored[Ids]()
    """Indexes into `keys`."""
    line_starts = Stored[Ids]()
    song_starts = Stored[Ids]()
    """(songs + 1,) offsets into the lines."""
    line_hashes = Stored[NDArray[np.uint64]]()
    artists = Stored[list[str]]()
    audio = Stored[list[str]]()
    """Each song's path, or an empty string."""

    def __len__(self) -> int:
        return len(self.song_starts) - 1

    @property
    def lines(self) -> Ragged:
        return Ragged(self.tokens, self.line_starts)

    @property
    def audio_paths(self) -> list[Path | None]:
        return [Path(path) if path else None for path in self.audio]

    def read_songs(self, numbers: Iterable[int]) -> Iterator[Song]:
        keys, lines, starts, artists = self.keys, self.lines, self.song_starts, self.artists
        audio = self.audio_paths
        for number in numbers:
            sung = (lines.row(line).tolist() for line in range(*starts[number : number + 2]))
            lyrics = "\n".join(" ".join(keys[word] for word in line) for line in sung)
            yield Song(lyrics, artists[number], audio=audio[number])


def cut_shards(workspace: Workspace, songs: Iterable[Song]) -> list[Shard]:
    songs = iter(songs)
    groups = iter(lambda: list(islice(songs, SHARD_SONGS)), [])
    first = list(islice(groups, _SHARDS_WORTH_PROCESSES))
    workers = joblib.Parallel(
        -1 if len(first) == _SHARDS_WORTH_PROCESSES else 1, return_as="generator", batch_size=1
    )
    shards = workers(joblib.delayed(_shard)(workspace, group) for group in chain(first, groups))
    return list(tqdm(shards, "Reading", unit="shard")) if first else []


def _shard(workspace: Workspace, songs: Sequence[Song]) -> Shard:
    audio = [str(song.audio.absolute()) if song.audio else "" for song in songs]
    inputs = [[(song.lyrics, song.artist) for song in songs], audio]
    return workspace.step(Shard, inputs, lambda: {**_tokenized(songs), "audio": audio})


def _tokenized(songs: Sequence[Song]) -> Values:
    sung = [sung_lines(song.lyrics) for song in songs]
    lines = list(chain.from_iterable(sung))
    uses = Counter(chain.from_iterable(lines))
    song_counts = Counter(chain.from_iterable(set(chain.from_iterable(song)) for song in sung))
    places = {key: place for place, key in enumerate(uses)}
    tokens = np.fromiter(map(places.__getitem__, chain.from_iterable(lines)), np.int32)
    hashes = (hashlib.blake2b(" ".join(line).encode(), digest_size=8).digest() for line in lines)
    return {
        "keys": list(uses),
        "uses": np.array(list(uses.values()), np.int64),
        "songs": np.array([song_counts[key] for key in uses], np.int64),
        "tokens": tokens,
        "line_starts": Ragged.of(tokens, [len(line) for line in lines]).starts,
        "song_starts": Ragged.of(tokens, [len(song) for song in sung]).starts,
        "line_hashes": np.frombuffer(b"".join(hashes), np.uint64),
        "artists": [song.artist.casefold() for song in songs],
    }
