import numpy as np

from blankverse.audio.codebook import PATCH_WIDTH, Codebook

CENTROIDS = np.random.default_rng(0).normal(0, 30, (8, PATCH_WIDTH)).astype(np.float32)


def test_a_histogram_counts_each_patch_for_its_nearest_centroid():
    nearest = np.array([3, 3, 3, 5] * 300)
    assert (Codebook(CENTROIDS).audio_words(CENTROIDS[nearest] + 1) == nearest).all()
    shares = Codebook(CENTROIDS).histogram(CENTROIDS[nearest] + 1)
    assert shares.tolist() == [0, 0, 0, 0.75, 0, 0.25, 0, 0]


def test_rounding_does_not_decide_a_tie():
    codebook = Codebook(CENTROIDS)
    for share in (0.5 - 1e-6, 0.5 + 1e-6):
        between = share * CENTROIDS[:1] + (1 - share) * CENTROIDS[1:2]
        assert codebook.audio_words(between) == [int(share < 0.5)]
        np.testing.assert_allclose(codebook.histogram(between)[:2], 0.5, atol=0.01)


def test_a_codebook_may_have_one_centroid():
    assert Codebook(CENTROIDS[:1]).histogram(CENTROIDS).tolist() == [1]
