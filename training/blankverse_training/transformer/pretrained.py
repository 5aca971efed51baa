"""Loads a masked language model from Hugging Face or a folder, and runs it on prompts."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # It is read on import.

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from blankverse.errors import TrainingError
from blankverse.model.prompt import PromptWriter
from blankverse_training.transformer.int8 import quantize

_MAX_PIECES = 512


class Pretrained(nn.Module):
    """Gives the state at each mask, from which the model would predict a piece of a word."""

    input_vectors: Tensor
    """(pieces, width). They are never trained."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        source = str(folder) if (folder := Path(name).expanduser()).is_dir() else name
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            self.model = transformers.AutoModelForMaskedLM.from_pretrained(
                source, dtype=torch.float32, trust_remote_code=False
            ).eval()
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).partition("\n")[0]
            raise TrainingError(
                f"{name} cannot be loaded as a masked language model ({cause}). Give one's name on "
                "Hugging Face, such as distilbert/distilroberta-base, or its folder."
            ) from error
        decoder = self.model.get_output_embeddings()
        if not (tokenizer.mask_token and tokenizer.is_fast and isinstance(decoder, nn.Linear)):
            raise TrainingError(
                f"{name} lacks a mask token, a tokenizer.json or an output layer. Choose another."
            )
        self.tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.mask_token: str = tokenizer.mask_token
        self.mask_id: int = tokenizer.mask_token_id
        self._padding_id: int = tokenizer.pad_token_id or 0
        positions = getattr(self.model.config, "max_position_embeddings", _MAX_PIECES + 2) - 2
        self.max_pieces: int = min(tokenizer.model_max_length, positions, _MAX_PIECES)
        embedding = self.model.get_input_embeddings()
        inputs = embedding(torch.arange(len(embedding.weight))).detach()
        self.register_buffer("input_vectors", inputs, persistent=False)
        self.piece_vectors = decoder.weight.detach()
        """(pieces, state width): the output layer, which is taken out of the model."""
        self.piece_biases = decoder(torch.zeros(decoder.in_features)).detach()
        place = next(name for name, module in self.model.named_modules() if module is decoder)
        self.model.set_submodule(place, nn.Identity())

    def prompt_writer(self, words: Iterable[tuple[str, str]]) -> PromptWriter:
        return PromptWriter(words, self.mask_token)

    def whole_pieces(self) -> set[str]:
        """The words that are a single piece where a space comes before them."""
        texts = self.tokenizer.decode_batch([[p] for p in range(self.tokenizer.get_vocab_size())])
        words = [word for text in texts if (word := text.strip()).isalpha()]
        return {
            w for w, pieces in zip(words, self.word_pieces(words), strict=True) if not pieces[1:]
        }

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(texts))]

    def padded(self, prompts: Sequence[Sequence[int]]) -> Tensor:
        return pad_sequence(list(map(torch.tensor, prompts)), True, self._padding_id)

    def forward(self, pieces: Tensor) -> Tensor:
        """(masks, width), in reading order, for (prompts, length) padded ids."""
        states: Tensor = self.run(pieces).logits
        return states[pieces == self.mask_id]

    def run(self, pieces: Tensor, **options: bool) -> Any:
        inputs, present = self.input_vectors[pieces], (pieces != self._padding_id).long()
        return self.model(inputs_embeds=inputs, attention_mask=present, **options)

    def special_pieces(self) -> tuple[list[int], list[int]]:
        """Those that the tokenizer puts before a text, and those that it puts after."""
        (pieces,) = self.pieces([self.mask_token])
        place = pieces.index(self.mask_id)
        return pieces[:place], pieces[place + 1 :]

    def word_pieces(self, words: Iterable[str]) -> list[list[int]]:
        """Each word's pieces, where a space comes before it."""
        texts = [f" {word}" for word in words]
        found = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids or [self.mask_id] for encoding in found]

    def speed_up(self, sample: Sequence[Sequence[int]]) -> None:
        """For a frozen model. With VNNI instructions, int8 is nearly twice as fast."""
        if self.model.device.type == "cpu" and torch.cpu._is_vnni_supported():
            quantize(self, lambda: self(self.padded(sample)))
