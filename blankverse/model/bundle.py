"""Opens a bundle: the folder that holds a trained model. `docs/bundle.md` gives the format."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from stat import S_ISREG

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from blankverse.arrays import Arrays, Floats, Ids
from blankverse.chords.emotion import EmotionModel
from blankverse.chords.space import ChordSpace
from blankverse.errors import BundleError, RequestError
from blankverse.model import manifest as names
from blankverse.model import parts
from blankverse.model.manifest import FORMAT_VERSION, Manifest
from blankverse.model.quantization import Int8Table
from blankverse.model.transformer_part import TransformerPart
from blankverse.model.vocabulary import FIRST_WORD, Vocabulary
from blankverse.model.word_table import WordTable
from blankverse.text.language import LANGUAGES

_FIX = "Copy, install or train it again."
_UNREADABLE = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    RecursionError,
    msgspec.DecodeError,
    SafetensorError,
)
_MAX_ARRAY_MEGABYTES = 1024
_MAX_OTHER_MEGABYTES = 32
_READING_THREADS = 3


class Words(msgspec.Struct):
    """The content of `vocabulary.json`."""

    read: list[str]
    """The keys that the encoder reads."""
    offered: list[str]
    """The spelling of each word that has a word vector, in the vectors' order."""


class _Versioned(msgspec.Struct):
    format_version: int


def shipped_bundle() -> Path:
    """It is inside the package in a wheel, and beside the package in a checkout."""
    package = Path(__file__).parents[1]
    checkout = package.parent / "model_store" / "english"
    return checkout if (package.parent / "pyproject.toml").exists() else package / "english"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint_of(manifest: bytes) -> str:
    return checksum(manifest)[:16]


def _read_plain_file(path: Path) -> bytes:
    """Refuse links, which could lead out of the bundle, and pipes, which might never end."""
    status = path.lstat()
    most = _MAX_ARRAY_MEGABYTES if path.suffix == ".safetensors" else _MAX_OTHER_MEGABYTES
    if not S_ISREG(status.st_mode):
        raise ValueError("it is a link, or not a plain file")
    if status.st_size > most * 2**20:
        raise ValueError(f"it is over {most:,} MB")
    return path.read_bytes()


