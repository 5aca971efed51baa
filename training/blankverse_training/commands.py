"""`blankverse train`, `refit`, `evaluate` and `experiments`. Torch is imported only when needed."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from blankverse.cli import terminal
from blankverse.cli.options import Run, add_model_flag, add_options, given_options
from blankverse.completer import Completer
from blankverse.errors import TrainingError
from blankverse.files import read_text
from blankverse.model.bundle import Bundle
from blankverse.request import check_range
from blankverse.text.tokenizer import word_keys
from blankverse_training.audio.featurizers import featurizer_named
from blankverse_training.data.catalogue import SPLITS, Skip, ignore_skip
from blankverse_training.evaluate.blanks import read_blanks, without_drafts
from blankverse_training.evaluate.scores import evaluate as score_blanks
from blankverse_training.output import Output
from blankverse_training.settings import PRESETS, FineTuning
from blankverse_training.settings_flags import add_settings, given_fine_tuning, given_settings

if TYPE_CHECKING:
    from blankverse_training.pipeline import Job

_CATALOGUE_HELP = "a .jsonl or .csv file, or a folder of lyric files with same-named audio"
_SKIPS_SHOWN = 20


class SkipLog:
    """Prints the first few rows and files that are skipped, and counts them all."""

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
    parser.add_argument(
        "--from",
        dest="base",
        nargs="?",
        const="",
        metavar="BUNDLE",
        help="adapt this bundle, or the shipped one, to the songs (with the preset adapt)",
    )
    parser.add_argument("--preset", choices=PRESETS, help="the defaults of the settings")
    add_settings(parser, PRESETS["default"])
    add_settings(parser, FineTuning(), "a transformer")
    return _train


def experiments(parser: argparse.ArgumentParser) -> Run:
    _add_job_arguments(parser, "for the report")
    parser.add_argument("--model", metavar="PATH", help="to compare, in the shipped one's place")
    parser.add_argument(
        "--folds", type=int, default=10, help="of the songs with audio (default: 10)"
    )
    parser.add_argument(
        "--text-songs", type=int, metavar="N", help="most songs without audio (default: all)"
    )
    parser.add_argument(
        "--audio-epochs", metavar="X", help="passes over the songs with audio (default: --epochs)"
    )
    parser.add_argument(
        "--example", type=Path, action="append", default=[], metavar="AUDIO", help="for Table 2"
    )
    add_settings(parser, PRESETS["paper"])
    return _experiments


def refit(parser: argparse.ArgumentParser) -> Run:
    _add_job_arguments(parser)
    add_model_flag(parser)
    return _refit


def evaluate(parser: argparse.ArgumentParser) -> Run:
    parser.add_argument("songs", type=Path, help=f"{_CATALOGUE_HELP}; or a file of ready blanks")
    parser.add_argument("--split", choices=SPLITS, help="default: test, or all if none is named")
    add_model_flag(parser)
    parser.add_argument("-n", type=int, default=20, help="the largest N of Score@N (default: 20)")
    add_options(parser, ["surprise", "music_strength", "explicit", "fast"])
    parser.add_argument(
        "--draft", action="store_true", help="give earlier lines, and score answers not in them"
    )
    parser.add_argument("--json", action="store_true", help="give every N, in JSON")
    _add_typical_words(parser)
    return _evaluate


def _add_job_arguments(parser: argparse.ArgumentParser, out: str = "for the bundle") -> None:
    parser.add_argument(
        "catalogues", nargs="+", type=Path, metavar="CATALOGUE", help=_CATALOGUE_HELP
    )
    add_output(parser, "FOLDER", out)
    parser.add_argument(
        "--featurizer",
        choices=("local", "celery"),
        default="local",
        help="who decodes the audio: this machine's cores, or the stack's workers",
    )


def add_output(parser: argparse.ArgumentParser, metavar: str, purpose: str) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar=metavar, help=purpose)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier output")


def output(arguments: argparse.Namespace, *inputs: Path) -> Output:
    return Output(arguments.out, arguments.overwrite, inputs)


def _add_typical_words(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--typical-words",
        type=_word_list,
        metavar="FILE",
        help="the words that count as typical (default: the tenth that most songs hold)",
    )


def _word_list(path: str) -> set[str]:
    if not (keys := set(word_keys(read_text(Path(path))))):
        raise TrainingError(f"{path} holds no words. List the typical ones in it.")
    return keys


def _train(arguments: argparse.Namespace) -> int:
    adapting = arguments.base is not None
    preset = PRESETS[arguments.preset or ("adapt" if adapting else "default")]
    settings = given_settings(preset, vars(arguments))
    if adapting and settings.objective == "paper":
        raise TrainingError("The paper's objective starts from nothing. Leave out --from.")
    tuning = given_fine_tuning(arguments, settings)
    from blankverse_training import pipeline
    from blankverse_training.train import distributed

    with distributed.process_group() as group:
        skips, base = SkipLog(), Bundle(arguments.base) if adapting else None
        models = [Path(name) for name in (arguments.transformer, arguments.teacher) if name]
        inputs = [*arguments.background, *([base.path] if base else []), *models]
        job = _job(arguments, skips if group.is_main else ignore_skip, *inputs)
        job = replace(job, background=arguments.background, typical=arguments.typical_words)
        pipeline.train(replace(job, base=base, processes=group), settings, tuning)
    return _summarize(Bundle(arguments.out), skips) if group.is_main else 0


def _job(arguments: argparse.Namespace, skip: Skip, *other_inputs: Path) -> Job:
    from blankverse_training.pipeline import Job

    out = output(arguments, *arguments.catalogues, *other_inputs)
    return Job(arguments.catalogues, out, skip, featurizer_named(arguments.featurizer))


def _refit(arguments: argparse.Namespace) -> int:
    from blankverse_training import pipeline

    skips, bundle = SkipLog(), Bundle(arguments.model)
    pipeline.refit(_job(arguments, skips, bundle.path), bundle)
    return _summarize(Bundle(arguments.out), skips)


def _experiments(arguments: argparse.Namespace) -> int:
    settings = given_settings(PRESETS["paper"], vars(arguments))
    if not settings.epochs or arguments.audio_epochs == "0":
        raise TrainingError("--epochs cannot be 0. Give more.")
    check_range("--folds", arguments.folds, 2, 100)
    if arguments.text_songs is not None:
        check_range("--text-songs", arguments.text_songs, 0, sys.maxsize)
    from blankverse_training import pipeline
    from blankverse_training.experiments import folds, report

    job = _job(arguments, SkipLog(), *arguments.example)
    report.check_destination(job.out)
    audio_settings = given_settings(settings, {"epochs": arguments.audio_epochs})
    plan = folds.Plan(settings, audio_settings, arguments.folds, arguments.text_songs)
    completer = Completer.load(arguments.model)
    with pipeline.resumable(job) as workspace:
        results = folds.run(job, plan, workspace, arguments.example)
        print(f"Wrote {terminal.printable(str(report.write(results, completer, job.out)))}.")
    return 0


def _summarize(bundle: Bundle, skips: SkipLog) -> int:
    audio = bundle.manifest.audio
    songs = sum(s.songs for s in bundle.manifest.sources if s.role in ("catalogue", "background"))
    print(
        f"Wrote {terminal.printable(str(bundle.path))} (model {bundle.fingerprint}): "
        f"{len(bundle.words):,} words from {songs:,} songs, "
        f"{audio.songs if audio else 0:,} with audio. Skipped {skips.count:,}."
    )
    if audio and audio.auc is not None:
        print(f"Held-out audio matches its own lyrics with AUC {audio.auc:.3f} (chance: 0.5).")
    return 0


def _evaluate(arguments: argparse.Namespace) -> int:
    completer, skips = Completer.load(arguments.model), SkipLog()
    blanks = read_blanks(arguments.songs, arguments.split, skips)
    scores = score_blanks(
        completer,
        [b for b in blanks if b.fresh] if arguments.draft else without_drafts(blanks),
        arguments.typical_words,
        skips,
        **given_options(arguments),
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
