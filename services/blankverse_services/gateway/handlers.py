"""What each call of the API does, for both gRPC and HTTP."""

from collections.abc import Sequence
from typing import Any

import msgspec
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from blankverse.audio.tag_model import STYLES
from blankverse.errors import AudioError, BlankverseError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import Softmax
from blankverse.request import Section, SongId
from blankverse.rpc import status, wire
from blankverse.text.chordpro import with_inline_chords
from blankverse.v1 import blankverse_pb2 as api
from blankverse_services import deadline
from blankverse_services.gateway import completions, targets
from blankverse_services.gateway.calls import StoredUpload
from blankverse_services.gateway.models import Models
from blankverse_services.retry import poll
from blankverse_services.songs.store import SongState, SongStore
from blankverse_services.songs.uploads import not_stored

_MAX_WAIT_SECONDS = 60.0
_POLL_SECONDS = 0.05


class Handlers:
    """The methods with capitals are named as in the `.proto` file."""

    def __init__(self, models: Models, songs: SongStore) -> None:
        self._models, self._songs = models, songs

    def complete(self, messages: Sequence[Message]) -> list[Message | BlankverseError]:
        with self._models.pinned() as completer:
            return completions.answer(messages, completer)

    def FindTarget(self, message: api.FindTargetRequest) -> api.FindTargetResponse:
        with self._models.pinned() as completer:
            return targets.answer(message, completer.bundle.words)

    def FindRhymes(self, message: api.FindRhymesRequest) -> api.Rhymes:
        options = wire.given_fields(message)
        with self._models.pinned() as completer:
            found = completer.rhymes(options.pop("word", ""), **options)
        return api.Rhymes(**msgspec.to_builtins(found))

    def check_audio(self, message: None) -> Empty:
        """Without an audio part, an upload fails before anything is sent."""
        with self._models.pinned() as completer:
            _ = completer.bundle.audio
        return Empty()

    def UploadSong(self, upload: StoredUpload) -> api.Song:
        with self._models.pinned() as completer:
            bundle = completer.bundle
        try:
            return _song(upload.song_id, self._songs.add(upload.song_id, upload.path, bundle))
        except OSError as error:
            raise not_stored(error) from error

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
        with self._models.pinned() as completer:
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


def _song(song_id: str, state: SongState) -> api.Song:
    if state.failure is not None:
        failure = status.to_message(AudioError(state.failure))
        return api.Song(id=song_id, state=api.Song.FAILED, failure=failure)
    progress = api.Song.PENDING if state.pending else api.Song.READY
    return api.Song(id=song_id, state=progress, length=wire.duration(state.seconds))
