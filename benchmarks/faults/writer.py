"""A writer at the stack: many lines, new songs, and every reply checked against the library's."""

import http.client
import random
import tempfile
import wave
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import grpc
import msgspec
import numpy as np
from google.protobuf import json_format
from msgspec.structs import replace

from benchmarks.faults.checks import eventually, is_same, require
from blankverse import Completer, Request
from blankverse.audio.recording import Recording
from blankverse.errors import SongNotFoundError, UnavailableError
from blankverse.messages import Completion
from blankverse.rpc import status, wire
from blankverse.rpc.client import Client
from blankverse.v1 import blankverse_pb2 as api
from blankverse.v1.blankverse_pb2_grpc import BlankverseStub
from deploy.native import Stack

_RATE = 8000
_TIMEOUT_SECONDS = 60
_LINES = (
    "The ___ in my {}",
    "I gave you my {} and my ___",
    "___ like a {} in the ___",
    "Her {} is",
)
_SOUNDS: tuple[dict[str, Any], ...] = (
    {},
    {},
    {"rhyme": "rain"},
    {"sung_rhyme": "light"},
    {"syllables": 2},
)
_REQUESTS = 500
"""Few enough that the library's replies can be kept, and too many for the stack's caches."""
_FAST_SHARE, _PHRASE_SHARE = 0.3, 0.03


def write_song(folder: Path, seconds: int = 5) -> Path:
    """Tones and noise that no other song has."""
    rng = np.random.default_rng()
    phases = np.outer(rng.uniform(100, 3000, 3), np.arange(_RATE) * 2 * np.pi / _RATE)
    second = 0.2 * np.sin(phases).sum(axis=0) + rng.normal(0, rng.uniform(0, 0.05), _RATE)
    with (
        tempfile.NamedTemporaryFile(dir=folder, suffix=".wav", delete=False) as file,
        wave.open(file, "wb") as sound,
    ):
        sound.setparams((1, 2, _RATE, 0, "NONE", ""))
        sound.writeframes((second * 2**15).astype("<i2").tobytes() * seconds)
    return Path(file.name)


class Writer:
    """Unlike `Client`, it never uploads a song twice, which would hide a loss."""

    def __init__(self, stack: Stack, library: Completer, folder: Path) -> None:
        self.stack, self.library, self.folder = stack, library, folder
        self.libraries = {library.bundle.fingerprint: library}
        """For each model that may be in service."""
        self.requests = [self._request() for _ in range(_REQUESTS)]
        self.expected = lru_cache(8 * _REQUESTS)(
            lambda model, request: self.libraries[model].answer(request)
        )
        self._address, self._http_port = (
            f"127.0.0.1:{stack.config.grpc_port}",
            stack.config.http_port,
        )
        backoff = [("grpc.max_reconnect_backoff_ms", 500)]
        self.stub = BlankverseStub(grpc.insecure_channel(self._address, backoff))
        self._client = Client(self._address)
        self._senders = (self._over_grpc, self._over_http, self._in_a_batch)

    def line(self) -> str:
        return random.choice(_LINES).format(
            random.choice(self.library.bundle.lstm_words.spellings[:5000])
        )

    def _request(self) -> Request:
        before = "\n".join(self.line().replace("___", "night") for _ in range(3))
        fast, phrases = (random.random() < share for share in (_FAST_SHARE, _PHRASE_SHARE))
        options = {"before": before, "fast": fast, "phrases": phrases, **random.choice(_SOUNDS)}
        return Request(self.line(), **options)

    def upload(self, seconds: int = 5) -> Path:
        """Returns once the stack has accepted a new song."""
        song = write_song(self.folder, seconds)
        chunks = iter([api.UploadSongRequest(chunk=song.read_bytes())])
        with self._calling():
            self.stub.UploadSong(chunks, timeout=_TIMEOUT_SECONDS)
        return song

    def is_ready(self, song: Path) -> bool:
        try:
            found = self._client.song(Recording.of(song).song_id())
        except SongNotFoundError:
            found = api.Song(state=api.Song.FAILED)
        require(
            found.state != api.Song.FAILED, f"no accepted upload is lost {found.failure}".strip()
        )
        return found.state == api.Song.READY

    def waits_for(self, song: Path) -> None:
        """Waits until an accepted song is ready, and steers a line as it should."""
        eventually(lambda: self.is_ready(song), "an accepted upload ends ready")
        eventually(lambda: self.complete(song), "lines are completed")

    def delete(self, song: Path) -> None:
        self._client.delete_song(Recording.of(song).song_id())

    def complete(self, song: Path | None = None, start: float = 0.0) -> Completion:
        request = replace(random.choice(self.requests), audio=song, start=start)
        by_id = replace(request, audio=None, song_id=song and Recording.of(song).song_id())
        send: Callable[[api.CompleteRequest], api.CompleteResponse] = random.choice(self._senders)
        with self._calling():
            reply = wire.read(send(wire.request_message(by_id)), Completion)
        expected = self.expected(reply.model, request)
        require(is_same(reply, expected), f"no reply is wrong ({request})")
        return reply

    def _over_grpc(self, message: api.CompleteRequest) -> api.CompleteResponse:
        return self.stub.Complete(message, timeout=_TIMEOUT_SECONDS)

    def _in_a_batch(self, message: api.CompleteRequest) -> api.CompleteResponse:
        batch = api.BatchCompleteRequest(requests=[api.CompleteRequest(line=self.line()), message])
        result = self.stub.BatchComplete(batch, timeout=_TIMEOUT_SECONDS).results[1]
        if result.HasField("error"):
            raise status.from_message(result.error)
        return result.completion

    def _over_http(self, message: api.CompleteRequest) -> api.CompleteResponse:
        link = http.client.HTTPConnection("127.0.0.1", self._http_port, _TIMEOUT_SECONDS)
        try:
            with closing(link):
                link.request("POST", "/v1/Complete", json_format.MessageToJson(message))
                body = (reply := link.getresponse()).read()
        except (ConnectionError, http.client.HTTPException) as error:
            raise UnavailableError("The gateway is down.") from error
        if reply.status != http.client.OK:
            failure = msgspec.json.decode(body)
            raise status.from_message(api.Error(reason=failure["reason"], message=failure["error"]))
        return json_format.Parse(body, api.CompleteResponse())

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failure:
            raise status.from_rpc_error(failure, self._address) from None
