"""`blankverse complete --batch`: a request a line in, a reply a line out, in the same order."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from blankverse.cli import terminal
from blankverse.errors import BlankverseError, RequestError
from blankverse.files import read_text
from blankverse.finder import WordFinder
from blankverse.messages import Request

_REQUESTS_AT_ONCE = 512
_EXAMPLE = '{"line": "I ___ you"}'


def run_batch(finder: WordFinder, path: Path, defaults: dict[str, Any]) -> bool:
    """Whether every request was answered."""
    answered = True
    for rows in _groups(path):
        requests = [_request(row, defaults) for row in rows if row.strip()]
        for reply in finder.complete_parsed(requests):
            if isinstance(reply, BlankverseError):
                answered = False
                terminal.print_json(terminal.error_json(reply))
            else:
                terminal.print_json(reply)
        sys.stdout.flush()
    return answered


def _groups(path: Path) -> Iterator[list[str]]:
    if str(path) == "-":
        # A program at the other end of the pipe may wait for each reply before it writes again.
        yield from ([row.decode("utf-8-sig", "surrogateescape")] for row in sys.stdin.buffer)
    else:
        rows = read_text(path).split("\n")
        yield from (rows[i : i + _REQUESTS_AT_ONCE] for i in range(0, len(rows), _REQUESTS_AT_ONCE))


def _request(row: str, defaults: dict[str, Any]) -> Request | BlankverseError:
    try:
        fields = msgspec.json.decode(row.strip(), type=dict[str, Any])
    except UnicodeError:
        return RequestError(
            "The request is not UTF-8. Save it so, or give --batch the file's path."
        )
    except (msgspec.DecodeError, RecursionError) as error:
        return RequestError(f"Not a JSON object ({error}). Write each request like {_EXAMPLE}.")
    given = {k.strip().lower().replace("-", "_"): v for k, v in fields.items() if v is not None}
    if unknown := sorted(given.keys() - Request.__struct_fields__):
        keys = ", ".join(Request.__struct_fields__)
        return RequestError(f"{unknown[0][:40]!r} is not a key of a request. Use: {keys}.")
    for name in ("before", "theme", "exclude", "chords"):
        if isinstance(given.get(name), list):
            given[name] = "\n".join(map(str, given[name]))
    if "line" not in given:
        return RequestError(f"The request has no line. Write it like {_EXAMPLE}.")
    try:
        return Request(**defaults | given)
    except BlankverseError as error:
        return error