class Bundle:
    """By default, all files are read and checked on opening, so later changes have no effect."""

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, preload_transformer: bool = True
    ) -> None:
        """A process that may not need the transformer can leave its files until it does."""
        self.path = Path(path).expanduser() if path else shipped_bundle()
        if not (self.path / names.MANIFEST).is_file():
            raise BundleError(
                f"{self.path} is not a bundle: it has no {names.MANIFEST}. Give the folder that "
                "`blankverse train` wrote."
            )
        with self.reading(names.MANIFEST):
            content = _read_plain_file(self.path / names.MANIFEST)
            version = msgspec.json.decode(content, type=_Versioned).format_version
            if not 1 <= version <= FORMAT_VERSION:
                raise BundleError(
                    f"The bundle {self.path} has format {version}, and this release reads "
                    f"up to {FORMAT_VERSION}. Upgrade Blankverse."
                )
            self.manifest = msgspec.json.decode(content, type=Manifest)
        self.fingerprint = fingerprint_of(content)
        """Names the model in replies and cache keys. The manifest holds every file's checksum."""

        later = () if preload_transformer else names.TRANSFORMER_PART
        now = [name for name in self.file_names if name not in later]
        with ThreadPoolExecutor(_READING_THREADS) as pool:
            self._unopened = dict(zip(now, pool.map(self.read, now), strict=True))
        with self.reading(names.VOCABULARY):
            words = msgspec.json.decode(self._unopened.pop(names.VOCABULARY), type=Words)
            self.vocabulary = Vocabulary(words.read)
        self.language = LANGUAGES[self.manifest.language]
        with self.reading(names.TEXT):
            self._text = safetensors.numpy.load(self._unopened.pop(names.TEXT))
            self.word_ids: Ids = self._text["words.ids"].astype(np.int64)
            """The LSTMs' id of each word that they offer."""
            self.lstm_words = self._lstm_words(words.offered)
            parts.check_table(self.input_vectors, len(self.vocabulary), self.manifest.block)
        self.transformer: TransformerPart | None = None
        if settings := self.manifest.transformer:
            opening = partial(self._opening, command="blankverse train --transformer")
            self.transformer = TransformerPart(settings, self.lstm_words, opening)

    def _lstm_words(self, spellings: list[str]) -> WordTable:
        vectors = Int8Table.from_arrays(self._text, "words")
        atypical, explicit = self._text["words.atypical"], self._text["words.explicit"]
        parts.check_table(vectors, len(spellings), self.manifest.word_width)
        for column in (self.word_ids, atypical, explicit):
            parts.check_shape(column, len(spellings))
        parts.check_ids(self.word_ids, range(FIRST_WORD, len(self.vocabulary)))
        keys = list(map(self.vocabulary.keys.__getitem__, (self.word_ids - FIRST_WORD).tolist()))
        return WordTable(spellings, keys, vectors, atypical, explicit, self.manifest.ranking)

    @property
    def file_names(self) -> list[str]:
        """The format fixes these names, so a manifest cannot point to other files."""
        return [*names.TEXT_PART, *self.manifest.other_parts]

    @property
    def words(self) -> WordTable:
        """Those that are offered by default. A transformer offers more than the LSTMs do."""
        return self.transformer.words if self.transformer else self.lstm_words

    def word_table(self, fast: bool) -> WordTable:
        return self.lstm_words if fast else self.words

    @property
    def input_vectors(self) -> Int8Table:
        """The encoder's vector for each word id. Similar words lie near each other."""
        return Int8Table.from_arrays(self._text, "encoder.embedding.weight")

    @cached_property
    def projection(self) -> Floats:
        """(3 * block, word width): maps the network's blocks to the space of `lstm_words`.

        A softmax model's 900-d word vectors have a low rank. Projecting the query, and storing the
        narrow vectors, gives the same dot products for much less work.
        """
        if isinstance(self.manifest.ranking, names.Cosine):
            return np.eye(self.manifest.word_width, dtype=np.float32)
        return self.text_array(names.PROJECTION, 3 * self.manifest.block, self.manifest.word_width)

    @property
    def music_projection(self) -> Floats:
        """The rows of `projection` that a song vector multiplies."""
        return self.projection[2 * self.manifest.block :][: self.manifest.music_width]

    def text_array(self, name: str, *shape: int) -> Floats:
        with self.reading(names.TEXT):
            array = self._text[name].astype(np.float32)
            parts.check_shape(array, *shape)
        return array

    def lstm_biases(self, words: int) -> Floats:
        """Padded to `words`. A word that the LSTMs lack gets the mean of their rarest tenth."""
        biases, counts = (
            self.text_array(name, len(self.vocabulary))[self.word_ids]
            for name in ("bias", "counts")
        )
        rarest = np.argsort(counts)[: 1 + len(biases) // 10]
        return np.pad(biases, (0, words - len(biases)), constant_values=biases[rarest].mean())

    def encoder_weights(self) -> Arrays:
        """The state of `TorchNetwork`."""
        return {**self.encoder_layers(), "embedding.weight": self.input_vectors.rows()}

    def encoder_layers(self) -> Arrays:
        """The same without the input vectors, which are large, and are best read as int8."""
        with self.reading(names.TEXT):
            layers = {
                name.removeprefix("encoder."): array.astype(
                    np.int64 if name == "encoder.rhymes.classes" else np.float32
                )
                for name, array in self._text.items()
                if name.startswith("encoder.") and not name.startswith("encoder.embedding.")
            }
            parts.check_encoder(layers, len(self.vocabulary), self.manifest.block)
        return layers

    @cached_property
    def audio(self) -> parts.AudioModel:
        settings = self.manifest.audio
        if settings is None:
            raise RequestError(
                "This model was trained without audio. Leave out audio and style, or add audio "
                "to the model with `blankverse refit`."
            )
        with self._arrays(names.AUDIO, "blankverse refit") as arrays:
            return parts.load_audio(arrays, self.manifest.music_width, settings)

    @cached_property
    def chords(self) -> ChordSpace:
        if (settings := self.manifest.chords) is None:
            raise RequestError(
                "This model was trained without chords. Leave the chords out, or add some to the "
                "model with `blankverse chords train`."
            )
        with self._arrays(names.CHORDS, "blankverse chords train") as arrays:
            music_width, words = self.manifest.music_width, len(self.lstm_words)
            return parts.load_chords(arrays, settings.numerals, music_width, words)

    @cached_property
    def emotion(self) -> EmotionModel | None:
        if self.manifest.emotion is None:
            return None
        with self._arrays(names.EMOTION, "blankverse chords train --labels") as arrays:
            return parts.load_emotion(arrays, self.vocabulary, self.input_vectors)

    def check_parts(self) -> None:
        """Load the parts that are otherwise loaded on first use, and raise any error now."""
        self.encoder_layers()
        audio, chords = self.manifest.audio, self.manifest.chords
        _ = self.projection, audio and self.audio, chords and self.chords, self.emotion
        if part := self.transformer:
            _ = part.head, part.tokenizer, part.graph(threads=1)

    @contextmanager
    def _arrays(self, name: str, command: str) -> Iterator[Arrays]:
        with self._opening(name, command) as content:
            yield safetensors.numpy.load(content)

    @contextmanager
    def _opening(self, name: str, command: str) -> Iterator[bytes]:
        """A file of an optional part. To save memory, its content is not kept afterwards."""
        if self.manifest.other_parts[name].fitted_to != self.manifest.files[names.TEXT]:
            raise BundleError(
                f"{self.path / name} was fitted to another text part. Run `{command}`."
            )
        with self.reading(name):
            yield self._unopened.get(name) or self.read(name)
        self._unopened.pop(name, None)

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Turn whatever is wrong with one of the files into an error that names it."""
        try:
            yield
        except _UNREADABLE as error:
            cause = getattr(error, "strerror", None) or error
            raise BundleError(
                f"The bundle {self.path} is damaged ({name}: {cause}). {_FIX}"
            ) from error

    def read(self, name: str) -> bytes:
        """One of the bundle's files, if it matches its checksum."""
        with self.reading(name):
            content = _read_plain_file(self.path / name)
            if checksum(content) != self.manifest.files.get(name):
                raise ValueError("its checksum is not the manifest's")
        return content
