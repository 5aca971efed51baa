"""ARPAbet phones, and the vowel mergers that most singers have."""

import hashlib
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import pairwise

Phones = tuple[str, ...]
"""A vowel ends with its stress: 0 for none, 1 primary and 2 secondary."""

MANNERS = {
    **dict.fromkeys("P B T D K G".split(), "stop"),
    **dict.fromkeys("F V TH DH S Z SH ZH CH JH".split(), "fricative"),
    **dict.fromkeys("M N NG".split(), "nasal"),
    **{phone: phone for phone in "L R W Y HH".split()},
}
"""The kind of each consonant."""
# `here` and `near`, `marry` and `merry`, `sing` and `seeing`, and `cot` and `caught`.
_BEFORE_R = {"IY": "IH", "EY": "EH", "AE": "EH", "UW": "UH", "OW": "AO"}
_BEFORE_NG = {"IY": "IH", "AO": "AA"}
_ELSEWHERE = {"AO": "AA"}


def is_vowel(phone: str) -> bool:
    return phone not in MANNERS


@lru_cache(maxsize=2**12)
def stable_hash(value: Hashable) -> int:
    """Unlike `hash`, this is the same in every process, so a table of them can be stored."""
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=7).digest())


def merged(phones: Iterable[str]) -> Phones:
    """With one phone for vowels that sound alike."""

    def merge(phone: str, following: str) -> str:
        if phone[-1] == "0" and following == "R":  # That r begins the next syllable.
            return phone
        mergers = {"R": _BEFORE_R, "NG": _BEFORE_NG}.get(following, _ELSEWHERE)
        return mergers.get(phone[:2], phone[:2]) + phone[2:]

    return tuple(merge(*pair) for pair in pairwise([*phones, ""]))
