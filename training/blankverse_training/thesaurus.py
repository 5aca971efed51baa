"""Rebuilds the library's thesaurus: `python -m blankverse_training.thesaurus WORDNET`.

WORDNET is the `dict` folder of Princeton's WordNet 3.0, as in Debian's `wordnet-base`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import safetensors.numpy

from blankverse.atomic import write_atomically
from blankverse.files import read_text
from blankverse.phonetics.dictionary import plain_words
from blankverse.text.language import ENGLISH
from blankverse.text.thesaurus import NO_REPLACEMENT, PATH

_KINDS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_ENDINGS = {
    "n": "s: ses:s xes:x ches:ch shes:sh ies:y",
    "v": "s: es: ies:y ed:e ed: ing:e ing:",
    "a": "er:e er: est:e est:",
    "r": "",
}
"""Regular endings, each with what the lemma has in its place."""
# WordNet's pointers: similar, in one verb group, see also, hypernym, hyponym and antonym.
_CLOSENESS = {"&": 0.8, "$": 0.8, "^": 0.6, "@": 0.5, "~": 0.6}
_SIMILAR, _ANTONYM = "&", "!"
_SIBLING, _LEAST, _MOST_SYNONYMS = 0.5, 0.3, 24


class WordNet:
    """A synset is named by its part of speech and its offset."""

    def __init__(self, folder: Path) -> None:
        self._links = defaultdict[tuple[str, str], list[str]](list)
        self._synsets = dict[tuple[str, str], list[str]]()
        self._irregular = defaultdict[tuple[str, str], list[str]](list)
        for kind, name in _KINDS.items():
            for row in _rows(folder / f"data.{name}"):
                count, *pointers = row[4 + 2 * int(row[3], 16) :]
                for first in range(0, 4 * int(count), 4):
                    symbol, offset, other = pointers[first : first + 3]
                    self._links[kind + row[0], symbol].append(other.replace("s", "a") + offset)
            for row in _rows(folder / f"index.{name}"):
                self._synsets[row[0], kind] = [kind + offset for offset in row[-int(row[2]) :]]
            for form, *lemmas in _rows(folder / f"{name}.exc"):
                self._irregular[form, kind] += lemmas

    def lemmas(self, key: str) -> Iterator[tuple[str, str, str]]:
        """Each lemma that the word may be a form of, its part of speech, and the inflection."""
        for kind, endings in _ENDINGS.items():
            pairs = (pair.split(":") for pair in endings.split())
            stems = [key.removesuffix(a) + b for a, b in pairs if key[2:].endswith(a)]
            # The first that fits is the only one, so `hated` is no form of `hat`.
            regular = [s for s in stems if (s, kind) in self._synsets and key[-2:] != "ss"][:1]
            inflection = next((e for e in ("ing", "est", "s") if key.endswith(e)), "other")
            forms = dict.fromkeys(self._irregular[key, kind] or regular, inflection) | {key: ""}
            for lemma, form in forms.items():
                if (lemma, kind) in self._synsets:
                    yield lemma, kind, "s" if form and kind == "n" else form

    def senses(self, key: str) -> Iterator[tuple[str, str, float]]:
        """Each synset and inflection, with a weight that falls for the word's rarer senses."""
        for lemma, kind, form in self.lemmas(key):
            for rank, synset in enumerate(self._synsets[lemma, kind], 1):
                yield synset, form, rank**-0.5

    def near(self, synset: str) -> dict[str, float]:
        """Adjectives are grouped around a head, so those with one head are near each other too."""
        heads = self._linked([synset], _SIMILAR)
        siblings = dict.fromkeys(self._linked(heads, _SIMILAR) if len(heads) == 1 else (), _SIBLING)
        linked = {s: share for by, share in _CLOSENESS.items() for s in self._linked([synset], by)}
        return siblings | linked | {synset: 1}

    def opposed(self, synset: str) -> list[str]:
        """A verb is also opposed to its hypernym's antonym: `hate` to `like`, and so to `enjoy`."""
        up, down = ("@", "~") if synset[0] == "v" else (_SIMILAR, "&^")
        antonyms = self._linked([synset, *self._linked([synset], up)], _ANTONYM)
        return [*antonyms, *self._linked(antonyms, down)]

    def _linked(self, synsets: Iterable[str], symbols: str) -> list[str]:
        return [other for own in synsets for by in symbols for other in self._links[own, by]]


def thesaurus(wordnet: WordNet, keys: Iterable[str]) -> dict[str, dict[str, float]]:
    """For each word that has any, what `related_words` gives."""
    senses = {key: own for key in keys if (own := list(wordnet.senses(key)))}
    members, forms = defaultdict(list), defaultdict(list)
    for key, own in senses.items():
        for synset, form, weight in own:
            members[synset].append((key, form, weight))
        for lemma, kind, _ in wordnet.lemmas(key):
            forms[lemma, kind].append(key)

    def related(key: str) -> dict[str, float]:
        near, opposed = defaultdict[str, float](float), defaultdict[str, float](float)
        for synset, form, weight in senses[key]:
            for other, share in wordnet.near(synset).items():
                for word, its_form, its_weight in members[other]:
                    near[word] = max(near[word], (its_form == form) * weight * share * its_weight)
            for other in wordnet.opposed(synset):
                for word, _, its_weight in members[other]:
                    opposed[word] = max(opposed[word], weight * its_weight)
        best = sorted(near, key=lambda word: (-near[word], word))[:_MOST_SYNONYMS]
        # `bad` is both, for `good`. The commoner senses decide.
        barred = [word for word, weight in opposed.items() if weight > max(_LEAST, near[word])]
        barred += [word for lemma, kind, _ in wordnet.lemmas(key) for word in forms[lemma, kind]]
        synonyms = {word: near[word] for word in best if near[word] >= _LEAST}
        one_of_each = {ENGLISH.stem(word): word for word in sorted(barred, reverse=True)}
        one_of_each.pop(ENGLISH.stem(key), None)
        others = {w: share for w, share in synonyms.items() if w not in barred}
        return others | dict.fromkeys(one_of_each.values(), NO_REPLACEMENT)

    return {key: related(key) for key in sorted(senses)}


def _rows(path: Path) -> Iterator[list[str]]:
    """The rows of the licence, at a file's top, begin with a space."""
    return (row.split() for row in read_text(path).splitlines() if not row.startswith(" "))


def main(folder: Path) -> None:
    table = thesaurus(WordNet(folder), plain_words())
    rows = {key: row for row, key in enumerate(table)}
    words, shares = zip(*(pair for own in table.values() for pair in own.items()), strict=True)
    arrays = {
        "keys": np.frombuffer(" ".join(table).encode(), np.uint8),
        "starts": np.cumsum([0, *map(len, table.values())], dtype=np.int32),
        "words": np.array([rows[word] for word in words], np.uint16),
        "percents": np.rint(100 * np.array(shares)).astype(np.uint8),
    }
    write_atomically(PATH, safetensors.numpy.save(arrays))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
