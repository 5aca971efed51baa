"""The words that a model offers, with their vectors."""

from dataclasses import dataclass
from functools import cached_property

from blankverse.arrays import Mask
from blankverse.model.manifest import Cosine, Softmax
from blankverse.model.quantization import Int8Table
from blankverse.text.tokenizer import fold_accents


@dataclass(frozen=True, eq=False)
class WordTable:
    """A word is named by its row. The commonest come first."""

    spellings: list[str]
    keys: list[str]
    vectors: Int8Table
    atypical: Mask
    explicit: Mask
    ranking: Cosine | Softmax

    def __len__(self) -> int:
        return len(self.spellings)

    @property
    def width(self) -> int:
        return int(self.vectors.codes.shape[1])

    def row(self, key: str) -> int | None:
        """A word that is not listed exactly is matched to one that differs only in accents."""
        return self._rows.get(key, self._rows.get(fold_accents(key)))

    @cached_property
    def _rows(self) -> dict[str, int]:
        accented = {
            fold_accents(key): row for row, key in enumerate(self.keys) if not key.isascii()
        }
        return accented | dict(zip(self.keys, range(len(self)), strict=True))
