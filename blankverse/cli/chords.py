"""`blankverse sheet` and `blankverse chords near`."""

import argparse
from pathlib import Path

from blankverse.cli import terminal
from blankverse.cli.options import Run, add_finder_flags, finder_for
from blankverse.files import read_text
from blankverse.messages import AnalyzedSheet

_MAX_SHEET_MEGABYTES = 2
"""Enough for the longest sheet allowed, in any encoding."""


def sheet(parser: argparse.ArgumentParser) -> Run:
    parser.add_argument(
        "file", type=Path, help="chords over lyrics, ChordPro, OnSong, LRC or lyrics"
    )
    parser.add_argument("--key", help="such as G or F#m; by default the sheet's, stated or found")
    add_finder_flags(parser)
    return _sheet


def near(parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("query", metavar="CHORD_OR_WORD", help="Am is a chord, and am a word")
    parser.add_argument("--key", help="the song's key, such as G or F#m (default: C)")
    parser.add_argument("-n", type=int, default=10, help="how many of each (default: 10)")
    add_finder_flags(parser)
    return _near


def _sheet(arguments: argparse.Namespace) -> None:
    text = read_text(arguments.file, _MAX_SHEET_MEGABYTES)
    for song in finder_for(arguments).analyze_sheet(text, key=arguments.key):
        if arguments.json:
            terminal.print_json(song)
        else:
            _print_sheet(song)


def _print_sheet(song: AnalyzedSheet) -> None:
    terminal.print_row(f"{song.title}. " * bool(song.title) + f"Key: {song.key or 'no chords'}")
    rows = [
        (
            f"{line.emotion} {line.confidence:.0%}" if line.emotion and line.text else "",
            line.text,
            " ".join(line.chords),
            " ".join(line.numerals),
        )
        for line in song.lines
    ]
    widths = [min(50, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        terminal.print_row("  " + "  ".join(map(str.ljust, row, widths, strict=True)))


def _near(arguments: argparse.Namespace) -> None:
    found = finder_for(arguments).near(arguments.query, key=arguments.key, n=arguments.n)
    if arguments.json:
        terminal.print_json(found)
        return
    same = found.query.lower() == arguments.query.lower()
    standing_in = "" if same else f", which stands in for {arguments.query}"
    terminal.print_row(f"Near {found.query}{standing_in}, in the key of {found.key}")
    terminal.print_row("  chords  " + ", ".join(f"{c.chord} ({c.numeral})" for c in found.chords))
    terminal.print_row("  words   " + ", ".join(word.word for word in found.words))
