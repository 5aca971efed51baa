"""What the shipped model's transformer adds: words that make sense in their verse."""

import pytest

FUNERAL = "We laid my mother in the ground today\nThe preacher prayed and the rain came down"
WEDDING = "I married my best friend today\nWe laughed and danced until the sun came up"


def words(completer, line, n=10, **options):
    return set(completer.complete(line, n, **options).blanks[0].words)


@pytest.mark.parametrize(
    ("line", "options", "expected"),
    [
        ("Crown of ___, throne of rust", {}, "thorns"),
        ("I poured the ___ down the kitchen sink", {"before": "Ninety days sober"}, "whiskey"),
        ("I left my ___ on the train", {"after": "Now I can't strum a single chord"}, "guitar"),
        ("I can feel the ___", {"theme": "winter, snow"}, "frost"),
    ],
)
def test_words_make_sense_in_their_verse(shipped, line, options, expected):
    assert expected in words(shipped, line, **options)


def test_the_mood_of_the_verse_counts(shipped):
    sad, glad = (words(shipped, "Lord I never felt so ___", before=v) for v in (FUNERAL, WEDDING))
    assert len(sad - glad) >= 5
    assert {"helpless", "alone", "lonely"} & sad - glad
    assert {"happy", "glad"} & glad - sad


def test_a_finished_couplet_does_not_force_its_rhyme(shipped):
    line, couplet = "And now I'm waiting for the ___", "I saw you in the light\nI held you so tight"
    rhymes = words(shipped, line, 1000, rhyme="night")
    assert len(words(shipped, line, before=couplet) & rhymes) <= 2


def test_a_word_of_the_line_is_not_the_first_that_is_offered(shipped):
    assert "rust" not in words(shipped, "Crown of ___, throne of rust", 2)
    assert "obsolete" not in words(shipped, "Mankind is ___ and obsolete", 5)


def test_a_line_may_repeat_its_wording(shipped):
    assert "burn" in words(shipped, "Burn it down, ___ it down", 1, surprise=0)


def test_modern_words_and_names_are_offered(shipped):
    offered = shipped.bundle.words.spellings
    assert len(offered) >= 40_000
    assert set(offered) >= {"ghosted", "Nashville", "Calvary", "generator", "sulfur"}
    assert "Nashville" in words(shipped, "I took my guitar to ___, Tennessee")


def test_a_writers_own_name_comes_up_only_where_it_fits(shipped):
    own = {"my_words": "Zendaya"}
    assert "Zendaya" in words(shipped, "I met a girl named ___", 20, **own)
    assert "Zendaya" not in words(shipped, "Tears are ___ down my face", 20, **own)
