"""The `blankverse` command. Extras add their subcommands through entry points."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from blankverse.cli import words
from blankverse.cli.terminal import printable
from blankverse.errors import BlankverseError, RequestError

Run = Callable[[argparse.Namespace], int]
Command = Callable[[argparse.ArgumentParser], Run]
"""Adds a subcommand's arguments to its parser, and returns the function that runs it."""

_COMMANDS: dict[str, tuple[str, Command | str]] = {
    # What each does, and its code or the extra that holds it.
    "complete": ("offer words for the blanks of a line", words.complete),
    "listen": ("list the words that a recording favours", words.listen),
    "train": ("train a bundle on a catalogue of songs", "train"),
    "refit": ("fit a bundle's audio part again, keeping its text part", "train"),
    "evaluate": ("score a bundle on songs that it has not seen", "train"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        status = _run(argv)
        sys.stdout.flush()
    except BlankverseError as error:
        return words.report(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(printable(f"blankverse: {error}"), file=sys.stderr)
        return 1
    return status


def _run(argv: Sequence[str]) -> int:
    parser = _Parser(
        prog="blankverse",
        description="Words that fit the line, suit the music and are not the obvious ones.",
    )
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (summary, command) in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:  # Only this one's code is imported.
            add_arguments = _from_extra(name, command) if isinstance(command, str) else command
            subparser.set_defaults(run=add_arguments(subparser))
    arguments = parser.parse_args(argv or ["--help"])
    run: Run = arguments.run
    return run(arguments)


def _from_extra(name: str, extra: str) -> Command:
    from importlib.metadata import entry_points

    try:
        command: Command = entry_points(group="blankverse.commands")[name].load()
    except (KeyError, ModuleNotFoundError) as error:
        raise BlankverseError(
            f"`blankverse {name}` needs the {extra} extra. In the checkout, run: "
            f'pip install ".[{extra}]"'
        ) from error
    return command
