"""Writes an upload to a temporary file, and hashes it to get its id."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from blankverse.atomic import PARTIAL_PREFIX
from blankverse.errors import AudioError, OverloadedError


class Upload:
    def __init__(self, file: IO[bytes], path: Path, megabytes: int) -> None:
        self.path, self._file, self._megabytes = path, file, megabytes
        self._digest = hashlib.sha256()

    def write(self, chunk: bytes) -> None:
        if self._file.tell() + len(chunk) > self._megabytes * 10**6:
            raise AudioError(f"It is over {self._megabytes} MB. Export it as MP3.")
        self._digest.update(chunk)
        self._file.write(chunk)

    def finish(self) -> str:
        """The song's id."""
        self._file.close()
        return self._digest.hexdigest()


@contextmanager
def receiving(folder: Path, megabytes: int) -> Iterator[Upload]:
    """Its file is deleted afterwards, unless it has been moved."""
    try:
        handle, name = tempfile.mkstemp(prefix=PARTIAL_PREFIX, dir=folder)
        try:
            with os.fdopen(handle, "wb") as file:
                yield Upload(file, Path(name), megabytes)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise not_stored(error) from error


def not_stored(error: OSError) -> OverloadedError:
    return OverloadedError(f"The upload cannot be stored: {error.strerror}. Try again later.")
