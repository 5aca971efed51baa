"""Reading users' text files, and writing files so that a crash leaves none half done."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from blankverse.errors import FileError

MAX_TEXT_BYTES = 2**31
_PIECE_BYTES = 2**20
# Unicode, and what Windows writes by default in Western Europe, Russia and East Asia. With more
# Latin code pages on offer, a short file with a few accents is often taken for the wrong one.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)


def file_kind(path: Path) -> str:
    """The suffix, in lower case, of what `read_text` would read: `.csv` for `Songs.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_text(path: Path) -> str:
    """A text file however it was saved, with `\\n` ending its lines. It may be `.gz`."""
    import chardet

    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            pieces = iter(partial(file.read, _PIECE_BYTES), b"")
            content = b"".join(islice(pieces, MAX_TEXT_BYTES // _PIECE_BYTES + 1))
        if len(content) > MAX_TEXT_BYTES:
            raise FileError(f"{path} is over {MAX_TEXT_BYTES >> 30} GiB. Split it.")
        guess = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        text = content.decode(guess["encoding"] or "utf-8")
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(f"Cannot read {path}: {cause}. Check the path and the file.") from error
    except UnicodeError as error:
        raise FileError(f"{path} is not text. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        unfinished = Path(folder, path.name)
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(path)
