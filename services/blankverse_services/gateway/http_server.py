"""Serves the page, and the same handlers as JSON: `POST /v1/METHOD` with the request message."""

import json
import mimetypes
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import Any

import anyio
import anyio.from_thread
import anyio.to_thread
import uvicorn
from google.protobuf import json_format
from google.protobuf.message import Message
from starlette.applications import Starlette
from starlette.datastructures import URL, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from blankverse.errors import BlankverseError, RequestError
from blankverse.rpc.status import status_code
from blankverse.rpc.wire import json_fields
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services.config import Config, ConfigError, is_loopback
from blankverse_services.gateway.guard import (
    MAX_CALL_SECONDS,
    SILENT_SECONDS,
    UPLOAD,
    AbandonedError,
    Guard,
)
from blankverse_services.gateway.handlers import SERVICE, Handlers

_MAX_JSON_BYTES = 4 * 2**20
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_HEADERS = {
    # The editor writes its own styles. Nothing may come from, or go to, another host.
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "media-src blob:; connect-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


_HEALTH = "/healthz"


class _App:
    def __init__(
        self, config: Config, handlers: Handlers, guard: Guard, is_serving: Callable[[], bool]
    ) -> None:
        self._is_serving, self._origins = is_serving, config.origins
        self._handlers, self._guard, self._has_key = handlers, guard, config.api_key is not None
        self._threads = anyio.CapacityLimiter(2 * guard.capacity)
        # Windows' registry often calls scripts plain text, which a browser refuses to run.
        mimetypes.add_type("text/javascript", ".js")
        page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
        calls = Route("/v1/{method}", self._call, methods=["POST"])
        self._routes = CORSMiddleware(
            Starlette(routes=[calls, Route(_HEALTH, self._health), Mount("/", page)]),
            allow_origins=self._origins,
            allow_methods=["GET", "POST"],
            allow_headers=["authorization"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        app = (
            JSONResponse({"error": refusal, "reason": "FORBIDDEN"}, 403)
            if refusal
            else self._routes
        )
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        """Refuse cross-site requests and DNS rebinding."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        is_own = origin is None or origin.partition("://")[2] == host
        if not (is_own or origin in self._origins or "*" in self._origins):
            return "This site may not call this server. Add it to BLANKVERSE_ALLOWED_ORIGINS."
        try:
            local = is_loopback(URL(f"//{host}").hostname or "")
        except ValueError:
            local = False
        # A load balancer asks for the health by the server's address, which tells nothing private.
        if not (local or self._has_key or request.scope["path"] == _HEALTH):
            return (
                "Without an API key, this server answers only as localhost. Set BLANKVERSE_API_KEY."
            )
        return None

    async def _health(self, request: Request) -> Response:
        if self._is_serving():
            return JSONResponse({"status": "SERVING"})
        return JSONResponse({"status": "NOT_SERVING"}, 503)

    async def _call(self, request: Request) -> Response:
        name = request.path_params["method"]
        if name not in SERVICE.methods_by_name:
            return JSONResponse({"error": "There is no such method.", "reason": "NOT_FOUND"}, 404)
        try:
            async with aclosing(request.stream()) as body:
                # Read here, so that a slow sender holds no slot. An upload has slots of its own.
                content = b"" if name == UPLOAD else await _read_json(body)
                reply = await anyio.to_thread.run_sync(
                    self._answer, name, request, content, body, limiter=self._threads
                )
        except BlankverseError as error:
            status = _STATUSES.get(status_code(error).name, 500)
            return JSONResponse({"error": str(error), "reason": error.reason}, status)
        return JSONResponse(json_fields(reply))

    def _answer(
        self, name: str, request: Request, content: bytes, body: AsyncIterator[bytes]
    ) -> Message:
        authorization = request.headers.get("authorization", "")
        caller = request.client.host if request.client else ""
        with self._guard.call(name, authorization, caller, MAX_CALL_SECONDS):
            if request.headers.get("content-type", "").lower().startswith("multipart/"):
                raise RequestError(
                    "A multipart form is not read. Send the JSON or the audio file itself as the "
                    "body, as `curl --data-binary @FILE` does."
                )
            message = _chunks(body) if name == UPLOAD else _parse(name, content)
            reply: Message = getattr(self._handlers, name)(message)
            return reply


async def _read_json(body: AsyncIterator[bytes]) -> bytes:
    content = bytearray()
    try:
        with anyio.fail_after(SILENT_SECONDS):
            async for chunk in body:
                content += chunk
                if len(content) > _MAX_JSON_BYTES:
                    raise RequestError(
                        f"The request is over {_MAX_JSON_BYTES >> 20} MiB. Split it."
                    )
    except (ClientDisconnect, TimeoutError) as error:
        raise RequestError("The request broke off. Send it again.") from error
    return bytes(content)


def _parse(name: str, content: bytes) -> Message:
    message: Message = getattr(api, SERVICE.methods_by_name[name].input_type.name)()
    try:
        return json_format.Parse(content.decode(json.detect_encoding(content)) or "{}", message)
    except (json_format.ParseError, ValueError) as error:
        cause = str(error).splitlines()[0][:200]
        raise RequestError(f"The body is no {message.DESCRIPTOR.name} in JSON: {cause}") from error


def _chunks(body: AsyncIterator[bytes]) -> Iterator[api.UploadSongRequest]:
    """The body is the file itself."""
    ends = anyio.from_thread.run_sync(anyio.current_time) + MAX_CALL_SECONDS

    async def receive() -> bytes | None:
        with anyio.fail_after(min(SILENT_SECONDS, ends - anyio.current_time())):
            return await anext(body, None)

    try:
        while (chunk := anyio.from_thread.run(receive)) is not None:
            yield api.UploadSongRequest(chunk=chunk)
    except (ClientDisconnect, TimeoutError) as error:
        raise AbandonedError from error


class HttpServer:
    def __init__(
        self, config: Config, handlers: Handlers, guard: Guard, is_serving: Callable[[], bool]
    ) -> None:
        family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        try:
            listener = socket.create_server((config.host, config.http_port), family=family)
        except OSError as error:
            raise ConfigError(
                f"Cannot serve the page on port {config.http_port}: {error.strerror}. Stop what "
                "uses it. Another --port works too, but starts with no songs."
            ) from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = listener.getsockname()[1]
        self.url = f"{'https' if config.tls_key else 'http'}://{config.address(self.port)}"
        settings = uvicorn.Config(
            _App(config, handlers, guard, is_serving),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=8 * guard.capacity,
            timeout_graceful_shutdown=5,
            ssl_certfile=config.tls_certificate,
            ssl_keyfile=config.tls_key,
        )
        self._server = uvicorn.Server(settings)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join()
