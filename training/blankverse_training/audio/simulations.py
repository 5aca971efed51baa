"""Makes a recording sound like what writers bring: a phone memo, a backing track or a copy."""

import io
from pathlib import Path

import av
import numpy as np
from scipy import signal

from blankverse.arrays import Floats
from blankverse.audio.decode import decode
from blankverse.audio.features import SAMPLE_RATE

_MOST_SAMPLES = 30 * SAMPLE_RATE
_FFT_SAMPLES, _BASS_BINS = 2048, 10
_SIMILAR_FRAMES, _FRAMES_APART = 12, 43
_VOICE_WEIGHT = 2


def phone_memo(path: Path, seed: int) -> bytes:
    """Its middle: reverberant, noisy, band-limited and at a low bit rate, by random amounts."""
    samples, rng = _middle(path), np.random.default_rng(seed)
    heard = samples + _reverberation(samples, rng.uniform(0.2, 0.8), rng)
    rumble = signal.lfilter([1], [1, -0.8], rng.standard_normal(len(heard)))
    heard += rumble * heard.std() / rumble.std() * 10 ** (-rng.uniform(15, 30) / 20)
    band = rng.uniform(100, 300), rng.uniform(4000, 8000)
    heard = signal.sosfilt(signal.butter(3, band, "bandpass", fs=SAMPLE_RATE, output="sos"), heard)
    heard *= 0.5 / max(np.abs(heard).max(), 1e-9)
    kilobits = int(rng.choice([16, 24, 32]))
    return encoded(heard[None].astype(np.float32), SAMPLE_RATE, "ogg", "libopus", kilobits)


def backing_track(path: Path) -> bytes:
    """Its middle, with the voice turned down by REPET-SIM (Rafii and Pardo, 2012).

    The band repeats more than the voice does. So the median of the frames that are most like a
    frame, two seconds or more away, is taken for the band.
    """
    samples = _middle(path)
    samples = np.pad(samples, (0, max(0, _FFT_SAMPLES - len(samples))))
    spectra = signal.stft(samples, nperseg=_FFT_SAMPLES)[2].T
    magnitudes, frames = np.abs(spectra), np.arange(len(spectra))
    units = magnitudes / (np.linalg.norm(magnitudes, axis=1, keepdims=True) + 1e-9)
    likeness = np.where(abs(frames[:, None] - frames) < _FRAMES_APART, -1, units @ units.T)
    similar = magnitudes[np.argsort(-likeness, axis=1)[:, :_SIMILAR_FRAMES]]
    band = np.minimum(magnitudes, np.median(similar, axis=1))
    mask = band**2 / (band**2 + (_VOICE_WEIGHT * (magnitudes - band)) ** 2 + 1e-18)
    mask[:, :_BASS_BINS] = 1
    heard = signal.istft((spectra * mask).T, nperseg=_FFT_SAMPLES)[1]
    return encoded(heard[None].astype(np.float32), SAMPLE_RATE, "wav", "pcm_f32le")


def excerpt(path: Path) -> bytes:
    """Its middle, as it is."""
    return encoded(_middle(path)[None], SAMPLE_RATE, "wav", "pcm_f32le")


def lossy_copy(path: Path, seed: int) -> bytes:
    """Its middle, in stereo at a low bit rate, which leaks the side channel into a downmix."""
    mid, rng = _middle(path), np.random.default_rng(seed)
    side = _reverberation(mid, rng.uniform(0.05, 0.5), rng)
    stereo = (np.stack([mid + side, mid - side]) / 2).astype(np.float32)
    return encoded(stereo, SAMPLE_RATE, "ogg", "libopus", 48)


def _reverberation(samples: Floats, seconds: float, rng: np.random.Generator) -> Floats:
    """At a random level. It falls by 60 dB in so many seconds."""
    decay = 10 ** (-3 * np.linspace(0, 1, SAMPLE_RATE) / seconds)
    room = decay * rng.standard_normal(SAMPLE_RATE)
    room *= rng.uniform(0.3, 1) / np.linalg.norm(room)
    echoes: Floats = signal.oaconvolve(samples, room)[: len(samples)]
    return echoes


def _middle(path: Path) -> Floats:
    with path.open("rb") as file:
        samples = np.concatenate(list(decode(file)))
    return samples[max(0, (len(samples) - _MOST_SAMPLES) // 2) :][:_MOST_SAMPLES]


def encoded(samples: Floats, rate: int, form: str, codec: str, kilobits: int = 0) -> bytes:
    """`samples` is (channels, samples), with one channel or two."""
    file, layout = io.BytesIO(), "stereo" if len(samples) > 1 else "mono"
    with av.open(file, "w", form) as container:
        stream = container.add_stream(codec, 48_000 if codec == "libopus" else rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = 1000 * kilobits
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
