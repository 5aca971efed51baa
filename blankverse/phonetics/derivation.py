"""How a word's phones follow from those of its stem."""

import re
from collections.abc import Callable, Iterator

from blankverse.phonetics.phones import Phones

Derivation = tuple[str, Callable[[Phones], Phones]]
"""A stem, and the change that gives the derived word's phones from the stem's."""

_SUFFIXES = {
    "'ll": "AH0 L",
    "'ve": "AH0 V",
    "'re": "ER0",
    "ly": "L IY0",
    "less": "L AH0 S",
    "ness": "N AH0 S",
    "ment": "M AH0 N T",
    "ful": "F AH0 L",
    "able": "AH0 B AH0 L",
    "ish": "IH0 SH",
    "est": "AH0 S T",
    "er": "ER0",
    "y": "IY0",
}
_PREFIXES = {"un": "AH0 N", "re": "R IY0", "dis": "D IH0 S", "mis": "M IH0 S", "be": "B IH0"}
_SIBILANTS = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH", "S", "SH", "CH"}
_BRITISH = (("our", "or"), ("ise", "ize"), ("ising", "izing"), ("lled", "led"), ("lling", "ling"))


def derivations(key: str) -> Iterator[Derivation]:
    """All the words that this one may be made of, the likeliest first."""
    if key.endswith("in"):
        yield f"{key}g", lambda phones: (*phones[:-1], "N")
    for british, american in _BRITISH:
        if british in key[2:]:
            yield key.replace(british, american), tuple
    if (single := re.sub(r"(.)\1$", r"\1", key)) != key:
        yield single, tuple
    yield from inflections(key)
    for ending, added in _SUFFIXES.items():
        yield from ((stem, _adding("", added)) for stem in _without(key, ending))
    for start, added in _PREFIXES.items():
        if key.startswith(start) and len(key) > len(start) + 3:
            yield key[len(start) :], _adding(added, "")


def inflections(key: str) -> Iterator[Derivation]:
    """The words that this one may be a plural, a possessive or a verb form of."""
    changes = dict.fromkeys(["'s", "s", "es"], with_s) | dict.fromkeys(["'d", "ed"], _with_d)
    for ending, change in (changes | {"ing": _adding("", "IH0 NG")}).items():
        yield from ((stem, change) for stem in _without(key, ending))


def with_s(phones: Phones) -> Phones:
    if phones[-1] in _SIBILANTS:
        return (*phones, "IH0", "Z")
    return (*phones, "S" if phones[-1] in _VOICELESS else "Z")


def _with_d(phones: Phones) -> Phones:
    if phones[-1] in ("T", "D"):
        return (*phones, "IH0", "D")
    return (*phones, "T" if phones[-1] in _VOICELESS else "D")


def _without(key: str, ending: str) -> list[str]:
    """`hoped` may be from `hope`, `hopped` from `hop`, and `happier` from `happy`."""
    if not key.endswith(ending) or len(stem := key[: -len(ending)]) < 2:
        return []
    if stem.endswith("i") and ending != "s":
        return [f"{stem[:-1]}y", stem]
    if ending[0] not in "aeiy":
        return [stem]
    return [stem, stem[:-1]] if stem[-1] == stem[-2] else [f"{stem}e", stem]


def _adding(before: str, after: str) -> Callable[[Phones], Phones]:
    return lambda phones: (*before.split(), *phones, *after.split())
