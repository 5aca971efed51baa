"""English synonyms and opposites, derived from WordNet. Its licence lies beside this file."""

from bisect import bisect_left
from functools import cache
from pathlib import Path

import safetensors.numpy

from blankverse.arrays import Arrays

PATH = Path(__file__).with_name("thesaurus.safetensors")
NO_REPLACEMENT = 0.0
"""The closeness of a word's opposites, and of its irregular forms. One word stands for its stem."""


def related_words(key: str) -> dict[str, float]:
    """Each one's closeness in meaning, up to 1. A synonym has the word's own inflection."""
    keys, table = _table()
    row = bisect_left(keys, key)
    if keys[row : row + 1] != [key]:
        return {}
    own = slice(*table["starts"][row : row + 2])
    found = zip(table["words"][own].tolist(), table["percents"][own].tolist(), strict=True)
    return {keys[word]: percent / 100 for word, percent in found}


@cache
def _table() -> tuple[list[str], Arrays]:
    """Sorted keys, and a sparse matrix in CSR form with a row and a column for each."""
    table = safetensors.numpy.load(PATH.read_bytes())
    return table.pop("keys").tobytes().decode().split(), table
