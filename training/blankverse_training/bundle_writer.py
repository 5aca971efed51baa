"""Writes a bundle's files into its folder."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from blankverse import manifest
from blankverse.bundle import checksum
from blankverse.errors import TrainingError
from blankverse.manifest import Manifest


def check_destination(folder: Path) -> None:
    """A bundle may replace a bundle, and nothing else."""
    bundle_files = {manifest.MANIFEST, *manifest.TEXT_PART, *manifest.OTHER_PARTS}
    if folder.exists() and (
        not folder.is_dir() or {path.name for path in folder.glob("[!.]*")} - bundle_files
    ):
        raise TrainingError(f"{folder} holds more than a bundle. Give --out a new folder.")


def write_bundle(folder: Path, description: Manifest, files: Mapping[str, bytes]) -> None:
    """An older bundle there gives way only once the new one is whole."""
    check_destination(folder)
    folder = folder.resolve()
    checksums = {name: checksum(content) for name, content in sorted(files.items())}
    encoded = msgspec.json.encode(msgspec.structs.replace(description, files=checksums))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        for name, content in {**files, manifest.MANIFEST: msgspec.json.format(encoded)}.items():
            Path(scratch, name).write_bytes(content)
        folder.mkdir(exist_ok=True)
        for name in (*files, manifest.MANIFEST):
            shutil.move(Path(scratch, name), folder / name)
    for name in set(manifest.OTHER_PARTS) - files.keys():
        (folder / name).unlink(missing_ok=True)
