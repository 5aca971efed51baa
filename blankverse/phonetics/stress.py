"""How words are stressed within a line, and stress patterns as bits, to match many at once."""

import numpy as np

from blankverse.arrays import Ids
from blankverse.phonetics.rhyme import Pronunciation

# Two bits a syllable, the last one lowest: one if it may be weak, and one if it may be stressed.
_BITS = str.maketrans("01x", "123")
_MAX_SYLLABLES = 31
_LOW_BITS = int("1" * _MAX_SYLLABLES, 4)
_ARTICLES = frozenset(["a", "an", "the"])
FUNCTION_WORDS = _ARTICLES | frozenset(
    """i me my you your ya he him his she her it its we us our they them em their thou thy thee
    am is are was were be been do does did have has had can could will would shall should may might
    must and but or nor if as than that cause so when while till til at by for from in of on to with
    through like some there who i'm i'll i'd i've you're you'll you'd you've he's he'll he'd she's
    she'll she'd it's we're we'll we'd we've they're they'll they'd they've that's
    there's""".split()
)


def is_function_word(key: str) -> bool:
    """Whether it is one of the short English words that are weak unless a melody lifts them."""
    return key in FUNCTION_WORDS


def stress_in_line(key: str, sound: Pronunciation) -> str:
    """A 1, a 0 or an x for each syllable. A function word is sung either way, save an article."""
    if key in FUNCTION_WORDS and len(sound.vowels) == 1:
        return "0" if key in _ARTICLES else "x"
    return sound.stress_pattern


def stress_code(pattern: str) -> int:
    return int(pattern[-_MAX_SYLLABLES:].translate(_BITS) or "0", 4)


def as_asked(pattern: str, usual: str) -> str:
    """The stress with which a word passed a filter's pattern, if there was one."""
    pairs = zip(pattern or usual, usual, strict=False)
    return "".join(own if asked == "x" else asked for asked, own in pairs)


def syllable_counts(codes: Ids) -> Ids:
    """A syllable counts if it has either bit."""
    counts: Ids = np.bitwise_count((codes | codes >> 1) & _LOW_BITS).astype(np.int64)
    return counts


def clashes(codes: Ids, pattern: str) -> Ids:
    """How many syllables of each go against the pattern, when the two end together."""
    return syllable_counts(codes) - syllable_counts(codes & stress_code(pattern))
