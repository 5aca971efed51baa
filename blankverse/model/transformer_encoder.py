"""The transformer as an `Encoder`, whose query adds to that of the LSTMs."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from blankverse.arrays import Arrays, Floats
from blankverse.model import manifest as names
from blankverse.model.bundle import Bundle
from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.model.prompt import MASK, UNFINISHED, Line, PromptWriter, punctuated
from blankverse.model.transformer_part import TransformerPart
from blankverse.text.context import Context
from blankverse.text.tokenizer import word_keys

# The most lines, and the most words and marks, that are read on each side of the blank's line.
_EARLIER, _LATER = (6, 60), (3, 30)
_SIDE_WORDS, _THEME_WORDS = 40, 6
_KEPT_PROMPTS = 64
"""A line's blanks share a prompt, and an editor asks again for each letter that is typed in one."""


class TransformerEncoder:
    """Each prompt is run alone. A batch would share its int8 scales, and so affect its replies."""

    def __init__(self, bundle: Bundle, part: TransformerPart, threads: int) -> None:
        self._reading, self._format = bundle.reading, part.settings.prompt
        self._tokenizer, self._graph, self._pieces = (
            part.tokenizer,
            part.graph(threads),
            part.pieces,
        )
        self._mask = self._tokenizer.token_to_id(self._format.mask_token)
        self._kept = lru_cache(_KEPT_PROMPTS)(lambda pieces: list[Floats]())
        """Gives a prompt's list, which holds the queries of its masks once they are known."""
        self._width = len(part.head.bias)
        self._fold = bundle.language.fold
        words = zip(map(self._fold, part.keys), part.spellings, strict=True)
        self._writer = PromptWriter(words, self._format.mask_token)

    def encode(self, contexts: Sequence[Context]) -> Floats:
        """(contexts, 1, width)."""
        with self._reading(names.GRAPH):
            prompts = list(map(self._prompt, contexts))
            kept = {pieces: self._kept(pieces) for pieces, _ in prompts}
            new = [pieces for pieces, queries in kept.items() if not queries]
            for pieces, found in zip(new, self._graph.run_many(new, self._inputs), strict=True):
                kept[pieces][:] = found.reshape(pieces.count(self._mask), -1)
            queries = np.stack([kept[pieces][mask] for pieces, mask in prompts])
            if queries.shape[1] != self._width or not np.isfinite(queries).all():
                raise ValueError("its graph gives no usable state")
        return queries[:, None]

    def _inputs(self, pieces: tuple[int, ...]) -> Arrays:
        ids = np.array(pieces)
        return {"pieces": self._pieces.of(ids)[None], "blank": np.flatnonzero(ids == self._mask)}

    def _prompt(self, context: Context) -> tuple[tuple[int, ...], int]:
        """The ids of its pieces, and how many of their masks come before the blank's."""
        lines, earlier_masks = verse_around(context)
        theme = list(dict.fromkeys(map(self._fold, word_keys(context.theme))))[:_THEME_WORDS]
        folded = [list(map(self._fold, line)) for line in lines]
        text = self._writer.write(folded, theme, self._format.heading)
        pieces = self._tokenizer.encode(text, add_special_tokens=False).ids
        blank = [place for place, piece in enumerate(pieces) if piece == self._mask][earlier_masks]
        first, last = self._format.first_pieces, self._format.last_pieces
        room = self._format.max_pieces - len(first) - len(last)
        start = max(0, min(blank - 2 * room // 3, len(pieces) - room))
        masks = sum(piece == self._mask for piece in (*first, *pieces[start:blank]))
        return (*first, *pieces[start : start + room], *last), masks


def verse_around(context: Context) -> tuple[list[Line], int]:
    """The lines that the transformer reads, and how many other blanks come before this one."""
    *above, left = context.text[: context.start].split("\n")
    right, *below = context.text[context.end :].split("\n")
    if context.original:
        # A line is often repeated with one word changed, so this asks for a word of like meaning.
        above.append(context.original)
    if context.end > context.start:
        # With a word in the blank's place, the marks beside it count as inner ones.
        before, after = punctuated(f"{left} x")[:-1], punctuated(f"x {right}")[1:]
    else:
        before, after = punctuated(left), (UNFINISHED,)
    earlier, before = _nearest(reversed(above), *_EARLIER)[::-1], before[-_SIDE_WORDS:]
    masks = sum(line.count(MASK) for line in (*earlier, before))
    return [*earlier, (*before, MASK, *after[:_SIDE_WORDS]), *_nearest(below, *_LATER)], masks


def _nearest(rows: Iterable[str], most_lines: int, most_words: int) -> list[Line]:
    """As in training, a repeated line counts once."""
    lines: dict[Line, None] = {}
    for line in islice(filter(None, map(punctuated, rows)), 4 * most_lines):
        if len(lines) == most_lines or (lines and sum(map(len, lines)) + len(line) > most_words):
            break
        lines[line[:most_words]] = None
    return list(lines)


class CombinedEncoder:
    """The LSTMs' terms, weighted and padded to the whole width, and then the transformer's."""

    def __init__(self, bundle: Bundle, lstms: LstmEncoder, threads: int) -> None:
        assert bundle.transformer
        self._lstms = lstms
        self._transformer = TransformerEncoder(bundle, bundle.transformer, threads)
        weights, manifest = bundle.transformer.settings.lstm_weights, bundle.manifest
        self._weights = np.full((3, manifest.word_width), weights.sides, np.float32)
        self._weights[2, : manifest.block] = weights.topic
        self._weights[2, manifest.block :] = weights.rhyme

    def encode(self, contexts: Sequence[Context]) -> Floats:
        verse, (count, width) = self._transformer.encode(contexts), self._weights.shape
        terms = np.zeros((len(contexts), count + 1, verse.shape[2]), np.float32)
        terms[:, :count, :width] = self._weights * self._lstms.encode(contexts, hide_couplets=True)
        terms[:, count:] = verse
        return terms
