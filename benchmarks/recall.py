"""Recall@20 of Qdrant's search against the exact one. With `QDRANT_URL`, on that server."""

import argparse
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.inputs import distinct_lines, median_ms
from blankverse import Completer, Request
from blankverse.audio.songs import LocalSongs
from blankverse.backend import Backend, local_backends
from blankverse.model.bundle import Bundle
from blankverse.search.index import Hits, Search, WordIndex
from blankverse_services import index
from blankverse_services.config import Config
from blankverse_services.index.collection import QdrantIndex, build


class _Recorder:
    def __init__(self, index: WordIndex) -> None:
        self._index, self.searches = index, list[Search]()

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        self.searches += searches
        return self._index.search(searches)


def searches_of(bundle: Bundle, backend: Backend, requests: Sequence[Request]) -> list[Search]:
    """What a `Completer` asks the backend's index for these requests."""
    recorder = _Recorder(backend.index)
    recording = Backend(backend.encoder, recorder)
    Completer(bundle, lambda _: recording, LocalSongs()).complete_many(requests)
    return recorder.searches[: len(requests)]


def recall(words: WordIndex, exact: WordIndex, searches: Sequence[Search]) -> float:
    pairs = zip(words.search(searches), exact.search(searches), strict=True)
    return float(
        np.concatenate([np.isin(best.rows[:20], found.rows[:20]) for found, best in pairs]).mean()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fast", action="store_true")
    arguments, bundle = parser.parse_args(), Bundle()
    data, fast = arguments.data, arguments.fast
    backend, table = local_backends(bundle)(fast), bundle.word_table(fast)
    lines, song = distinct_lines(data)[-400:], data / "music/sad.mp3"
    kinds = {
        "all three blocks, no filter": [Request(x, audio=song, explicit=True) for x in lines],
        "no song block": [Request(line) for line in lines],
        "left block alone": [Request(f"{line.split('___')[0]} the") for line in lines],
        "a rhyme": [Request(line, rhyme="today") for line in lines],
        "a sung rhyme": [Request(line, sung_rhyme="today") for line in lines],
        **{f"{n} syllables": [Request(line, syllables=n) for line in lines] for n in (1, 2, 3, 4)},
        "stress 10": [Request(line, stress="10") for line in lines],
        "starts with s": [Request(line, starts_with="s") for line in lines],
        "surprise 1": [Request(line, surprise=1) for line in lines],
    }
    with tempfile.TemporaryDirectory() as folder:
        config = Config.from_environment(model_store=folder)
        with closing(index.collection_of(config, "recall", fast)) as collection:
            build(collection, table)
            words = QdrantIndex(collection, table)
            for kind, requests in kinds.items():
                asked = [msgspec.structs.replace(request, fast=fast) for request in requests]
                searches = searches_of(bundle, backend, asked)
                took = median_ms(words.search, [[search] for search in searches])
                print(f"{kind:<32}{recall(words, backend.index, searches):>7.4f}{took:>7.2f} ms")
            collection.drop()


if __name__ == "__main__":
    main()
