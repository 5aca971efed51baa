"""How replies look on a terminal, and in JSON."""

import os
import shutil
import sys
import textwrap
from collections.abc import Sequence

import msgspec
import regex

from blankverse.errors import BlankverseError
from blankverse.messages import Completion, Rhymes, Suggestion, Tag

_MAX_COLUMNS, _SHOWN_TAGS = 5, 4
_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}]")


def printable(text: str) -> str:
    """Replace line breaks and control codes, so that users' text cannot control the terminal."""
    return _CONTROL.sub(" ", text)


def print_json(reply: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")


def error_json(error: BlankverseError) -> dict[str, str]:
    return {"error": printable(str(error)), "reason": error.reason}


def print_completion(line: str, completion: Completion) -> None:
    lists = []
    for blank in completion.blanks:
        marked = f"[{line[blank.start : blank.end].strip('[]<> ') or '___'}]"
        marked = marked if blank.end > blank.start else " [...]"
        lists.append((f"{line[: blank.start]}{marked}{line[blank.end :]}", blank.suggestions))
    print_lists(lists)
    for name in {blank.emptied_by for blank in completion.blanks if blank.emptied_by}:
        print_row(f"  No word is left after --{name.replace('_', '-')}. Loosen it.")
    if completion.unknown:
        print_row(f"  Not in the model's vocabulary: {', '.join(completion.unknown)}")


def print_rhymes(rhymes: Rhymes) -> None:
    word = rhymes.word
    print_row(f"Rhymes for {word}, by kind and syllables" if rhymes.groups else f"{word} has none.")
    width = max(40, shutil.get_terminal_size().columns - 1)
    for group in rhymes.groups:
        label = f"  {group.kind:<11}{group.syllables}  "
        wrapper = textwrap.TextWrapper(width, label, subsequent_indent=" " * len(label))
        for row in wrapper.wrap(", ".join(group.words)):
            print_row(row)


def with_tags(name: str, tags: Sequence[Tag]) -> str:
    heard = ", ".join(f"{each.tag} {each.score:.0%}" for each in tags[:_SHOWN_TAGS])
    return f"{name}: {heard}" if tags else name


def print_lists(lists: Sequence[tuple[str, list[Suggestion]]]) -> None:
    """Print each title, and its words in columns, the best first."""
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for title, suggestions in lists:
        print_row(title.strip())
        width = max((len(each.word + _kind(each)) for each in suggestions), default=0) + 4
        columns = max(1, min(_MAX_COLUMNS, (shutil.get_terminal_size().columns - 2) // width))
        cells = [_cell(suggestion, width, bold) for suggestion in suggestions]
        for first in range(0, len(cells), columns):
            _write("  " + "".join(cells[first : first + columns]).rstrip())
    shown = [suggestion for _, suggestions in lists for suggestion in suggestions]
    if any(suggestion.atypical and suggestion.ranked for suggestion in shown):
        print_row("  * atypical: outside the words that most songs use")
    if not all(suggestion.ranked for suggestion in shown):
        print_row("  ~ from the dictionary: it rhymes, but may not fit")


def _cell(suggestion: Suggestion, width: int, bold: bool) -> str:
    word = printable(suggestion.word) + ("*" * suggestion.atypical if suggestion.ranked else "~")
    shown = f"\x1b[1m{word}\x1b[0m" if bold and suggestion.atypical else word
    return shown + _kind(suggestion).ljust(width - len(word))


def _kind(suggestion: Suggestion) -> str:
    return f" ({suggestion.rhyme_kind})" if suggestion.rhyme_kind else ""


def print_row(text: str) -> None:
    _write(printable(text).rstrip())


def _write(text: str) -> None:
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding))
