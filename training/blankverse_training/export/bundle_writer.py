"""Assembles a bundle in memory, and writes it to its folder in one step."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import safetensors.numpy
from msgspec.structs import replace

from blankverse.arrays import Arrays
from blankverse.atomic import atomic_path
from blankverse.audio.tag_model import TagModel
from blankverse.chords.emotion import EmotionModel
from blankverse.chords.space import ChordSpace
from blankverse.errors import TrainingError
from blankverse.model import manifest, parts
from blankverse.model.bundle import Bundle, checksum
from blankverse.model.manifest import (
    FORMAT_VERSION,
    Manifest,
    PartSettings,
    Source,
    TransformerSettings,
)
from blankverse_training.output import Output


def check_destination(out: Output) -> None:
    """A bundle may take the place of an empty folder or of a bundle, and of nothing else."""
    folder = out.path
    out.check_not_input()
    if not folder.exists():
        return
    names = {path.name for path in folder.glob("[!.]*")}
    if not folder.is_dir() or names - _bundle_files(folder):
        raise TrainingError(f"{folder} holds more than a bundle. Give --out a new folder.")
    if folder.samefile(".") or folder.resolve().is_mount():
        raise TrainingError(
            f"{folder} is the current folder or a mount point, so it cannot be replaced in one "
            "step. Give --out a new folder inside it."
        )
    if names:
        out.check_overwrite()


@dataclass
class BundleWriter:
    description: Manifest
    files: dict[str, bytes]

    @classmethod
    def copy_of(cls, bundle: Bundle) -> Self:
        return cls(bundle.manifest, {name: bundle.read(name) for name in bundle.file_names})

    def set_audio(self, audio: parts.AudioModel, songs: int, auc: float | None = None) -> None:
        if isinstance(audio, TagModel):
            settings = manifest.AudioSettings(True, songs, auc and round(auc, 3), "tags")
        else:
            settings = manifest.AudioSettings(audio.ignore_level, songs, auc)
        self._set_part("audio", settings, parts.audio_arrays(audio))

    def set_chords(self, space: ChordSpace, settings: manifest.ChordSettings) -> None:
        self._set_part("chords", settings, parts.chord_arrays(space))

    def set_emotion(self, model: EmotionModel, segments: int) -> None:
        self._set_part("emotion", manifest.EmotionSettings(segments), parts.emotion_arrays(model))

    def set_transformer(self, files: dict[str, bytes], settings: TransformerSettings) -> None:
        self._describe_part("transformer", settings)
        self.files |= files

    def set_sources(self, sources: list[Source]) -> None:
        self.description = replace(self.description, sources=sources)

    def write(self, out: Output) -> Bundle:
        check_destination(out)
        checksums = {name: checksum(content) for name, content in sorted(self.files.items())}
        description = replace(self.description, format_version=FORMAT_VERSION, files=checksums)
        encoded = msgspec.json.format(msgspec.json.encode(description))
        with atomic_path(out.path) as folder:
            if out.path.exists():  # Hidden files, such as `.git`, are the user's and are kept.
                old = {str(out.path): _bundle_files(out.path)}
                shutil.copytree(out.path, folder, True, lambda at, _: old.get(at, ()))
            folder.mkdir(exist_ok=True)
            for name, content in {**self.files, manifest.MANIFEST: encoded}.items():
                (folder / name).write_bytes(content)
        return Bundle(out.path)

    def _set_part(self, name: str, settings: PartSettings, arrays: Arrays) -> None:
        self._describe_part(name, settings)
        self.files[f"{name}.safetensors"] = safetensors.numpy.save(dict(arrays))

    def _describe_part(self, name: str, settings: PartSettings) -> None:
        settings = replace(settings, fitted_to=checksum(self.files[manifest.TEXT]))
        self.description = replace(self.description, **{name: settings})


def _bundle_files(folder: Path) -> set[str]:
    """The names that the folder's manifest lists, or none if it is not a bundle's."""
    try:
        description = msgspec.json.decode((folder / manifest.MANIFEST).read_bytes(), type=Manifest)
    except OSError, msgspec.DecodeError, RecursionError:
        return set()
    return {manifest.MANIFEST, *description.files}
