"""Sounds, and the filters on them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blankverse.phonetics import dictionary
from blankverse.phonetics.filters import FilterIndex
from blankverse.phonetics.g2p import pronounce
from blankverse.text.content_filter import ENGLISH_FILTER
from blankverse.text.tokenizer import word_key, word_keys

LINE = "I gave you my ___"
TARGETS = st.sampled_from("today wind fire lonely paradise orange lovin' zorblat heart".split())
FILTERS = st.one_of(
    st.just({}),
    *(st.fixed_dictionaries({kind: TARGETS}) for kind in ("rhyme", "near_rhyme", "vowel_rhyme")),
    st.fixed_dictionaries({"multi_rhyme": st.sampled_from(["paradise", "hold me"])}),
).flatmap(
    lambda rhyme: st.fixed_dictionaries(
        {kind: st.just(word) for kind, word in rhyme.items()},
        optional={
            "syllables": st.integers(1, 3),
            "stress": st.sampled_from(["1", "01", "10", "101"]),
            "starts_with": st.sampled_from(["s", "De", "br"]),
            "exclude": st.just("Heart, soul away"),
        },
    )
)


def check_filters(blank, filters):
    def shares(sound, kind, aspect):
        targets = pronounce(word_key(filters[kind])) if kind in filters else [sound]
        return getattr(sound, aspect) in {getattr(target, aspect) for target in targets}

    assert bool(blank.suggestions) != bool(blank.emptied_by)
    assert blank.emptied_by in (None, *filters)
    assert len(set(blank.words)) == len(blank.words)
    for suggestion in blank.suggestions:
        key = word_key(suggestion.word)
        assert key.startswith(filters.get("starts_with", "").lower())
        assert key not in word_keys(f"{filters.get('exclude', '')} {filters.get('rhyme', '')}")
        assert (ENGLISH_FILTER.is_slur(key), ENGLISH_FILTER.is_profane(key)) == (False, False)
        assert suggestion.syllables == filters.get("syllables", len(suggestion.stress))
        assert suggestion.stress == filters.get("stress", suggestion.stress)
        phrase = [
            v
            for k in word_keys(filters.get("multi_rhyme", ""))
            for v in pronounce(k)[0].last_vowels(9)
        ]
        assert any(
            sound.stress == suggestion.stress
            and all(shares(sound, kind, kind) for kind in ("rhyme", "near_rhyme", "vowel_rhyme"))
            and (not phrase or [*sound.last_vowels(len(phrase))] == phrase)
            for sound in pronounce(key)
        )


@settings(max_examples=150)
@given(filters=FILTERS)
def test_every_suggestion_obeys_every_filter_and_lists_are_full(shipped, filters):
    few, many = (shipped.complete(LINE, n=n, **filters).blanks[0] for n in (20, 200))
    check_filters(many, filters)
    assert few.words == many.words[:20]


@pytest.mark.parametrize(
    ("kind", "word", "found", "not_found"),
    [
        ("rhyme", "today", "away decay", "money today"),
        ("rhyme", "wind", "sinned blind", "wind time"),
        ("rhyme", "Me", "sea free", "starry happy"),
        ("rhyme", "runnin’", "gunnin'", "running"),
        ("near_rhyme", "time", "line mine", "rhyme night"),
        ("vowel_rhyme", "time", "line night", "lightning"),
        ("multi_rhyme", "paradise", "parasite", "ice"),
    ],
)
def test_rhymes(shipped, kind, word, found, not_found):
    words = set(shipped.complete(LINE, n=1000, **{kind: word}).blanks[0].words)
    assert words >= set(found.split())
    assert not words & set(not_found.split())


@pytest.mark.parametrize(
    ("word", "syllables"),
    {
        "lovin'": 2,
        "tryna": 2,
        "ooooh": 1,
        "heartbreaker": 3,
        "bloodlust": 2,
        "don’t": 1,
        "zorblat": 2,
        "unloving": 3,
    }.items(),
)
def test_sung_and_compound_spellings_have_sounds(word, syllables):
    assert len(pronounce(word_key(word))[0].vowels) == syllables


def test_a_new_word_rhymes_as_it_is_spelled(shipped):
    assert "dust" in shipped.complete(LINE, n=99, rhyme="bloodlust").blanks[0].words
    assert "night" in shipped.complete(LINE, n=99, rhyme="glight").blanks[0].words


@given(st.text("abeilnorstuy'", min_size=1) | st.text())
def test_any_word_has_a_sound_with_a_vowel(text):
    for key in word_keys(text):
        assert all(sound.vowels and sound.rhyme and sound.near_rhyme for sound in pronounce(key))


def test_every_row_of_the_dictionary_can_be_found():
    rows = list(dictionary.entries())
    for word, _, sounds in (*rows[::499], rows[-1]):
        assert dictionary.listed(word) == dictionary.parse(sounds)


def test_a_table_of_sounds_is_worked_out_once_unless_its_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("BLANKVERSE_CACHE", str(tmp_path))

    def rhymes_and_words_sounded(text):
        keys, sounded = text.split(), []
        table = FilterIndex(keys, lambda row: sounded.append(row) or pronounce(keys[row]))
        passing = table.matching({"rhyme": "kind"}, np.ones(len(keys), bool))
        return passing.words.tolist(), len(sounded)

    assert rhymes_and_words_sounded("day wind") == ([False, True], 2)
    assert rhymes_and_words_sounded("day wind") == ([False, True], 0)
    (kept,) = tmp_path.glob("sounds/*")
    kept.write_bytes(b"damaged")
    assert rhymes_and_words_sounded("day wind") == ([False, True], 2)
    assert rhymes_and_words_sounded("blind day") == ([True, False], 2)
    monkeypatch.setenv("BLANKVERSE_CACHE", str(kept / "under a file"))
    assert rhymes_and_words_sounded("day wind") == ([False, True], 2)


def test_a_short_rhyme_list_is_topped_up_with_marked_words(shipped, run):
    suggestions = shipped.complete(LINE, rhyme="ocean").blanks[0].suggestions
    ranked = [suggestion.ranked for suggestion in suggestions]
    assert ranked == sorted(ranked, reverse=True)
    assert set(ranked) == {True, False}
    assert suggestions[-1].word not in shipped.bundle.lstm_words.spellings
    assert f"{suggestions[-1].word}~" in run("complete", LINE, "--rhyme", "ocean")[1]


def test_an_empty_list_says_which_filter_emptied_it(run):
    assert "after --rhyme" in run("complete", LINE, "--rhyme", "purple")[1]
    assert (
        "after --starts-with" in run("complete", LINE, "--rhyme", "day", "--starts-with", "zz")[1]
    )
