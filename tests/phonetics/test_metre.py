"""Syllable counts and rhyme schemes."""

import pytest

from blankverse.phonetics.metre import lines_in_couplets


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
