"""The fastest peer: distilroberta-base as int8 ONNX, with its head on the blank only."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from tokenizers import Tokenizer

MODEL = "distilbert/distilroberta-base"
FOLDER = Path("build/peer")


def build() -> Path:
    """Downloads and converts the peer, once."""
    if (FOLDER / "peer.onnx").exists():
        return FOLDER
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    class AtBlank(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModelForMaskedLM.from_pretrained(MODEL, attn_implementation="eager")

        def forward(self, ids: torch.Tensor, mask: torch.Tensor, at: torch.Tensor) -> torch.Tensor:
            states = self.model.roberta(ids, mask)[0]
            logits: torch.Tensor = self.model.lm_head(states[torch.arange(ids.shape[0]), at][None])
            return logits[0].topk(20).indices

    FOLDER.mkdir(parents=True, exist_ok=True)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER)
    ids, plain = torch.full((2, 8), 5), str(FOLDER / "fp32.onnx")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            AtBlank().eval(),
            (ids, torch.ones_like(ids).triu(), torch.tensor([1, 2])),
            plain,
            input_names=["ids", "mask", "at"],
            dynamic_axes={"ids": {0: "b", 1: "t"}, "mask": {0: "b", 1: "t"}, "at": {0: "b"}},
            dynamo=False,
        )
    optimize_model(plain, "bert", num_heads=12, hidden_size=768).save_model_to_file(plain)
    options = {"DefaultTensorType": 1}  # Float, for the fused operators' outputs.
    quantize_dynamic(plain, FOLDER / "peer.onnx", reduce_range=True, extra_options=options)
    Path(plain).unlink()
    return FOLDER


class Peer:
    def __init__(self, folder: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(folder / "peer.onnx", options)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_padding(pad_id=1)
        self._blank = self._tokenizer.token_to_id("<mask>")

    def complete(self, lines: Sequence[str]) -> list[list[str]]:
        encoded = self._tokenizer.encode_batch([line.replace("___", "<mask>") for line in lines])
        ids = np.array([line.ids for line in encoded])
        mask = np.array([line.attention_mask for line in encoded])
        at = (ids == self._blank).argmax(axis=1)
        (best,) = self._session.run(None, {"ids": ids, "mask": mask, "at": at})
        return [[str(self._tokenizer.id_to_token(piece)) for piece in row] for row in best.tolist()]
