"""Serves the page, and the same handlers as JSON: `POST /v1/METHOD` with the request message."""

import asyncio
import json
import mimetypes
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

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
from blankverse_services.config import Config, ConfigError, is_loopback
from blankverse_services.gateway.batcher import Batcher
from blankverse_services.gateway.calls import SERVICE, UPLOAD, Call, request_type
from blankverse_services.gateway.guard import SILENT_SECONDS, AbandonedError, Guard
from blankverse_services.gateway.uploads import Uploads

_MAX_JSON_BYTES = 4 * 2**20
_QUICK_JSON_BYTES = 2**15
"""A longer body is parsed on a thread, so that the event loop stays free."""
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


class App:
    def __init__(
        self,
        config: Config,
        guard: Guard,
        batcher: Batcher,
        uploads: Uploads,
        is_serving: Callable[[], bool],
    ) -> None:
        self._guard, self._batcher, self._uploads = guard, batcher, uploads
        self._is_serving, self._origins = is_serving, config.origins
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
        if not (local or self._guard.has_key or request.scope["path"] == _HEALTH):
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
                reply = await self._answer(name, request, content, body)
        except BlankverseError as error:
            status = _STATUSES.get(status_code(error).name, 500)
            return JSONResponse({"error": str(error), "reason": error.reason}, status)
        return Response(reply, media_type="application/json")

    async def _answer(
        self, name: str, request: Request, content: bytes, body: AsyncIterator[bytes]
    ) -> bytes:
        authorization = request.headers.get("authorization", "")
        caller = request.client.host if request.client else ""
        with self._guard.call(name, authorization, caller) as ends_at:
            if request.headers.get("content-type", "").lower().startswith("multipart/"):
                raise RequestError(
                    "A multipart form is not read. Send the JSON or the audio file itself as the "
                    "body, as `curl --data-binary @FILE` does."
                )
            call = Call(name, None, ends_at, as_json=True)
            if name == UPLOAD:
                return await self._uploads.answer(call, _chunks(body, ends_at))
            if len(content) > _QUICK_JSON_BYTES:
                message = await asyncio.to_thread(_parse, name, content)
            else:
                message = _parse(name, content)
            return await self._answer_until_disconnect(call._replace(message=message), request)

    async def _answer_until_disconnect(self, call: Call, request: Request) -> bytes:
        """Once a request's body is read, its only further message is that the caller has gone."""
        answer = asyncio.create_task(self._batcher.answer(call))
        gone = asyncio.ensure_future(request.receive())
        gone.add_done_callback(lambda _: answer.cancel())
        try:
            return await answer
        except asyncio.CancelledError:
            if gone.done():
                raise AbandonedError from None
            raise
        finally:
            gone.cancel()


async def _read_json(body: AsyncIterator[bytes]) -> bytes:
    content = bytearray()
    try:
        async with asyncio.timeout(SILENT_SECONDS):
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
    message: Message = request_type(name)()
    try:
        return json_format.Parse(content.decode(json.detect_encoding(content)) or "{}", message)
    except (json_format.ParseError, ValueError) as error:
        cause = str(error).splitlines()[0][:200]
        raise RequestError(f"The body is no {message.DESCRIPTOR.name} in JSON: {cause}") from error


async def _chunks(body: AsyncIterator[bytes], ends_at: float) -> AsyncIterator[bytes]:
    """The body is the file itself."""

    async def receive() -> bytes | None:
        try:
            async with asyncio.timeout(min(SILENT_SECONDS, ends_at - time.monotonic())):
                return await anext(body, None)
        except (ClientDisconnect, TimeoutError) as error:
            raise AbandonedError from error

    while (chunk := await receive()) is not None:
        yield chunk


class HttpServer:
    """It is made and used on the event loop."""

    def __init__(self, config: Config, app: App) -> None:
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
            app,
            http="h11",  # Unlike httptools, it limits the size of headers.
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=8 * config.most_calls,
            timeout_graceful_shutdown=5,
            ssl_certfile=config.tls_certificate,
            ssl_keyfile=config.tls_key,
        )
        self._server = uvicorn.Server(settings)
        self._serving = asyncio.create_task(self._server.serve([listener]))

    async def stop(self) -> None:
        self._server.should_exit = True
        await self._serving
