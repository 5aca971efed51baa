from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blankverse.model.quantization import Int8Table
from blankverse.search.index import ExactIndex, Search, WordFilter


@pytest.fixture(scope="module")
def table(shipped):
    return ExactIndex(shipped.bundle.lstm_words), shipped.bundle.lstm_words.vectors.rows()


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**31),
    count=st.sampled_from([1, 20, 300]),
    batch=st.sampled_from([1, 3, 14]),
    blocks=st.tuples(st.booleans(), st.booleans()),
    explicit=st.booleans(),
)
def test_the_exact_index_equals_brute_force(shipped, table, seed, count, batch, blocks, explicit):
    index, vectors = table
    queries = np.random.default_rng(seed).standard_t(3, (batch, 900))
    queries[:, 300:] *= np.repeat(blocks, 300)
    queries = queries.astype(np.float32) @ shipped.bundle.projection
    queries[:, -2:] = 30, -10
    found = index.search([Search(query, count, WordFilter(explicit)) for query in queries])
    for query, hits in zip(queries, found, strict=True):
        scores = vectors @ query
        if not explicit:
            scores[shipped.bundle.lstm_words.explicit] = -np.inf
        np.testing.assert_allclose(hits.scores, np.sort(scores)[::-1][:count], atol=1e-3)
        np.testing.assert_allclose(hits.scores, scores[hits.rows], atol=1e-3)


def test_words_that_the_scan_cannot_tell_apart_are_rescored():
    """The query's second coordinate is too small to survive quantization, and it alone decides."""
    codes = np.array([[1, 0], [1, 127], [1, -127]], np.int8)
    table = Int8Table(codes, np.array([1.001, 1, 1.002], np.float32))
    index = ExactIndex(SimpleNamespace(vectors=table, explicit=np.zeros(3, bool)))
    (hits,) = index.search([Search(np.array([1, 5e-5], np.float32), 1, WordFilter())])
    assert hits.rows.tolist() == [1]


def test_asking_for_more_words_than_there_are_gives_them_all(tiny_bundles):
    bundle = tiny_bundles["softmax"]
    (hits,) = ExactIndex(bundle.lstm_words).search(
        [Search(np.ones(bundle.manifest.word_width, np.float32), 1000, WordFilter())]
    )
    assert sorted(hits.rows) == list(range(len(bundle.lstm_words.spellings)))
