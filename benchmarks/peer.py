"""The peers that are timed: masked models as int8 ONNX, with their head on the blank only."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from tokenizers import Tokenizer

FASTEST, BEST = "distilbert/distilroberta-base", "answerdotai/ModernBERT-large"


def build(name: str = FASTEST) -> Path:
    """Downloads and converts a peer, once."""
    folder = Path("build/peer", name.partition("/")[2])
    if (folder / "peer.onnx").exists():
        return folder
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    class AtBlank(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModelForMaskedLM.from_pretrained(name, attn_implementation="eager")

        def forward(self, ids: torch.Tensor, mask: torch.Tensor, at: torch.Tensor) -> torch.Tensor:
            model, states = self.model, self.model.base_model(ids, mask)[0]
            state = states[torch.arange(ids.shape[0]), at][None]
            logits = model.lm_head(state) if name == FASTEST else model.decoder(model.head(state))
            best: torch.Tensor = logits[0].topk(20).indices
            return best

    folder.mkdir(parents=True, exist_ok=True)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    ids, plain, wrapped = torch.full((2, 8), 5), str(folder / "fp32.onnx"), AtBlank().eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            wrapped,
            (ids, torch.ones_like(ids).triu(), torch.tensor([1, 2])),
            plain,
            input_names=["ids", "mask", "at"],
            dynamic_axes={"ids": {0: "b", 1: "t"}, "mask": {0: "b", 1: "t"}, "at": {0: "b"}},
            dynamo=False,
        )
    heads, width = wrapped.model.config.num_attention_heads, wrapped.model.config.hidden_size
    optimize_model(plain, "bert", num_heads=heads, hidden_size=width).save_model_to_file(plain)
    options = {"DefaultTensorType": 1}  # Float, for the fused operators' outputs.
    quantize_dynamic(plain, folder / "peer.onnx", reduce_range=True, extra_options=options)
    Path(plain).unlink()
    return folder


class Peer:
    def __init__(self, folder: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(folder / "peer.onnx", options)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_padding(pad_id=1)
        self._mask = "<mask>" if self._tokenizer.token_to_id("<mask>") else "[MASK]"
        self._blank = self._tokenizer.token_to_id(self._mask)

    def complete(self, lines: Sequence[str]) -> list[list[str]]:
        encoded = self._tokenizer.encode_batch([line.replace("___", self._mask) for line in lines])
        ids = np.array([line.ids for line in encoded])
        mask = np.array([line.attention_mask for line in encoded])
        at = (ids == self._blank).argmax(axis=1)
        (best,) = self._session.run(None, {"ids": ids, "mask": mask, "at": at})
        return [[str(self._tokenizer.id_to_token(piece)) for piece in row] for row in best.tolist()]
