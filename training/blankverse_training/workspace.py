"""Caches a job's finished steps on disk, so that a job which is restarted skips them."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np

from blankverse.atomic import atomic_path
from blankverse.errors import TrainingError

_FORMAT_VERSION = 1
"""Part of each step's name, so that steps of another format are computed again."""

Values = Mapping[str, Any]
"""Arrays, and anything that JSON can hold, by name."""


class Artifact:
    """The stored result of one step. A subclass declares its values as `Stored` attributes."""

    kind: ClassVar[str]
    """The workspace's subfolder for this kind of result."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def name(self) -> str:
        """The hash of the step's inputs."""
        return self.folder.name

    def load(self, key: str) -> Any:
        """An array is memory-mapped, so only the parts in use take memory."""
        if (array := self.folder / f"{key}.npy").exists():
            return np.asarray(np.load(array, mmap_mode="r"))
        return json.loads((self.folder / f"{key}.json").read_bytes())


class Stored[Value]:
    """An attribute that is read from the artifact's folder on each access."""

    def __set_name__(self, owner: type[Artifact], name: str) -> None:
        self._key = name

    def __get__(self, artifact: Artifact, owner: type[Artifact]) -> Value:
        value: Value = artifact.load(self._key)
        return value


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def claim(self) -> None:
        """A workspace is deleted in the end, so it must never be a folder of the user's."""
        marker = self.folder / "blankverse-workspace"
        if self.folder.exists() and not marker.exists() and any(self.folder.glob("*")):
            raise TrainingError(f"{self.folder} holds other files. Move it, or change --out.")
        self.folder.mkdir(parents=True, exist_ok=True)
        marker.touch()

    def step[Kind: Artifact](
        self, artifact: type[Kind], inputs: object, compute: Callable[[], Values]
    ) -> Kind:
        """What `compute` gave for these inputs, in this run or an earlier one."""
        done = self.folder / artifact.kind / digest([_FORMAT_VERSION, inputs])
        if not done.exists():
            values = compute()
            with atomic_path(done) as folder:
                folder.mkdir()
                for key, value in values.items():
                    if isinstance(value, np.ndarray):
                        np.save(folder / f"{key}.npy", value)
                    else:
                        (folder / f"{key}.json").write_text(json.dumps(value))
        return artifact(done)


def digest(inputs: object) -> str:
    """An artifact is hashed by its name and not its path, so a workspace may be moved."""
    plain = msgspec.to_builtins(inputs, enc_hook=lambda artifact: artifact.name)
    # Unlike msgspec's, this encoder accepts a file name that is not UTF-8.
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()[:20]
