"""The folder that all services share: published bundles, what is built from them, and the pointer.

The pointer is a file here, not a key in Redis, so that the stack knows its model without Redis.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from blankverse.atomic import PARTIAL_PREFIX, atomic_path, write_atomically
from blankverse.errors import BundleError, UnavailableError
from blankverse.model.bundle import Bundle, fingerprint_of
from blankverse.model.manifest import MANIFEST

FORMAT_VERSION = 1


class Pointer(msgspec.Struct, frozen=True):
    """The fingerprints of the model in service, and of the one before it."""

    current: str
    previous: str | None = None
    format_version: int = FORMAT_VERSION


class ModelStore:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).resolve()
        self.encoders = self.folder / "encoders"
        """TorchServe loads every archive here when it starts, so it holds only those in service."""
        self.addresses = self.folder / "addresses.json"
        """Where `make up` leaves the settings by which other commands reach its stack."""
        self._pointer = self.folder / "pointer.json"
        self._next_pointer = self.folder / "next-pointer.json"

    def saved_addresses(self) -> dict[str, str]:
        if not self.addresses.exists():
            return {}
        return msgspec.json.decode(self.addresses.read_bytes(), type=dict[str, str])

    def bundle(self, fingerprint: str) -> Path:
        return self.folder / "bundles" / fingerprint

    def shard(self, name: str) -> Path:
        return self.folder / "shards" / name

    def archive(self, fingerprint: str) -> Path:
        return self.encoders / f"{fingerprint}.mar"

    def pointer(self) -> Pointer | None:
        return _read_pointer(self._pointer)

    def next_pointer(self) -> Pointer | None:
        """What the pointer will be once an unfinished rollout is finished."""
        return _read_pointer(self._next_pointer)

    def current(self) -> str:
        if (pointer := self.pointer()) is None:
            raise UnavailableError("No model is in service yet. Run `blankverse publish`.")
        return pointer.current

    def begin_rollout(self, pointer: Pointer) -> None:
        write_atomically(self._next_pointer, msgspec.json.encode(pointer))

    def commit_rollout(self) -> None:
        self._next_pointer.replace(self._pointer)

    def cancel_rollout(self) -> None:
        self._next_pointer.unlink(missing_ok=True)

    def add(self, bundle: Bundle) -> Bundle:
        """The store's own copy, so that the original may change."""
        copy = self.bundle(bundle.fingerprint)
        if not copy.exists():
            with atomic_path(copy) as folder:
                folder.mkdir()
                shutil.copyfile(bundle.path / MANIFEST, folder / MANIFEST)
                for name in bundle.file_names:
                    (folder / name).write_bytes(bundle.read(name))
        return Bundle(copy)

    def fingerprints(self) -> set[str]:
        """Of the copies that `add` made. Any other folder among them is a user's."""
        found = set()
        for manifest in self.folder.glob(f"bundles/*/{MANIFEST}"):
            with suppress(OSError):
                if fingerprint_of(manifest.read_bytes()) == manifest.parent.name:
                    found.add(manifest.parent.name)
        return found

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Allow one rollout at a time, and first delete what a killed one left unfinished."""
        with FileLock(self.folder / ".lock"):
            for pattern in (f"{PARTIAL_PREFIX}*", f"*/{PARTIAL_PREFIX}*"):
                for unfinished in list(self.folder.glob(pattern)):
                    shutil.rmtree(unfinished, ignore_errors=True)
            yield


def _read_pointer(path: Path) -> Pointer | None:
    try:
        pointer = msgspec.json.decode(path.read_bytes(), type=Pointer)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise BundleError(f"{path} is damaged. Delete it, and publish again.") from error
    if pointer.format_version != FORMAT_VERSION:
        raise BundleError(f"{path} is from a newer release. Upgrade Blankverse.")
    return pointer
