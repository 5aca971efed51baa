"""A user's audio before it is decoded: a file or its bytes, and the id that it is known by."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple, Self

from blankverse.errors import AudioError
from blankverse.request import MAX_AUDIO_BYTES, Audio


class Recording(NamedTuple):
    """It can be a cache key: `version` changes whenever the file does."""

    source: Path | bytes
    version: tuple[int, ...] = ()

    @classmethod
    def of(cls, audio: Audio) -> Self:
        if isinstance(audio, bytes):
            recording, size = cls(audio), len(audio)
        else:
            try:
                path = Path(audio).expanduser()
                status = path.stat()
            except (ValueError, RuntimeError) as error:
                raise AudioError("That is not a path. Give the path of an audio file.") from error
            if not S_ISREG(status.st_mode):
                raise AudioError("It is not a file. Give the path of an audio file.")
            size = status.st_size
            recording = cls(path, (size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
        if size > MAX_AUDIO_BYTES:
            raise AudioError(f"It is over {MAX_AUDIO_BYTES >> 30} GiB. Export it as MP3 or FLAC.")
        return recording

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, Path)

    def open(self) -> io.BytesIO | io.BufferedReader:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)

    def song_id(self) -> str:
        """The hash of the audio, whatever the model or the file's name."""
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def naming_errors(audio: Audio) -> Iterator[None]:
    """Add the recording's name to any error about it."""
    name = "the audio" if isinstance(audio, bytes) else str(audio)[:500]
    try:
        yield
    except AudioError as error:
        raise AudioError(f"Cannot use {name}. {error}") from error
    except OSError as error:
        raise AudioError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
