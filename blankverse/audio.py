"""Decodes any usual audio or video file to mono samples, a few seconds at a time."""

import io
from collections.abc import Iterator
from itertools import chain, groupby
from typing import IO

import av
import numpy as np
import soxr
from av.container import InputContainer

from blankverse.arrays import Floats
from blankverse.errors import AudioError
from blankverse.features import SAMPLE_RATE

MAX_MINUTES = 60
_SAMPLE_RATES = range(4_000, 384_001)
_CHUNK_SAMPLES = 2**16
_WHOLE = 0.9
"""A file that holds less than this share of what its header states is cut short."""

# Containers that hold their own audio. Playlists, which name other files and URLs, are left out.
_CONTAINERS = "aac,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv"
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}

_NOT_AUDIO = "It is not audio, or is cut short or damaged. Give a whole MP3, M4A, WAV or the like."
_CUT_SHORT = "It is cut short or damaged. Copy or export it again."
_TOO_LONG = f"It is over {MAX_MINUTES} minutes long. Cut out the song first."


def decode(file: IO[bytes]) -> Iterator[Floats]:
    """Chunks at `SAMPLE_RATE`, which together equal `librosa.load`'s result."""
    size = file.seek(0, io.SEEK_END)
    if size == 0:
        raise AudioError("It is empty. Record or export it again.")
    if _ends_early(file, size):
        raise AudioError(_CUT_SHORT)
    file.seek(0)
    try:
        with av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise AudioError("It has no sound track. Give a file with audio.")
            stated_seconds = _stated_seconds(container, size)
            if stated_seconds > MAX_MINUTES * 60:
                raise AudioError(_TOO_LONG)
            seconds = 0.0
            for chunk in _mono_chunks(container):
                seconds += len(chunk) / SAMPLE_RATE
                if seconds > MAX_MINUTES * 60 + 1:
                    raise AudioError(_TOO_LONG)
                yield chunk
    except (av.FFmpegError, ValueError, OSError) as error:
        raise AudioError(_NOT_AUDIO) from error
    if seconds == 0 or seconds < _WHOLE * stated_seconds - 0.2:
        raise AudioError(_CUT_SHORT)


def _mono_chunks(container: InputContainer) -> Iterator[Floats]:
    # Files joined end to end can change their rate or channels on the way.
    for (rate, *_), frames in groupby(
        _frames(container), lambda frame: (frame.rate, frame.layout.name, frame.format.name)
    ):
        if rate not in _SAMPLE_RATES:
            raise AudioError(f"Its sample rate is {rate} Hz. Export it at 44,100 Hz.")
        # FFmpeg only converts to floats: its own downmix and resampling differ from librosa's.
        to_floats = av.AudioResampler(format="fltp", frame_size=_CHUNK_SAMPLES)
        resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        for frame in chain(frames, [None]):
            for chunk in to_floats.resample(frame):
                channels = [
                    np.frombuffer(memoryview(p), np.float32, chunk.samples) for p in chunk.planes
                ]
                yield resampler.resample_chunk(np.mean(channels, axis=0))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            continue  # As a player would. Many bad packets show as a file cut short.
        for frame in frames:
            frame.pts = None
            yield frame


def _stated_seconds(container: InputContainer, size: int) -> float:
    """The length that the header gives, or 0 where it gives none."""
    stream = container.streams.audio[0]
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    else:
        seconds = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    # For a bare MP3 or AAC stream, FFmpeg guesses a length from the size and the first frames.
    bare = container.format.name in ("mp3", "aac")
    return 0 if bare and _WHOLE * seconds * (stream.bit_rate or 0) / 8 <= size else seconds


def _ends_early(file: IO[bytes], size: int) -> bool:
    """Finds a cut in WAV and Ogg, for which FFmpeg states the length of whatever is left."""
    file.seek(0)
    head = file.read(12)
    if head.startswith(b"RIFF") and head.endswith(b"WAVE"):
        stated_size = int.from_bytes(head[4:8], "little")
        # Recorders that stream write a huge size, as they cannot know the real one.
        return size / _WHOLE < stated_size < 0x7FFF0000
    if head.startswith(b"OggS"):
        file.seek(max(0, size - 2**16))
        # A page has 27 bytes of header, the last of which counts the segment sizes that follow.
        page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    return False
