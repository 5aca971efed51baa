"""`fit_line`: a finished line has another's syllables, and leans to its stresses."""

import pytest

from blankverse.errors import RequestError
from blankverse.phonetics.metre import fitted_metre, scan
from blankverse.text.draft import parse_draft

MELODY = "The sun goes down behind the hill"


def syllables(text):
    return next(scan([text])).syllables


@pytest.mark.parametrize(
    ("template", "line", "metres"),
    [
        (MELODY, "And I will wait ___ the night", ["01"]),
        ("[G]THE SUN goes down be[C]hind the hill (x2)", "And I will wait ___ the night", ["01"]),
        (f"[Verse]\nG   C\n{MELODY}\n", "Forever ___", ["10101"]),
        (MELODY, "I [walk] alone beneath the moon", ["1"]),
        (MELODY, "I ___ you in the ___", ["11", "01"]),
        (MELODY, "And I will wait", ["0101"]),
        ("Waiting for the morning", "___ morning", ["10x0"]),
    ],
)
def test_a_blank_gets_the_stresses_that_are_left(template, line, metres):
    assert [fitted_metre(template, gap.context) for gap in parse_draft(line).gaps] == metres


@pytest.mark.parametrize("options", [{}, {"phrases": True}, {"fast": True}, {"rhyme": "orange"}])
def test_the_finished_line_has_the_syllables_that_its_margin_shows(shipped, options):
    line = "And I will wait beside ___" if options else "I watched the ___ burn away"
    options = options | {"rhyme": "bestow"} if "rhyme" in options else options
    words = shipped.complete(line, 100, fit_line=MELODY, **options).blanks[0].words
    assert len(words) >= 20
    assert {syllables(line.replace("___", word)) for word in words} == {syllables(MELODY)}


def test_words_lean_to_the_stresses(shipped):
    def share(template, stress):
        found = shipped.complete("I feel so ___", fit_line=template).blanks[0].suggestions
        return sum(each.stress == stress for each in found) / len(found)

    assert share("Then we walk away", "01") >= 0.8
    assert share("I hear the thunder", "10") >= 0.8


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("Go home", "has 2 syllables, and this one has 3"),
        ("One\nTwo", "one sung"),
        ("?", "one sung"),
    ],
)
def test_a_line_that_cannot_fit_is_refused(shipped, template, message):
    with pytest.raises(RequestError, match=message):
        shipped.complete("I feel so ___", fit_line=template)


@pytest.mark.parametrize("phrases", [False, True])
def test_a_gap_too_long_to_fill_names_the_option(shipped, phrases):
    (blank,) = shipped.complete("I ___", fit_line="hello " * 300, phrases=phrases).blanks
    assert (blank.suggestions, blank.emptied_by) == ([], "fit_line")
