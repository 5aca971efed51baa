"""Where queries are encoded and searched: the interface, and the default in this process."""

from collections.abc import Callable
from dataclasses import dataclass

from blankverse.model.bundle import Bundle
from blankverse.model.encoder import Encoder
from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.model.onnx_graph import THREADS
from blankverse.model.transformer_encoder import CombinedEncoder
from blankverse.search.index import ExactIndex, WordIndex


@dataclass(frozen=True)
class Backend:
    encoder: Encoder
    index: WordIndex
    check: Callable[[], object] = lambda: None
    """A long search calls this between its steps. It raises if the result is no longer wanted."""


Backends = Callable[[bool], Backend]
"""Takes `fast`, and gives the backend of the LSTMs alone, or of the LSTMs and the transformer."""


def local_backends(bundle: Bundle) -> Backends:
    """The transformer is loaded only when it is asked for."""
    lstms = LstmEncoder(bundle)

    def backend(fast: bool) -> Backend:
        if fast:  # That is too little work to share among threads.
            return Backend(lstms, ExactIndex(bundle.lstm_words))
        # The index needs much memory while it is built, so it comes before the transformer.
        index = ExactIndex(bundle.words, THREADS)
        return Backend(CombinedEncoder(bundle, lstms, THREADS), index)

    return backend
