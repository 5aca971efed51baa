"""Where queries are encoded and searched: the interface, and the default in this process."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from blankverse.model.bundle import Bundle
from blankverse.model.encoder import Encoder
from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.model.transformer_encoder import CombinedEncoder
from blankverse.search.index import ExactIndex, WordIndex

_MAX_THREADS = 4
"""More would gain little on one verse."""


@dataclass(frozen=True)
class Backend:
    encoder: Encoder
    index: WordIndex


Backends = Callable[[bool], Backend]
"""Takes `fast`, and gives the backend of the LSTMs alone, or of the LSTMs and the transformer."""


def local_backends(bundle: Bundle) -> Backends:
    """The transformer is loaded only when it is asked for."""
    lstms = LstmEncoder(bundle)

    def backend(fast: bool) -> Backend:
        if fast:  # That is too little work to share among threads.
            return Backend(lstms, ExactIndex(bundle.lstm_words))
        threads = min(_MAX_THREADS, _usable_cores())
        # The index needs much memory while it is built, so it comes before the transformer.
        index = ExactIndex(bundle.words, threads)
        return Backend(CombinedEncoder(bundle, lstms, threads), index)

    return backend


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
