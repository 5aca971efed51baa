"""What a cursor asks for. `|` marks the cursor, and two mark a selection."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blankverse.text.chordpro import with_inline_chords
from blankverse.text.lyrics import read_lyrics
from blankverse.text.stanzas import surroundings
from blankverse.text.target import find_target

WORDS = ["fire", "Tonight", "runnin'", "don't", "café", "'til"]
PARTS = [
    *WORDS,
    "___",
    "_",
    " ",
    " ",
    " ",
    ",",
    ".",
    "'",
    '"',
    "[G]",
    "[Am7]",
    "[",
    "]",
    "🎵",
    "(x2)",
]
SONG = """[Verse 1]
I left my coat
Am      G
On the train

Chorus:
Carry me home

[Verse 2]
Your scarf still hangs
C    F
In the ___
Beside the door

Chorus:
Carry me on""".splitlines()


def target_of(marked, **options):
    first, *rest = marked.split("|")
    row = first + "".join(rest)
    return row, find_target(row, len(first), len(row) - len(rest[-1]), **options)


@pytest.mark.parametrize(
    ("marked", "kind", "replaced", "line"),
    [
        ("in the dar|.", "next", "dar", "in the ___."),
        ("Turn off the |", "next", "", "Turn off the"),
        ("She said 'good|bye' to me", "replacement", "goodbye", "She said ' [goodbye]' to me"),
        ("I keep run|nin' away", "replacement", "runnin'", "I keep [runnin'] away"),
        ("We dance to[G]ni|ght", "replacement", "to[G]night", "We dance [tonight]"),
        ("The |cold fire| in me", "replacement", "cold fire", "The ___ in me"),
        ("The [fi|re] in me (x2)", "replacement", "[fire]", "The [fire] in me"),
        ("My ___|'s on fire", "blank", "___", "My ___'s on fire"),
        ("I keep ___|ing on", "blank", "___", "I keep ___ on"),
        ("The fl___| in me", "blank", "fl___", "The ___ in me"),
        ("|The ___ in me", "blank", "___", "The ___ in me"),
        ("Verse 1: I wa|lk", "replacement", "walk", "I [walk]"),
    ],
)
def test_a_cursor_finds_its_target(marked, kind, replaced, line):
    row, target = target_of(marked)
    assert (target.kind, row[target.start : target.end], target.line) == (kind, replaced, line)


@pytest.mark.parametrize(
    "marked", ["[A|m]I walk", "[Ver|se 1]", "Am    G|", "Chorus:|", "Key: G|", "I walk (x|2)"]
)
def test_chords_and_labels_are_no_target(marked):
    assert target_of(marked)[1] is None


def test_the_nearest_blank_is_the_target():
    rows = "___| and ___", "___ and |___"
    assert [target_of(row)[1].blank for row in rows] == [0, 1]


def test_a_rhyme_replaces_a_finished_word_and_finishes_any_other():
    options = {"ends_line": True, "whole_word": True}
    finished, begun = (target_of(f"in the {end}|", **options)[1] for end in ("rain", "thund"))
    assert (finished.kind, finished.starts_with, finished.line) == ("replacement", "", "in the ___")
    assert (begun.kind, begun.starts_with, begun.unfinished) == ("next", "thund", False)


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PARTS), max_size=9).map("".join), st.data())
def test_a_target_never_cuts_or_loses_a_chord(row, data):
    start, end = sorted(data.draw(st.integers(0, len(row))) for _ in range(2))
    if target := find_target(row, start, end):
        assert 0 <= target.start <= target.end <= len(row)
        inside = []
        for chord in re.finditer(r"\[(?:G|Am7)\]", row):
            assert {target.start, target.end}.isdisjoint(range(chord.start() + 1, chord.end()))
            inside += [chord[0]] * (target.start <= chord.start() < target.end)
        kept = "".join(chord.text for chord in target.chords)
        assert re.findall(r"\[(?:G|Am7)\]", kept) == inside


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), st.data())
def test_a_cursor_inside_a_word_takes_that_word_alone(words, data):
    place = data.draw(st.integers(0, len(words) - 1))
    first = sum(len(word) + 1 for word in words[:place])
    cursor = first + data.draw(st.integers(1, len(words[place]) - 1))
    target = find_target(" ".join(words), cursor, cursor)
    assert (target.kind, target.start, target.typed) == ("replacement", first, words[place])


def test_a_row_gets_its_stanza_its_chords_and_its_twin():
    found = surroundings(SONG, SONG.index("In the ___"))
    before = ["I left my coat", "On the train", "Carry me home", "Your scarf still hangs"]
    assert found[:4] == (before, ["Beside the door"], ["C", "F"], "On the train")


@pytest.mark.parametrize(
    ("row", "twin"),
    [("Carry me on", "Carry me home"), ("Beside the door", ""), ("On the train", "")],
)
def test_a_twin_has_the_same_place_in_the_first_stanza_of_its_kind(row, twin):
    assert surroundings(SONG, SONG.index(row)).twin == twin


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[Estribillo]", ""),
        ("Припев:", ""),
        ("[Pre-Chorus]", "(Repeat chorus)"),
        ("{start_of_chorus}", "{end_of_chorus}"),
        ("{soc}", "{eoc}"),
    ],
)
def test_a_verse_after_a_chorus_of_any_name_is_a_verse(opening, closing):
    verse, chorus = "I left my coat\n\n", f"{opening}\nCarry me home\n{closing}\n\n"
    rows = f"{verse}{chorus}Your scarf still hangs\n\n{opening}\nCarry me on".split("\n")
    twins = [surroundings(rows, rows.index(row)).twin for row in (rows[-4], rows[-1])]
    assert twins == ["I left my coat", "Carry me home"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G        D\nAll the ___ I know", "[G]All the [D]___ I know"),
        ("| G | D |", "| [G] | [D] |"),
        ("=== Chorus ===\n[G]All I know", "=== Chorus ===\n[G]All I know"),
        ("G     D  x2\nHi there", "[G]Hi the[D]re [*x2]"),
    ],
)
def test_chords_over_a_line_move_into_it(text, expected):
    assert with_inline_chords(text) == expected


@given(
    st.lists(st.sampled_from([*WORDS, "___"]), min_size=2, max_size=6).map(" ".join),
    st.lists(st.tuples(st.integers(1, 6), st.sampled_from(["G", "Am7", "F#m"])), min_size=2),
)
def test_moving_chords_keeps_them_and_the_words(words, chords):
    text = "".join(" " * gap + name for gap, name in chords) + f"\n{words}"
    (line,) = read_lyrics(with_inline_chords(text))
    assert (line.text, [each.symbol for each in line.chords]) == (words, [c for _, c in chords])


@pytest.mark.parametrize("row", ["[G]Oh [D] [Em] [C]", "[G] [D] [Em] Oh[C]"])
def test_one_word_among_many_chords_is_sung(row):
    (line,) = read_lyrics(row)
    assert (line.text, len(line.chords)) == ("Oh", 4)
