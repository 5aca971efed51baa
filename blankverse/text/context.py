"""What an encoder is given for one blank: sung text, and the blank's span in it."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from blankverse.text.tokenizer import token_keys

Keys = tuple[str | None, ...]
"""Word keys in reading order, with None for a blank."""
Fold = Callable[[str], str]
"""A language's `fold`, which gives one key for spellings such as `café` and `cafe`."""


class Context(NamedTuple):
    text: str
    """Sung lines, without chords or labels, joined by `\\n`. Other blanks stay as `___`."""
    start: int
    end: int
    """An empty span asks for the next word of an unfinished line."""
    theme: str = ""
    original: str = ""
    """Where the blank replaces some words: its line, with those words in it."""

    @property
    def left(self) -> Keys:
        """The words of the blank's line that come before it."""
        return _keys(self.sides[0])

    @property
    def right(self) -> Keys | None:
        """The words of the blank's line that come after it, or None if the line is unfinished."""
        return _keys(self.sides[1]) if self.end > self.start else None

    @property
    def sides(self) -> tuple[str, str]:
        """The text of the blank's line before it, and after it."""
        return self.text[: self.start].rpartition("\n")[2], self.text[self.end :].partition("\n")[0]

    def line_alone(self) -> Context:
        """Without the other lines and the theme."""
        left, right = self.sides
        end = len(left) + self.end - self.start
        return Context(left + self.text[self.start : self.end] + right, len(left), end)

    def between(self, before: Sequence[str], after: Sequence[str]) -> Context:
        """With more words or blanks beside the blank. An unfinished line ends with them."""
        left = " ".join([self.text[: self.start], *before, ""])
        text = " ".join([f"{left}___", *after, self.text[self.end :]])
        return self._replace(text=text, start=len(left), end=len(left) + 3)

    def own_words(self, fold: Fold) -> set[str]:
        """The words on both sides of the blank."""
        return {fold(key) for key in (*self.left, *(self.right or ())) if key}

    def earlier_lines(self, fold: Fold) -> Iterator[Keys]:
        """The lines above the blank's, the nearest first."""
        rows = self.text[: self.start].split("\n")[-2::-1]
        return filter(None, (_keys(row, fold) for row in rows))

    def recent_words(self, most: int, fold: Fold) -> list[str]:
        """Distinct words of the earlier lines, the nearest first, that the blank's line lacks."""
        own, words = self.own_words(fold), dict[str, None]()
        for line in self.earlier_lines(fold):
            words |= dict.fromkeys(key for key in reversed(line) if key and key not in own)
            if len(words) >= most:
                break
        return list(words)[:most]


@lru_cache(maxsize=256)
def _keys(line: str, fold: Fold = str) -> Keys:
    keys = token_keys(line)
    return tuple(keys if line.isascii() else [key and fold(key) for key in keys])
