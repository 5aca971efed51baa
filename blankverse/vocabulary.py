"""The words that a model reads, and those among them that it may offer."""

from collections.abc import Iterable
from functools import cached_property

import msgspec

PADDING, EDGE, UNKNOWN, GAP = range(4)
"""Ids that are no word: filler, a line's boundary, an unknown word, and another blank."""
FIRST_WORD = GAP + 1


class Vocabulary(msgspec.Struct, dict=True):
    """Word `keys[i]` has id `FIRST_WORD + i`."""

    keys: list[str]

    def __len__(self) -> int:
        return FIRST_WORD + len(self.keys)

    @cached_property
    def _ids(self) -> dict[str | None, int]:
        return {None: GAP} | dict(zip(self.keys, range(FIRST_WORD, len(self)), strict=True))

    def __contains__(self, key: str) -> bool:
        return key in self._ids

    def ids(self, keys: Iterable[str | None]) -> list[int]:
        """None, a blank, becomes `GAP`."""
        return [self._ids.get(key, UNKNOWN) for key in keys]
