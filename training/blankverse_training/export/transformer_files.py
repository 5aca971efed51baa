"""Turns a pretrained model into the files of a bundle that hold the transformer itself."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import msgspec
import numpy as np
import safetensors.numpy
import torch

from blankverse.errors import TrainingError
from blankverse.model import manifest
from blankverse.model.manifest import PromptFormat
from blankverse.model.onnx_graph import BoundedGraph, Node
from blankverse.model.prompt import standard_spelling
from blankverse.model.quantization import MixedTable
from blankverse.model.transformer_tables import Pieces
from blankverse_training.transformer.graph import Weights, trace
from blankverse_training.transformer.int8 import quantize
from blankverse_training.transformer.pretrained import Pretrained

_INT8_PIECES = 6500
_HALVED_FROM_VALUES = 50_000
_MIN_COSINE = 0.9
# Prompts are written from lower-case word keys, so they hold a capital or a symbol only in a name.
_NOT_IN_KEYS = re.compile(r"[A-Z]|[!-&(-/:-@\[-`{-~]|\s\s")


def piece_table(
    model: Pretrained, prompts: Iterable[Sequence[int]], spellings: Iterable[str]
) -> Pieces:
    """The pieces that a prompt can hold, with those that the sample `prompts` use most first."""
    uses = Counter(chain.from_iterable(prompts))
    uses.update(chain.from_iterable(model.word_pieces(map(standard_spelling, spellings))))
    texts = model.tokenizer.decode_batch([[p] for p in range(model.tokenizer.get_vocab_size())])
    prefix = getattr(model.tokenizer.model, "continuing_subword_prefix", None) or ""
    plain = (
        p for p, text in enumerate(texts) if not _NOT_IN_KEYS.search(text.removeprefix(prefix))
    )
    marks = chain.from_iterable(model.pieces([" Poem about a, a? a. a / a: a..."]))
    kept = list(dict.fromkeys([*marks, *(piece for piece, _ in uses.most_common()), *plain]))
    vectors = model.input_vectors[kept].numpy()
    mean = vectors.mean(axis=0)
    # Any other piece gets the last row, which is the mean.
    table = MixedTable.quantize(np.vstack([vectors, mean]) - mean, _INT8_PIECES)
    rows = np.full(len(model.input_vectors), len(kept))
    rows[kept] = np.arange(len(kept))
    return Pieces(rows, table, mean)


def prompt_format(model: Pretrained, heading: str) -> PromptFormat:
    first, last = model.special_pieces()
    longest = min(model.max_pieces, manifest.MAX_PIECES)
    return PromptFormat(heading, model.mask_token, first, last, longest)


@torch.no_grad()
def transformer_files(
    model: Pretrained, pieces: Pieces, prompts: Sequence[Sequence[int]]
) -> dict[str, bytes]:
    """`prompts` calibrate the int8 layers. The model is of no other use afterwards."""
    ids = [torch.tensor([prompt]) for prompt in prompts]
    expected = torch.stack([model(each)[0] for each in ids])
    quantize(model, lambda: list(map(model, ids)))
    try:
        model.model.set_attn_implementation("eager")
        nodes, weights = trace(model.model, model.input_vectors[ids[0]])
        cosines = torch.cosine_similarity(_states(model, nodes, weights, ids), expected)
    except Exception as error:  # Each architecture fails in a way of its own.
        cause = str(error).partition("\n")[0]
        raise TrainingError(
            f"{model.name} cannot run on onnxruntime ({cause}). Choose another."
        ) from error
    if not cosines.mean() >= _MIN_COSINE:
        raise TrainingError(f"{model.name} gives other results in int8. Choose another.")
    stored = {
        name: w.astype(np.float16) if w.dtype == np.float32 and w.size > _HALVED_FROM_VALUES else w
        for name, w in weights.items()
    }
    return {
        manifest.TOKENIZER: model.tokenizer.to_str().encode(),
        manifest.GRAPH: msgspec.json.encode(nodes),
        manifest.LAYERS: safetensors.numpy.save(stored),
        manifest.PIECES: safetensors.numpy.save(dict(pieces.to_arrays())),
    }


def _states(
    model: Pretrained, nodes: list[Node], weights: Weights, prompts: Sequence[torch.Tensor]
) -> torch.Tensor:
    graph = BoundedGraph(nodes, {"pieces": np.float32, "blank": np.int64}, weights)
    states = [
        graph(
            pieces=model.input_vectors[ids].numpy(),
            blank=np.array([ids[0].tolist().index(model.mask_id)]),
        ).ravel()
        for ids in prompts
    ]
    return torch.from_numpy(np.stack(states))
