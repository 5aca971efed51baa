"""Serves the handlers over gRPC, with standard health checks and reflection."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from blankverse.errors import BlankverseError
from blankverse.rpc.status import to_status
from blankverse.v1.blankverse_pb2_grpc import add_BlankverseServicer_to_server
from blankverse_services.config import Config, ConfigError
from blankverse_services.gateway.guard import (
    MAX_CALL_SECONDS,
    SILENT_SECONDS,
    UPLOAD,
    AbandonedError,
    Guard,
)
from blankverse_services.gateway.handlers import SERVICE, Handlers

_SPARE_THREADS = 16
"""For health checks, and to refuse calls with a reason while every slot is taken."""
_GRACE_SECONDS = 10.0


class GrpcServer:
    def __init__(self, config: Config, handlers: Handlers, guard: Guard) -> None:
        threads = guard.capacity + _SPARE_THREADS
        self._server = grpc.server(
            ThreadPoolExecutor(threads),
            options=[
                # Without this, a second server would take the same port and half of the calls.
                ("grpc.so_reuseport", 0),
                # An uploader whose network has gone would hold its slot until the call's deadline.
                ("grpc.keepalive_time_ms", 1000 * SILENT_SECONDS),
            ],
            maximum_concurrent_rpcs=4 * threads,
        )
        methods = {
            m.name: _guarded(m.name, getattr(handlers, m.name), guard) for m in SERVICE.methods
        }
        add_BlankverseServicer_to_server(SimpleNamespace(**methods), self._server)  # type: ignore[arg-type]
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        self.set_serving(False)
        self.port = self._listen(config)
        self._server.start()

    def set_serving(self, serving: bool) -> None:
        self.is_serving, states = serving, health_pb2.HealthCheckResponse
        for name in ("", SERVICE.full_name):
            self._health.set(name, states.SERVING if serving else states.NOT_SERVING)

    def stop(self) -> None:
        """Calls in progress may finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(_GRACE_SECONDS).wait()

    def _listen(self, config: Config) -> int:
        address = config.address(config.grpc_port)
        try:
            if not (config.tls_certificate and config.tls_key):
                return self._server.add_insecure_port(address)
            pair = (Path(config.tls_key).read_bytes(), Path(config.tls_certificate).read_bytes())
            return self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError as error:
            raise ConfigError(
                f"Cannot listen on {address}: it is in use, or not this machine's. "
                "Choose another --grpc-port or --host."
            ) from error


def _guarded(name: str, handler: Callable[[Any], object], guard: Guard) -> Callable[..., object]:
    def serve(message: Any, context: grpc.ServicerContext) -> object:
        authorization = str(dict(context.invocation_metadata()).get("authorization", ""))
        caller = context.peer().rpartition(":")[0] if name == UPLOAD else ""
        try:
            with guard.call(name, authorization, caller, context.time_remaining()):
                return handler(_whole(message, context) if name == UPLOAD else message)
        except BlankverseError as error:
            context.abort_with_status(to_status(error))

    return serve


def _whole(messages: Iterator[object], context: grpc.ServicerContext) -> Iterator[object]:
    """Cancel an upload that stalls, and raise if the stream did not end normally."""
    timer = threading.Timer(MAX_CALL_SECONDS, context.cancel)
    timer.daemon = True
    timer.start()
    context.add_callback(timer.cancel)
    try:
        yield from messages
        # gRPC may end a cancelled stream before it reports the cancellation. A second read waits
        # behind that report.
        next(messages, None)
    except grpc.RpcError as error:
        raise AbandonedError from error
    if not context.is_active():
        raise AbandonedError
