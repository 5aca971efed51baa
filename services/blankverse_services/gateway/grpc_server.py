"""Serves the API over gRPC, with standard health checks and reflection."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from blankverse.errors import BlankverseError, OverloadedError
from blankverse.rpc.status import to_status
from blankverse_services.config import Config, ConfigError
from blankverse_services.gateway.batcher import Batcher
from blankverse_services.gateway.calls import BUSY, SERVICE, UPLOAD, Call, request_type
from blankverse_services.gateway.guard import (
    MAX_CALL_SECONDS,
    SILENT_SECONDS,
    AbandonedError,
    Guard,
)
from blankverse_services.gateway.uploads import Uploads

_GRACE_SECONDS = 10.0
_BUSY = to_status(OverloadedError(BUSY))

type _Context = grpc.aio.ServicerContext[Any, bytes]


class GrpcServer:
    """It is made and used on the event loop."""

    def __init__(self, config: Config, guard: Guard, batcher: Batcher, uploads: Uploads) -> None:
        self._guard, self._batcher, self._uploads = guard, batcher, uploads
        self._server = grpc.aio.server(
            options=[
                # Without this, a second server would take the same port and half of the calls.
                ("grpc.so_reuseport", 0),
                # An uploader whose network has gone would hold its slot until the call's deadline.
                ("grpc.keepalive_time_ms", 1000 * SILENT_SECONDS),
            ],
            # This bounds the messages that are still arriving, which the guard has not seen.
            maximum_concurrent_rpcs=8 * config.most_calls,
        )
        methods = {name: self._handler(name) for name in SERVICE.methods_by_name}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE.full_name, methods)]
        )
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        self.is_serving, self.port = False, self._listen(config)

    async def start(self) -> None:
        await self.set_serving(False)
        await self._server.start()

    async def set_serving(self, serving: bool) -> None:
        self.is_serving, states = serving, health_pb2.HealthCheckResponse
        for name in ("", SERVICE.full_name):
            await self._health.set(name, states.SERVING if serving else states.NOT_SERVING)

    async def stop(self) -> None:
        """Calls in progress may finish."""
        await self._health.enter_graceful_shutdown()
        await self._server.stop(_GRACE_SECONDS)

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

    def _handler(self, name: str) -> grpc.RpcMethodHandler[Any, bytes]:
        """A worker has serialized the reply already."""
        kind = (
            grpc.stream_unary_rpc_method_handler
            if name == UPLOAD
            else grpc.unary_unary_rpc_method_handler
        )

        async def serve(message: Any, context: _Context) -> bytes:
            try:
                return await self._reply(name, message, context)
            except BlankverseError as error:
                status = _BUSY if str(error) == BUSY else to_status(error)
            return await context.abort(status.code, status.details, status.trailing_metadata)

        return kind(serve, request_type(name).FromString)

    async def _reply(self, name: str, message: Any, context: _Context) -> bytes:
        metadata = dict(context.invocation_metadata() or ()) if self._guard.has_key else {}
        authorization = str(metadata.get("authorization", ""))
        caller = context.peer().rpartition(":")[0] if name == UPLOAD else ""
        with self._guard.call(name, authorization, caller, context.time_remaining()) as ends_at:
            if name == UPLOAD:
                return await self._uploads.answer(Call(name, None, ends_at), _chunks(context))
            return await self._batcher.answer(Call(name, message, ends_at))


async def _chunks(context: _Context) -> AsyncIterator[bytes]:
    """It raises if the upload takes too long. gRPC itself cancels it at the caller's deadline."""
    ends_at = time.monotonic() + MAX_CALL_SECONDS

    async def read() -> Any:
        try:
            return await asyncio.wait_for(context.read(), ends_at - time.monotonic())
        except TimeoutError as error:
            raise AbandonedError from error

    while (message := await read()) is not grpc.aio.EOF:
        yield message.chunk
    # gRPC may end a cancelled stream before it reports the cancellation. A second read waits
    # behind that report.
    await read()
