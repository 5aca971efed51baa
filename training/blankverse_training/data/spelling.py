"""Tells English words from typos, by the SCOWL word list in its Hunspell form."""

from functools import cache

import regex
from spylls.hunspell import Dictionary

_BRITISH = (
    (regex.compile(r"(?<=\w\w)our(?=s|ed|ing|ite|able|ful|less|hood|ly|er|'s|$)"), "or"),
    (regex.compile(r"(?<=\w{3})is(?=e[sd]?$|ing$|ation)"), "iz"),
    (regex.compile(r"(?<=\w\w[tb])re(?=s?$)"), "er"),
    (regex.compile(r"(?<=\w{3}e)ll(?=ed$|ing$|ers?$|ous$)"), "l"),
    (regex.compile(r"(?<=fe|prete)nce(?=s?$|less$)"), "nse"),
    (regex.compile(r"^grey"), "gray"),
)


@cache
def _hunspell() -> Dictionary:
    return Dictionary.from_files("en_US")


def is_listed(word: str) -> bool:
    forms = _hunspell().lookuper.good_forms(word, capitalization=False, compound_forms=False)
    return any(forms)


@cache
def dictionary_spelling(key: str) -> str | None:
    """How to write a word key (`monday` is `Monday`, `runnin` is `runnin'`), if it is a word."""
    if is_listed(key):
        return key
    if key.endswith("in") and len(key) > 4 and is_listed(key + "g"):
        return key + "'"
    if is_listed(key.capitalize()):
        return key.capitalize()
    for british, american in _BRITISH:
        if british.search(key) and is_listed(british.sub(american, key)):
            return key
    return None
