"""The metre and the rhyme scheme of a song's lines."""

from collections.abc import Sequence
from string import ascii_uppercase

from blankverse.sounds.pronounce import sounds_of
from blankverse.text import tokenize

_EARSHOT_LINES = 8


def syllables(line: str) -> int:
    """A blank counts as one."""
    return sum(len(sounds_of(key)[0].vowels) if key else 1 for key, _, _ in tokenize(line))


def end_word(line: str) -> str:
    """Empty if the line ends with a blank."""
    tokens = tokenize(line)
    return line[tokens[-1].start : tokens[-1].end] if tokens and tokens[-1].key else ""


def rhyme_scheme(lines: Sequence[str]) -> list[str]:
    """Rhymes within earshot share a letter, which is small where one is only near."""
    letters: list[str] = []
    heard: list[tuple[set[object], set[object], str]] = []
    groups = 0
    for line in lines:
        tokens = tokenize(line)
        if not tokens or tokens[-1].key is None:
            letters.append("")
            continue
        sounds, recent = sounds_of(tokens[-1].key), heard[: -_EARSHOT_LINES - 1 : -1]
        perfect, near = {*(s.rhyme for s in sounds)}, {*(s.near_rhyme for s in sounds)}
        matches = [letter for theirs, _, letter in recent if theirs & perfect]
        matches += [letter.lower() for _, theirs, letter in recent if theirs & near]
        letters.append(matches[0] if matches else ascii_uppercase[groups % 26])
        groups += not matches
        heard.append(({*perfect}, {*near}, letters[-1].upper()))
    return letters
