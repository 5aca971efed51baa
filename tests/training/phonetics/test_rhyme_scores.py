"""The rhyme score learns which sounds a catalogue rhymes."""

import random

import numpy as np

from blankverse.phonetics.g2p import pronounce
from blankverse.phonetics.sung_rhyme import PARTS, ending_parts
from blankverse_training.data.catalogue import Song
from blankverse_training.phonetics.rhyme_scores import fit_rhyme_scores, nearby_ends

FAMILIES = ["time line crime mine", "heart dark part spark", "rain name pain game", "soul old cold"]


def test_pairs_are_near_differ_and_count_once_for_an_artist():
    songs = [Song("a day\nthe day\nmy way\nold rain\nno pain", artist=name) for name in "AAB"]
    pairs = [("day", "way"), ("way", "rain"), ("rain", "pain"), ("day", "rain"), ("way", "pain")]
    assert list(nearby_ends(songs)) == 2 * pairs


def test_planted_rhymes_are_found_among_chance_pairs():
    rng, words = random.Random(0), " ".join(FAMILIES).split()
    pairs = [rng.sample(rng.choice(FAMILIES).split(), 2) for _ in range(1000)]
    tables = fit_rhyme_scores(pairs + [rng.sample(words, 2) for _ in range(2000)], steps=100)

    def score(*pair):
        return tables[np.arange(PARTS), *(ending_parts(pronounce(w)[0]) for w in pair)].sum()

    assert min(score("lime", "fine"), score("cart", "bark")) > 0 > score("lime", "bark")
