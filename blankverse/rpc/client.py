"""A `Completer` whose model is on a server."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, Self

import grpc
from msgspec.structs import replace

from blankverse.audio.recording import Recording, naming_errors
from blankverse.errors import BlankverseError, DeadlineError, FileError, SongNotFoundError
from blankverse.finder import WordFinder
from blankverse.messages import AnalyzedSheet, Completion, Neighbours, Rhymes, Suggestion, Tag
from blankverse.request import Audio, Request, Section, SongId, check_options, plain_audio
from blankverse.rpc import status, wire
from blankverse.v1 import blankverse_pb2 as api
from blankverse.v1.blankverse_pb2_grpc import BlankverseStub

_CHUNK_BYTES = 2**20
_SONG_SECONDS = 600.0
"""The timeout of an upload, and again of its featurizing."""
_POLL_SECONDS = 20.0


class Client(WordFinder):
    """Takes audio as `Completer` does, and uploads it whenever the server does not hold it."""

    def __init__(
        self,
        server: str,
        *,
        api_key: str | None = None,
        trusted_certificate: str | os.PathLike[str] | None = None,
        timeout: float = 30.0,
    ) -> None:
        """`server` is `HOST:PORT`, or `https://HOST:PORT` for TLS.

        The key and the certificate default to `BLANKVERSE_API_KEY` and `BLANKVERSE_TLS_CA`.
        """
        self._server = server
        self._timeout = timeout
        api_key = api_key or os.environ.get("BLANKVERSE_API_KEY")
        self._metadata = (("authorization", f"Bearer {api_key}"),) if api_key else ()
        self._channel = _channel(server, trusted_certificate or os.environ.get("BLANKVERSE_TLS_CA"))
        self._stub = BlankverseStub(self._channel)
        self._file_id = lru_cache(maxsize=256)(Recording.song_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def complete_many(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        return [reply for batch in _batches(requests) for reply in self._complete_batch(batch)]

    def _listen(
        self, song: Audio | SongId, section: Section, n: int, explicit: bool
    ) -> list[Suggestion]:
        words = self._described(song, section, n, explicit).favoured_words
        return [wire.read(word, Suggestion) for word in words]

    def _tags(self, song: Audio | SongId, section: Section) -> list[Tag]:
        return [wire.read(tag, Tag) for tag in self._described(song, section, 0, False).tags]

    def _described(
        self, song: Audio | SongId, section: Section, n: int, explicit: bool
    ) -> api.Song:
        message = api.GetSongRequest(
            id=song.value if isinstance(song, SongId) else self.upload(song),
            favoured_words=n,
            start=wire.duration(section.start),
            duration=wire.duration(section.duration),
            explicit=explicit,
        )
        with naming_errors(song.value if isinstance(song, SongId) else song):
            described: api.Song = self._call(self._stub.GetSong, message)
        return described

    def _rhymes(self, word: str, n: int, explicit: bool) -> Rhymes:
        message = api.FindRhymesRequest(word=word, n=n, explicit=explicit)
        return wire.read(self._call(self._stub.FindRhymes, message), Rhymes)

    def analyze_sheet(self, text: str, *, key: str | None = None) -> list[AnalyzedSheet]:
        message = api.AnalyzeSheetRequest(text=wire.encodable(text), key=key)
        sheets = self._call(self._stub.AnalyzeSheet, message).sheets
        return [wire.read(sheet, AnalyzedSheet) for sheet in sheets]

    def near(self, query: str, *, key: str | None = None, n: int = 10) -> Neighbours:
        check_options(n=n)
        message = api.FindNeighboursRequest(query=wire.encodable(query), key=key, n=n)
        return wire.read(self._call(self._stub.FindNeighbours, message), Neighbours)

    def upload(self, audio: Audio | IO[bytes]) -> str:
        """The song's id, once it is ready. Nothing is sent if the server holds it already."""
        source: Audio = plain_audio(audio)
        with naming_errors(source):
            recording = Recording.of(source)
            try:
                song = self.song(self._song_id(recording))
            except SongNotFoundError:
                song = api.Song()
            if song.state not in (api.Song.PENDING, api.Song.READY):
                with recording.open() as file:
                    chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
                    messages = (api.UploadSongRequest(chunk=chunk) for chunk in chunks)
                    song = self._call(self._stub.UploadSong, messages, _SONG_SECONDS)
            give_up = time.monotonic() + _SONG_SECONDS
            while song.state == api.Song.PENDING:
                if time.monotonic() > give_up:
                    raise DeadlineError("The server has not featurized the song yet. Try later.")
                song = self.song(song.id, wait=_POLL_SECONDS)
            if song.state == api.Song.FAILED:
                raise status.from_message(song.failure)
            return song.id

    def song(self, song_id: str, *, wait: float = 0.0) -> api.Song:
        message = api.GetSongRequest(id=song_id, wait=wire.duration(wait))
        return self._call(self._stub.GetSong, message, wait + self._timeout)

    def delete_song(self, song_id: str) -> None:
        self._call(self._stub.DeleteSong, api.DeleteSongRequest(id=song_id))

    def model(self) -> api.Model:
        return self._call(self._stub.GetModel, api.GetModelRequest())

    def _song_id(self, recording: Recording) -> str:
        return self._file_id(recording) if recording.is_file else recording.song_id()

    def _identify(self, audio: Audio) -> str:
        with naming_errors(audio):
            return self._song_id(Recording.of(audio))

    def _complete_batch(self, requests: Sequence[Request]) -> list[Completion | BlankverseError]:
        """Assume that the server holds each song. Upload and retry only where a request fails."""
        replies = self._ask(requests, self._identify)
        failed = [
            number
            for number, (request, reply) in enumerate(zip(requests, replies, strict=True))
            if isinstance(reply, BlankverseError) and (request.audio, request.blend) != (None, None)
        ]
        retried = self._ask([requests[number] for number in failed], self.upload)
        for number, reply in zip(failed, retried, strict=True):
            replies[number] = reply
        return replies

    def _ask(
        self, requests: Sequence[Request], identify: Callable[[Audio], str]
    ) -> list[Completion | BlankverseError]:
        ids: dict[Audio, str | BlankverseError] = {}
        for audio in {audio for r in requests for audio in (r.audio, r.blend) if audio is not None}:
            try:
                ids[audio] = identify(audio)
            except BlankverseError as error:
                ids[audio] = error
        ready = [_with_ids(request, ids) for request in requests]
        messages = [wire.request_message(each) for each in ready if isinstance(each, Request)]
        batch = api.BatchCompleteRequest(requests=messages)
        results = iter(self._call(self._stub.BatchComplete, batch).results if messages else ())
        return [_read(next(results)) if isinstance(each, Request) else each for each in ready]

    def _call[Reply](
        self, method: Callable[..., Reply], message: Any, timeout: float = 0.0
    ) -> Reply:
        try:
            return method(message, timeout=timeout or self._timeout, metadata=self._metadata)
        except grpc.RpcError as failure:
            raise status.from_rpc_error(failure, self._server) from None


