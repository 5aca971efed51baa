"""Writes a verse as the text that a transformer reads, in training and in serving alike.

The text is built from word keys, so letter case, apostrophe shape and the punctuation at a line's
ends make no difference. Each word then gets its usual spelling, which is what the transformer
knows from its pretraining: `nashville` is read as `Nashville`, and `runnin` as `running`.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from blankverse.text.tokenizer import tokenize

Line = Sequence[str]
"""Word keys, with `MASK` for each blank and a punctuation mark wherever one parts two words."""

MASK, UNFINISHED = "_", "..."
"""`UNFINISHED` ends a line that may go on."""
MARKS = {
    "?": re.compile("[?？]"),
    ".": re.compile("[.!。！]"),
    ",": re.compile("[,;:()—–，]| -|--"),
}
_SPACE_BEFORE_MARK = re.compile(r" (?=[?.,:])")


@lru_cache(maxsize=256)
def punctuated(text: str) -> Line:
    line, end = list[str](), 0
    for token in tokenize(text):
        if line and (between := text[end : token.start]) != " ":
            line += [mark for mark, forms in MARKS.items() if forms.search(between)][:1]
        line.append(token.key or MASK)
        end = token.end
    return tuple(line)


def standard_spelling(spelling: str) -> str:
    """Without a dropped g, and without the apostrophe of `'til` or `ol'`."""
    return f"{spelling[:-1]}g" if spelling.endswith("in'") else spelling.strip("'")


class PromptWriter:
    def __init__(self, words: Iterable[tuple[str, str]], mask_token: str) -> None:
        """`words` are pairs of a key and its spelling. Any other word is read in lower case."""
        self._spellings = {key: standard_spelling(word) for key, word in words if key != word}
        self._spellings[MASK] = mask_token

    def write(self, lines: Iterable[Line], theme: Sequence[str] = (), heading: str = "") -> str:
        """Such as ` Song lyrics about rain, home: oh, I <mask> / and so on.`"""
        words = heading.split()
        if theme:
            words += ["about", ", ".join(self._spelled(theme))]
        words += [":"] if words else []
        words += [" / ".join(" ".join(self._spelled(line)) for line in lines)]
        # With a space before it, the first word is cut into the same pieces as anywhere else.
        text = _SPACE_BEFORE_MARK.sub("", " " + " ".join(words))
        return text if text.endswith(UNFINISHED) else f"{text}."

    def _spelled(self, keys: Sequence[str]) -> Iterable[str]:
        return map(self._spellings.get, keys, keys, strict=True)
