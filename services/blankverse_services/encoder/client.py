"""The encoder interface, over TorchServe's gRPC API."""

from collections.abc import Sequence
from itertools import batched

import grpc
import msgspec
import numpy as np

from blankverse.arrays import Floats
from blankverse.errors import ServiceError, UnavailableError
from blankverse.model.encoder import LSTM_TERMS, TERMS
from blankverse.text.context import Context
from blankverse_services import deadline
from blankverse_services.config import Config
from blankverse_services.encoder.inference_pb2 import PredictionsRequest
from blankverse_services.encoder.inference_pb2_grpc import InferenceAPIsServiceStub

_MOST_BLANKS = {True: 256, False: 8}
"""How many blanks are sent at once, by `fast`. Other calls wait while they are encoded."""
PROBE = [Context("___", 0, 3)]
"""TorchServe's own ping is healthy even while a handler cannot load, so readiness encodes this."""


def connect(config: Config) -> grpc.Channel:
    options = [
        ("grpc.initial_reconnect_backoff_ms", 200),
        ("grpc.max_reconnect_backoff_ms", 500),
        ("grpc.dns_min_time_between_resolutions_ms", 1000),
        ("grpc.enable_http_proxy", 0),
        ("grpc.enable_retries", 0),
        ("grpc.max_receive_message_length", -1),
    ]
    return grpc.insecure_channel(f"{config.encoder_host}:{config.encoder_port}", options)


class TorchServeEncoder:
    """Each model is registered under its fingerprint, so a request can only reach its own."""

    def __init__(self, channel: grpc.Channel, fingerprint: str, fast: bool) -> None:
        self._stub = InferenceAPIsServiceStub(channel)
        self._fingerprint, self._fast = fingerprint, fast

    def encode(self, contexts: Sequence[Context]) -> Floats:
        parts = batched(contexts, _MOST_BLANKS[self._fast], strict=False)
        return np.concatenate(list(map(self._encode, parts)))

    def _encode(self, contexts: Sequence[Context]) -> Floats:
        job = msgspec.msgpack.encode((self._fast, contexts))
        request = PredictionsRequest(model_name=self._fingerprint, input={"contexts": job})
        try:
            reply = self._stub.Predictions(request, timeout=deadline.seconds_left())
        except grpc.RpcError as error:
            deadline.seconds_left()  # This raises if the cause was the call's deadline.
            raise UnavailableError("The encoder is down. Try again in a few seconds.") from error
        if not reply.prediction:
            raise ServiceError("The encoder refused the line. Run one release in all services.")
        terms = len(LSTM_TERMS if self._fast else TERMS)
        return np.frombuffer(reply.prediction, np.float32).reshape(len(contexts), terms, -1)
