"""The blanks of the paper's Typicality and Atypicality tasks (section 5)."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from blankverse.errors import TrainingError
from blankverse.files import read_text
from blankverse_training.catalogue import Skip, Song, read_catalogue
from blankverse_training.lyrics import sung_lines

Task = Literal["typicality", "atypicality"]
_MIN_LINE_WORDS = 3


class TestBlank(msgspec.Struct):
    task: Task
    line: str
    answer: str
    song: str = ""
    split: str | None = None
    audio: str | None = None


def read_blanks(path: Path, split: str | None, skip: Skip) -> list[TestBlank]:
    """From a file of ready blanks, or cut from a catalogue's songs.

    Without a `split`, that is `test` where the file names splits, and otherwise all of it.
    """
    blanks = _ready_blanks(path) or list(_cut_blanks(read_catalogue(path, skip), split))
    if split is None and any(blank.split for blank in blanks):
        split = "test"
    blanks = [blank for blank in blanks if split in (None, blank.split)]
    if not blanks:
        where = f"in the {split} split. Choose another --split" if split else "to score"
        raise TrainingError(f"{path} has no lines of {_MIN_LINE_WORDS} or more words {where}.")
    return blanks


def _ready_blanks(path: Path) -> list[TestBlank]:
    text = read_text(path).lstrip() if path.is_file() else ""
    if '"answer":' not in text.partition("\n")[0]:
        return []
    try:
        return msgspec.json.Decoder(TestBlank).decode_lines(text)
    except msgspec.DecodeError as error:
        raise TrainingError(f"{path} has a bad blank ({error}). Mend or remove it.") from error


def _cut_blanks(songs: list[Song], split: str | None) -> Iterator[TestBlank]:
    """A random word of each line, and its rarest by document frequency in this catalogue."""
    lyrics = [sung_lines(song.lyrics) for song in songs]
    frequency = Counter(key for lines in lyrics for key in {k for line in lines for k in line})
    wanted = split or ("test" if any(song.split for song in songs) else None)
    for number, (song, lines) in enumerate(zip(songs, lyrics, strict=True)):
        if wanted not in (None, song.split):
            continue
        rng, audio = random.Random(number), str(song.audio) if song.audio else None
        for line in (line for line in lines if len(line) >= _MIN_LINE_WORDS):
            places: dict[Task, int] = {
                "typicality": rng.randrange(len(line)),
                "atypicality": line.index(min(line, key=frequency.__getitem__)),
            }
            for task, place in places.items():
                text = " ".join((*line[:place], "___", *line[place + 1 :]))
                yield TestBlank(task, text, line[place], str(number), song.split, audio)
