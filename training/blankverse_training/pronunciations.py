"""Rebuilds the library's pronunciations: `python -m blankverse_training.pronunciations CMUDICT`.

CMUDICT is `cmudict.dict`, from Carnegie Mellon's cmusphinx/cmudict.
"""

import sys
from collections import defaultdict
from pathlib import Path

from blankverse.atomic import atomic_path
from blankverse.files import read_text
from blankverse.phonetics.dictionary import PATH
from blankverse.phonetics.phones import Phones
from blankverse.text.content_filter import ENGLISH_FILTER
from blankverse.text.tokenizer import word_keys
from blankverse_training.data.offered_words import english_spelling
from blankverse_training.phonetics.sung_forms import sung_entries


def main(cmudict: Path) -> None:
    spoken = defaultdict[str, list[Phones]](list)
    for row in read_text(cmudict).splitlines():
        spelling, _, phones = row.partition("#")[0].strip().partition(" ")
        word = spelling.partition("(")[0]
        if word_keys(word) == [word.strip("'")] and any(map(str.isdigit, phones)):
            spoken[word.strip("'")].append(tuple(phones.split()))
    plain = set(filter(_is_plain, spoken))
    with atomic_path(PATH) as path, path.open("w", newline="\n") as file:
        for key, sounds in sorted(sung_entries(spoken, plain).items()):
            file.write(f"{key}\t{'+' * (key in plain)}\t{'|'.join(map(' '.join, sounds))}\n")


def _is_plain(key: str) -> bool:
    """Whether it may be offered. Most of CMU's entries are surnames."""
    offensive = ENGLISH_FILTER.is_slur(key) or ENGLISH_FILTER.is_profane(key)
    return english_spelling(key, 0, 1) == key and not offensive


if __name__ == "__main__":
    main(Path(sys.argv[1]))
