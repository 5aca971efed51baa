"""The LSTMs, run one word at a time, to fill a blank with several words."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

from blankverse.arrays import Floats, Ids
from blankverse.model.bundle import Bundle
from blankverse.model.onnx_graph import Node, OnnxGraph
from blankverse.model.onnx_network import LEFT, RIGHT, OnnxNetwork
from blankverse.model.vocabulary import EDGE, GAP
from blankverse.request import MAX_PHRASE_WORDS
from blankverse.text.context import Context


class LstmInfiller:
    """Scores some candidate words for each place of one blank.

    A phrase is written from one side. The other side reads a blank for each word still to come, so
    the LSTMs know how long the phrase will be. States are as in `OnnxNetwork.advance`.
    """

    def __init__(
        self, model: LstmInfillers, context: Context, vectors: Floats, biases: Floats
    ) -> None:
        """`vectors` are the candidates' input vectors, to which their output vectors are tied."""
        bundle, network = model.bundle, model.network
        block, ids = bundle.manifest.block, bundle.vocabulary.ids
        self._network, self._softmax, self._check = network, model.softmax, model.check
        self._vectors, self._biases = np.ascontiguousarray(vectors), biases

        def read(side: int, words: Sequence[int]) -> list[Floats]:
            def advance(states: Floats, more: Sequence[int]) -> Floats:
                inputs = bundle.input_vectors.rows(np.array(more))[:, None]
                return network.advance(side, inputs, states, np.array([len(more)]))

            start = advance(np.zeros((2, 1, block), np.float32), [EDGE, *words])
            return list(accumulate([[GAP]] * (MAX_PHRASE_WORDS - 1), advance, initial=start))

        sides = ids(context.left), ids(reversed(context.right or ()))
        self._after_blanks = [read(side, sides[side]) for side in (LEFT, RIGHT)]

    def start(self, side: int) -> Floats:
        """The state that has read the line's words on that side."""
        return self._after_blanks[side][0]

    def advance(self, side: int, states: Floats, words: Ids) -> Floats:
        return self._network.advance(side, self._vectors[None, words], states, np.ones_like(words))

    def log_probs(self, side: int, states: Floats, remaining: int) -> Floats:
        """(states, candidates) for the next word from that side, which `remaining` more follow."""
        self._check()
        own, other = np.broadcast_arrays(states[0], self._after_blanks[1 - side][remaining][0])
        sides = np.hstack([own, other] if side == LEFT else [other, own])
        sides += self._network.correction(sides)
        return self._softmax(sides=sides, words=self._vectors, biases=self._biases)

    def place_log_probs(self, place: int, length: int) -> Floats:
        """For one word of a phrase whose other words are not known."""
        return self.log_probs(LEFT, self._after_blanks[LEFT][place], length - 1 - place)[0]  # type: ignore[no-any-return]

    def forward_log_probs(self, phrases: Ids) -> Floats:
        """Of (phrases, length) candidates, written from the left. A shared start is read once."""
        totals = np.zeros(len(phrases), np.float32)
        states, starts = self.start(LEFT), np.zeros(len(phrases), np.int64)
        for remaining, words in zip(range(phrases.shape[1])[::-1], phrases.T, strict=True):
            totals += self.log_probs(LEFT, states, remaining)[starts, words]
            if remaining:
                distinct, starts = np.unique(
                    starts * len(self._biases) + words, return_inverse=True
                )
                earlier, added = np.divmod(distinct, len(self._biases))
                states = self.advance(LEFT, states[:, earlier], added)
        return totals


class LstmInfillers:
    """What all blanks share. It runs in this process, as each step needs the last one's states."""

    def __init__(self, bundle: Bundle, check: Callable[[], object] = lambda: None) -> None:
        """`check` is called before each step, and may raise to end the search."""
        self.bundle, self.network, self.check = bundle, OnnxNetwork(bundle), check
        block = bundle.manifest.block  # The sides add nothing to the rest of a query.
        projection = np.ascontiguousarray(bundle.projection[: 2 * block, :block])
        nodes = [
            Node("MatMul", ["sides", "projection"], ["queries"]),
            Node("Gemm", ["queries", "words", "biases"], ["logits"], {"transB": 1}),
            Node("LogSoftmax", ["logits"], ["log_probs"]),
        ]
        inputs = dict.fromkeys(["sides", "words", "biases"], np.float32)
        self.softmax = OnnxGraph(nodes, inputs, {"projection": projection})
        self._biases = bundle.lstm_biases(len(bundle.lstm_words) + 1)

    def for_blank(self, context: Context, vectors: Floats, rows: Ids) -> LstmInfiller:
        """`rows` are in a word table, for the first of its `vectors`. The others are new words."""
        unknown = len(self._biases) - 1
        rows = np.pad(
            rows.clip(max=unknown), (0, len(vectors) - len(rows)), constant_values=unknown
        )
        own = vectors[:, : self.bundle.manifest.block]
        return LstmInfiller(self, context, own, self._biases[rows])
