"""A causal language model as a phrase-finder: a beam search under syllables and a rhyme."""

import os
from collections.abc import Sequence

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from blankverse import Request
from blankverse.model.prompt import standard_spelling
from blankverse.phonetics.stress import syllable_counts
from blankverse.request import MAX_PHRASE_WORDS
from blankverse.search.lexicon import Lexicon

NAME = "HuggingFaceTB/SmolLM2-135M"
_WIDTH = 40


class CausalModel:
    """It writes those of our words that are one token, and gets our rhyme strengths too."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._tokenizer = lexicon, AutoTokenizer.from_pretrained(NAME)
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        self._model = AutoModelForCausalLM.from_pretrained(NAME, dtype=dtype)
        spelled = [f" {standard_spelling(word)}" for word in lexicon.words.spellings]
        tokens = self._tokenizer(spelled).input_ids
        first = {own[0]: row for row, own in reversed(list(enumerate(tokens))) if len(own) == 1}
        self._tokens, self._rows = torch.tensor(list(first)), np.array(list(first.values()))
        self._syllables = torch.from_numpy(syllable_counts(lexicon.filters.stresses)[self._rows])
        self._line_ends = [self._tokenizer(end).input_ids[0] for end in "\n,.?!"]

    @torch.inference_mode()
    def phrases(self, lines: Sequence[str], syllables: int, rhyme: str, n: int) -> list[str]:
        """The likeliest ways to finish the last line."""
        strengths = self._lexicon.matching(Request("", sung_rhyme=rhyme)).rhyme_strengths
        if strengths is None:
            return []
        rhymes = torch.from_numpy(strengths[self._rows])
        prompt = "Song lyrics:\n\n" + "\n".join(map(self._as_written, lines))
        output = self._model(**self._tokenizer(prompt, return_tensors="pt"), logits_to_keep=1)
        beam, scores, left = [[]], torch.zeros(1), torch.tensor([syllables])  # type: ignore[var-annotated]
        found: list[tuple[float, list[int]]] = []
        for step in range(MAX_PHRASE_WORDS + 1):
            log_probs = output.logits[:, -1].float().log_softmax(dim=1)
            ended = scores + log_probs[:, self._line_ends].logsumexp(dim=1)
            found += [(float(ended[row]), beam[row]) for row in (left == 0).nonzero()[:, 0]]
            totals, after = (
                scores[:, None] + log_probs[:, self._tokens],
                left[:, None] - self._syllables,
            )
            going = totals.where((after > 0) & (step + 1 < MAX_PHRASE_WORDS), -torch.inf)
            ending = (totals + rhymes).where((after == 0) & (left > 0)[:, None], -torch.inf)
            best = [each.flatten().topk(_WIDTH) for each in (going, ending)]
            scores, places = map(torch.cat, zip(*best, strict=True))
            scores, places = scores[scores.isfinite()], places[scores.isfinite()]
            if not len(scores):
                break
            parents, words = places // len(self._tokens), places % len(self._tokens)
            beam = [[*beam[p], w] for p, w in zip(parents.tolist(), words.tolist(), strict=True)]
            left, cache = after[parents, words], output.past_key_values
            cache.reorder_cache(parents)
            output = self._model(self._tokens[words, None], past_key_values=cache)
        spellings = self._lexicon.words.spellings
        ranked = sorted(found, reverse=True)[:n]
        return [" ".join(spellings[row] for row in self._rows[words]) for _, words in ranked]

    def _as_written(self, line: str) -> str:
        words, table = line.split(), self._lexicon.words
        rows = map(table.row, words)
        text = " ".join(
            w if r is None else table.spellings[r] for w, r in zip(words, rows, strict=True)
        )
        return text[:1].upper() + text[1:]
