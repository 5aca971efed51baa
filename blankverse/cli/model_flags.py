"""The flags that say which model answers, and in what form."""

import argparse

from blankverse.cli.extras import needing_extra
from blankverse.completer import Completer
from blankverse.finder import WordFinder


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--model", metavar="PATH", help="a bundle other than the shipped one")
    model.add_argument("--server", metavar="HOST:PORT", help="ask a server; https://... for TLS")
    parser.add_argument("--json", action="store_true", help="reply in JSON")


def finder_for(arguments: argparse.Namespace) -> WordFinder:
    if arguments.server is None:
        return Completer.load(arguments.model)
    with needing_extra("client", "--server"):
        from blankverse.rpc.client import Client
    return Client(arguments.server)
