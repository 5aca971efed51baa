"""Reads a catalogue of songs: JSON Lines, CSV, or a folder of lyric files with same-named audio."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from blankverse.errors import FileError, TrainingError
from blankverse.files import file_kind, read_text

Skip = Callable[[str], None]
"""Told why something was left out."""

SPLITS = ("train", "valid", "test")
_SPLIT_NAMES = {"training": "train", "val": "valid", "validation": "valid", "dev": "valid"}
_COLUMN_NAMES = {
    "lyrics": ("lyrics", "lyric", "song lyrics", "text"),
    "audio": ("audio", "audio file", "audio path"),
    "artist": ("artist", "artist name", "author"),
    "split": ("split",),
}
_LYRIC_SUFFIXES = {".txt", ".lrc"}
_AUDIO_SUFFIXES = {
    *(".aac", ".aif", ".aiff", ".amr", ".caf", ".flac", ".m4a", ".mp3", ".mp4", ".oga", ".ogg"),
    *(".opus", ".wav", ".webm", ".wma", ".3gp"),
}
_HEADER_WITHIN_ROWS = 20


@dataclass(frozen=True)
class Song:
    lyrics: str
    artist: str = ""
    audio: Path | None = None
    split: str | None = None


def read_catalogue(path: Path, skip: Skip) -> list[Song]:
    kind = file_kind(path)
    if path.is_dir():
        songs = list(_read_folder(path, skip))
    elif kind in (".jsonl", ".ndjson", ".json"):
        songs = list(_songs(_json_records(path, skip), path, skip))
    elif kind in (".csv", ".tsv"):
        songs = list(_songs(_csv_records(path, skip), path, skip))
    else:
        problem = "is not a catalogue" if path.exists() else "does not exist"
        raise TrainingError(f"{path} {problem}. Give a .jsonl or .csv file, or a folder of lyrics.")
    if not songs:
        raise TrainingError(
            f"{path} holds no songs. Each needs `lyrics`: a key in JSON Lines, a column in CSV, "
            "or a .txt file in a folder."
        )
    return songs


def in_split(songs: list[Song], split: str) -> list[Song]:
    """A song that names no split is for training."""
    return [song for song in songs if (song.split or "train") == split]


def _read_folder(folder: Path, skip: Skip) -> Iterator[Song]:
    """A subfolder's name is taken for the artist."""
    namesakes = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if not any(part.startswith(".") for part in path.relative_to(folder).parts):
            namesakes[path.parent, path.stem.casefold()].append(path)
    for (parent, _), paths in namesakes.items():
        lyrics = next((path for path in paths if path.suffix.lower() in _LYRIC_SUFFIXES), None)
        audio = next((path for path in paths if path.suffix.lower() in _AUDIO_SUFFIXES), None)
        if lyrics is None:
            if audio:
                skip(f"{audio} has no lyric file of the same name.")
            continue
        try:
            text = read_text(lyrics)
        except FileError as error:
            skip(str(error))
            continue
        if text.strip():
            yield Song(text, "".join(parent.relative_to(folder).parts[:1]), audio)
        else:
            skip(f"{lyrics} is empty.")


Records = Iterator[tuple[int, Mapping[str, object]]]
"""Each song's line number, and its values by column name."""


def _json_records(path: Path, skip: Skip) -> Records:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                yield number, msgspec.json.decode(line, type=dict[str, object])
            except (msgspec.DecodeError, RecursionError):
                skip(f"{path} line {number} is not a JSON object.")


def _csv_records(path: Path, skip: Skip) -> Records:
    text = read_text(path)
    csv.field_size_limit(len(text) + 1)
    delimiter, header_row = _find_header(text, path)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        header = next(islice(rows, header_row, None))
        for row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                skip(f"{path} line {rows.line_num} has more cells than the header. Quote lyrics.")
            elif row != header and any(cell.strip() for cell in row):
                yield rows.line_num, dict(zip(header, row, strict=False))
    except csv.Error as error:
        raise TrainingError(
            f'{path} line {rows.line_num} is not valid CSV ({error}). Close each " and double '
            "those inside a cell."
        ) from error


def _find_header(text: str, path: Path) -> tuple[str, int]:
    """The separator and row that give the widest header: a title above it may say `Lyrics` too."""
    headers = []
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
        for number, row in enumerate(islice(rows, _HEADER_WITHIN_ROWS)):
            if "lyrics" in (columns := _columns(dict.fromkeys(row))):
                headers.append((len(columns), sum(map(bool, row)), -number, delimiter))
    if not headers:
        raise TrainingError(f"{path} has no `lyrics` column. Name one in its header row.")
    *_, earliness, delimiter = max(headers, key=lambda header: header[:3])
    return delimiter, -earliness


def _columns(record: Mapping[str, object]) -> dict[str, object]:
    values = {" ".join(name.replace("_", " ").lower().split()): v for name, v in record.items()}
    return {
        column: values[name]
        for column, names in _COLUMN_NAMES.items()
        for name in reversed(names)
        if name in values
    }


def _songs(records: Records, path: Path, skip: Skip) -> Iterator[Song]:
    for number, record in records:
        columns = _columns(record)
        lyrics = columns.pop("lyrics", None)
        cells = {name: str(value).strip() for name, value in columns.items() if value}
        split = cells.get("split", "").lower()
        split = _SPLIT_NAMES.get(split, split)
        audio = cells.get("audio", "").replace("\\", "/")
        if not isinstance(lyrics, str) or not lyrics.strip():
            skip(f"{path} line {number} has no lyrics.")
        elif split and split not in SPLITS:
            skip(f"{path} line {number} has the split {split!r}. Use {', '.join(SPLITS)}.")
        else:
            # Exports often keep a song on one row, with its line breaks spelled out.
            lines = lyrics.replace("\\n", "\n")
            yield Song(
                lines,
                cells.get("artist", ""),
                path.parent / audio if audio else None,
                split or None,
            )
