"""CMU's dictionary, changed to how words are sung: sorted rows of word, mark and pronunciations."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from blankverse.phonetics.rhyme import Pronunciation

PATH = Path(__file__).with_name("pronunciations.tsv")


@cache
def _rows() -> list[str]:
    return PATH.read_bytes().decode().split("\n")[:-1]


def _row(key: str) -> str:
    """A binary search, so that a command which needs twenty words does not parse 125,000."""
    rows, start = _rows(), f"{key}\t"
    row = rows[bisect_left(rows, start, hi=len(rows) - 1)]
    return row if row.startswith(start) else ""


def listed(key: str) -> tuple[Pronunciation, ...]:
    return parse(row.rpartition("\t")[2]) if (row := _row(key)) else ()


def is_plain(key: str) -> bool:
    """Whether it is an ordinary word, and not a name or an abbreviation."""
    return "+" in _row(key)


def entries() -> Iterator[list[str]]:
    """Each word, `+` if it is fit to offer, and its pronunciations for `parse`."""
    return (row.split("\t") for row in _rows())


def plain_words() -> dict[str, str]:
    """The words that are fit to offer, and their pronunciations for `parse`."""
    return dict(row.split("\t+\t") for row in _rows() if "+" in row)


def parse(pronunciations: str) -> tuple[Pronunciation, ...]:
    return tuple([Pronunciation(tuple(phones.split())) for phones in pronunciations.split("|")])
