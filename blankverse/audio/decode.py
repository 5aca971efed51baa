"""Decodes any usual audio or video file to mono samples, a few seconds at a time."""

import io
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import IO

import av
import numpy as np
import soxr
from av.container import InputContainer

from blankverse.arrays import Floats
from blankverse.audio.features import SAMPLE_RATE
from blankverse.errors import AudioError

MAX_MINUTES = 60
_SAMPLE_RATES = range(4_000, 384_001)
_CHUNK_SAMPLES = 2**16
_INVERTED_CORRELATION = -0.5
"""A channel that correlates with the loudest one less than this has its polarity inverted."""
_MIN_SHARE = 0.9
"""A file is truncated if it holds less than this share of what its header states."""

# Containers that hold their own audio. Playlists, which name other files and URLs, are left out.
_CONTAINERS = "aac,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv"
_CONTAINER_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
# FFmpeg decodes each picture as it opens a file, and a few bytes of cover art can fill gigabytes.
_CODEC_OPTIONS = {"max_pixels": "1"}

_NOT_AUDIO = "It is not audio, or is cut short or damaged. Give a whole MP3, M4A, WAV or the like."
_CUT_SHORT = "It is cut short or damaged. Copy or export it again."
_TOO_LONG = f"It is over {MAX_MINUTES} minutes long. Cut out the song first."


def decode(file: IO[bytes]) -> Iterator[Floats]:
    """Chunks at `SAMPLE_RATE`, which equal `librosa.load`'s result for all but stereo Opus."""
    size = file.seek(0, io.SEEK_END)
    if size == 0:
        raise AudioError("It is empty. Record or export it again.")
    if _ends_early(file, size):
        raise AudioError(_CUT_SHORT)
    try:
        with _open(file) as container:
            if _runs_too_long(container):
                raise AudioError(_TOO_LONG)
        with _open(file) as container:
            seconds, stated_seconds = 0.0, _stated_seconds(container, size)
            for chunk in _mono_chunks(container):
                seconds += len(chunk) / SAMPLE_RATE
                if seconds > MAX_MINUTES * 60 + 1:  # Headers and packets may both be wrong.
                    raise AudioError(_TOO_LONG)
                yield chunk
    except (av.FFmpegError, ValueError, OSError) as error:
        raise AudioError(_NOT_AUDIO) from error
    if seconds == 0 or seconds < _MIN_SHARE * stated_seconds - 0.2:
        raise AudioError(_CUT_SHORT)


def _open(file: IO[bytes]) -> InputContainer:
    file.seek(0)
    container = av.open(
        file,
        "r",
        options=_CODEC_OPTIONS,
        container_options=_CONTAINER_OPTIONS,
    )
    if not container.streams.audio:
        container.close()
        raise AudioError("It has no sound track. Give a file with audio.")
    if not container.streams.audio[0].codec_context:
        container.close()
        raise AudioError("Its codec is unknown. Export it as MP3, M4A, WAV or the like.")
    return container


def _runs_too_long(container: InputContainer) -> bool:
    """Where the length is unknown or may be a bad guess, adds up packets without decoding them."""
    if 0 < _seconds(container) <= MAX_MINUTES * 60:
        return False
    stream = container.streams.audio[0]
    most = MAX_MINUTES * 60 / float(stream.time_base or 1)
    return any(end > most for end in accumulate(p.duration or 0 for p in container.demux(stream)))


def _mono_chunks(container: InputContainer) -> Iterator[Floats]:
    # Files joined end to end can change their rate or channels on the way.
    for (rate, *_), frames in groupby(
        _frames(container), lambda frame: (frame.rate, frame.layout.name, frame.format.name)
    ):
        if rate not in _SAMPLE_RATES:
            raise AudioError(f"Its sample rate is {rate} Hz. Export it at 44,100 Hz.")
        # FFmpeg only converts to floats: its own downmix and resampling differ from librosa's.
        to_floats = av.AudioResampler(format="fltp")
        resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        for frame in _joined(frames):
            yield from (resampler.resample_chunk(_mono(each)) for each in to_floats.resample(frame))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """A codec's frames are so short that handling each would take longer than decoding it."""
    waiting = av.AudioFifo()
    for frame in frames:
        waiting.write(frame)
        while chunk := waiting.read(_CHUNK_SAMPLES):
            yield chunk
    if rest := waiting.read():
        yield rest


def _mono(frame: av.AudioFrame) -> Floats:
    channels = [np.frombuffer(memoryview(p), np.float32, frame.samples) for p in frame.planes]
    with np.errstate(over="ignore", invalid="ignore"):  # `extract` refuses NaN and infinity.
        first, *others = _in_phase(channels)
        mono: Floats = sum(others, first) / np.float32(len(channels))
    return mono


def _in_phase(channels: list[Floats]) -> Iterator[Floats]:
    """Flip any inverted channel, as from a miswired cable. It would cancel the others in a mix."""
    if len(channels) == 1:
        yield from channels
        return
    # Unlike `dot`, `einsum` starts no BLAS threads, which would cost more than they save.
    norms = [np.sqrt(np.einsum("i,i", channel, channel)) for channel in channels]
    loudest = int(np.argmax(norms))
    for channel, norm in zip(channels, norms, strict=True):
        product = np.einsum("i,i", channel, channels[loudest])
        yield -channel if product < _INVERTED_CORRELATION * norm * norms[loudest] else channel


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    stream = container.streams.audio[0]
    if stream.codec_context.codec.canonical_name == "opus":
        # An inverted channel's treble would cancel in a downmix (RFC 8251, section 10).
        stream.codec_context.options |= {"apply_phase_inv": "0"}
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            continue  # Players skip these too. If many are bad, the file counts as truncated.
        for frame in frames:
            frame.pts = None
            yield frame


def _seconds(container: InputContainer) -> float:
    """The length that FFmpeg read or guessed, or 0 where it did neither."""
    stream = container.streams.audio[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0


def _stated_seconds(container: InputContainer, size: int) -> float:
    """The length that the header gives, or 0 where it gives none."""
    stream, seconds = container.streams.audio[0], _seconds(container)
    # For a bare MP3 or AAC stream, FFmpeg guesses a length from the size and the first frames.
    bare = container.format.name in ("mp3", "aac")
    stated_bytes = seconds * (stream.codec_context.bit_rate or 0) / 8
    return 0 if bare and _MIN_SHARE * stated_bytes <= size else seconds


def _ends_early(file: IO[bytes], size: int) -> bool:
    """Detect truncated WAV and Ogg files. FFmpeg reports only the length of what is left."""
    file.seek(0)
    head = file.read(12)
    if head.startswith(b"RIFF") and head.endswith(b"WAVE"):
        stated_size = int.from_bytes(head[4:8], "little")
        # Recorders that stream write a huge size, as they cannot know the real one.
        return size / _MIN_SHARE < stated_size < 0x7FFF0000
    if head.startswith(b"OggS"):
        file.seek(max(0, size - 2**16))
        # A page has 27 bytes of header, the last of which counts the segment sizes that follow.
        page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    return False
