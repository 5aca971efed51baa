"""Phrases: their constraints hold for the whole phrase, and a list is one that a writer can use."""

import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blankverse import Completer, Request
from blankverse.errors import RequestError
from blankverse.model.lstm_infiller import LstmInfillers
from blankverse.model.onnx_network import RIGHT
from blankverse.phonetics.metre import scan
from blankverse.search.phrases.rescoring import Phrase, Slot, rescored
from blankverse.text.content_filter import ENGLISH_FILTER
from blankverse.text.context import Context
from blankverse.text.tokenizer import word_keys
from tests import planted

LINE = "We danced all night ___"


def found(completer, line=LINE, n=20, **options):
    return completer.complete(line, n, phrases=True, **options).blanks[0].suggestions


def texts(completer, line=LINE, n=20, **options):
    return [each.word for each in found(completer, line, n, **options)]


def syllables(text):
    return next(scan([text])).syllables


def test_a_planted_ending_is_found_again(tiny_bundles, with_transformer):
    for completer in (Completer.of(tiny_bundles["softmax"]), with_transformer):
        (best,) = texts(completer, "we carry ___ to the river", 1, syllables=3)
        assert best in {f"the {word}" for words in planted.WORDS.values() for word in words}
        (best,) = texts(completer, "we carry the feather ___", 1, syllables=4)
        assert best in {f"to the {place}" for place in planted.PLACES}


def test_writing_word_by_word_gives_the_encoders_probabilities(tiny_bundles):
    bundle = tiny_bundles["softmax"]
    words, scorer = bundle.words, Completer.of(bundle).scorer
    infiller = LstmInfillers(bundle).for_blank(
        Context("they ___ river", 5, 8), words.vectors.rows(), np.arange(len(words))
    )
    phrase = np.array([words.row(key) for key in ("wander", "by", "the")])

    def log_prob(before, after, word):
        return scorer.log_probs([Context("they ___ river", 5, 8).between(before, after)])[0, word]

    forward = (
        log_prob([], ["___", "___"], phrase[0])
        + log_prob(["wander"], ["___"], phrase[1])
        + log_prob(["wander", "by"], [], phrase[2])
    )
    both = infiller.forward_log_probs(np.stack([phrase[::-1], phrase]))
    assert both[1] == pytest.approx(forward, abs=0.2)
    states = infiller.advance(RIGHT, infiller.start(RIGHT), phrase[2:])
    backward = infiller.log_probs(RIGHT, states, 1)[0, phrase[1]]
    assert backward == pytest.approx(log_prob(["___"], ["the"], phrase[1]), abs=0.1)


@pytest.mark.parametrize(
    "line", [LINE, "We danced all night", "___ in the rain", "I left ___ here"]
)
@pytest.mark.parametrize("fast", [False, True])
def test_a_list_is_varied_and_does_not_stutter(shipped, line, fast):
    phrases = list(map(word_keys, texts(shipped, line, fast=fast)))
    assert len(set(map(tuple, phrases))) == 20
    assert sum(len(keys) > 1 for keys in phrases) >= 12
    assert len({keys[-1] for keys in phrases}) >= 10
    for keys in phrases:
        assert len(set(keys)) == len(keys) <= 5
        whole = word_keys(line.replace("___", " ".join(keys)))
        assert all(one != other for one, other in pairwise(whole))


def test_syllables_and_a_sung_rhyme_give_endings_to_sing(shipped):
    phrases = found(shipped, syllables=5, sung_rhyme="moon")
    rhymes = shipped.complete(LINE, 1000, sung_rhyme="moon").blanks[0].suggestions
    kinds = {each.word: each.rhyme_kind for each in rhymes}
    assert "in the afternoon" in [each.word for each in phrases]
    for each in phrases:
        assert syllables(each.word) == each.syllables == len(each.stress) == 5
        assert each.rhyme_kind == kinds[each.word.split()[-1]]
        assert each.verse != 0


@pytest.mark.parametrize(
    ("line", "options", "ending"),
    [
        ("I just need someone to ___", {"sung_rhyme": "lonely"}, "hold me"),
        ("And everybody ___", {"rhyme": "poet"}, "know it"),
        ("I bet it all on ___", {"multi_rhyme": "paradise"}, "friend of mine"),
    ],
)
def test_a_rhyme_can_span_words(shipped, line, options, ending):
    assert any(text.endswith(ending) for text in texts(shipped, line, **options))


def test_a_perfect_rhyme_across_words_has_the_consonants_too(shipped):
    phrases = texts(shipped, "And everybody ___", 100, rhyme="poet")
    ends = {" ".join(text.split()[-2:]) for text in phrases}
    assert {"know it", "show it"} <= ends
    assert not {"hold it", "own it", "wrote it", "knows it"} & ends


@settings(max_examples=12)
@given(
    stress=st.sampled_from(["", "01", "0101", "1x01", "xx1", "10010"]),
    starts_with=st.sampled_from(["", "b", "Un"]),
    rhyme=st.sampled_from(["", "day", "night"]),
)
def test_every_phrase_passes_every_filter(shipped, stress, starts_with, rhyme):
    options = {"stress": stress, "starts_with": starts_with, "rhyme": rhyme, "fast": True}
    rhymes = shipped.complete("___", 1000, rhyme=rhyme, fast=True).blanks[0].words
    phrases = found(shipped, "The river runs ___", exclude="my, Away", **options)
    assert phrases or (starts_with == "Un" and stress)
    for each in phrases:
        words = each.word.split()
        assert each.word.lower().startswith(starts_with.lower())
        assert not {"my", "away", "river", "run", "running"} & set(words)
        assert not rhyme or words[-1] in rhymes
        assert not stress or syllables(each.word) == len(stress)


