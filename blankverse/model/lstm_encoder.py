"""lyrics-context2vec as an `Encoder`: from text to word ids, through the network, to a query."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.model.bundle import Bundle
from blankverse.model.encoder import LSTM_TERMS
from blankverse.model.manifest import BAG_WORDS, ENDS, Softmax
from blankverse.model.onnx_graph import Node, OnnxGraph
from blankverse.model.onnx_network import OnnxNetwork
from blankverse.model.vocabulary import EDGE, PADDING, UNKNOWN
from blankverse.phonetics.metre import lines_in_couplets
from blankverse.text.context import Context, Keys
from blankverse.text.tokenizer import word_keys

Network = Callable[[Ids, Ids, Ids, Ids], Floats]
"""Takes the fields of `_Inputs`, padded, and gives the left, right and song blocks side by side."""

_BATCH_SIZE = 32
_THEME_WEIGHT = 4
"""A theme word counts as this many words of the earlier lines."""


class _Inputs(NamedTuple):
    """Word ids. An empty field gives a block of zeros."""

    left: Sequence[int]
    right: Sequence[int]
    """In reverse, from the line's end to the blank."""
    bag: Sequence[int] = ()
    ends: Sequence[int] = (PADDING,) * ENDS
    """The last words of the earlier lines, the nearest first."""


class LstmEncoder:
    def __init__(self, bundle: Bundle, network: Network | None = None) -> None:
        """By default, the network runs on onnxruntime."""
        self._network = network or OnnxNetwork(bundle)
        self._vocabulary, self._fold = bundle.vocabulary, bundle.language.fold
        self._width, node = bundle.manifest.word_width, Node("MatMul", ["block", "rows"], ["term"])
        # In numpy, a batch would wake BLAS's threads, which then spin on the transformer's cores.
        self._projections = [
            OnnxGraph([node], {"block": np.float32}, {"rows": np.ascontiguousarray(rows)})
            for rows in np.split(bundle.projection, len(LSTM_TERMS))
        ]
        # The paper's model learns its song block from audio alone.
        self._reads_earlier_lines = isinstance(bundle.manifest.ranking, Softmax)

    def encode(self, contexts: Sequence[Context], *, hide_couplets: bool = False) -> Floats:
        """With `hide_couplets`, the line after a couplet is not expected to rhyme with it."""
        inputs = [self._inputs(context, hide_couplets) for context in contexts]
        blocks = np.hsplit(self._run(inputs), len(LSTM_TERMS))
        terms = np.zeros((len(LSTM_TERMS), len(contexts), self._width), np.float32)
        for term, block, projection in zip(terms, blocks, self._projections, strict=True):
            if block.any():
                term[:] = projection(block=block)
        return terms.swapaxes(0, 1)

    def _inputs(self, context: Context, hide_couplets: bool) -> _Inputs:
        ids, left, right = self._vocabulary.ids, context.left, context.right
        sides = [EDGE, *ids(left)], [] if right is None else [EDGE, *ids(reversed(right))]
        if not self._reads_earlier_lines:
            return _Inputs(*sides)
        theme = list(dict.fromkeys(map(self._fold, word_keys(context.theme)))) * _THEME_WEIGHT
        recent = context.recent_words(BAG_WORDS, self._fold)
        bag = [word for word in ids([*theme, *recent]) if word != UNKNOWN]
        # As in training, a repeated line counts once, and the blank's own line is hidden.
        own, ends = context.own_words(self._fold), [PADDING] * ENDS
        lines = _distinct(context.earlier_lines(self._fold))
        last_words = [line[-1] for line in islice(lines, ENDS)]
        first = lines_in_couplets(last_words) if hide_couplets else 0
        for number, last in enumerate(last_words[first:], first):
            ends[number] = PADDING if last is None or last in own else self._vocabulary.id(last)
        return _Inputs(*sides, bag, ends)

    def _run(self, inputs: Sequence[_Inputs]) -> Floats:
        """Batch inputs of similar length, so that little of the work is padding."""
        order = sorted(
            range(len(inputs)), key=lambda i: (len(inputs[i].left) // 3, len(inputs[i].right))
        )
        blocks = []
        for first in range(0, len(order), _BATCH_SIZE):
            batch = [inputs[i] for i in order[first : first + _BATCH_SIZE]]
            blocks.append(self._network(*map(_padded, zip(*batch, strict=True))))
        return np.concatenate(blocks)[np.argsort(order)]


def _distinct(lines: Iterator[Keys]) -> Iterator[Keys]:
    seen = set()
    for line in lines:
        if line not in seen:
            seen.add(line)
            yield line


def _padded(rows: Sequence[Sequence[int]]) -> Ids:
    length = max(1, *map(len, rows))
    return np.array([[*row, *[PADDING] * (length - len(row))] for row in rows], np.int64)
