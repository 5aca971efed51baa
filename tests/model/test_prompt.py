"""The text that a transformer reads for a request."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blankverse.model.prompt import MASK, PromptWriter
from blankverse.model.transformer_encoder import verse_around
from blankverse.text.context import Context
from blankverse.text.draft import parse_draft
from blankverse.text.tokenizer import word_keys

WORDS = {"i": "I", "nashville": "Nashville", "runnin": "runnin'", "til": "'til", "rain": "rain"}
WRITER = PromptWriter(WORDS.items(), "<mask>")


def prompts(line, **options):
    found = []
    for gap in parse_draft(line, **options).gaps:
        lines, masks = verse_around(gap.context)
        found.append((WRITER.write(lines, word_keys(gap.context.theme)).strip(), masks))
    return found


@pytest.mark.parametrize(
    ("line", "options", "expected"),
    [
        ("I'm RUNNIN’ ___ to nashville!", {}, "i'm running <mask> to Nashville."),
        ("Why? Stop; wait (oh) - go. ___, 'til", {}, "why? stop, wait, oh, go. <mask>, til."),
        ("“...___”", {}, "<mask>."),
        ("I wait,", {}, "I wait <mask>..."),
        ("I wait", {"after": "[Chorus]\nAll day (x2)"}, "I wait <mask>... / all day."),
        ("the ___ dies", {"before": "Oh!\n[Am]Go\noh"}, "go / oh / the <mask> dies."),
        ("the [Fire] dies", {"before": "Go"}, "go / the fire dies / the <mask> dies."),
        ("___", {"theme": "Rain; NASHVILLE"}, "about rain, Nashville: <mask>."),
        ("half-___ moon", {}, "half <mask> moon."),
    ],
)
def test_a_request_is_written_as_a_verse(line, options, expected):
    assert prompts(line, **options) == [(expected, 0)]


def test_each_of_several_blanks_is_found_among_the_others():
    text = "a <mask> / b <mask> c <mask> / d / e."
    assert prompts("b ___ c ___\nd", before="a ___", after="e") == [(text, 1), (text, 2)]


def test_only_the_nearest_lines_are_read():
    before, after = ("\n".join(f"{side} {n}" for n in range(40)) for side in ("up", "down"))
    ((text, _),) = prompts("___", before=before, after=after)
    assert text.split(" / ") == [
        *(f"up {n}" for n in range(34, 40)),
        "<mask>",
        "down 0",
        "down 1",
        "down 2.",
    ]


@given(st.text("ab_[] ,\n<>", max_size=300), st.data())
def test_any_span_of_any_text_has_its_mask(text, data):
    start = data.draw(st.integers(0, len(text)))
    lines, masks = verse_around(Context(text, start, data.draw(st.integers(start, len(text)))))
    assert sum(line.count(MASK) for line in lines) > masks
