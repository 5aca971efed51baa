"""Chords in suggestions, and the jobs that learn them."""

import json
import random

import pytest

from blankverse import Completer
from blankverse.errors import RequestError
from blankverse.text.lyrics import read_sheets
from blankverse_training.chords import emotion_table
from blankverse_training.chords.sheets import languages
from tests import planted
from tests.chords.test_symbols import NOTES

LINE = "The ___ in my heart"
PROGRESSIONS = {"calm": [(0, ""), (5, ""), (7, "")], "harsh": [(9, "m"), (2, "m"), (4, "7")]}


def words(completer, line=LINE, **options):
    return completer.complete(line, **options).blanks[0].words


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    """Calm words over major chords and harsh ones over minor, each song in a key of its own."""
    folder = tmp_path_factory.mktemp("sheets")
    for number in range(24):
        mood = list(PROGRESSIONS)[number % 2]
        home, *away = (NOTES[(root + number // 2) % 12] + kind for root, kind in PROGRESSIONS[mood])
        rows = [
            f"{home}    {away[row % 2]}      {home}\n{line}"
            for row, line in enumerate(planted.lyrics(mood, number).splitlines())
        ]
        (folder / f"{number}.txt").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    rng, path = random.Random(0), tmp_path_factory.mktemp("labels") / "emotion.jsonl"
    kinds = {
        -1: (planted.WORDS["harsh"], "Am", "vi"),
        0: (planted.PLACES, "G", "V"),
        1: (planted.WORDS["calm"], "C", "I"),
    }
    rows = [
        {
            "lyrics": f"it 's the {rng.choice(nouns)}",
            "chords": chord,
            "roman": roman,
            "label": label,
        }
        for label, (nouns, chord, roman) in [*kinds.items()] * 20
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_inline_chords_are_not_words_and_not_blanks(shipped):
    line = "[Am]The ___ in my he[F]art"
    completion = shipped.complete(line, music_strength=0)
    (blank,) = completion.blanks
    assert (blank.words, completion.unknown) == (words(shipped), [])
    assert line[blank.start : blank.end] == "___"
    assert words(shipped, line) == words(shipped, chords="Am F") != words(shipped)


def test_minor_and_major_differ_and_transposing_changes_nothing(shipped, clips):
    minor, major = words(shipped, chords="Am Dm E7 Am"), words(shipped, chords="C F G C")
    assert len(set(minor) - set(major)) >= 2
    assert words(shipped, chords="Ebm Abm Bb7 Ebm") == minor
    assert words(shipped, chords="F# B C# F#") == major
    with_audio = words(shipped, audio=clips["calm"])
    assert words(shipped, chords="Am Dm E7 Am", audio=clips["calm"]) not in (minor, with_audio)


def test_neighbours_are_in_the_key_asked_for(run, shipped):
    in_c, in_d = shipped.near("Am"), shipped.near("Bm7", key="D")
    assert [c.numeral for c in in_c.chords] == [c.numeral for c in in_d.chords]
    assert {"C", "F"} <= {c.chord for c in in_c.chords[:4]}
    assert {"D", "G"} <= {c.chord for c in in_d.chords[:4]}
    reply = json.loads(run("chords", "near", "gossamer", "--json", "-n", 3)[1])
    assert (len(reply["chords"]), len(reply["words"])) == (3, 3)
    assert "stands in for gossamer" in run("chords", "near", "gossamer")[1]
    for bad, cause in (
        ({"query": "zorblat"}, "neither"),
        ({"query": "C", "key": "X"}, "not a key"),
    ):
        with pytest.raises(RequestError, match=cause):
            shipped.near(**bad)


def test_each_word_is_aligned_with_the_chord_that_sounds_under_it():
    sung, played = languages(read_sheets("[C]one two [F]three\nfour [G]five\nsix"))
    assert [played.names[token] for token in played.tokens] == ["I", "IV", "V"]
    assert (sung.aligned.tolist(), played.aligned.tolist()) == ([0, 0, 1, 1, 2, -1], [0, 2, 4])


def test_training_recovers_a_planted_link_between_chords_and_words(
    run, sheets, labels, tiny_bundles, tmp_path, clips
):
    base = tiny_bundles["softmax"].path
    assert "without chords" in run("complete", LINE, "--chords", "C", "--model", base)[2]
    arguments = (sheets, "--model", base, "--labels", labels, "--out", tmp_path)
    assert run("chords", "train", *arguments)[0] == 0
    completer = Completer.load(tmp_path)
    for mood, chords, other in (("calm", "Eb Ab Bb Eb", "harsh"), ("harsh", "Cm Fm G7 Cm", "calm")):
        assert set(words(completer, chords=chords, n=4)) == set(planted.WORDS[mood])
        nearest = [w.word for w in completer.near(chords.split()[0], key="Eb", n=99).words]
        assert max(map(nearest.index, planted.WORDS[mood])) < min(
            map(nearest.index, planted.WORDS[other])
        )
    assert completer.near("razor", key="Am").chords[0].chord in ("Am", "Dm", "E7")
    assert completer.analyze_sheet("[Am]the razor")[0].lines[0].emotion == "negative"
    assert completer.listen(clips["calm"])


@pytest.mark.parametrize(
    ("variant", "held"), [("both", {"razor", "[vi]"}), ("chords", {"[vi]"}), ("lyrics", {"razor"})]
)
def test_vectors_are_in_word2vecs_text_format(run, sheets, tmp_path, variant, held):
    assert run("chords", "embed", sheets, "--variant", variant, "--out", tmp_path / "v.txt")[0] == 0
    header, *rows = (row.split(" ") for row in (tmp_path / "v.txt").read_text().splitlines())
    vectors = {name: list(map(float, values)) for name, *values in rows}
    assert (header, set(map(len, vectors.values()))) == ([str(len(vectors)), "200"], {200})
    assert len(vectors) == len(rows)
    assert {"razor", "[vi]"} & set(vectors) == held


def test_the_table_has_the_papers_rows_and_ours(run, sheets, labels, monkeypatch):
    monkeypatch.setattr(emotion_table, "REPEATS", 1)
    rows = run("chords", "emotion", sheets, "--labels", labels)[1].splitlines()[2:]
    majority, *others = (float(row.split("|")[3].strip(" %")) for row in rows)
    assert majority == pytest.approx(33.3)
    assert len(others) == 6
    assert min(others) > 60


def test_the_theory_job_plots_and_measures(run, sheets, tmp_path):
    status, out, _ = run("chords", "theory", sheets, "--out", tmp_path / "space.png")
    assert (status, len(out.splitlines())) == (0, 8)
    assert (tmp_path / "space.png").read_bytes().startswith(b"\x89PNG")
