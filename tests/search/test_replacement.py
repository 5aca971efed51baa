"""A word in brackets is replaced by words that keep its sense."""

import pytest

from blankverse.text.thesaurus import NO_REPLACEMENT, related_words


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("line", "alike", "barred"),
    [
        ("Cut the [fake] friends off", "phony", {"real", "true", "genuine"}),
        ("I feel so [sad] tonight", "lonely", {"happy", "glad", "good"}),
        ("I [hate] the way you smile", "despise", {"love", "like", "adore", "loved"}),
        ("You [broke] my heart", "wrecked", {"break", "broken", "breakin'"}),
        ("He was [cryin'] in the rain", "weeping", {"laughing", "laughin'", "cried"}),
    ],
)
def test_no_opposite_and_no_irregular_form_is_offered(shipped, line, alike, barred, fast):
    words = shipped.complete(line, 200, fast=fast).blanks[0].words
    assert alike in words[:10]
    assert not barred & set(words)


def test_the_transformer_reads_the_word_in_its_line(shipped):
    assert shipped.complete("Cut the [fake] friends off").blanks[0].words[0] == "phony"
    assert "shattered" in shipped.complete("You [broke] my heart", 5).blanks[0].words


def test_a_synonym_has_the_words_inflection():
    related = related_words("walked")
    assert related["strolled"] > NO_REPLACEMENT
    assert not {"stroll", "strolling"} & related.keys()
    assert related_words("zorblat") == related_words("") == related_words("zzz") == {}
