"""One contract for the exact index and both forms of Qdrant."""

import os
from contextlib import closing
from typing import NamedTuple
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from qdrant_client import QdrantClient

from benchmarks.recall import recall, searches_of
from blankverse import Completer, Request
from blankverse.backend import Backend, local_backends
from blankverse.model.word_table import WordTable
from blankverse.search.index import Search, WordFilter, WordIndex
from blankverse_services import index
from blankverse_services.config import Config
from blankverse_services.index.collection import QdrantIndex, build
from blankverse_services.index.server import ServerCollection
from tests.phonetics.test_filters import FILTERS, check_filters
from tests.services.calls import same_words

BACKENDS = ["exact", "exact, fast", "edge", "edge, fast", "client in local mode, fast"]
BACKENDS += ["server", "server, fast"] * ("QDRANT_URL" in os.environ)
LINES = [
    "The ___ in my heart",
    "I don't give a ___",
    "___ you",
    "We were",
    "Shut the ___ up",
    "___",
]


class Setup(NamedTuple):
    """An index of one of the shipped model's word tables, and the exact backend for that table."""

    index: WordIndex
    table: WordTable
    exact: Backend
    fast: bool


@pytest.fixture(scope="module", params=BACKENDS)
def setup(request, shipped, tmp_path_factory):
    form, fast = request.param.removesuffix(", fast"), request.param.endswith(", fast")
    bundle, fast = shipped.bundle, fast or shipped.bundle.transformer is None
    table, exact = bundle.word_table(fast), local_backends(bundle)(fast)
    if form == "exact":
        yield Setup(exact.index, table, exact, fast)
        return
    if form == "client in local mode":
        collection = ServerCollection(QdrantClient(":memory:"), "contract")
    else:
        url = os.environ["QDRANT_URL"] if form == "server" else None
        config = Config(qdrant_url=url, model_store=str(tmp_path_factory.mktemp("models")))
        collection = index.collection_of(config, "contract", fast)
    with closing(collection):
        build(collection, table)
        build(collection, table)
        yield Setup(QdrantIndex(collection, table), table, exact, fast)
        collection.drop()


@pytest.fixture(scope="module")
def completer(setup, shipped):
    return Completer(shipped.bundle, lambda _: Backend(setup.exact.encoder, setup.index), None)


@pytest.mark.filterwarnings("ignore::UserWarning:qdrant_client", "ignore:.*[Ll]ocal")
class TestContract:
    def test_recall_with_zero_blocks_and_filters(self, setup, shipped, clips):
        requests = [
            Request(line, audio=audio, explicit=explicit, surprise=surprise, fast=setup.fast)
            for line in LINES
            for audio, explicit, surprise in [
                (None, False, None),
                (clips["calm"], True, 0),
                (clips["harsh"], False, 1),
            ]
        ]
        searches = searches_of(shipped.bundle, setup.exact, requests)
        assert recall(setup.index, setup.exact.index, searches) >= 0.99

    def test_hits_are_sorted_dot_products_that_obey_the_filter(self, setup, shipped):
        request = Request("I don't give a ___", fast=setup.fast)
        (search,) = searches_of(shipped.bundle, setup.exact, [request])
        search = search._replace(n=200)
        clean, explicit = setup.index.search([search, search._replace(only=WordFilter(True))])
        assert not setup.table.explicit[clean.rows].any()
        assert setup.table.explicit[explicit.rows].any()
        for hits in (clean, explicit):
            assert len(set(hits.rows)) == 200
            assert (np.diff(hits.scores) <= 0).all()
            expected = setup.table.vectors.rows(hits.rows) @ search.query
            np.testing.assert_allclose(hits.scores, expected, atol=1e-3)

    def test_a_broad_filter_that_the_best_words_all_fail_still_fills_the_list(self, setup, shipped):
        (search,) = searches_of(shipped.bundle, setup.exact, [Request(LINES[0], fast=setup.fast)])
        scores = setup.table.vectors.dots(search.query)
        worse = search._replace(only=WordFilter(among=scores < np.quantile(scores, 0.9)))
        assert recall(setup.index, setup.exact.index, [search, worse, search]) >= 0.95

    def test_a_long_list_that_leaves_out_one_word_sends_no_rows(self, setup, shipped):
        request = Request(LINES[0], n=1000, exclude="pain", fast=setup.fast)
        (search,) = searches_of(shipped.bundle, setup.exact, [request])
        collection = Mock(query=Mock(side_effect=lambda queries: [[] for _ in queries]))
        QdrantIndex(collection, setup.table).search([search])
        (first,) = collection.query.call_args_list[0].args[0]
        assert first.only_rows is None
        assert recall(setup.index, setup.exact.index, [search]) >= 0.99

    @settings(max_examples=25)
    @given(filters=FILTERS)
    def test_every_suggestion_obeys_every_filter(self, setup, completer, shipped, filters):
        found, exact = (
            c.complete("I gave you my ___", fast=setup.fast, **filters).blanks[0]
            for c in (completer, shipped)
        )
        check_filters(found, filters)
        assert found.emptied_by == exact.emptied_by
        same_words(found.suggestions, exact.suggestions)

    def test_a_word_is_replaced_alike(self, setup, completer, shipped):
        request = Request("The [fire] in my heart", fast=setup.fast)
        assert completer.answer(request).blanks[0].words == shipped.answer(request).blanks[0].words

    def test_phrases_are_alike(self, setup, completer, shipped):
        request = Request("We danced ___", phrases=True, sung_rhyme="moon", fast=setup.fast)
        assert completer.answer(request).blanks[0].words == shipped.answer(request).blanks[0].words

    def test_nothing_to_search_and_a_query_of_zeros(self, setup):
        assert setup.index.search([]) == []
        zeros = np.zeros(setup.table.width, np.float32)
        (hits,) = setup.index.search([Search(zeros, 5, WordFilter())])
        assert hits.scores.tolist() == [0] * 5
