"""Masked language models as word-finders, at their best: framed prompts, and words only."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModelForMaskedLM, AutoTokenizer

from blankverse.arrays import Floats
from blankverse.text.tokenizer import word_keys

_CACHE = Path("build/peer")
_PROMPTS_AT_ONCE = 32


class MaskedModel:
    def __init__(self, name: str) -> None:
        self.name = name
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForMaskedLM.from_pretrained(name).eval()
        self._output = self._model.get_output_embeddings()
        self._model.set_output_embeddings(torch.nn.Identity())
        pieces = self._tokenizer.batch_decode([[piece] for piece in range(len(self._tokenizer))])
        words = {
            piece: keys[0]
            for piece, text in enumerate(pieces)
            if text[:1] == " " and text[1:].isalpha() and len(keys := word_keys(text)) == 1
        }
        self._pieces = torch.tensor(list(words))
        distinct, piece_keys = np.unique(list(words.values()), return_inverse=True)
        self.keys: list[str] = distinct.tolist()
        """The words that one piece spells, in any letter case."""
        self._piece_keys = torch.from_numpy(piece_keys)

    def prompt(self, line: str, before: Sequence[str]) -> str:
        lines = " / ".join([*before, line.replace("___", self._tokenizer.mask_token)])
        return f"Song lyrics: {lines}."

    def states(self, prompts: Sequence[str]) -> torch.Tensor:
        """The last state at each prompt's blank. They take minutes, so they are kept on disk."""
        digest = hashlib.sha256("\n".join([self.name, *prompts]).encode()).hexdigest()[:16]
        path = _CACHE / f"{digest}.npy"
        if not path.exists():
            order = np.argsort([len(ids) for ids in self._tokenizer(list(prompts)).input_ids])
            groups = np.array_split(order, -(-len(order) // _PROMPTS_AT_ONCE))
            states = [self.read([prompts[i] for i in group]) for group in tqdm(groups, self.name)]
            _CACHE.mkdir(parents=True, exist_ok=True)
            np.save(path, torch.cat(states).numpy()[np.argsort(order)])
        return torch.from_numpy(np.load(path))

    @torch.inference_mode()
    def read(self, prompts: Sequence[str]) -> torch.Tensor:
        encoded = self._tokenizer(list(prompts), padding=True, return_tensors="pt")
        blanks = (encoded.input_ids == self._tokenizer.mask_token_id).int().argmax(dim=1)
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            states: torch.Tensor = self._model(**encoded).logits
        return states[torch.arange(len(blanks)), blanks].float()

    @torch.inference_mode()
    def log_probs(self, states: torch.Tensor) -> Floats:
        """(blanks, keys)."""
        probs = self._output(states)[:, self._pieces].softmax(dim=1)
        summed = torch.zeros(len(states), len(self.keys)).index_add(1, self._piece_keys, probs)
        logs: Floats = summed.log().numpy()
        return logs
