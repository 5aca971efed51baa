"""Rules that change a dictionary of speech into one of song."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from blankverse.phonetics.derivation import inflections
from blankverse.phonetics.phones import Phones, is_vowel, merged
from blankverse.phonetics.rhyme import Pronunciation, unstressed

Entries = Mapping[str, list[Phones]]

_MIN_STEM_LETTERS = 4
"""Shorter stems inflect irregularly (`says`, `does`), or only seem to be stems (`has`)."""
_LESSER_LAST_SYLLABLE = re.compile(r"1(?: [A-Z]+)* (OW2|IY2|UW2|ER2|AA2|AH2|IH2 NG)$")
_DIPHTHONG_AND_R = re.compile(r"(A[YW][12]) (?:ER0|R)(?= [DZ]$|$)")


def sung_entries(spoken: Entries, plain: Collection[str]) -> dict[str, list[Phones]]:
    """`plain` are the ordinary words. Most other entries are surnames."""
    entries = {key: _distinct(map(merged, sounds)) for key, sounds in spoken.items()}
    words_by_sound = defaultdict[Phones, list[str]](list)
    for key in plain:
        words_by_sound[_bare(entries[key][0])].append(key)
    sung = dict[str, list[Phones]]()
    for key in sorted(entries, key=len):  # A stem comes before its inflections.
        if key.endswith("in") and f"{key}g" in plain and key not in plain:
            continue  # `rollin` is `rolling` without its g, and not the surname.
        sounds = entries[key]
        sounds = [
            s for s in sounds if not _is_written_out(key, s, sounds, words_by_sound)
        ] or sounds
        if key in plain:
            sounds = [s for s in sounds if not _is_spelled_out(key, s, entries)] or sounds
        sounds = [_with_weak_end(key, each, entries, plain) for each in sounds]
        regular = {
            change(phones): len(stem)
            for stem, change in inflections(key)
            if stem in plain
            for phones in sung.get(stem, ())
        }
        models = [phones for phones, letters in regular.items() if letters >= _MIN_STEM_LETTERS]
        sounds = [each if each in regular else _like_its_stem(each, models) for each in sounds]
        sounds = _distinct(form for each in sounds for form in _forms(each))
        if not any(Pronunciation(each).is_stressed for each in sounds):
            sounds.append(Pronunciation(sounds[0]).stressed().phones)
        sung[key] = _elided_first(sounds)
    return sung


def _is_written_out(
    key: str, phones: Phones, sounds: Iterable[Phones], words: Mapping[Phones, list[str]]
) -> bool:
    """Whether it is the sound of a longer word that the key abbreviates: `tv` as `television`."""
    if all(_syllables(phones) <= _syllables(other) for other in sounds):
        return False
    abbreviated = re.compile(".*".join(map(re.escape, key)))
    longer = (word for word in words.get(_bare(phones), ()) if len(word) > len(key) + 1)
    return any(map(abbreviated.match, longer))


def _is_spelled_out(key: str, phones: Phones, entries: Entries) -> bool:
    """Whether it is the names of the key's letters: `us` as `U.S.`"""
    names = (entries[letter][-1] for letter in key if letter in entries)
    return len(key) > 1 and _bare(phones) == _bare(p for name in names for p in name)


def _with_weak_end(key: str, phones: Phones, entries: Entries, plain: Collection[str]) -> Phones:
    """`shadow` and `starry` end weakly, though `rainbow` is a compound and `radio` may not."""
    text = " ".join(phones)
    if key.endswith("y") and "1" in text and text.endswith("IY2"):
        return (*phones[:-1], "IY0")
    if not (last := _LESSER_LAST_SYLLABLE.search(text)):
        return phones
    for cut in range(2, len(key) - 1):
        if (first := key[:cut]) in plain and (second := key[cut:]) in plain:
            ends = [end for end in entries[second] if _syllables(end) == 1]
            joined = (_bare(start + end) for start in entries[first] for end in ends)
            if _bare(phones) in joined:
                return phones
    return tuple((text[: last.start(1)] + last[1].replace("2", "0")).split())


def _like_its_stem(phones: Phones, from_stems: list[Phones]) -> Phones:
    """The regular inflection, where the listed one differs only in stress, a vowel or an r."""

    def frame(each: Phones) -> list[str]:
        return ["vowel" if is_vowel(phone) else phone for phone in each if phone != "R"]

    def differences(other: Phones) -> tuple[int, int]:
        own, its = Pronunciation(phones).vowels, Pronunciation(other).vowels
        pairs = list(zip(own, its, strict=True))
        return sum(_bare([a]) != _bare([b]) for a, b in pairs), sum(a != b for a, b in pairs)

    nearest = min((s for s in from_stems if frame(s) == frame(phones)), key=differences, default=())
    return nearest if nearest and differences(nearest)[0] <= 1 else phones


def _forms(phones: Phones) -> Iterator[Phones]:
    """`fire` has one syllable or two, and `outside` its main stress on either."""
    text = " ".join(phones)
    texts = [text, *(_DIPHTHONG_AND_R.sub(rf"\1 {r}", text) for r in ("ER0", "R"))]
    for each in texts:
        mains = [found.start() for found in re.finditer("1", each)]
        lesser = each.replace("1", "2")
        for main in dict.fromkeys([*mains[-1:], *mains[:1]]):
            yield tuple(f"{lesser[:main]}1{lesser[main + 1 :]}".split())
        if not mains:
            yield tuple(each.split())


def _elided_first(sounds: list[Phones]) -> list[Phones]:
    """`every` and `family` are usually sung with two syllables."""
    elided = Pronunciation(sounds[0]).elided().phones
    if _syllables(elided) < 2:
        return sounds
    return sorted(sounds, key=lambda phones: _bare(phones) != _bare(elided))


def _syllables(phones: Phones) -> int:
    return sum(map(is_vowel, phones))


def _bare(phones: Iterable[str]) -> Phones:
    return tuple(map(unstressed, phones))


def _distinct(sounds: Iterable[Phones]) -> list[Phones]:
    return list(dict.fromkeys(sounds))
