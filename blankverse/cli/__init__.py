"""The `blankverse` command. Extras add their subcommands through entry points."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from blankverse import __version__
from blankverse.cli import chords, words
from blankverse.cli.extras import needing_extra
from blankverse.cli.options import Run
from blankverse.cli.terminal import printable
from blankverse.errors import BlankverseError, RequestError

Command = Callable[[argparse.ArgumentParser], Run]
"""Adds a subcommand's arguments to its parser, and returns the function that runs it."""

_COMMANDS: dict[str, tuple[str, Command | str]] = {
    # Each command's summary, and either its function or the extra that provides it.
    "complete": ("offer words for the blanks of a line", words.complete),
    "rhymes": ("list a word's rhymes by kind and syllables", words.rhymes),
    "listen": ("list the words that a recording favours", words.listen),
    "sheet": ("show a sheet's key, chords, numerals and emotion", chords.sheet),
    "chords near": ("list the chords and words nearest to either", chords.near),
    "serve": ("serve the page and the API from this one process", "serve"),
    "gateway": ("run the stack's gateway", "gateway"),
    "featurizer": ("run the stack's Celery worker", "featurizer"),
    "encoder": ("run the stack's TorchServe", "encoder"),
    "publish": ("roll a bundle into a running stack, or back", "gateway"),
    "train": ("train a bundle on a catalogue of songs", "train"),
    "refit": ("fit a bundle's audio part again, keeping its text part", "train"),
    "evaluate": ("score a bundle on songs that it has not seen", "train"),
    "experiments": ("run the lyrics-context2vec paper's experiments, for a report", "train"),
    "chords train": ("fit a bundle's chord and emotion parts to sheets", "train"),
    "chords embed": ("write chord and word vectors in word2vec's format", "train"),
    "chords emotion": ("rebuild the chord paper's table", "train"),
    "chords theory": ("plot the chord space, and test what clusters in it", "train"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        run, arguments = parse(argv)
        status = run(arguments) or 0
        sys.stdout.flush()
    except BlankverseError as error:
        return words.report(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(printable(f"blankverse: {error}"), file=sys.stderr)
        return 1
    return status


def parse(argv: Sequence[str]) -> tuple[Run, argparse.Namespace]:
    parser = _Parser(
        prog="blankverse",
        description="Words that fit the line, suit the music and are not the obvious ones.",
    )
    parser.add_argument("--version", action="version", version=f"blankverse {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    parsers = {
        name: subparsers.add_parser(name, help=summary, description=summary)
        for name, (summary, _) in _COMMANDS.items()
    }
    if argv and argv[0] == "chords":
        named = len(argv) > 1 and not argv[1].startswith("-")
        argv = [" ".join(argv[:2]), *argv[2:]] if named else []
    name = argv[0] if argv else "--help"
    if name not in _COMMANDS:
        parser.parse_args([name])  # Shows the help or the version, or refuses the name.
    _, command = _COMMANDS[name]
    if not isinstance(command, str):
        return command(parsers[name]), parser.parse_args(argv)
    # An extra's command imports its packages both as it is loaded and as it runs.
    from importlib.metadata import entry_points

    with (needing := partial(needing_extra, command, f"`blankverse {name}`"))():
        entry = entry_points(group="blankverse.commands")[name.replace(" ", "-")]
        run: Run = entry.load()(parsers[name])
    return needing()(run), parser.parse_args(argv)
