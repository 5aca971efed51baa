"""The one tokenizer, for training and serving alike."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

APOSTROPHES = "'’‘ʼ´`′＇"
_APOSTROPHE = f"[{APOSTROPHES}]"
# U+02BC is a letter to Unicode, and an apostrophe to whoever types it.
_LETTERS = r"[[\p{L}\p{N}]--ʼ][[\p{L}\p{M}\p{N}\xad]--ʼ]*+"
_WORD = f"{_APOSTROPHE}?{_LETTERS}(?:{_APOSTROPHE}{_LETTERS})*+{_APOSTROPHE}?"
BLANK = r"[_＿]++|\[[\s_]*+\]|\[(?i:mask)\]|<(?i:mask)>"
"""The pattern of a blank, in all its spellings."""
_TOKEN = regex.compile(f"(?V1){BLANK}|({_WORD})")
# The same grammar for ASCII text, which the standard library's engine matches faster.
_ASCII_TOKEN = re.compile(rf"{BLANK}|(['`]?[A-Za-z0-9]++(?:['`][A-Za-z0-9]++)*+['`]?)", re.ASCII)

_STRAIGHT_APOSTROPHES = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_HELD_LETTER = regex.compile(r"([a-z])\1{2,}")
_MAX_LETTERS = 100
"""The rest of a longer word is ignored, so that no cache of words can hold much."""


class Token(NamedTuple):
    """A word or a blank, with its place in the line in code points."""

    key: str | None
    """What the vocabulary knows the word by; None for a blank."""
    start: int
    end: int


@lru_cache(maxsize=2**17)
def word_key(word: str) -> str:
    """The same for all ways of typing a word: `Runnin’` is `runnin`, and `ooooh` is `ooh`."""
    plain = word.translate(_STRAIGHT_APOSTROPHES).replace("\xad", "").replace("İ", "i")
    return _HELD_LETTER.sub(r"\1\1", unicodedata.normalize("NFKC", plain).lower().strip("'"))


def fold_accents(key: str) -> str:
    """The key as it is compared where accents do not count: `café` is `cafe`."""
    if key.isascii():
        return key
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", key).casefold())
    return _HELD_LETTER.sub(r"\1\1", bare)


def tokenize(line: str) -> list[Token]:
    """The words and blanks of a line. Punctuation separates words, and is otherwise ignored."""
    return [
        Token(word_key(match[1][:_MAX_LETTERS]) if match[1] else None, *match.span())
        for match in _TOKEN.finditer(line)
    ]


def token_keys(text: str) -> list[str | None]:
    """The keys that `tokenize` gives. Without their places, they are found much faster."""
    words = (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
    return [word_key(word[:_MAX_LETTERS]) if word else None for word in words]


def word_keys(text: str) -> list[str]:
    """The keys of the words alone, without the blanks."""
    return [key for key in token_keys(text) if key is not None]
