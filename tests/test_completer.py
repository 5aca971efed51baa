"""The shipped model, as users call it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

from blankverse import Request
from blankverse.errors import RequestError
from blankverse.text.language import ENGLISH
from blankverse.text.tokenizer import word_key

LINE = "The ___ in my heart"
family, is_profane, is_slur = ENGLISH.stem, ENGLISH.content.is_profane, ENGLISH.content.is_slur


def words(completer, line, **options):
    return completer.complete(line, **options).blanks[0].words


@pytest.mark.parametrize(
    "lines",
    [
        [LINE, *(LINE.replace("___", blank) for blank in ("_", "[]", "[ ]", "[MASK]", "<mask>"))],
        ["the ___ in my heart", "THE ___ IN MY HEART", "  The ___  in my heart, "],
        ["I don't ___ you", "I don’t ___ you"],
        ["The cafe ___", "The Café ___", "The cafe\u0301 ___"],
        [f"A {word} at dawn\nThe old {word}\nIn the cafe I ___" for word in ("cafe", "café")],
        [f"Keep {word} through the ___" for word in ("runnin'", "runnin’", "runnin")],
    ],
)
def test_ways_of_typing_a_line_give_the_same_words(shipped, lines):
    first, *others = (words(shipped, line) for line in lines)
    assert len(first) == 20
    assert others == [first] * len(others)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (LINE, "pain"),
        ("I ___ you", "love"),
        ("Tears are ___ down my face", "streaming"),
        ("___ in the rain", "standing"),
        ("I walked into the", "room"),
    ],
)
def test_words_fit_the_line(shipped, line, expected):
    assert expected in words(shipped, line)


def test_each_blank_gets_its_own_words(shipped):
    verb, noun = shipped.complete("I want to ___ you in the ___").blanks
    assert "hold" in verb.words
    assert "morning" in noun.words
    assert not set(verb.words) & set(noun.words)


def test_an_unknown_word_is_reported(shipped):
    assert shipped.complete("The zorblat ___ tonight").unknown == ["zorblat"]
    assert shipped.complete("The ___ and the ___").unknown == []


def test_surprise_brings_atypical_words(shipped):
    lists = [shipped.complete(LINE, surprise=x).blanks[0].suggestions for x in (0, 0.5, 1)]
    familiar, middling, strange = (sum(s.atypical for s in found) for found in lists)
    assert familiar < middling < strange


def test_music_reorders_the_words_unless_its_strength_is_zero(shipped, clips):
    calm, harsh = (words(shipped, LINE, audio=clip) for clip in clips.values())
    assert len(set(calm) - set(harsh)) >= 4
    assert words(shipped, LINE, audio=clips["calm"], music_strength=0) == words(shipped, LINE)


def test_profanity_is_offered_only_on_request(shipped):
    line = "I don't give a ___"
    assert "fuck" in words(shipped, line, explicit=True)
    clean = words(shipped, line, n=1000)
    assert len(clean) == 1000
    assert not [word for word in clean if is_profane(word_key(word))]


def test_no_slur_fragment_typo_label_or_token_can_be_offered(shipped):
    offered = set(shipped.bundle.words.spellings)
    assert not [word for word in offered if is_slur(word_key(word))]
    unfit = "nigga faggot ll ve th s ing dont cant im belive seperate chorus verse intro x2 <unk>"
    assert not offered & set(unfit.split())
    assert offered >= {"gonna", "runnin'", "I", "Monday", "threadbare", "gossamer", "colour"}


@pytest.mark.parametrize(
    "word",
    [
        *("obscure", "rescue", "kill", "hell", "god", "drunk", "nigh", "night", "spices"),
        *("cocky", "class", "assess", "title", "grape", "raccoon", "hose", "shoes", "cocktail"),
    ],
)
def test_the_content_filter_matches_whole_words_and_leaves_dark_ones(word):
    assert not is_slur(word)
    assert not is_profane(word)


def test_a_word_in_brackets_is_replaced_by_its_like(shipped):
    (blank,) = shipped.complete("The [Fire] in my heart").blanks
    assert (blank.start, blank.end) == (4, 10)
    assert "flame" in blank.words[:3]
    assert not {"fire", "fires"} & set(blank.words)
    assert words(shipped, "The [fire] in my heart", rhyme="haze")[0] == "blaze"
    assert shipped.complete("The [zorblat] in my heart").unknown == ["zorblat"]
    assert words(shipped, f"[Chorus]\n{LINE}") == words(shipped, LINE)


@pytest.mark.parametrize("word", ["burnin'", "burnin", "Burnin’", "burning", "burned"])
def test_no_form_of_a_word_replaces_it(shipped, word):
    found = words(shipped, f"I keep [{word}] for you", n=1000)
    assert len(found) == 1000
    assert not {"burn", "burns", "burned", "burnin'", "burning"} & set(found)


def test_an_unknown_word_is_not_replaced_by_its_forms_either(shipped):
    assert shipped.complete("I saw a [ghosted]", fast=True).unknown == ["ghosted"]
    assert "ghost" in words(shipped, "I saw a ___", n=300, fast=True)
    assert "ghost" not in words(shipped, "I saw a [ghosted]", n=300, fast=True)


@pytest.mark.parametrize("options", [{}, {"syllables": 2}, {"vowel_rhyme": "night"}])
def test_a_list_of_replacements_does_not_depend_on_its_length(shipped, options):
    line = "The [fire] in my heart"
    whole = shipped.complete(line, n=1000, **options).blanks[0]
    pages = [words(shipped, line, n=50, offset=first, **options) for first in range(0, 1000, 50)]
    assert [word for page in pages for word in page] == whole.words
    assert all(one.score >= other.score for one, other in pairwise(whole.suggestions))


def test_a_theme_and_earlier_lines_steer_the_words(shipped):
    line = "I can feel the ___"
    assert {"snow", "frost"} & set(words(shipped, line, theme="winter, ice")) - set(
        words(shipped, line)
    )
    assert "sailing" in words(
        shipped, "We were ___", before="The ocean took our boat past the harbor"
    )
    assert shipped.complete(line, theme="Zorblat").unknown == ["Zorblat"]


def test_two_songs_blend(shipped, clips):
    def blended(share):
        return words(shipped, LINE, audio=clips["calm"], blend=clips["harsh"], blend_share=share)

    calm, harsh = (words(shipped, LINE, audio=clip) for clip in clips.values())
    assert (blended(0), blended(1)) == (calm, harsh)
    assert blended(0.5) not in (calm, harsh)


def test_a_suggestion_tells_what_each_block_gave(shipped, clips):
    def suggestion(**options):
        return (
            shipped.complete("I feel the", starts_with="sadness", **options)
            .blanks[0]
            .suggestions[0]
        )

    plain, steered = suggestion(), suggestion(audio=clips["calm"], theme="tears")
    assert (plain.syllables, plain.stress, plain.right, plain.music, plain.theme) == (
        2,
        "10",
        0,
        0,
        0,
    )
    assert (steered.left, steered.theme > 0, steered.music != 0) == (plain.left, True, True)
    assert 0.5 < plain.rarity < 1


def test_lists_are_varied_and_words_just_used_come_lower(shipped):
    found = words(shipped, "Tears are ___ down my face")
    families = list(map(family, found))
    assert len(set(families[:4])) == 4
    assert all(one != other for one, other in pairwise(families))
    assert "pain" in words(shipped, LINE, before="A knife for you")
    assert "pain" not in words(shipped, LINE, before="The pain of you")


def test_a_blank_at_the_end_leans_to_the_rhyme_of_an_earlier_line(shipped):
    def rhymes(line, before):
        return len(
            set(words(shipped, line, before=before)) & set(words(shipped, line, rhyme="rain"))
        )

    line = "And I will hold you through the ___"
    rhyming, other = (f"Your name is written in the {end}" for end in ("rain", "sand"))
    assert rhymes(line, rhyming) >= rhymes(line, other) + 3
    assert rhymes(f"{line} of it all", rhyming) < rhymes(line, rhyming)
    assert words(shipped, f"{rhyming}\n{line}") == words(shipped, line, before=rhyming)
    assert words(shipped, line, before=f"[Verse]\n{rhyming} [Am]\n\n") == words(
        shipped, line, before=rhyming
    )


@pytest.mark.parametrize(
    "options", [{}, {"rhyme": "silver"}, {"rhyme": "lantern"}, {"rhyme": "ocean"}]
)
def test_pages_join_up_into_one_list(shipped, options):
    pages = [
        words(shipped, "Keep on ___", n=7, offset=first, **options) for first in range(0, 42, 7)
    ]
    assert [word for page in pages for word in page] == words(
        shipped, "Keep on ___", n=42, **options
    )


def test_a_batch_and_many_threads_give_the_words_of_single_calls(shipped):
    lines = [f"{'so ' * (n % 7)}{LINE}{' now' * (n % 5)}" for n in range(35)]
    singly = [words(shipped, line) for line in lines]
    bad, *replies = shipped.complete_many([Request("..."), *map(Request, lines)])
    assert isinstance(bad, RequestError)
    assert [reply.blanks[0].words for reply in replies] == singly
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda line: words(shipped, line), lines)) == singly


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"line": "la " * 1000}, "limit is 2,000"),
        ({"line": None}, "line must be text"),
        ({"n": 0}, "n must be from 1 to 1000"),
        ({"n": 2.5}, "whole number"),
        ({"n": "5"}, "must be a number"),
        ({"surprise": np.nan}, "surprise must be from 0 to 1"),
        ({"music_strength": np.inf}, "music strength must be"),
        ({"start": 3}, "Give audio too"),
        ({"audio": "a.mp3", "duration": -1}, "duration must be 0 or more"),
        ({"audio": 7}, "audio must be"),
        ({"stress": "da-DUM"}, "stress must be"),
        ({"rhyme": "?"}, "no English sound"),
        ({"multi_rhyme": "love"}, "one syllable"),
        ({"starts_with": "a b"}, "first letters"),
        ({"offset": 990}, "offset must be from 0 to 980"),
        ({"blend": "a.mp3"}, "Give audio too"),
        ({"explicit": "no"}, "true or false"),
    ],
)
def test_bad_options_are_named(shipped, options, message):
    with pytest.raises(RequestError, match=message):
        shipped.complete(**{"line": LINE} | options)


def test_running_needs_no_torch_and_no_network(clips):
    program = f"""
import sys
def refuse(event, arguments):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse)
from blankverse.cli import main
assert main(["complete", {LINE!r}, "--audio", {str(clips["harsh"])!r}]) == 0
assert not {{"torch", "librosa", "scipy", "sklearn"}} & sys.modules.keys()
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
