"""The flags that several commands share: a request's options, and which model answers."""

import argparse
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from blankverse.cli.extras import needing_extra
from blankverse.completer import Completer
from blankverse.errors import RequestError
from blankverse.finder import WordFinder
from blankverse.model.bundle import Bundle
from blankverse.request import FIELDS

Run = Callable[[argparse.Namespace], int | None]
"""Runs a command. It returns the exit status, or None for success."""


def add_options(parser: argparse.ArgumentParser, names: Iterable[str] = FIELDS) -> None:
    """Add a flag for each of these fields of `Request`."""
    filters = parser.add_argument_group("only words that")
    for name, kinds, default, option in (FIELDS[name] for name in names):
        if not option.has_flag:
            continue
        settings: dict[str, Any] = {"action": "store_true"}
        if bool not in kinds:
            parse = _seconds if option.metavar == "TIME" else kinds[0]
            settings = {"type": parse, "metavar": option.metavar}
        flag = "-n" if name == "n" else f"--{name.replace('_', '-')}"
        described = option.help + (f" (default: {default:g})" if default else "")
        (filters if option.is_filter else parser).add_argument(flag, help=described, **settings)


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    flags = vars(arguments).items()
    return {k: v for k, v in flags if k in FIELDS and FIELDS[k].option.has_flag and v is not None}


def add_model_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--model", metavar="PATH", help="a bundle other than the shipped one")


def add_finder_flags(parser: argparse.ArgumentParser) -> None:
    add_model_flag(either := parser.add_mutually_exclusive_group())
    either.add_argument("--server", metavar="HOST:PORT", help="ask a server; https://... for TLS")
    parser.add_argument("--json", action="store_true", help="reply in JSON")


def finder_for(arguments: argparse.Namespace) -> WordFinder:
    if arguments.server is None:
        # Only `complete` runs the transformer, and only it has the flag.
        fast = getattr(arguments, "fast", True)
        return Completer.of(Bundle(arguments.model, preload_transformer=not fast))
    with needing_extra("client", "--server"):
        from blankverse.rpc.client import Client
    return Client(arguments.server)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(?:\d+:){0,2}(?:\d+\.?\d*|\.\d+)", text.strip()):
        raise RequestError(f"{text!r} is not a time. Give seconds (75) or minutes (1:15).")
    return reduce(lambda larger, part: 60 * larger + part, map(float, text.split(":")))
