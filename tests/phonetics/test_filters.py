"""Sounds, and the filters on them."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blankverse.phonetics import dictionary
from blankverse.phonetics.filters import RHYMES, FilterIndex
from blankverse.phonetics.g2p import pronounce, strong_forms, sung_words
from blankverse.phonetics.sung_rhyme import KINDS, NO_RHYME, Endings
from blankverse.text.content_filter import ENGLISH_FILTER
from blankverse.text.tokenizer import word_key, word_keys

LINE = "I gave you my ___"
TARGETS = st.sampled_from("today wind fire lonely paradise orange lovin' zorblat heart".split())
FILTERS = st.one_of(
    st.just({}),
    *(st.fixed_dictionaries({kind: TARGETS}) for kind in RHYMES if kind != "multi_rhyme"),
    st.fixed_dictionaries({"multi_rhyme": st.sampled_from(["paradise", "hold me"])}),
).flatmap(
    lambda rhyme: st.fixed_dictionaries(
        {kind: st.just(word) for kind, word in rhyme.items()},
        optional={
            "syllables": st.integers(1, 3),
            "stress": st.sampled_from(["1", "01", "10", "101", "1x", "x1X"]),
            "starts_with": st.sampled_from(["s", "De", "br"]),
            "exclude": st.just("Heart, soul away"),
        },
    )
)


def passes(sound, name, value):
    """Each filter on sound by its definition, for one pronunciation."""
    if name == "syllables":
        return len(sound.vowels) == value
    if name == "stress":
        pairs = zip(sound.stress_pattern, value.lower(), strict=False)
        return len(sound.vowels) == len(value) and all(a == b or "x" in (a, b) for a, b in pairs)
    if name == "multi_rhyme":
        vowels = {"paradise": ("EH", "ə", "AY"), "hold me": ("OW", "IY")}[value]
        return sound.last_vowels(len(vowels)) == (vowels, True)
    targets = strong_forms(pronounce(value))
    if name == "sung_rhyme":
        return Endings.of([sound]).scores(Endings.of(targets))[0] > NO_RHYME
    if name == "near_rhyme":
        return any(sound.near_rhyme in target.near_rhymes for target in targets)
    return getattr(sound, name) in {getattr(target, name) for target in targets}


def check_filters(blank, filters):
    assert bool(blank.suggestions) != bool(blank.emptied_by)
    assert blank.emptied_by in (None, *filters)
    assert len(set(blank.words)) == len(blank.words)
    on_sound = {k: v for k, v in filters.items() if k not in ("starts_with", "exclude")}
    for suggestion in blank.suggestions:
        key = word_key(suggestion.word)
        assert key.startswith(filters.get("starts_with", "").lower())
        assert key not in word_keys(f"{filters.get('exclude', '')} {filters.get('rhyme', '')}")
        assert (ENGLISH_FILTER.is_slur(key), ENGLISH_FILTER.is_profane(key)) == (False, False)
        assert suggestion.syllables == filters.get("syllables", len(suggestion.stress))
        assert re.fullmatch(re.sub("[xX]", "[01]", filters.get("stress", ".+")), suggestion.stress)
        assert suggestion.rhyme_kind in (KINDS if "sung_rhyme" in filters else [None])
        assert any(
            passes(sound, "stress", suggestion.stress)
            and all(passes(sound, *each) for each in on_sound.items())
            for sound in pronounce(suggestion.word)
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
        ("rhyme", "here", "near year clear fear", "hair"),
        ("rhyme", "dog", "fog log frog jog", "dug"),
        ("rhyme", "tomorrow", "sorrow borrow", "aglow tempo"),
        ("rhyme", "go", "rainbow radio", "shadow"),
        ("rhyme", "fire", "higher inspire", "far"),
        ("rhyme", "us", "discuss bus", "success caress"),
        ("rhyme", "US", "discuss bus", "success caress"),
        ("rhyme", "can", "man plan", "sun shotgun"),
        ("rhyme", "them", "gem", "outcome become"),
        ("rhyme", "rollin'", "stolen", "fallen"),
        ("rhyme", "chandeliers", "years", "fizz"),
        ("rhyme", "17", "machine", "heaven"),
        ("rhyme", "LA", "day", "raw"),
        ("rhyme", "LA LA LA", "raw", "day"),
        ("rhyme", "NYC", "me", "unique"),
        ("near_rhyme", "you", "truth", "blue"),
        ("near_rhyme", "baby", "crazy", "maybe"),
        ("near_rhyme", "forever", "better together", "never"),
        ("multi_rhyme", "mom's spaghetti", "already", "necessary"),
        ("sung_rhyme", "stone", "alone home own cold", "stone table"),
        ("sung_rhyme", "me", "see memory destiny believe", "mind"),
        ("sung_rhyme", "crazy", "baby amazing", "nation easy"),
        ("sung_rhyme", "money", "honey running", "many trouble"),
        ("sung_rhyme", "hold me", "lonely slowly see", "me hold"),
    ],
)
def test_rhymes(shipped, kind, word, found, not_found):
    words = set(shipped.complete(LINE, n=1000, **{kind: word}).blanks[0].words)
    assert words >= set(found.split())
    assert not words & set(not_found.split())


@pytest.mark.parametrize(
    ("stress", "words"),
    {
        "10": "shadow midnight moonlight heartbreak outside",
        "01": "goodbye inside alright outside",
        "010": "tomorrow",
        "1x0": "dangerous heartbreaker",
        "101": "paradise",
    }.items(),
)
def test_a_lesser_stress_may_be_sung_either_way(shipped, stress, words):
    for word in words.split():
        (blank,) = shipped.complete(LINE, n=99, stress=stress, starts_with=word).blanks
        assert word in blank.words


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
        "ev'ry": 2,
        "heav’n": 1,
        "wand'ring": 2,
        "o'er": 1,
        "family": 2,
        "2005": 4,
        "1900": 4,
        "365": 6,
        "007": 4,
        "24k": 4,
        "22nd": 4,
        "nyc": 3,
        "brr": 1,
    }.items(),
)
def test_sung_and_compound_spellings_have_sounds(word, syllables):
    assert len(pronounce(word_key(word))[0].vowels) == syllables


def test_a_new_word_rhymes_as_it_is_spelled(shipped):
    assert "dust" in shipped.complete(LINE, n=99, rhyme="bloodlust").blanks[0].words
    assert "night" in shipped.complete(LINE, n=99, rhyme="glight").blanks[0].words


@given(st.text("abeilnorstuy'", min_size=1) | st.text("019sthLA' ") | st.text())
def test_any_word_has_a_sound_with_a_vowel(text):
    for word in filter(None, sung_words(text)):
        assert all(sound.vowels for sound in pronounce(word))
        assert Endings.of(strong_forms(pronounce(word))).own_scores.min() < np.inf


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
    assert suggestions[-1].word not in shipped.bundle.words.spellings
    assert f"{suggestions[-1].word}~" in run("complete", LINE, "--rhyme", "ocean")[1]


def test_an_empty_list_says_which_filter_emptied_it(run):
    assert "after --rhyme" in run("complete", LINE, "--rhyme", "purple")[1]
    assert (
        "after --starts-with" in run("complete", LINE, "--rhyme", "day", "--starts-with", "zz")[1]
    )
