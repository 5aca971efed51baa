"""`my_words`, with and without a transformer."""

import pytest

from blankverse import Completer
from blankverse.errors import RequestError

LINE = "the ___ in my heart"
OWN = "Zorblat, skibidi; RIVER window"


@pytest.fixture(params=["transformer", "fast", "paper"])
def complete(request, with_transformer, tiny_bundles):
    is_paper = request.param == "paper"
    completer = Completer.load(tiny_bundles["paper"].path) if is_paper else with_transformer

    def complete(line=LINE, **options):
        return completer.complete(line, fast=request.param == "fast", **{"n": 1000} | options)

    return complete


def test_each_is_offered_once_as_it_was_typed(complete):
    words = complete(my_words=OWN).blanks[0].words
    assert [words.count(word) for word in ("Zorblat", "skibidi", "RIVER", "river")] == [1, 1, 1, 0]


def test_a_known_word_rises_and_the_others_stay_as_they_were(complete):
    plain, mine = (
        {each.word: each.score for each in complete(my_words=own).blanks[0].suggestions}
        for own in ("", "window")
    )
    assert mine.pop("window") > plain.pop("window")
    assert mine == plain


def test_they_pass_through_filters_and_pages(complete):
    found = complete(my_words=OWN, syllables=3, starts_with="sk").blanks[0]
    assert (found.words, found.emptied_by) == (["skibidi"], None)
    assert "Zorblat" not in complete(my_words=OWN, exclude="zorblat").blanks[0].words
    pages = [
        w for at in range(0, 35, 7) for w in complete(my_words=OWN, n=7, offset=at).blanks[0].words
    ]
    assert pages == complete(my_words=OWN, n=35).blanks[0].words


def test_they_are_not_unknown_and_do_not_replace_themselves(complete):
    reply = complete("the [zorblat] in Qwerx", my_words=OWN)
    assert reply.unknown == ["Qwerx"]
    assert {"Zorblat", "skibidi"} & {*reply.blanks[0].words} == {"skibidi"}


def test_the_content_filter_holds(complete):
    for explicit in (False, True):
        words = complete(my_words="fuckwit chink", explicit=explicit).blanks[0].words
        assert ("fuckwit" in words, "chink" in words) == (explicit, False)


def test_too_many_are_refused(complete):
    with pytest.raises(RequestError, match="at most 100"):
        complete(my_words=" ".join(f"w{number}" for number in range(101)))


def test_they_leave_nothing_on_disk(with_transformer, tmp_path, monkeypatch):
    with_transformer.complete(LINE, syllables=3)
    monkeypatch.setenv("BLANKVERSE_CACHE", str(tmp_path))
    found = with_transformer.complete(LINE, my_words="skibidi", syllables=3, starts_with="sk")
    assert (found.blanks[0].words, list(tmp_path.iterdir())) == (["skibidi"], [])
