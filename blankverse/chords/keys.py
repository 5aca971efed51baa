"""Keys, and chords as numerals in them. Transposing a song changes none of its numerals."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from blankverse.chords.symbols import NOTE, Chord, pitch

_KEY = rf"(?P<note>(?i:{NOTE}))\s*(?:(?P<minor>m|-|(?i:min|minor))|M|(?i:maj|major))?"
_MAJOR_TONICS = "C Db D Eb E F F# G Ab A Bb B".split()
_MINOR_TONICS = "C C# D Eb E F F# G G# A Bb B".split()
MAJOR_DEGREES = "I bII II bIII III IV #IV V bVI VI bVII VII".split()
_MINOR_DEGREES = "I bII II III #III IV #IV V VI #VI VII #VII".split()
_ROMAN = "I II III IV V VI VII".split()
_LETTERS = "CDEFGAB"
_MARKS = {"diminished": "°", "augmented": "+", "power": "5"}

# The evidence for a key from a major and a minor triad on each semitone above its tonic.
_IN_MAJOR = (
    (4.0, 0.0, 1.0, 0.5, 1.0, 3.1, 0.0, 3.1, 0.5, 0.6, 1.3, 0.2),
    (0.0, 0.0, 2.7, 0.0, 2.3, 0.9, 0.0, 0.6, 0.0, 2.8, 0.0, 0.3),
)
_IN_MINOR = (
    (0.0, 0.6, 0.4, 2.7, 0.0, 1.3, 0.0, 2.5, 2.9, 0.0, 2.8, 0.0),
    (4.0, 0.0, 0.6, 0.0, 0.0, 2.8, 0.0, 2.3, 0.0, 0.0, 0.3, 0.0),
)


class Key(NamedTuple):
    tonic: int
    minor: bool
    note: str
    """The tonic's spelling."""

    @classmethod
    def on(cls, tonic: int, minor: bool) -> Key:
        return cls(tonic % 12, minor, (_MINOR_TONICS if minor else _MAJOR_TONICS)[tonic % 12])

    @property
    def name(self) -> str:
        return self.note + "m" * self.minor

    @property
    def relative_major(self) -> int:
        return (self.tonic + 3 * self.minor) % 12


def parse_key(text: str) -> Key | None:
    """Such as `Am`, `Bb` or `f# minor`."""
    if not (match := re.fullmatch(_KEY, text.strip())):
        return None
    note = match["note"].capitalize().replace("♯", "#").replace("♭", "b").replace("H", "B")
    return Key(pitch(note), bool(match["minor"]), note)


def key_fit(chords: Sequence[Chord], key: Key) -> float:
    return _fit(Counter(chord[1:] for chord in chords), chords, key)


def find_key(chords: Sequence[Chord]) -> Key:
    """The key that fits the chords best. The first and last chords count extra."""
    kinds = Counter[tuple[int, str, str]](chord[1:] for chord in chords)
    # Keys are listed from the first root, so that a tie breaks the same way in any transposition.
    keys = [Key.on(chords[0].root + step, minor) for step in range(12) for minor in (False, True)]
    key = max(keys, key=lambda key: round(_fit(kinds, chords, key), 6))
    written = next((chord.symbol for chord in chords if chord.root == key.tonic), key.note)
    note = re.match(f"(?i:{NOTE})", written)  # A Nashville number has none.
    spelled = parse_key(note[0]) if note else None
    return key._replace(note=spelled.note) if spelled and spelled.tonic == key.tonic else key


def _fit(kinds: Counter[tuple[int, str, str]], chords: Sequence[Chord], key: Key) -> float:
    as_major, as_minor = _IN_MINOR if key.minor else _IN_MAJOR
    total = 0.0
    for (root, quality, seventh), count in kinds.items():
        step = (root - key.tonic) % 12
        if quality == "diminished":
            fit = 2.0 if step in (2, 11) else 0.0
        elif quality in ("suspended", "power"):
            fit = max(as_major[step], as_minor[step])
        else:
            fit = (as_minor if quality == "minor" else as_major)[step]
            fit += 0.6 * (step == 7 and seventh == "7" and quality != "minor")
        total += count * fit
    for chord in (chords[0], chords[-1]):
        is_tonic = chord.root == key.tonic and (chord.quality == "minor") == key.minor
        total += is_tonic * (0.5 + 0.1 * len(chords))
    return total


def numeral(chord: Chord, key: Key) -> str:
    """As a musician writes it, from the real tonic: `i`, `V7`, `bVII`, `vii°`."""
    degree = (_MINOR_DEGREES if key.minor else MAJOR_DEGREES)[(chord.root - key.tonic) % 12]
    cased = degree.lower() if chord.quality in ("minor", "diminished") else degree
    suspension = "sus" * (chord.quality == "suspended")
    return cased + _MARKS.get(chord.quality, "") + chord.seventh + suspension


def reduced(chord: Chord) -> Chord:
    """The chord as one of the paper's four kinds: major, minor, dominant seventh and diminished."""
    if chord.quality in ("minor", "diminished"):
        return chord._replace(seventh="")
    return chord._replace(quality="major", seventh="7" if chord.seventh == "7" else "")


def paper_numeral(chord: Chord, key: Key) -> str:
    """What the models see: reduced, and in the relative major, so a minor song's tonic is `vi`."""
    return numeral(reduced(chord), Key.on(key.relative_major, False))


def chord_symbol(paper_numeral: str, key: Key) -> str:
    """The chord that a `paper_numeral` stands for, spelled as the key spells it."""
    degree = paper_numeral.rstrip("7°")
    roman = degree.lstrip("b#")
    root = key.relative_major + MAJOR_DEGREES.index(degree[: -len(roman)] + roman.upper())
    steps = _LETTERS.index(key.note[0]) + 2 * key.minor + _ROMAN.index(roman.upper())
    letter = _LETTERS[steps % 7]
    shift = {0: "", 1: "#", 11: "b"}.get((root - pitch(letter)) % 12)
    plain = shift is None or letter + shift in ("Cb", "Fb", "E#", "B#")
    note = _MAJOR_TONICS[root % 12] if plain else f"{letter}{shift}"
    if paper_numeral.endswith("°"):
        return f"{note}dim"
    return note + "m" * roman.islower() + "7" * paper_numeral.endswith("7")
