"""Answers `FindTarget`: all that an editor needs to ask for words at its cursor."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from blankverse.chords.analysis import MAX_SHEET_CHARACTERS
from blankverse.errors import RequestError
from blankverse.model.word_table import WordTable
from blankverse.request import MAX_LINE_CHARACTERS, check_text
from blankverse.text.markup import split_rows
from blankverse.text.stanzas import surroundings
from blankverse.text.target import find_target
from blankverse.text.tokenizer import tokenize
from blankverse.v1 import blankverse_pb2 as api

_MOST_OWN_WORDS, _LONGEST_OWN_WORD = 30, 40


def answer(message: api.FindTargetRequest, offered: WordTable) -> api.FindTargetResponse:
    check_text("text", message.text, MAX_SHEET_CHARACTERS)
    rows = split_rows(message.text)
    if message.row not in range(len(rows)):
        raise RequestError(f"row must be from 0 to {len(rows) - 1}.")
    check_text("line", row := rows[message.row], MAX_LINE_CHARACTERS)
    if not 0 <= message.start <= message.end <= len(row):
        raise RequestError(f"start and end must be in order, and from 0 to {len(row)}.")
    target = find_target(
        row, message.start, message.end, ends_line=message.ends_line, whole_word=message.whole_word
    )
    if target is None:
        return api.FindTargetResponse()
    usable = [each if len(each) <= MAX_LINE_CHARACTERS else "" for each in rows]
    around = surroundings(usable, message.row)
    own = islice(_own_words(around.words, offered), _MOST_OWN_WORDS)
    return api.FindTargetResponse(
        target=msgspec.to_builtins(target),
        before="\n".join(around.before),
        after="\n".join(around.after),
        chords=" ".join(around.chords),
        my_words=" ".join(sorted(own)),  # Their vectors are cached by this text.
        twin=around.twin,
    )


def _own_words(lines_by_key: dict[str, str], offered: WordTable) -> Iterator[str]:
    """Each name, and each word that the model does not offer, as the writer spelled it."""
    for key, line in lines_by_key.items():
        row = offered.row(key)
        if row is None:
            is_own = len(key) <= _LONGEST_OWN_WORD and key.replace("'", "").isalpha()
        else:
            is_own = offered.spellings[row][0].isupper() and bool(offered.atypical[row])
        if is_own:
            spellings = (line[start:end] for each, start, end in tokenize(line) if each == key)
            yield key if line.isupper() else next(spellings, key)
