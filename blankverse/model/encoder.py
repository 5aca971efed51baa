"""The interface between text and search: an encoder turns a blank's context into a query."""

from collections.abc import Sequence
from typing import Protocol

from blankverse.arrays import Floats
from blankverse.text.context import Context

LSTM_TERMS = ("left", "right", "theme")
TERMS = (*LSTM_TERMS, "verse")
"""A query comes as a sum of these terms, so that a suggestion can tell what each gave its score.

The last is the transformer's. An encoder without one leaves it out.
"""


class Encoder(Protocol):
    def encode(self, contexts: Sequence[Context]) -> Floats:
        """(contexts, terms, word width). The sum over the terms is the query."""
