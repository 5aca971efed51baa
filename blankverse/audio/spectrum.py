"""Cuts a stream of samples into frames, and gives each frame's level and mel spectrum."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from blankverse.arrays import Floats

_POWER_FLOOR = 1e-10
_DB_PER_LOG = np.float32(10 / np.log(10))  # numpy vectorises `log` on more CPUs than `log10`.
_BANDS_AT_ONCE = 16


class Spectrogram:
    """As `librosa.feature.melspectrogram`, in decibels. Each frame is centred on its hop."""

    def __init__(self, mel_filters: Floats, hop: int, precision: DTypeLike = np.float32) -> None:
        """`mel_filters` is (bands, FFT samples // 2 + 1)."""
        self._size, self._hop = 2 * (mel_filters.shape[1] - 1), hop
        self._precision = precision
        # numpy's FFT stays in single precision, at three times the speed, only if it also divides
        # by the length. The window makes up for that.
        self._window = self._size * np.hanning(self._size + 1)[:-1].astype(np.float32)
        self._filters = list(_filter_pieces(mel_filters))
        self._pending = np.zeros(self._size // 2, np.float32)
        self.spectra: list[Floats] = []
        """Blocks of (frames, bands)."""
        self.levels: list[Floats] = []
        """Blocks of each frame's mean power, below full scale."""

    def add(self, samples: Floats) -> None:
        self._pending = np.concatenate([self._pending, samples])
        if len(self._pending) < self._size:
            return
        frames = sliding_window_view(self._pending, self._size)[:: self._hop]
        self._pending = self._pending[len(frames) * self._hop :]
        with np.errstate(over="ignore", invalid="ignore"):
            parts = np.fft.rfft(frames * self._window, norm="forward").view(np.float32)
            np.square(parts, out=parts)
            bands = np.hstack([parts[:, span] @ piece for span, piece in self._filters])
            centred = frames - frames.mean(axis=1, keepdims=True)
            self.spectra.append(_decibels(bands).astype(self._precision))
            self.levels.append(_decibels(np.vecdot(centred, centred) / self._size))

    def finish(self) -> None:
        self.add(np.zeros(self._size // 2, np.float32))


def power(decibels: Floats) -> Floats:
    powers: Floats = np.exp(decibels / _DB_PER_LOG, dtype=np.float32)
    return powers


def _decibels(power: Floats) -> Floats:
    decibels: Floats = _DB_PER_LOG * np.log(power.clip(min=_POWER_FLOOR))
    return decibels


def _filter_pieces(mel_filters: Floats) -> Iterator[tuple[slice, Floats]]:
    """Groups of mel filters, cropped to their non-zero span, for interleaved complex values."""
    for first in range(0, len(mel_filters), _BANDS_AT_ONCE):
        weights = mel_filters[first : first + _BANDS_AT_ONCE].T.repeat(2, axis=0)
        used = np.flatnonzero(weights.any(axis=1))
        span = slice(used.min(initial=len(weights)), used.max(initial=0) + 1)
        yield span, weights[span]
