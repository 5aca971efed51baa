"""One pronunciation, and the keys by which it rhymes with others."""

from functools import lru_cache
from typing import NamedTuple

from blankverse.phonetics.phones import MANNERS, Phones, is_vowel


class Pronunciation(NamedTuple):
    phones: Phones

    @property
    def vowels(self) -> list[str]:
        return [phone for phone in self.phones if phone[-1] in "012"]

    @property
    def is_stressed(self) -> bool:
        return any(phone[-1] in "12" for phone in self.phones)

    @property
    def stress_pattern(self) -> str:
        """A 1, a 0 or an x for each syllable. An x is a lesser stress, which is sung either way."""
        return "".join([vowel[-1] for vowel in self.vowels]).replace("2", "x")

    @property
    def stress(self) -> str:
        """One digit for each syllable. A lesser stress counts as 1, so `paradise` is 101."""
        return self.stress_pattern.replace("x", "1")

    @property
    def rhyme(self) -> Phones:
        """The phones from the last stressed vowel on. A weak form has none."""
        for place in range(len(self.phones) - 1, -1, -1):
            if self.phones[place][-1] in "12":
                return tuple(map(unstressed, self.phones[place:]))
        return ()

    @property
    def vowel_rhyme(self) -> Phones:
        """The rhyme's vowels alone: `lonely` and `smoky`."""
        return tuple(filter(is_vowel, self.rhyme))

    @property
    def near_rhyme(self) -> Phones:
        """The rhyme's vowels, and the kind of consonant after the last: `time` and `line`."""
        rhyme, manner = self.rhyme, ""
        for phone in reversed(rhyme):
            if is_vowel(phone):
                break
            manner = MANNERS[phone]
        return (*filter(is_vowel, rhyme), manner)

    @property
    def near_rhymes(self) -> list[Phones]:
        """Its own `near_rhyme`, and those that add or drop the consonants: `you` and `truth`."""
        *vowels, own = self.near_rhyme
        return [(*vowels, manner) for manner in ("", *([own] if own else {*MANNERS.values()}))]

    def last_vowels(self, count: int) -> tuple[Phones, bool]:
        """For a rhyme over several syllables, with whether the first has the main stress."""
        vowels = self.vowels[-count:]
        return tuple(map(unstressed, vowels)), vowels[0][-1] == "1"

    def stressed(self) -> Pronunciation:
        """Itself if it has a stress, and otherwise with one on its first vowel."""
        if self.is_stressed:
            return self
        return Pronunciation(tuple(" ".join(self.phones).replace("0", "1", 1).split()))

    def elided(self) -> Pronunciation:
        """Without the first weak vowel after the stress."""
        stresses = [phone[-1] for phone in self.phones]
        first = stresses.index("1") if "1" in stresses else len(stresses)
        if "0" not in stresses[first:]:
            return self
        place = stresses.index("0", first)
        kept = ["R"] if self.phones[place] == "ER0" else []
        return Pronunciation((*self.phones[:place], *kept, *self.phones[place + 1 :]))


@lru_cache(maxsize=128)
def unstressed(phone: str) -> str:
    """Drop the stress mark, and merge the weak vowels that the dictionary mixes freely."""
    return "ə" if phone in ("AH0", "IH0", "EH0", "UH0") else phone.rstrip("012")