def test_a_long_gap_is_filled_with_long_words(shipped):
    assert [syllables(text) for text in texts(shipped, "I am ___", syllables=12)] == [12] * 20


def test_an_article_agrees_with_the_next_sound(shipped):
    for fast in (False, True):
        long = texts(shipped, "I am ___", 100, syllables=12, starts_with="a", fast=fast)
        assert len(long) >= 20
        assert not [text for text in long if re.search(r"\ba [aio]|\ban [^aeiouh]", text.lower())]
        ends = {text.split()[-1] for text in texts(shipped, "You are ___ angel", 100, fast=fast)}
        assert ("an" in ends, "a" in ends) == (True, False)


@pytest.mark.parametrize(
    ("line", "options", "spellings"),
    [
        ("I'll hold you ___", {"rhyme": "warning"}, ("till morning", "'til morning")),
        ("In case you're ___", {"rhyme": "pack"}, ("coming back", "comin' back")),
    ],
)
def test_a_phrase_comes_in_one_spelling(shipped, line, options, spellings):
    found = texts(shipped, line, 10, syllables=3, **options)
    assert sum(spelling in found for spelling in spellings) == 1


def test_rescoring_replaces_the_estimates_in_the_slots_that_the_best_phrases_share():
    phrases = [Phrase((word, word + 1), -word, (-1.0, -1.0)) for word in range(30)]
    phrases += [Phrase((word, 99), -20.0, (-2.0, -1.0)) for word in range(30)]
    asked = []

    def judge(slots):
        asked.extend(slots)
        return np.full((len(slots), 100), -1.5)

    changes = [n.score - o.score for n, o in zip(rescored(phrases, judge), phrases, strict=True)]
    assert changes == pytest.approx([-0.425] * 7 + [0] * 23 + [0.425] * 30)
    assert (asked[0], len(set(asked)), len(asked)) == (Slot(0, (99,)), 8, 8)


def test_a_stress_pattern_holds_for_long_words_and_for_articles(shipped):
    phrases = texts(shipped, "The river runs ___", 100, stress="0101")
    assert "across the sea" in phrases
    assert not [text for text in phrases if text.split()[0] in ("under", "into", "over")]
    assert not [text for text in texts(shipped, "I saw ___", 100, stress="10") if "the " in text]


def test_a_phrase_in_brackets_is_replaced_whole(shipped):
    line = "You left me with a [broken heart]"
    (blank,) = shipped.complete(line, phrases=True).blanks
    assert line[blank.start : blank.end] == "[broken heart]"
    assert "shattered heart" in blank.words
    assert not [text for text in blank.words if {"broken", "heart"} <= set(text.split())]
    assert len(shipped.complete("[Guitar Solo]\nThe ___", phrases=True).blanks) == 1


def test_the_content_filter_holds_for_words_and_across_them(shipped):
    line = "I don't give ___"
    assert "a damn" in texts(shipped, line, explicit=True)
    keys = {key for text in texts(shipped, line, 100) for key in word_keys(text)}
    assert not any(map(ENGLISH_FILTER.is_profane, keys))
    asked = {"line": "She gave me a ___", "n": 100, "starts_with": "hand", "rhyme": "rob"}
    assert "hand job" in texts(shipped, explicit=True, **asked)
    assert "hand job" not in texts(shipped, **asked)


def test_music_and_a_writers_own_words_count(shipped, clips):
    calm, harsh = (texts(shipped, "I can feel ___", audio=clip) for clip in clips.values())
    assert len(set(calm) - set(harsh)) >= 3
    own = {"line": "I met ___", "my_words": "Zendaya"}
    assert "Zendaya" in texts(shipped, **own)
    assert any(text.startswith("Zendaya ") for text in texts(shipped, n=5, starts_with="z", **own))


def test_pages_continue_one_list(shipped):
    whole = found(shipped, n=60)
    assert [*found(shipped, n=7), *found(shipped, n=53, offset=7)] == whole
    assert all(one.score >= other.score for one, other in pairwise(whole))


def test_an_empty_list_names_its_filter(shipped):
    (blank,) = shipped.complete(LINE, phrases=True, syllables=3, stress="01").blanks
    assert (blank.suggestions, blank.emptied_by) == ([], "stress")


def test_a_bad_request_fails_alone(shipped, tiny_bundles):
    bad = [{"stress": "abc"}, {"starts_with": "?"}, {"rhyme": "orange", "near_rhyme": "?"}]
    requests = [Request(LINE, phrases=True, **options) for options in bad]
    requests += [Request(f"I sang [{'la di ' * 7}]", phrases=True)]
    requests += [Request("___ " * 9, phrases=True), Request(LINE, phrases=True), Request(LINE)]
    *errors, phrases, words = shipped.complete_many(requests)
    assert all(isinstance(error, RequestError) for error in errors)
    assert phrases.blanks[0].suggestions == found(shipped)
    assert words == shipped.complete(LINE)
    with pytest.raises(RequestError, match="at most 100 phrases"):
        Request(LINE, 60, offset=60, phrases=True)
    error, reply = Completer.of(tiny_bundles["paper"]).complete_many(requests[-2:])
    assert ("no phrases" in str(error), len(reply.blanks)) == (True, 1)
