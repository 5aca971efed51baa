"""Reads folders of sheets, and lays them out as two aligned languages: words and numerals."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from blankverse.arrays import Ids
from blankverse.chords.keys import Key, paper_numeral
from blankverse.chords.symbols import Chord
from blankverse.errors import FileError, RequestError, TrainingError
from blankverse.files import file_kind, read_text
from blankverse.text.formats import LYRIC_SUFFIXES
from blankverse.text.lyrics import Sheet, read_sheets
from blankverse.text.tokenizer import word_keys
from blankverse_training.data.catalogue import Skip

_MIN_SONGS, _MIN_SONG_SHARE = 5, 0.004
"""A token in fewer songs would be placed by those songs, and not by its meaning."""


def read_all(paths: Sequence[Path], skip: Skip) -> list[Sheet]:
    """The songs with chords in these files and folders. A song given twice is kept once."""
    sheets: dict[tuple[object, ...], Sheet] = {}
    for file in sheet_files(paths):
        for sheet in _sheets_with_chords(file, skip):
            sung = tuple(line.text for line in sheet.lines if line.text)
            sheets.setdefault(sung or tuple(sheet.chords), sheet)
    if not any(line.text and line.chords for sheet in sheets.values() for line in sheet.lines):
        raise TrainingError("No sheet has chords over words. Give ChordPro or chords-over-lyrics.")
    return list(sheets.values())


def sheet_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise TrainingError(f"{path} does not exist. Give sheets, or folders of them.")
        yield from filter(_is_sheet, sorted(path.rglob("[!.]*"))) if path.is_dir() else [path]


def _sheets_with_chords(file: Path, skip: Skip) -> list[Sheet]:
    try:
        if found := [sheet for sheet in read_sheets(read_text(file)) if sheet.chords]:
            return found
        skip(f"{file} has no chords.")
    except FileError as error:
        skip(str(error))
    except RequestError as error:
        skip(f"{file}: {error}")
    return []


def _is_sheet(path: Path) -> bool:
    return path.is_file() and file_kind(path) in LYRIC_SUFFIXES


@dataclass(frozen=True)
class Language:
    """All songs' tokens in one language, one song after another."""

    names: list[str]
    tokens: Ids
    """Indexes of `names`; -1 for one too rare to learn."""
    songs: Ids
    aligned: Ids
    """Where in the other language each token's partner stands, or -1. A word's partner is the
    chord that sounds under it, and a chord's is the word that it falls on."""

    @classmethod
    def of(cls, tokens: list[str], songs: list[int], aligned: list[int]) -> Language:
        spread = Counter(token for token, _ in set(zip(tokens, songs, strict=True)))
        least = max(min(_MIN_SONGS, len(set(songs)) // 4), _MIN_SONG_SHARE * len(set(songs)))
        names = [name for name, _ in Counter(tokens).most_common() if spread[name] >= least]
        ids = {name: number for number, name in enumerate(names)}
        columns = ([ids.get(token, -1) for token in tokens], songs, aligned)
        return cls(names, *(np.array(column, np.int64) for column in columns))


def languages(
    sheets: Sequence[Sheet], name: Callable[[Chord, Key], str] = paper_numeral
) -> tuple[Language, Language]:
    """Words, and chords as `name` calls them."""
    words: tuple[list[str], list[int], list[int]] = ([], [], [])
    chords: tuple[list[str], list[int], list[int]] = ([], [], [])
    cached_name = cache(name)
    for song, sheet in enumerate(sheets):
        sounding = -1
        for line, key in zip(sheet.lines, sheet.written_keys(), strict=True):
            first_chord, falls_on = len(chords[0]), [-1] * len(line.chords)
            for place, typed in enumerate(line.text.split()):
                keys = word_keys(typed)
                for number in (n for n, at in enumerate(line.places) if at == place):
                    sounding, falls_on[number] = first_chord + number, len(words[0]) if keys else -1
                words[0].extend(keys)
                words[2].extend([sounding if line.chords else -1] * len(keys))
            chords[0].extend(cached_name(chord, key) for chord in line.chords)
            chords[2].extend(falls_on)
        for tokens, songs, _ in (words, chords):
            songs.extend([song] * (len(tokens) - len(songs)))
    return Language.of(*words), Language.of(*chords)
