"""Opens a bundle: the folder that holds a trained model. `docs/bundle.md` gives the format."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from blankverse import manifest as names
from blankverse.arrays import Floats, Int8Table
from blankverse.audio_words import PATCH_WIDTH, AudioModel, Codebook
from blankverse.errors import BundleError, RequestError
from blankverse.features import FFT_SAMPLES, MEL_BANDS
from blankverse.manifest import FORMAT_VERSION, Manifest
from blankverse.vocabulary import Vocabulary

_MEND = "Copy, install or train it again."


class Words(msgspec.Struct):
    """The content of `vocabulary.json`."""

    read: list[str]
    """The keys that the encoder reads."""
    offered: list[str]
    """The spelling of each word that has a word vector, in the vectors' order."""


class _Versioned(msgspec.Struct):
    format_version: int


def shipped_bundle() -> Path:
    """Inside the package once it is installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    checkout = package.parent / "model_store" / "english"
    return checkout if (package.parent / "pyproject.toml").exists() else package / "english"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Bundle:
    """Every file is read and checked at once, so a folder that changes later mixes nothing in."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path).expanduser() if path else shipped_bundle()
        if not (self.path / names.MANIFEST).is_file():
            raise BundleError(
                f"{self.path} is not a bundle: it has no {names.MANIFEST}. Give the folder that "
                "`blankverse train` wrote."
            )
        with self.reading(names.MANIFEST):
            content = (self.path / names.MANIFEST).read_bytes()
            version = msgspec.json.decode(content, type=_Versioned).format_version
            if version != FORMAT_VERSION:
                raise BundleError(
                    f"The bundle {self.path} has format {version}, and this release reads "
                    f"{FORMAT_VERSION}. Upgrade Blankverse."
                )
            self.manifest = msgspec.json.decode(content, type=Manifest)
        self.fingerprint = checksum(content)[:16]
        """Names the model in replies and cache keys. The manifest holds every file's checksum."""

        with self.reading(names.VOCABULARY):
            words = msgspec.json.decode(self.read(names.VOCABULARY), type=Words)
            self.vocabulary = Vocabulary(words.read)
        self.spellings = words.offered
        self.graphs = {name: self.read(name) for name in (names.ENCODER, names.SCAN)}
        with self.reading(names.TEXT):
            self._text = safetensors.numpy.load(self.read(names.TEXT))
            self.word_vectors = Int8Table.from_arrays(self._text, "words")
            self.word_lengths: Floats = self._text["words.lengths"]
            self.atypical: NDArray[np.bool_] = self._text["words.atypical"]
            self.explicit: NDArray[np.bool_] = self._text["words.explicit"]
            _check_table(self.word_vectors, len(self.spellings), 3 * self.manifest.block)
            for column in (self.word_lengths, self.atypical, self.explicit):
                _check_shape(column, len(self.spellings))
            _check_shape(self._text["encoder.salience"], len(self.vocabulary))
        self._audio = self.read(names.AUDIO) if self.manifest.audio else b""

    @property
    def file_names(self) -> list[str]:
        """Fixed by the format, so that a manifest can name no path of its own."""
        return [*names.TEXT_PART, *([names.AUDIO] if self.manifest.audio else [])]

    def encoder_weights(self) -> dict[str, Floats]:
        """The state of `TorchEncoder`, which is also what the ONNX graph leaves out."""
        return {
            name.removeprefix("encoder."): (
                Int8Table.from_arrays(self._text, name).rows()
                if array.dtype == np.int8
                else array.astype(np.float32)
            )
            for name, array in self._text.items()
            if name.startswith("encoder.") and not name.endswith(".scales")
        }

    @cached_property
    def audio(self) -> AudioModel:
        settings = self.manifest.audio
        if settings is None:
            raise RequestError(
                "This model was trained without audio. Leave the audio out, or add some to the "
                "model with `blankverse refit`."
            )
        if settings.fitted_to != self.manifest.files[names.TEXT]:
            raise BundleError(
                f"The audio part of {self.path} was fitted to another text part. Run "
                "`blankverse refit`."
            )
        with self.reading(names.AUDIO):
            arrays = safetensors.numpy.load(self._audio)
            centroids = arrays["codebook"].astype(np.float32)
            vectors = Int8Table.from_arrays(arrays, "vectors")
            _check_shape(arrays["mel_filters"], MEL_BANDS, FFT_SAMPLES // 2 + 1)
            _check_shape(centroids, len(centroids), PATCH_WIDTH)
            _check_table(vectors, len(centroids), self.manifest.song_block)
        return AudioModel(
            arrays["mel_filters"], Codebook(centroids), vectors, settings.ignore_level
        )

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Turns whatever is wrong with one of the files into an error that names it."""
        try:
            yield
        except (OSError, ValueError, KeyError, msgspec.DecodeError, SafetensorError) as error:
            cause = getattr(error, "strerror", None) or error
            raise BundleError(
                f"The bundle {self.path} is damaged ({name}: {cause}). {_MEND}"
            ) from error

    def read(self, name: str) -> bytes:
        """One of the bundle's files, if it matches its checksum."""
        with self.reading(name):
            content = (self.path / name).read_bytes()
            if checksum(content) != self.manifest.files.get(name):
                raise ValueError("its checksum is not the manifest's")
        return content


def _check_table(table: Int8Table, rows: int, width: int) -> None:
    _check_shape(table.codes, rows, width)
    _check_shape(table.scales, rows)
    if table.codes.dtype != np.int8 or not np.isfinite(table.scales).all():
        raise ValueError("a table is not int8 with finite scales")


def _check_shape(array: NDArray[np.generic], *shape: int) -> None:
    if array.shape != shape:
        raise ValueError(f"an array has the shape {array.shape}, not {shape}")
