"""A model keeps the spellings of its catalogue's language, and English rules stay with English."""

import json

import pytest

from blankverse import Completer

SPANISH = [
    "el año que viene llega el niño",
    "mi corazón es negro como la noche",
    "si tú quieres yo digo que sí",
    "la canción del ano pasado nigga",
    "quiero tu canción y tu corazón fuck",
]
RUSSIAN = ["мой край зелёный поёт всю ночь", "мои друзья идут домой", "ещё один тёплый май"]
OTHERS = [
    "die straße ist süß und groß",
    "ο κόσμος της αγάπης",
    "il est trop tard déjà",
    "사랑 해요",
]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    from blankverse.cli import main

    def train(lines):
        folder = tmp_path_factory.mktemp("language")
        rows = ({"lyrics": "\n".join(f"{line} {n}" for line in lines)} for n in range(8))
        (folder / "songs.jsonl").write_text("\n".join(map(json.dumps, rows)))
        flags = ["--out", str(folder / "model"), "--block", "24", "--epochs", "24"]
        assert main(["train", str(folder / "songs.jsonl"), *flags]) == 0
        return Completer.load(folder / "model")

    return train


@pytest.fixture(scope="module")
def foreign(train):
    return train([*SPANISH, *RUSSIAN, *OTHERS])


def words(completer, line, **options):
    return completer.complete(line, n=200, **options).blanks[0].words


@pytest.mark.parametrize("line", [*SPANISH[:3], *RUSSIAN, *OTHERS])
def test_words_are_offered_as_they_are_spelled(foreign, line):
    assert set(line.split()) <= set(words(foreign, "___"))


def test_words_that_differ_in_an_accent_stay_apart(foreign):
    assert words(foreign, "el ___ que viene llega")[0] == "año"
    assert words(foreign, "la canción del ___ pasado")[0] == "ano"
    assert words(foreign, "мои ___") != words(foreign, "мой ___")


def test_a_word_typed_without_its_accent_is_still_read(foreign):
    assert foreign.complete("MI CORAZON es ___") == foreign.complete("mi corazón es ___")
    assert "corazón" not in words(foreign, "___", exclude="corazon")
    assert words(foreign, "___", starts_with="coraZÓ") == ["corazón"]


def test_only_borrowed_slurs_and_profanity_are_filtered(foreign):
    clean, explicit = words(foreign, "___"), words(foreign, "___", explicit=True)
    assert {"negro", "tard"} <= set(clean)
    assert (set(explicit) - set(clean), "nigga" in explicit) == ({"fuck"}, False)


def test_no_english_dictionary_word_fills_a_rhyme_list(foreign):
    assert set(words(foreign, "___", rhyme="go")) <= set(foreign.bundle.lstm_words.spellings)


def test_an_english_model_merges_accents_and_offers_the_commoner_spelling(train):
    english = train(
        ["we met in the café by the river", "the café is my corazón", "a cafe at night"]
    )
    assert {"café", "corazón"} <= set(english.bundle.lstm_words.spellings)
    assert "cafe" not in english.bundle.lstm_words.spellings
    assert english.complete("the cafe ___") == english.complete("the café ___")
