"""What each call of the API does, for both gRPC and HTTP."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from blankverse.audio.tag_model import STYLES
from blankverse.errors import AudioError, BlankverseError, RequestError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import Softmax
from blankverse.request import Request, Section, SongId
from blankverse.rpc import status, wire
from blankverse.text.chordpro import with_inline_chords
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services import deadline
from blankverse_services.gateway import compute_lock, targets
from blankverse_services.gateway.models import Models
from blankverse_services.retry import poll
from blankverse_services.songs.store import SongState, SongStore
from blankverse_services.songs.uploads import received

SERVICE = api.DESCRIPTOR.services_by_name["Blankverse"]
_MAX_WAIT_SECONDS = 60.0
_POLL_SECONDS = 0.05
_LINES_AT_ONCE = 64
"""A large batch is answered in pieces, so that other calls can run in between."""


class Handlers:
    """The methods are named as in the `.proto` file."""

    def __init__(self, models: Models, songs: SongStore, uploads: Path, max_megabytes: int) -> None:
        self._models = models
        self._songs = songs
        self._uploads = uploads
        self._max_megabytes = max_megabytes

    def Complete(self, message: api.CompleteRequest) -> api.CompleteResponse:
        with self._models.pinned(message.phrases) as completer:
            return wire.completion_message(completer.answer(wire.read_request(message)))

    def BatchComplete(self, message: api.BatchCompleteRequest) -> api.BatchCompleteResponse:
        too_many = RequestError(f"A batch holds at most {wire.MAX_BATCH_BLANKS} blanks. Split it.")
        if len(message.requests) > wire.MAX_BATCH_BLANKS:
            raise too_many
        requests = [_request_or_error(request) for request in message.requests]
        good = [request for request in requests if isinstance(request, Request)]
        if sum(map(wire.batch_share, good)) > wire.MAX_BATCH_BLANKS:
            raise too_many
        with self._models.pinned(any(request.phrases for request in good)) as completer:
            replies = [
                reply
                for first in range(0, len(requests), _LINES_AT_ONCE)
                for reply in completer.complete_parsed(requests[first : first + _LINES_AT_ONCE])
            ]
        response = api.BatchCompleteResponse()
        for reply in replies:
            if isinstance(reply, BlankverseError):
                response.results.add(error=status.to_message(reply))
            else:
                response.results.add(completion=wire.completion_message(reply))
        return response

    def FindTarget(self, message: api.FindTargetRequest) -> api.FindTargetResponse:
        with self._models.pinned() as completer:
            return targets.answer(message, completer.bundle.words)

    def FindRhymes(self, message: api.FindRhymesRequest) -> api.Rhymes:
        options = wire.given_fields(message)
        with self._models.pinned() as completer:
            found = completer.rhymes(options.pop("word", ""), **options)
        return api.Rhymes(**msgspec.to_builtins(found))

    def UploadSong(self, messages: Iterable[api.UploadSongRequest]) -> api.Song:
        with self._models.pinned() as completer:
            bundle = completer.bundle
        bundle.audio  # noqa: B018 - Without an audio part, this fails before anything is sent.
        chunks = (message.chunk for message in messages)
        with received(chunks, self._uploads, self._max_megabytes) as (song_id, upload):
            return _song(song_id, self._songs.add(song_id, upload, bundle))

    def GetSong(self, message: api.GetSongRequest) -> api.Song:
        fields = wire.given_fields(message)

        def settled() -> bool:
            pending = self._songs.state(message.id).pending
            return not pending or deadline.seconds_left() < 2 * _POLL_SECONDS

        if wait := min(fields.get("wait", 0), _MAX_WAIT_SECONDS):
            poll(settled, wait, _POLL_SECONDS)
        song = _song(message.id, self._songs.state(message.id))
        if song.state != api.Song.READY:
            return song
        section = {name: fields[name] for name in Section._fields if name in fields}
        with self._models.pinned() as completer:
            song_id, heard = SongId(message.id), dict[str, Any]()
            if _has_tagger(completer.bundle):
                heard["tags"] = completer.tags(song_id, **section)
            if n := message.favoured_words:
                words = completer.listen(song_id, n=n, explicit=message.explicit, **section)
                heard |= {"favoured_words": words, "model": completer.bundle.fingerprint}
        song.MergeFrom(api.Song(**msgspec.to_builtins(heard)))
        return song

    def DeleteSong(self, message: api.DeleteSongRequest) -> api.DeleteSongResponse:
        self._songs.delete(message.id)
        return api.DeleteSongResponse()

    def AnalyzeSheet(self, message: api.AnalyzeSheetRequest) -> api.AnalyzeSheetResponse:
        # A songbook takes seconds, for which no other call should wait.
        with self._models.pinned() as completer, compute_lock.released():
            sheets = completer.analyze_sheet(message.text, key=message.key or None)
            chordpro = with_inline_chords(message.text) if message.as_chordpro else None
        return api.AnalyzeSheetResponse(sheets=msgspec.to_builtins(sheets), chordpro=chordpro)

    def FindNeighbours(self, message: api.FindNeighboursRequest) -> api.Neighbours:
        options = wire.given_fields(message)
        with self._models.pinned() as completer:
            found = completer.near(options.pop("query", ""), **options)
        return api.Neighbours(**msgspec.to_builtins(found))

    def GetModel(self, message: api.GetModelRequest) -> api.Model:
        with self._models.pinned() as completer:
            bundle, ranking = completer.bundle, completer.bundle.words.ranking
        return api.Model(
            fingerprint=bundle.fingerprint,
            ranking=str(ranking.__struct_config__.tag),
            default_surprise=ranking.surprise if isinstance(ranking, Softmax) else None,
            words=len(bundle.words),
            has_transformer=bundle.transformer is not None,
            hears_audio=bundle.manifest.audio is not None,
            knows_chords=bundle.manifest.chords is not None,
            styles=STYLES if _has_tagger(bundle) else [],
        )


def _has_tagger(bundle: Bundle) -> bool:
    return bundle.manifest.audio is not None and bundle.manifest.audio.kind == "tags"


def _request_or_error(message: api.CompleteRequest) -> Request | BlankverseError:
    try:
        return wire.read_request(message)
    except BlankverseError as error:
        return error


def _song(song_id: str, state: SongState) -> api.Song:
    if state.failure is not None:
        failure = status.to_message(AudioError(state.failure))
        return api.Song(id=song_id, state=api.Song.FAILED, failure=failure)
    progress = api.Song.PENDING if state.pending else api.Song.READY
    return api.Song(id=song_id, state=progress, length=wire.duration(state.seconds))
