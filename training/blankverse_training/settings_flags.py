"""Gives each training setting a flag, and checks the values that a command was given."""

import argparse
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

import msgspec

from blankverse.conversion import convert
from blankverse.errors import TrainingError
from blankverse_training.settings import FineTuning, Settings


def add_settings(
    parser: argparse.ArgumentParser, defaults: msgspec.Struct, title: str = "settings"
) -> None:
    group = parser.add_argument_group(title)
    for field in msgspec.structs.fields(defaults):
        (kind, meta), default = get_args(field.type), getattr(defaults, field.name)
        form: dict[str, Any] = {"choices": get_args(kind) if get_origin(kind) is Literal else None}
        group.add_argument(
            f"--{field.name.replace('_', '-')}",
            help=meta.description + (f" (default: {default})" if default not in ("", 0) else ""),
            **({"action": "store_true"} if kind is bool else form),
        )


def given_settings[AnySettings: msgspec.Struct](
    preset: AnySettings, given: Mapping[str, object]
) -> AnySettings:
    for field in msgspec.structs.fields(preset):
        if (value := given.get(name := field.name)) is not None:
            try:
                changed = msgspec.structs.asdict(preset) | {name: convert(value, field.type)}
                preset = msgspec.convert(changed, type(preset))
            except msgspec.ValidationError as error:
                problem, flag = str(error).partition(" - at ")[0], name.replace("_", "-")
                raise TrainingError(f"--{flag} cannot be {value}. {problem}.") from None
    return preset


def given_fine_tuning(arguments: argparse.Namespace, settings: Settings) -> FineTuning | None:
    """Any mistake is found now, and not after the LSTMs have been trained."""
    tuning = given_settings(FineTuning(), vars(arguments))
    if not settings.epochs and not (tuning.transformer and arguments.base is not None):
        raise TrainingError("--epochs cannot be 0, unless --transformer adds to a bundle --from.")
    if not tuning.transformer:
        if tuning != FineTuning():
            raise TrainingError("Those settings are for a transformer. Give --transformer too.")
        return None
    if settings.objective == "paper":
        raise TrainingError("The paper's model takes no transformer. Leave out one of the two.")
    if tuning.freeze and tuning.teacher:
        raise TrainingError("A frozen transformer cannot learn from a teacher. Leave out one.")
    # It takes seconds to import.
    from blankverse_training.transformer.pretrained import Pretrained

    for name in filter(None, (tuning.transformer, tuning.teacher)):
        Pretrained(name)
    return tuning
