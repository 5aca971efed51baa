"""The sung rhyme score, and the lists that use it."""

import random

import numpy as np
import pytest

from blankverse import BlankverseError
from blankverse.phonetics.g2p import pronounce, strong_forms
from blankverse.phonetics.sung_rhyme import KINDS, NO_RHYME, Endings


def score(one, other):
    first, second = (Endings.of(strong_forms(pronounce(word))) for word in (one, other))
    return first.scores(second).max()


@pytest.mark.parametrize(
    "words", ["stone bone home cold table", "time rhyme line night day", "baby maybe crazy river"]
)
def test_a_closer_rhyme_scores_higher_either_way_round(words):
    target, *others = words.split()
    scores = [score(target, other) for other in others]
    assert scores == sorted(set(scores), reverse=True)
    assert [each > NO_RHYME for each in scores[-2:]] == [True, False]
    assert scores == pytest.approx([score(other, target) for other in others])


def test_few_random_pairs_pass(shipped):
    words = random.Random(0).sample(shipped.bundle.words.spellings, 1000)
    sounds = [strong_forms(pronounce(word))[0] for word in words]
    others = Endings.of(sounds[200:])
    passed = [others.scores(Endings.of([sound])) > NO_RHYME for sound in sounds[:200]]
    assert 0.005 < np.mean(passed) < 0.03


def test_a_list_is_ranked_by_sense_and_rhyme_together(shipped):
    line, options = "You were always on my ___", {"n": 1000, "starts_with": "mi", "surprise": 0.5}
    plain, sung = (
        {
            each.word: each
            for each in shipped.complete(line, **options, **more).blanks[0].suggestions
        }
        for more in ({}, {"sung_rhyme": "time"})
    )
    gains = {word: sung[word].score - plain[word].score for word in ("mind", "mime")}
    assert gains == pytest.approx({word: score("time", word) / 2 for word in gains}, abs=1e-2)
    assert [sung[word].rhyme_kind for word in gains] == ["near", "perfect"]


def test_a_line_does_not_end_on_a_word_that_needs_a_next_one(shipped):
    def first(line, n):
        return set(shipped.complete(line, n, sung_rhyme="shore").blanks[0].words)

    assert {"or", "your"} & first("He never asked the ocean for ___", 15) == set()
    assert {"or", "your"} <= first("He never asked the ocean for ___", 1000)
    assert "your" in first("He never asked for ___ love", 1)


def test_by_default_it_has_no_surprise(shipped):
    asked = {"line": "We were dancing in the ___", "sung_rhyme": "heart"}
    assert shipped.complete(**asked) == shipped.complete(**asked, surprise=0)


def test_rhymes_are_grouped_by_kind_and_syllables(shipped, run):
    groups = {(g.kind, g.syllables): g.words for g in shipped.rhymes("Stone", n=30).groups}
    assert list(groups) == sorted(groups, key=lambda key: (KINDS.index(key[0]), key[1]))
    assert max(map(len, groups.values())) == 30
    expected = {"own": "perfect", "alone": "perfect", "home": "near", "road": "vowel"}
    for word, kind in expected.items():
        assert word in groups[kind, len(pronounce(word)[0].vowels)]
    assert "unstressed 3  " in run("rhymes", "me")[1]
    assert "mind (near)" in run("complete", "always on my ___", "--sung-rhyme", "time")[1]


def test_rhymes_pass_the_content_filter(shipped):
    clean, explicit = (shipped.rhymes("luck", explicit=flag).groups[0] for flag in (False, True))
    assert set(explicit.words) - set(clean.words) == {"fuck"}


@pytest.mark.parametrize("word", ["", " ", "?", "дом", "a" * 201, None])
def test_rhymes_need_a_word(shipped, word):
    with pytest.raises(BlankverseError, match="word"):
        shipped.rhymes(word)
