"""Syllable counts and rhyme schemes."""

import pytest

from blankverse.phonetics.metre import lines_in_couplets, scan


@pytest.mark.parametrize(
    ("line", "syllables"),
    {
        "we were 17": 5,
        "back in 1999": 7,
        "my 21st year": 5,
        "the 90s": 3,
        "10,000 miles": 4,
        "call Dr. Love": 4,
        "in NYC": 4,
        "my AI": 3,
        "in my DMs": 4,
        "LA LA LA": 3,
        "Every family has a different fire": 10,
    }.items(),
)
def test_a_line_counts_as_it_is_sung(line, syllables):
    assert next(scan([line])).syllables == syllables


@pytest.mark.parametrize(
    ("ends", "scheme"),
    {
        "here near tomorrow sorrow": "AABB",
        "mind me time memory": "ABab",
        "us success day sun": "ABCa",
        "time day heart blue rich mind": "ABCDEF",
        "time day heart blue rich rhyme": "ABCDEA",
    }.items(),
)
def test_the_scheme_has_perfect_and_sung_rhymes(ends, scheme):
    assert "".join(line.rhyme for line in scan(ends.split())) == scheme


@pytest.mark.parametrize("word", ["stone", "forever", "me", "LA", "17"])
def test_a_list_and_a_sheet_agree(shipped, word):
    for each in shipped.complete("I gave you my ___", 200, sung_rhyme=word).blanks[0].suggestions:
        _, line = scan([word, each.word])
        assert line.rhyme == ("A" if each.rhyme_kind == "perfect" else "a")
    for each in shipped.complete(f"{word} ___", 200).blanks[0].suggestions:
        assert next(scan([each.word])).syllables == each.syllables


@pytest.mark.parametrize(
    ("ends", "lines"),
    {
        "": 0,
        "night": 0,
        "night light": 2,
        "time line rain": 2,
        "night light rain pain": 4,
        "night light bright": 0,
        "rain night light": 0,
        "night rain light pain": 0,
    }.items(),
)
def test_couplets_are_counted_from_the_first_line(ends, lines):
    assert lines_in_couplets(ends.split()) == lines
