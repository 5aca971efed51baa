"""What a bundle says about itself, in `manifest.json`."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

FORMAT_VERSION = 2

MANIFEST = "manifest.json"
VOCABULARY = "vocabulary.json"
TEXT = "text.safetensors"
AUDIO = "audio.safetensors"
CHORDS = "chords.safetensors"
EMOTION = "emotion.safetensors"
TEXT_PART = (VOCABULARY, TEXT)
TOKENIZER = "tokenizer.json"
GRAPH = "transformer.json"
LAYERS = "transformer.safetensors"
PIECES = "pieces.safetensors"
WORD_LIST = "words.json"
WORDS = "words.safetensors"
TRANSFORMER_PART = (TOKENIZER, GRAPH, LAYERS, PIECES, WORD_LIST, WORDS)
"""The first four files are the transformer itself. The last two tie it to the text part."""
MAX_PIECES = 256
PROJECTION = "fold"
"""The name under which the text part stores `Bundle.projection`."""
_NUMERAL = r"^(?i:I|b?III?|#?IV|V|b?VII?)[7°]?$"

BAG_WORDS = 64
"""The most words of the earlier lines that the encoder reads."""
ENDS = 4
"""How many earlier lines' last words the encoder reads."""
RHYME_KINDS = 4
"""A word is in one class of each kind, such as the words with its vowels."""
RHYME_SCHEMES = 32
BAG_PRIOR = 4.0
"""The salience of imagined neutral words in every bag, so that a few words count less than many."""


def rhyme_width(block: int) -> int:
    """How many of the song block's coordinates, the last ones, hold the sound of a rhyme."""
    return block * 16 // 75


class Cosine(msgspec.Struct, tag="cosine", tag_field="kind", frozen=True):
    """The paper's ranking. Word vectors have length one."""


class Softmax(msgspec.Struct, tag="softmax", tag_field="kind", frozen=True):
    """Ranks by `logit - surprise * log frequency`.

    A word vector's last two coordinates, times these units, are its bias and its log frequency.
    """

    bias_unit: float
    frequency_unit: float
    surprise: Annotated[float, Meta(ge=0, le=1)]
    """For requests that give none."""


class PartSettings(msgspec.Struct, frozen=True, kw_only=True):
    fitted_to: str = ""
    """The checksum of the text part that this optional part belongs with."""


class AudioSettings(PartSettings, frozen=True):
    ignore_level: bool
    """Whether recording level and silence are ignored. The paper does not ignore them."""
    songs: int
    auc: float | None = None
    """How well held-out audio matched its lyrics, where that was measured. Chance is 0.5."""
    kind: Literal["audio-words", "tags"] = "audio-words"


class ChordSettings(PartSettings, frozen=True):
    numerals: list[Annotated[str, Meta(pattern=_NUMERAL)]]
    songs: int
    auc: float | None = None
    auc_interval: tuple[float, float] | None = None


class EmotionSettings(PartSettings, frozen=True):
    segments: int


class LstmWeights(msgspec.Struct, frozen=True):
    """How much the LSTMs' terms count beside a transformer."""

    sides: float
    topic: float
    rhyme: float


class PromptFormat(msgspec.Struct, frozen=True):
    heading: Annotated[str, Meta(max_length=100)]
    mask_token: Annotated[str, Meta(min_length=1, max_length=100)]
    first_pieces: Annotated[list[int], Meta(max_length=4)]
    last_pieces: Annotated[list[int], Meta(max_length=4)]
    """The special pieces that the transformer expects around a text."""
    max_pieces: Annotated[int, Meta(ge=16, le=MAX_PIECES)]


class TransformerSettings(PartSettings, frozen=True):
    prompt: PromptFormat
    ranking: Softmax
    lstm_weights: LstmWeights
    hyperparameters: dict[str, Any]


class Source(msgspec.Struct, frozen=True):
    name: str
    role: str
    songs: int


class Manifest(msgspec.Struct, frozen=True):
    block: Annotated[int, Meta(ge=8)]
    """The width of each of a query's three blocks."""
    ranking: Cosine | Softmax
    hyperparameters: dict[str, Any]
    sources: list[Source]
    language: Literal["en", "und"] = "en"
    """A BCP 47 tag. `und` is any language but English."""
    format_version: int = FORMAT_VERSION
    files: dict[str, str] = {}
    """Each file's SHA-256."""
    audio: AudioSettings | None = None
    chords: ChordSettings | None = None
    emotion: EmotionSettings | None = None
    transformer: TransformerSettings | None = None

    @property
    def other_parts(self) -> dict[str, PartSettings]:
        """The files of the bundle's optional parts, each with its part's settings."""
        parts: dict[str, PartSettings | None] = dict.fromkeys(TRANSFORMER_PART, self.transformer)
        parts |= {AUDIO: self.audio, CHORDS: self.chords, EMOTION: self.emotion}
        return {name: settings for name, settings in parts.items() if settings}

    @property
    def music_width(self) -> int:
        """How many of the song block's coordinates, the first ones, music adds to."""
        return self.block - rhyme_width(self.block) * isinstance(self.ranking, Softmax)

    @property
    def word_width(self) -> int:
        """The width of the LSTMs' word vectors as they are stored, and so of their queries."""
        if isinstance(self.ranking, Softmax):
            return self.block + rhyme_width(self.block) + 2
        return 3 * self.block
