"""Suggests words for one line with no music, calm music and harsh music, which it makes itself.

Usage: demo.py FOLDER_FOR_THE_CLIPS [SERVER]
"""

import sys
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from blankverse import Completer
from blankverse.cli.terminal import print_lists
from blankverse.finder import WordFinder

LINE = "The ___ in my heart"
RATE = 22_050
Samples = NDArray[np.float64]


def _tone(note: int, seconds: float, harmonics: int, falloff: float) -> Samples:
    phase = 2 * np.pi * 440 * 2 ** ((note - 69) / 12) * np.arange(int(seconds * RATE)) / RATE
    overtones = np.arange(1, harmonics + 1)
    tone: Samples = overtones**-falloff @ np.sin(np.outer(overtones, phase))
    return tone


def _fade(samples: Samples, attack: float, decay: float) -> Samples:
    time = np.arange(len(samples)) / RATE
    edges = np.minimum(time / attack, (time[-1] - time) / attack).clip(max=1)
    faded: Samples = samples * edges * np.exp(-time / decay)
    return faded


def calm() -> Samples:
    """Slow minor arpeggios over a soft pad."""
    bars = []
    for chord in ((57, 60, 64), (53, 57, 60), (50, 53, 57), (52, 55, 59)):
        pad = _fade(np.sum([_tone(note, 4, 8, 2.0) for note in chord], axis=0), 0.5, 8)
        notes = [_fade(_tone(chord[i] + 12, 1, 8, 1.8), 0.01, 0.6) for i in (0, 1, 2, 1)]
        bars.append(0.4 * pad + np.concatenate(notes))
    return np.concatenate(bars)


def harsh() -> Samples:
    """Fast distorted power chords under cymbals."""
    rng = np.random.default_rng(0)
    beats = []
    for root in [40, 40, 43, 40, 40, 46, 45, 40] * 10:
        strings = np.sum([_tone(root + step, 0.2, 30, 1.0) for step in (0, 7, 12)], axis=0)
        cymbal = _fade(rng.standard_normal(len(strings)), 0.002, 1)
        beats.append(np.tanh(8 * _fade(strings, 0.005, 1)) + 0.8 * cymbal)
    # A guitar cabinet's colour: heavy bass, a bite near 3.5 kHz, and little above it.
    spectrum = np.fft.rfft(np.concatenate(beats))
    hertz = np.linspace(0, RATE / 2, len(spectrum))
    decibels = np.interp(hertz, [100, 500, 1500, 3500, 8000], [3, 0, 0, 9, -6])
    return np.fft.irfft(spectrum * 10 ** (decibels / 20))


def save(samples: Samples, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples / np.abs(samples).max() * 30_000).astype("<i2").tobytes())
    return path


def main(folder: Path, finder: WordFinder) -> None:
    clips = {"no music": None} | {
        f"{make.__name__} music": save(make(), folder / f"{make.__name__}.wav")
        for make in (calm, harsh)
    }
    print_lists(
        [
            (f"{LINE}   ({name})", finder.complete(LINE, audio=clip).blanks[0].suggestions)
            for name, clip in clips.items()
        ]
    )
    print(f'\nNow with your own:\n  .venv/bin/blankverse complete "{LINE}" --audio song.mp3')


if __name__ == "__main__":
    if len(sys.argv) > 2:
        from blankverse.rpc.client import Client

        main(Path(sys.argv[1]), Client(sys.argv[2]))
    else:
        main(Path(sys.argv[1]), Completer.load())
