"""What callers get back. The JSON and protobuf forms have the same names."""

import msgspec


class Suggestion(msgspec.Struct, frozen=True):
    word: str
    score: float
    """Higher is better. Scores compare within one list only."""
    atypical: bool
    """Whether the word is outside those that most songs use."""
    syllables: int
    stress: str
    rarity: float
    """From 0, the commonest word, to 1, the rarest."""
    left: float = 0.0
    right: float = 0.0
    music: float = 0.0
    theme: float = 0.0
    """What the music gave to the score, and what the LSTMs gave for the words on each side, and
    for the theme and the earlier lines."""
    ranked: bool = True
    """False for a dictionary word that fills up a rhyme list, and that the model does not know."""
    verse: float = 0.0
    """What the transformer, which reads the whole verse, gave to the score."""
    rhyme_kind: str | None = None
    """For a sung rhyme: `perfect`, `near`, `vowel`, `unstressed` or `slant`."""


class Blank(msgspec.Struct, frozen=True):
    start: int
    end: int
    """Offsets in the line, in code points."""
    suggestions: list[Suggestion]
    emptied_by: str | None = None
    """The filter, such as `stress`, that left no word."""

    @property
    def words(self) -> list[str]:
        return [suggestion.word for suggestion in self.suggestions]


class Completion(msgspec.Struct, frozen=True):
    model: str
    """The fingerprint of the bundle that answered."""
    unknown: list[str]
    """Words of the line that the model has not learned, as they were typed."""
    blanks: list[Blank]


class Tag(msgspec.Struct, frozen=True):
    tag: str
    """A genre, a mood or a decade."""
    score: float
    """From 0 to 1: its mean probability over the music."""


class RhymeGroup(msgspec.Struct, frozen=True):
    kind: str
    """As a suggestion's `rhyme_kind`."""
    syllables: int
    words: list[str]
    """Strong rhymes and common words come first."""


class Rhymes(msgspec.Struct, frozen=True):
    word: str
    """What was asked for."""
    groups: list[RhymeGroup]
    """By kind, the perfect rhymes first, and then by syllables."""


class AnalyzedLine(msgspec.Struct, frozen=True):
    text: str
    """Empty for an instrumental line."""
    chords: list[str]
    """As they were written."""
    numerals: list[str]
    on_words: list[str]
    """The word that each chord of a sung line falls on."""
    row: int
    """Where the line stands in the text, from 0."""
    syllables: int
    rhyme: str
    """Its letter in the rhyme scheme: in lower case if the rhyme is not perfect."""
    end_word: str
    emotion: str | None = None
    """`negative`, `neutral` or `positive`; None if the model has no classifier."""
    confidence: float | None = None
    """The probability that the emotion is right."""


class AnalyzedSheet(msgspec.Struct, frozen=True):
    lines: list[AnalyzedLine]
    key: str | None = None
    title: str | None = None


class NearChord(msgspec.Struct, frozen=True):
    chord: str
    numeral: str
    score: float


class NearWord(msgspec.Struct, frozen=True):
    word: str
    score: float


class Neighbours(msgspec.Struct, frozen=True):
    query: str
    """What was looked up: the chord or word itself, or the nearest that the model has."""
    key: str
    chords: list[NearChord]
    words: list[NearWord]
