"""What TorchServe's workers run: the library's own graphs or, on a GPU, the LSTMs in torch."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np
import torch

from blankverse.arrays import Floats, Ids
from blankverse.model.bundle import Bundle
from blankverse.model.encoder import Encoder
from blankverse.model.lstm_encoder import LstmEncoder, Network
from blankverse.model.onnx_graph import THREADS
from blankverse.model.torch_network import TorchNetwork
from blankverse.model.transformer_encoder import CombinedEncoder
from blankverse.text.context import Context


class EncoderHandler:
    """A request's `contexts` is `[fast, contexts]` in MessagePack. The reply is float32 queries."""

    def initialize(self, context: Any) -> None:
        properties = context.system_properties
        bundle = Bundle(properties["model_dir"])
        on_gpu = torch.cuda.is_available() and properties.get("gpu_id") is not None
        network = torch_lstms(bundle, f"cuda:{properties['gpu_id']}") if on_gpu else None
        lstms = LstmEncoder(bundle, network)
        self._encoders: dict[bool, Encoder] = {True: lstms}
        if bundle.transformer:
            self._encoders[False] = CombinedEncoder(bundle, lstms, THREADS)

    def handle(self, requests: Sequence[Mapping[str, bytes]], context: Any) -> list[bytes]:
        """A bad request gets an empty reply, as an exception would fail the whole batch."""
        jobs, replies = list(map(_job, requests)), [b""] * len(requests)
        for fast, encoder in self._encoders.items():
            own = {number: job[1] for number, job in enumerate(jobs) if job[0] == fast and job[1]}
            if own:
                queries = encoder.encode([blank for blanks in own.values() for blank in blanks])
                ends = list(accumulate(map(len, own.values())))
                for number, rows in zip(own, np.split(queries, ends[:-1]), strict=True):
                    replies[number] = rows.tobytes()
        return replies


def torch_lstms(bundle: Bundle, device: str) -> Network:
    network = TorchNetwork.of(bundle).to(device)

    @torch.inference_mode()
    def forward(*inputs: Ids) -> Floats:
        return np.asarray(network(*(torch.from_numpy(ids).to(device) for ids in inputs)).cpu())

    return forward


def _job(request: Mapping[str, bytes]) -> tuple[bool, list[Context]]:
    try:
        fast, contexts = msgspec.msgpack.decode(
            request["contexts"], type=tuple[bool, list[Context]]
        )
    except KeyError, TypeError, msgspec.DecodeError:
        return True, []
    return fast, contexts if all(0 <= c.start <= c.end <= len(c.text) for c in contexts) else []
