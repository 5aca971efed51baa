"""What a frozen model makes of the passages and of the words. Both are computed once."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from blankverse.model.prompt import PromptWriter, standard_spelling
from blankverse_training.train.distributed import ProcessGroup
from blankverse_training.transformer.passages import Passage
from blankverse_training.transformer.pretrained import Pretrained
from blankverse_training.workspace import Artifact, Stored, Workspace

FROZEN_HEADING, BACKGROUND_HEADING = "Song lyrics", "Poem"
"""A frozen model must be told what it reads. A fine-tuned one knows, and gets no heading."""
_CHUNK_PASSAGES, _BATCH_PASSAGES = 512, 12
_CHUNK_WORDS, _BATCH_WORDS, _WORD_PIECES = 8192, 256, 10


class _States(Artifact):
    kind = "states"
    states = Stored[NDArray[np.float16]]()


def prompt_of(passage: Passage, writer: PromptWriter, heading: str) -> str:
    heading = BACKGROUND_HEADING if passage.is_background else heading
    return writer.write(map(str.split, passage.lines), passage.theme, heading)


class FrozenReader:
    """The processes share the work, and a restarted run resumes it."""

    def __init__(
        self,
        name: str,
        passages: Sequence[Passage],
        spellings: Mapping[str, str],
        workspace: Workspace,
        processes: ProcessGroup,
    ) -> None:
        self._name, self._passages, self._spellings = name, passages, spellings
        self._workspace, self._processes = workspace, processes

    def mask_states(self) -> Tensor:
        """(masks, width) in float16: the last state at each mask of the passages."""
        return self._in_chunks(self._passages, _CHUNK_PASSAGES, self._read_passages, "passages")

    def word_states(self) -> Tensor:
        """(words, width) in float16: what the model understands each word to be, from its pieces.

        The first third of a model's layers put a word's pieces together (Kaplan et al., 2025). A
        word of one piece is cut in two, so that all words' states are of one kind.
        """
        words = list(map(standard_spelling, self._spellings.values()))
        return self._in_chunks(words, _CHUNK_WORDS, self._read_words, "words")

    def _in_chunks[Item](
        self, items: Sequence[Item], size: int, read: Callable[[Sequence[Item]], Tensor], noun: str
    ) -> Tensor:
        def chunk(first: int) -> _States:
            some = items[first : first + size]
            compute = torch.no_grad()(lambda: {"states": read(some).half().numpy()})
            return self._workspace.step(_States, [self._name, some], compute)

        firsts, (rank, processes) = range(0, len(items), size), self._processes
        for first in tqdm(firsts[rank::processes], f"{self._name} reads {noun}", disable=rank > 0):
            chunk(first)
        self._processes.barrier()
        return torch.from_numpy(np.concatenate([chunk(first).states for first in firsts]))

    @cached_property
    def _model(self) -> Pretrained:
        model = Pretrained(self._name).to(self._processes.device)
        model.speed_up(self._prompts(model, self._passages[:_BATCH_PASSAGES]))
        return model

    def _prompts(self, model: Pretrained, passages: Sequence[Passage]) -> list[list[int]]:
        writer = model.prompt_writer(self._spellings.items())
        return model.pieces([prompt_of(each, writer, FROZEN_HEADING) for each in passages])

    def _read_passages(self, passages: Sequence[Passage]) -> Tensor:
        prompts, states = self._prompts(self._model, passages), dict[int, Tensor]()
        for batch in _of_like_length(prompts, _BATCH_PASSAGES):
            pieces = self._model.padded([prompts[number] for number in batch])
            found = self._model(pieces.to(self._processes.device)).cpu()
            sizes = [len(passages[number].answers) for number in batch]
            states |= dict(zip(batch, found.split(sizes), strict=True))
        return torch.cat([states[number] for number in range(len(prompts))])

    def _read_words(self, words: Sequence[str]) -> Tensor:
        model, states = self._model, {}
        first, last = model.special_pieces()
        cut = [_halves(model, own[0]) if len(own) == 1 else own for own in model.word_pieces(words)]
        for batch in _of_like_length(cut, _BATCH_WORDS):
            texts = [[*first, *cut[number][:_WORD_PIECES], *last] for number in batch]
            pieces = model.padded(texts).to(self._processes.device)
            layers = model.run(pieces, output_hidden_states=True).hidden_states
            for number, text, found in zip(
                batch, texts, layers[len(layers) // 3].cpu(), strict=True
            ):
                states[number] = found[len(first) : len(text) - len(last)].mean(dim=0)
        return torch.stack([states[number] for number in range(len(words))])


def _of_like_length(texts: Sequence[Sequence[int]], size: int) -> list[list[int]]:
    """Batches of the texts' numbers, which need little padding."""
    order = sorted(range(len(texts)), key=lambda number: len(texts[number]))
    return [order[first : first + size] for first in range(0, len(order), size)]


def _halves(model: Pretrained, piece: int) -> list[int]:
    """Two pieces that spell the same, or the piece itself where there are none."""
    find, text = model.tokenizer.token_to_id, model.tokenizer.id_to_token(piece) or ""
    prefix = getattr(model.tokenizer.model, "continuing_subword_prefix", None) or ""
    pairs = ((find(text[:cut]), find(prefix + text[cut:])) for cut in range(3, len(text)))
    found = [[start, rest] for start, rest in pairs if start is not None and rest is not None]
    return random.Random(piece).choice(found) if found else [piece]
