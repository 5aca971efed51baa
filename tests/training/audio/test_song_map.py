import numpy as np
import pytest

from blankverse_training.audio.kmeans import kmeans
from blankverse_training.audio.song_map import Regularization, fit_song_map, song_aucs
from blankverse_training.data.catalogue import Song


def test_auc_is_one_for_a_perfect_match_and_a_half_for_ties():
    assert song_aucs(np.eye(4), np.eye(4)).tolist() == [1] * 4
    assert song_aucs(-np.eye(4), np.eye(4)).tolist() == [0] * 4
    assert song_aucs(np.ones((4, 4)), np.eye(4)).tolist() == [0.5] * 4


def test_music_that_is_noise_matches_held_out_lyrics_only_by_chance(shipped):
    """With more features than songs, a map could memorise every song that it was fitted to."""
    rng = np.random.default_rng(0)
    songs = [
        Song(" ".join(rng.choice(shipped.bundle.lstm_words.spellings[500:5000], 30)))
        for _ in range(64)
    ]
    noise = rng.normal(size=(len(songs), 200))
    fitted = fit_song_map(shipped.bundle, songs, noise[None], noise, Regularization(50, 1.0))
    assert fitted.auc == pytest.approx(0.5, abs=0.15)


def test_a_feature_that_noise_moves_gives_way_to_a_steady_one(shipped):
    themes = ["love heart kiss darling", "blood kill death hell"] * 16
    songs = [Song(theme) for theme in themes]
    music = np.tile([[1.0, 1.0], [-1.0, -1.0]], (16, 1))
    noise = np.array([[0.5, 0], [-0.5, 0]])

    def lengths(penalty):
        settings = Regularization(1, 1.0, noise_penalty=penalty)
        fitted = fit_song_map(shipped.bundle, songs, music[None], np.eye(2), settings, noise)
        return np.linalg.norm(fitted.vectors, axis=1)

    (noisy, steady), evenly = lengths(40), lengths(0)
    assert evenly[0] == pytest.approx(evenly[1], rel=1e-3)
    assert noisy < steady / 100
    assert noisy + steady == pytest.approx(evenly.sum(), rel=0.01)


def test_kmeans_finds_the_means_of_planted_clusters():
    rng = np.random.default_rng(0)
    points = 100 * np.eye(5, 8)[:, None] + rng.normal(size=(5, 200, 8))
    found = kmeans(points.reshape(-1, 8).astype(np.float32), 5, seed=0)
    np.testing.assert_allclose(
        found[found.argmax(axis=1).argsort()], points.mean(axis=1), atol=1e-3
    )
