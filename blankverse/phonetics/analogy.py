"""Guesses a word's pronunciation from the dictionary words whose endings are most similar."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

from blankverse.phonetics.dictionary import parse
from blankverse.phonetics.phones import merged
from blankverse.phonetics.rhyme import Pronunciation

_NEIGHBOURS = 10
# A vowel that is pronounced: not the e of `stone`, `walked` or `stones`, but that of `table`.
_NUCLEUS = re.compile(
    r"(?<=[^aeioul])le(?=[sd]?$)|(?<![ctsxg])i(?=[aou])|(?<![qg])u(?=[ao])|[aeiou]+?(?=ing)"
    r"|e(?=s$)(?<=[sxzcgh]e)|e(?=d$)(?<=[td]e)|(?!e[sd]?$)(?:[aeiou]+[wy]?|y(?![aeiou]))"
)
_SPELLED = dict(
    pair.split(":")
    for pair in """
    ch:CH sh:SH th:TH ph:F ck:K ng:NG qu:K_W wh:W gh: c:K h:HH j:JH q:K x:K_S y:Y le:AH_L
    ee:IY ea:IY ie:IY oo:UW ew:UW ue:UW ai:EY ay:EY ei:EY ey:IY oa:OW ow:OW ou:AW oi:OY oy:OY
    au:AO aw:AO a:AE e:EH i:IH o:AA u:AH
    """.split()
)
_CONSONANT = re.compile(r"ch|sh|th|ph|ck|ng|qu|wh|gh|([a-z])\1?")


class Analogies:
    def __init__(self, words: Iterable[tuple[str, str]]) -> None:
        """Each word, and its pronunciations as the dictionary writes them."""
        self._backwards = sorted((word[::-1], sounds) for word, sounds in words if word.isalpha())

    def guess(self, word: str) -> Pronunciation:
        """Neighbours vote on the ending and the stress. The rest follows letter-to-sound rules."""
        nuclei, backwards = _nuclei(word), word[::-1]
        place = bisect_left(self._backwards, (backwards, ""))
        around = self._backwards[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]
        nearest = sorted(
            ((_shared(backwards, other), other, sounds) for other, sounds in around),
            reverse=True,
        )
        votes = Counter[Pronunciation]()
        for shared, other, sounds in nearest[:_NEIGHBOURS]:
            neighbour, its_syllables = parse(sounds)[0], len(_nuclei(other[::-1]))
            alike = its_syllables == len(nuclei)
            if alike or len(neighbour.vowels) == its_syllables:
                votes[_splice(word, nuclei, shared, neighbour, its_syllables)] += 4**shared * (
                    1 + 15 * alike
                )
        return (
            max(votes, key=votes.__getitem__)
            if votes
            else _splice(word, nuclei, 0, Pronunciation(()), 0)
        )


def _shared(one: str, other: str) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _nuclei(word: str) -> list[tuple[int, int]]:
    found = [nucleus.span() for nucleus in _NUCLEUS.finditer(word)]
    lone = re.search("[aeiouy]", word)
    return found or [lone.span() if lone else (len(word[:1]), len(word[:1]))]


def _splice(
    word: str,
    nuclei: list[tuple[int, int]],
    shared: int,
    neighbour: Pronunciation,
    its_syllables: int,
) -> Pronunciation:
    """Spell out the word's start, and take the last `shared` letters' phones from the neighbour."""
    own = [span for span in nuclei if span[0] < len(word) - shared]
    places = [place for place, phone in enumerate(neighbour.phones) if phone[-1] in "012"]
    # The neighbour's syllables that lie before the shared ending.
    unshared = max(0, its_syllables - (len(nuclei) - len(own)))
    tail: tuple[str, ...]
    if len(own) == len(nuclei) or unshared >= len(places):
        own, tail, head_end = nuclei, (), len(word)
    else:
        tail, head_end = neighbour.phones[places[unshared] :], nuclei[len(own)][0]
    stresses = [vowel[-1] for vowel in neighbour.vowels[:unshared]][::-1] + ["0"] * len(own)
    stresses = stresses[: len(own)][::-1]
    if own and "1" not in "".join([*stresses, *tail]):
        stresses[0] = "1"
    phones, done = [], 0
    for (start, end), stress in zip(own, stresses, strict=True):
        phones += [*_consonants(word[done:start]), *_vowel(word[start:end], stress)]
        done = end
    return Pronunciation(merged([*phones, *_consonants(word[done:head_end]), *tail])).stressed()


def _vowel(letters: str, stress: str) -> list[str]:
    vowel, *rest = _SPELLED.get(letters[:2], _SPELLED.get(letters[:1], "AH")).split("_")
    if vowel == "Y":
        vowel = "IY"
    elif stress == "0" and vowel in ("AE", "EH", "AA"):
        vowel = "AH"
    return [vowel + stress, *rest]


def _consonants(letters: str) -> list[str]:
    names = (found[1] or found[0] for found in _CONSONANT.finditer(letters))
    spelled = (_SPELLED.get(name, name.upper()) for name in names if name not in "aeiou")
    return [phone for each in spelled for phone in each.split("_") if phone]
