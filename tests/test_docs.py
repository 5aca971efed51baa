"""The docs' examples run. Those that need a server or outside data must at least parse."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pytest

from blankverse import Completer, Completion, cli
from blankverse.errors import FileError
from tests import planted

ROOT = Path(__file__).parents[1]
DOCS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "model_store/README.md"])
EMBEDDED = re.compile(
    r"blankverse (complete|rhymes|listen|sheet|chords near) (?!.*(--server|--model|DATA))"
)
NEEDS_MORE = re.compile(r"blankverse\.rpc|blankverse_services|blankverse_training|\.load\([^)]")
SHEET = "[Am]Salt on the [F]stairs\n"


def blocks(*languages):
    for doc in DOCS:
        for language, block in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", doc.read_text()):
            if language in languages:
                yield str(doc.relative_to(ROOT)), block.replace("\\\n", " ")


def commands(program):
    """Each doc and command of that program, and what the doc shows as its output."""
    found = [(doc, row, "") for doc, block in blocks("sh") for row in block.splitlines()]
    for doc, block in blocks("console"):
        found += [(doc, *each.split("\n", 1)) for each in re.split(r"(?m)^\$ ", block)[1:]]
    return [
        pytest.param(command, shown, id=f"{doc}: {command[:60]}")
        for doc, row, shown in found
        for part in row.split(" && ")
        if (command := part.strip().removeprefix(".venv/bin/")).startswith(f"{program} ")
    ]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    samples = np.tile(planted.sound("calm", seconds=10), 9)
    return planted.write_audio(tmp_path_factory.mktemp("docs") / "song.wav", samples)


@pytest.fixture
def provide(tmp_path, monkeypatch, recording):
    """Puts the files that an example names into the current folder."""
    monkeypatch.chdir(tmp_path)

    def provide(example):
        for name in set(re.findall(r"[\w-]+\.(?:mp3|m4a|wav|flac|ogg|opus)\b", example)):
            Path(name).symlink_to(recording)
        for name in re.findall(r"[\w-]+\.(?:cho|txt)\b", example):
            Path(name).write_text(SHEET)
        for name in re.findall(r"[\w-]+\.jsonl\b", example):
            Path(name).write_text('{"line": "I ___ you"}\n')

    return provide


def keys(value):
    if isinstance(value, list):
        return [keys(item) for item in value[:1]]
    return {key: keys(item) for key, item in value.items()} if isinstance(value, dict) else None


def form(output):
    """A list's title and how many words it has. Which words they are is the model's affair."""
    title, *rows = output.splitlines()
    return title, sum(len(row.split()) for row in rows if row.split()[0] not in "*~")


@pytest.mark.parametrize(("command", "shown"), commands("blankverse"))
def test_a_command_runs_or_at_least_parses(provide, command, shown):
    words = shlex.split(command, comments=True)
    if not EMBEDDED.match(command):
        with suppress(FileError):  # A flag may read its file at once.
            assert callable(cli.parse(words[1:])[0])
        return
    provide(command)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    if "--json" in words or "--batch" in words:
        assert isinstance(json.loads(done.stdout.splitlines()[0]), dict)
    elif shown:
        assert form(done.stdout) == form(shown)
    else:
        assert form(done.stdout)[1] > 0


@pytest.mark.parametrize(("command", "shown"), commands("make"))
def test_make_has_the_target(command, shown):
    targets = [word for word in shlex.split(command, comments=True)[1:] if word.islower()]
    assert targets
    assert set(targets) <= set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()))


@pytest.mark.parametrize("block", [pytest.param(block, id=doc) for doc, block in blocks("python")])
def test_python_runs_or_at_least_compiles(provide, shipped, monkeypatch, capsys, block):
    code = compile(block, "the example", "exec")
    if not NEEDS_MORE.search(block):
        provide(block)
        monkeypatch.setattr(Completer, "load", lambda: shipped)
        exec(code, {"completer": shipped})
        printed = capsys.readouterr().out.splitlines()
        assert len(printed) >= block.count("print(")
        assert "[]" not in printed


def test_the_json_shown_is_what_goes_in_and_comes_out(provide, run, shipped):
    shown = [json.loads(block) for doc, block in blocks("json") if doc == "docs/writing.md"]
    (request,), (reply,) = ([each for each in shown if key in each] for key in ("line", "blanks"))
    provide(json.dumps(request))
    Path("batch").write_text(json.dumps(request))
    status, out, _ = run("complete", "--batch", "batch")
    assert (status, keys(json.loads(out))) == (0, keys(reply))
    assert msgspec.convert(reply, Completion).blanks


def test_the_guide_names_each_flag_and_no_other(capsys):
    with pytest.raises(SystemExit):
        cli.main(["complete", "--help"])
    flags, guide = re.compile(r"--[a-z][a-z-]+"), (ROOT / "docs/writing.md").read_text()
    assert {*flags.findall(guide), "--help"} == {*flags.findall(capsys.readouterr().out)}


def test_examples_are_found_in_the_first_pages_that_a_user_reads():
    running = {
        each.id.split(":")[0] for each in commands("blankverse") if EMBEDDED.match(each[0][0])
    }
    assert running >= {"README.md", "docs/writing.md", "docs/chords.md"}
    assert {doc for doc, _ in blocks("python")} >= {"README.md", "docs/writing.md"}
