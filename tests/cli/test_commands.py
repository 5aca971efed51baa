import io
import json
import runpy
import sys

import pytest

from tests.conftest import ROOT

LINE = "The ___ in my heart"


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_has_the_documented_keys(run, shipped):
    status, out, _ = run("complete", LINE, "--json", "-n", 3)
    (reply,) = json_lines(out)
    (blank,) = reply["blanks"]
    assert status == 0
    assert (reply["model"], reply["unknown"]) == (shipped.bundle.fingerprint, [])
    assert (blank["start"], blank["end"]) == (4, 7)
    assert [s["word"] for s in blank["suggestions"]] == shipped.complete(LINE, n=3).blanks[0].words
    assert {"word", "score", "atypical"} <= blank["suggestions"][0].keys()


def test_the_terminal_marks_atypical_words_and_shows_no_control_codes(run, shipped):
    line = f"\x1b[2J zorblat\n{LINE}"
    _, out, _ = run("complete", line)
    assert "\x1b" not in out
    assert "zorblat" in out.splitlines()[-1]
    for suggestion in shipped.complete(line).blanks[0].suggestions:
        assert suggestion.word + "*" * suggestion.atypical in out.split()


def test_a_batch_answers_bad_lines_in_place(run, tmp_path, clips):
    rows = [
        json.dumps({"line": LINE, "audio": str(clips["calm"]), "n": 2, "music-strength": 2}),
        "not json",
        "",
        '{"line": "I ___ you", "colour": "red"}',
        '{"line": "I ___ you", "audio": "missing.mp3"}',
        '{"n": 3}',
        "[" * 100_000,
        '{"Line": "I ___ you", "audio": null}',
    ]
    (tmp_path / "batch.jsonl").write_text("\n".join(rows))
    status, out, _ = run("complete", "--batch", tmp_path / "batch.jsonl", "-n", 5)
    first, *bad, last = json_lines(out)
    assert status == 2
    assert [len(reply["blanks"][0]["suggestions"]) for reply in (first, last)] == [2, 5]
    causes = ["Not a JSON object", "'colour'", "missing.mp3", "no line", "Not a JSON object"]
    assert all(cause in reply["error"] for cause, reply in zip(causes, bad, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_batch_reads_as_editors_save_it(run, tmp_path, encoding, newline):
    text = '{"line": "I don’t ___ the señorita"}\n\n{"line": "Café ___"}\n'
    (tmp_path / "clean.jsonl").write_text(text, "utf-8")
    (tmp_path / "saved.jsonl").write_text(text, encoding, newline=newline)
    files = (tmp_path / f"{name}.jsonl" for name in ("clean", "saved"))
    clean, saved = (run("complete", "--fast", "--batch", file) for file in files)
    assert saved == clean
    assert clean[0] == 0


def test_a_batch_can_come_through_a_pipe(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"line": "a ___"}\n"\xe9"\n')))
    good, bad = json_lines(run("complete", "--batch", "-")[1])
    assert len(good["blanks"]) == 1
    assert "UTF-8" in bad["error"]


def test_listen_goes_on_past_a_bad_file(run, clips):
    status, out, err = run("listen", "missing.mp3", clips["calm"], "--json", "--start", "0:01")
    bad, good = json_lines(out)
    assert status == 2
    assert "missing.mp3" in bad["error"]
    assert "missing.mp3" in err
    assert (good["audio"], len(good["words"])) == (str(clips["calm"]), 20)
    best = good["tags"][0]
    title = run("listen", clips["calm"], "--start", "0:01")[1].splitlines()[0]
    assert title.startswith(f"{clips['calm']}: {best['tag']} {best['score']:.0%}, ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["complete"], "required"),
        (["complete", "la " * 999], "limit"),
        (["complete", LINE, "--surprise", "nan"], "surprise"),
        (["complete", LINE, "--start", "soon"], "not a time"),
        (["complete", LINE, "--model", "nowhere"], "not a bundle"),
        (["complete", "--batch", "nowhere.jsonl"], "No such file"),
        (["train", "nowhere", "--out", "x", "--epochs", "0"], "--epochs cannot be 0"),
        (["evaluate", "nowhere.csv"], "No such file"),
        (["sing"], "invalid choice"),
        (["chords", "sing"], "invalid choice"),
        (["complete", "[caf\udce9] au lait", "--json"], "not text"),
        (["listen", "a.mp3", "--start", "1:-5"], "not a time"),
        (["listen", "a.mp3", "--start", "9" * 400 + ":00"], "cannot be as much"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.delitem(sys.modules, "blankverse_training.commands", raising=False)
    monkeypatch.setitem(sys.modules, "tqdm", None)
    status, _, err = run("train", "songs.csv")
    assert status == 2
    assert ".[train]" in err


def test_the_demo_shows_three_different_lists(tmp_path, capsys, shipped):
    runpy.run_path(str(ROOT / "examples/demo.py"))["main"](tmp_path, shipped)
    lists = [part.splitlines()[1:5] for part in capsys.readouterr().out.split(f"{LINE}  ")[1:]]
    plain, calm, harsh = (set(" ".join(rows).split()) for rows in lists)
    assert len(plain) == 20
    assert len(calm - harsh) >= 4
