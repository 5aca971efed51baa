"""CMU's pronouncing dictionary, as sorted rows of word, mark and pronunciations."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from blankverse.sounds.sound import Sound

PATH = Path(__file__).with_name("pronunciations.tsv")


@cache
def _content() -> bytes:
    return PATH.read_bytes()


def listed(key: str) -> tuple[Sound, ...]:
    """By bisection, so that a command which needs twenty words does not parse 125,000."""
    content, wanted = _content(), key.encode(errors="replace")
    low, high = 0, len(content)
    while low < high:
        start = content.rfind(b"\n", 0, (low + high) // 2) + 1
        word = content[start : content.index(b"\t", start)]
        end = content.index(b"\n", start)
        if word == wanted:
            return parse(content[start:end].rpartition(b"\t")[2].decode())
        low, high = (end + 1, high) if word < wanted else (low, start)
    return ()


def entries() -> Iterator[list[str]]:
    """Each word, `+` if it is fit to offer, and its pronunciations for `parse`."""
    return (row.split("\t") for row in _content().decode().splitlines())


def parse(pronunciations: str) -> tuple[Sound, ...]:
    return tuple(Sound(tuple(phones.split())) for phones in pronunciations.split("|"))
