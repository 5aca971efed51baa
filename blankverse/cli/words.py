"""`blankverse complete`, `blankverse rhymes` and `blankverse listen`."""

import argparse
import sys
from pathlib import Path

from blankverse.cli import terminal
from blankverse.cli.batch import run_batch
from blankverse.cli.options import Run, add_finder_flags, add_options, finder_for, given_options
from blankverse.errors import BlankverseError, ServiceError
from blankverse.request import Section

BAD_INPUT = 2


def report(error: BlankverseError) -> int:
    print(terminal.printable(f"blankverse: {error}"), file=sys.stderr)
    return 1 if isinstance(error, ServiceError) else BAD_INPUT


def complete(parser: argparse.ArgumentParser) -> Run:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "line", nargs="?", help='such as "The ___ in my heart", or "The [fire] in my heart"'
    )
    source.add_argument(
        "--batch",
        type=Path,
        metavar="FILE",
        help="a JSON request a line, or - for standard input; other flags are its defaults",
    )
    add_options(parser)
    add_finder_flags(parser)
    return _complete


def rhymes(parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("words", nargs="+", metavar="WORD", help="a word, or a phrase")
    add_options(parser, ["n", "explicit"])
    add_finder_flags(parser)
    return _rhymes


def listen(parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("recordings", nargs="+", metavar="AUDIO")
    add_options(parser, ["n", "start", "duration", "explicit"])
    add_finder_flags(parser)
    return _listen


def _complete(arguments: argparse.Namespace) -> int:
    finder = finder_for(arguments)
    if arguments.batch:
        return 0 if run_batch(finder, arguments.batch, given_options(arguments)) else BAD_INPUT
    completion = finder.complete(arguments.line, **given_options(arguments))
    if arguments.json:
        terminal.print_json(completion)
    else:
        terminal.print_completion(arguments.line, completion)
    return 0


def _rhymes(arguments: argparse.Namespace) -> None:
    found = finder_for(arguments).rhymes(" ".join(arguments.words), **given_options(arguments))
    (terminal.print_json if arguments.json else terminal.print_rhymes)(found)


def _listen(arguments: argparse.Namespace) -> int:
    finder, options, status = finder_for(arguments), given_options(arguments), 0
    section = {name: options[name] for name in Section._fields if name in options}
    for audio in arguments.recordings:
        name = terminal.printable(audio)
        try:
            words = finder.listen(audio, **options)
            tags = finder.tags(audio, **section)
        except BlankverseError as error:
            status = report(error)
            if arguments.json:
                terminal.print_json({"audio": name, **terminal.error_json(error)})
            continue
        if arguments.json:
            terminal.print_json({"audio": name, "words": words, "tags": tags})
        else:
            terminal.print_lists([(terminal.with_tags(name, tags), words)])
    return status
