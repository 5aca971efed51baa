"""Opens the files of a bundle's transformer part, each when it is first needed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np
import safetensors.numpy
from msgspec import Meta

from blankverse.arrays import Floats
from blankverse.model import manifest as names
from blankverse.model.manifest import TransformerSettings
from blankverse.model.onnx_graph import BoundedGraph, Node
from blankverse.model.parts import check_ids
from blankverse.model.transformer_tables import Head, Pieces
from blankverse.model.word_table import WordTable
from blankverse.text.tokenizer import word_key

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_Nodes = Annotated[list[Node], Meta(min_length=1, max_length=20_000)]
_MAX_TOKENIZER_STEPS = 12


class WordList(msgspec.Struct):
    """The content of `words.json`."""

    offered: list[str]
    """The text part's words, in their order, and then the added ones."""


class _Step(msgspec.Struct):
    """A step of a tokenizer's preprocessing, with only those fields that can lengthen a text."""

    content: Annotated[str, Meta(max_length=1)] = ""
    prepend: Annotated[str, Meta(max_length=1)] = ""
    normalizers: list[_Step] = []
    pretokenizers: list[_Step] = []

    @property
    def count(self) -> int:
        return 1 + sum(step.count for step in (*self.normalizers, *self.pretokenizers))


class _Preprocessing(msgspec.Struct):
    normalizer: _Step | None = None
    pre_tokenizer: _Step | None = None


class TransformerPart:
    def __init__(
        self,
        settings: TransformerSettings,
        lstm_words: WordTable,
        opening: Callable[[str], AbstractContextManager[bytes]],
    ) -> None:
        """`opening` gives a file's content, and names the file in any error that follows."""
        self.settings, self._lstm_words, self._opening = settings, lstm_words, opening

    @cached_property
    def spellings(self) -> list[str]:
        with self._opening(names.WORD_LIST) as content:
            return msgspec.json.decode(content, type=WordList).offered

    @cached_property
    def keys(self) -> list[str]:
        added = self.spellings[len(self._lstm_words) :]
        # Most added words are their own key, and `word_key` would take ten times as long to say so.
        plain = (w if w.isascii() and w.isalpha() and w.islower() else word_key(w) for w in added)
        return [*self._lstm_words.keys, *plain]

    @cached_property
    def head(self) -> Head:
        words = len(self.spellings)
        with self._opening(names.WORDS) as content:
            return Head.from_arrays(safetensors.numpy.load(content), self._lstm_words, words)

    @cached_property
    def words(self) -> WordTable:
        head, ranking = self.head, self.settings.ranking
        vectors = head.word_vectors(self._lstm_words)
        return WordTable(self.spellings, self.keys, vectors, head.atypical, head.explicit, ranking)

    @cached_property
    def pieces(self) -> Pieces:
        with self._opening(names.PIECES) as content:
            return Pieces.from_arrays(safetensors.numpy.load(content))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        from tokenizers import Tokenizer

        prompt, pieces = self.settings.prompt, len(self.pieces.rows)
        with self._opening(names.TOKENIZER) as content:
            steps = msgspec.structs.astuple(msgspec.json.decode(content, type=_Preprocessing))
            if sum(step.count for step in steps if step) > _MAX_TOKENIZER_STEPS:
                raise ValueError("it has too many steps")
            tokenizer = Tokenizer.from_buffer(content)
            mask = tokenizer.token_to_id(prompt.mask_token)
            special = [-1 if mask is None else mask, *prompt.first_pieces, *prompt.last_pieces]
            check_ids(np.array(special), range(pieces))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.post_processor = None
        return tokenizer

    def graph(self, threads: int) -> BoundedGraph:
        """From (1, length, width) input vectors and the blanks' places, to their queries.

        The head's layer runs in the graph too. In numpy it would wake BLAS's threads, which then
        spin on the cores that the graph needs.
        """
        with self._opening(names.LAYERS) as content:
            layers = safetensors.numpy.load(content)
        del content
        weights = {name: _widened(array) for name, array in layers.items()}
        weights |= {"head.weights": self.head.weights, "head.bias": self.head.bias}
        with self._opening(names.GRAPH) as content:
            nodes = msgspec.json.decode(content, type=_Nodes)
            nodes += [
                Node("MatMul", [nodes[-1].outputs[-1], "head.weights"], ["head.product"]),
                Node("Add", ["head.product", "head.bias"], ["head.query"]),
            ]
            return BoundedGraph(nodes, {"pieces": np.float32, "blank": np.int64}, weights, threads)


def _widened(array: Floats) -> Floats:
    """Large float arrays are stored in half precision."""
    return array.astype(np.float32) if array.dtype == np.float16 else array