def _with_ids(
    request: Request, ids: dict[Audio, str | BlankverseError]
) -> Request | BlankverseError:
    for name, id_name in (("audio", "song_id"), ("blend", "blend_song_id")):
        if (audio := getattr(request, name)) is not None:
            if isinstance(song_id := ids[audio], BlankverseError):
                return song_id
            request = replace(request, **{name: None, id_name: song_id})
    return request


def _read(result: api.BatchResult) -> Completion | BlankverseError:
    if result.HasField("error"):
        return status.from_message(result.error)
    return wire.read(result.completion, Completion)


def _batches(requests: Sequence[Request]) -> Iterator[Sequence[Request]]:
    first, blanks = 0, 0.0
    for number, share in enumerate(map(wire.batch_share, requests)):
        if (blanks := blanks + share) > wire.MAX_BATCH_BLANKS:
            yield requests[first:number]
            first, blanks = number, share
    yield requests[first:]


def _channel(server: str, certificate: str | os.PathLike[str] | None) -> grpc.Channel:
    # After an outage, gRPC would by default wait up to two minutes before it tried again.
    options = [("grpc.max_reconnect_backoff_ms", 1000), ("grpc.max_receive_message_length", 2**26)]
    if not server.startswith("https://"):
        return grpc.insecure_channel(server.removeprefix("http://"), options)
    try:
        roots = Path(certificate).read_bytes() if certificate else None
    except OSError as error:
        raise FileError(f"Cannot read {certificate}: {error.strerror}. Check the path.") from error
    credentials = grpc.ssl_channel_credentials(roots)
    return grpc.secure_channel(server.removeprefix("https://"), credentials, options)
