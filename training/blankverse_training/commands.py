"""`blankverse train`, `refit` and `evaluate`. Torch is imported only once a job needs it."""

import argparse
import sys
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

import msgspec
from tqdm import tqdm

from blankverse.bundle import Bundle
from blankverse.cli import Run, terminal
from blankverse.completer import Completer
from blankverse.errors import TrainingError
from blankverse.files import read_text
from blankverse.text import word_keys
from blankverse_training import evaluation
from blankverse_training.blanks import read_blanks
from blankverse_training.catalogue import SPLITS
from blankverse_training.settings import Settings

_CATALOGUE_HELP = "a .jsonl or .csv file, or a folder of lyric files with same-named audio"
_SKIPS_SHOWN = 20


class Skips:
    """Shows the first few things that are left out, and counts them all."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, cause: str) -> None:
        self.count += 1
        if self.count <= _SKIPS_SHOWN:
            tqdm.write(terminal.printable(f"Skipped: {cause}"), sys.stderr)


def train(parser: argparse.ArgumentParser) -> Run:
    _add_job_arguments(parser)
    parser.add_argument(
        "--background",
        type=Path,
        action="append",
        default=[],
        metavar="CATALOGUE",
        help="other text, such as poems, that adds rare words without setting the tone",
    )
    _add_typical_words(parser)
    for field in msgspec.structs.fields(Settings):
        assert get_origin(field.type) is Annotated
        kind, meta = get_args(field.type)
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            default=field.default,
            help=f"{meta.description} (default: {field.default})",
            choices=get_args(kind) if get_origin(kind) is Literal else None,
        )
    return _train


def refit(parser: argparse.ArgumentParser) -> Run:
    _add_job_arguments(parser)
    parser.add_argument("--model", metavar="PATH", help="a bundle other than the shipped one")
    return _refit


def evaluate(parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("songs", type=Path, help=f"{_CATALOGUE_HELP}; or a file of ready blanks")
    parser.add_argument("--split", choices=SPLITS, help="default: test, or all if none is named")
    parser.add_argument("--model", metavar="PATH", help="a bundle other than the shipped one")
    parser.add_argument("-n", type=int, default=20, help="the largest N of Score@N (default: 20)")
    parser.add_argument("--surprise", type=float, metavar="X")
    parser.add_argument("--music-strength", type=float, default=1.0, metavar="X")
    parser.add_argument("--explicit", action="store_true", help="allow profanity")
    parser.add_argument("--json", action="store_true", help="give every N, in JSON")
    _add_typical_words(parser)
    return _evaluate


def _add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "catalogues", nargs="+", type=Path, metavar="CATALOGUE", help=_CATALOGUE_HELP
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for the bundle")


def _add_typical_words(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--typical-words",
        type=lambda path: set(word_keys(read_text(Path(path)))),
        metavar="FILE",
        help="the words that count as typical (default: the tenth that most songs hold)",
    )


def _train(arguments: argparse.Namespace) -> int:
    given = {name: getattr(arguments, name) for name in Settings.__struct_fields__}
    try:
        settings = msgspec.convert(given, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).rstrip("`").rpartition(" - at `$.")
        raise TrainingError(
            f"--{name.replace('_', '-')} cannot be {given[name]}. {problem}."
        ) from None
    from blankverse_training import pipeline

    skips = Skips()
    bundle = pipeline.train(
        arguments.catalogues,
        arguments.out,
        settings,
        skips,
        background=arguments.background,
        typical=arguments.typical_words,
    )
    return _summarize(bundle, skips)


def _refit(arguments: argparse.Namespace) -> int:
    from blankverse_training import pipeline

    skips = Skips()
    bundle = pipeline.refit(Bundle(arguments.model), arguments.catalogues, arguments.out, skips)
    return _summarize(bundle, skips)


def _summarize(bundle: Bundle, skips: Skips) -> int:
    audio = bundle.manifest.audio
    songs = sum(
        source.songs
        for source in bundle.manifest.sources
        if source.role in ("catalogue", "background")
    )
    print(
        f"Wrote {terminal.printable(str(bundle.path))} (model {bundle.fingerprint}): "
        f"{len(bundle.spellings):,} words from {songs:,} songs, "
        f"{audio.songs if audio else 0:,} with audio. Skipped {skips.count:,}."
    )
    if audio and audio.auc is not None:
        print(f"Held-out audio matches its own lyrics with AUC {audio.auc:.3f} (chance: 0.5).")
    return 0


def _evaluate(arguments: argparse.Namespace) -> int:
    completer, skips = Completer.load(arguments.model), Skips()
    scores = evaluation.evaluate(
        completer,
        read_blanks(arguments.songs, arguments.split, skips),
        arguments.typical_words,
        skips,
        n=arguments.n,
        surprise=arguments.surprise,
        music_strength=arguments.music_strength,
        explicit=arguments.explicit,
    )
    if arguments.json:
        model = completer.bundle.fingerprint
        terminal.print_json({"model": model, "skipped": skips.count, "scores": scores})
        return 0
    shown = [*(top for top in (1, 5, 10) if top < arguments.n), arguments.n]
    heads = "".join(f"{f'Score@{top}':>10}" for top in shown)
    print(f"{'task':<13}{'music':<9}{'blanks':>7}{heads}  {'95% interval':<16}atypical  gain")
    for row in scores:
        cells = "".join(f"{row.score_at[top]:>10.3f}" for top in shown)
        bounds = "{:.3f} to {:.3f}".format(*row.interval)
        gain = "{:+.4f} ({:+.4f} to {:+.4f})".format(*row.gain) if row.gain else ""
        print(
            f"{row.task:<13}{row.music:<9}{row.blanks:>7}{cells}  {bounds:<16}"
            f"{row.atypical_share:>8.1%}  {gain}".rstrip()
        )
    return 0
