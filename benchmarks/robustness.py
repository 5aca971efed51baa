"""How many of its 20 words a song keeps when it is quieter, starts late or is in another codec."""

import argparse
from collections import defaultdict
from pathlib import Path

import av
import numpy as np

from benchmarks.moods import LINES
from blankverse import Completer
from blankverse.arrays import Floats
from blankverse_training.audio.simulations import encoded, phone_memo

_RATE = 44_100
_LINES = [*LINES, "I ___ you", "We were ___ in the dark"]


def _stereo(path: Path) -> Floats:
    resampler = av.AudioResampler("fltp", "stereo", _RATE)
    with av.open(str(path)) as container:
        frames = [part for f in container.decode(audio=0) for part in resampler.resample(f)]
    return np.hstack([frame.to_ndarray() for frame in frames], dtype=np.float32)


def _encoded(samples: Floats, form: str, codec: str, kilobits: int = 0) -> bytes:
    return encoded(samples, _RATE, form, codec, kilobits)


def _versions(path: Path) -> dict[str, bytes]:
    samples = _stereo(path)
    return {
        "20 dB quieter": _encoded(samples / np.float32(10), "wav", "pcm_s16le"),
        "3.3 s of leading silence": _encoded(
            np.pad(samples, ((0, 0), (145_531, 0))), "flac", "flac"
        ),
        "MP3, 96 kb/s": _encoded(samples, "mp3", "libmp3lame", 96),
        "AAC, 96 kb/s": _encoded(samples, "mp4", "aac", 96),
        "Opus, 48 kb/s": _encoded(samples, "ogg", "libopus", 48),
        "a phone memo of 30 s": phone_memo(path, seed=0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path)
    completer = Completer.load()

    def lists(audio: Path | bytes) -> list[set[str]]:
        completed = [completer.complete(line, audio=audio).blanks[0].suggestions for line in _LINES]
        return [{s.word for s in found} for found in (completer.listen(audio), *completed)]

    kept = defaultdict(list)
    for path in parser.parse_args().recordings:
        for name, version in _versions(path).items():
            kept[name].append(
                [len(a & b) for a, b in zip(lists(path), lists(version), strict=True)]
            )
    print("words kept of 20             complete: mean  least   listen: mean  least")
    for name, rows in kept.items():
        listened, completed = np.hsplit(np.array(rows), [1])
        print(
            f"{name:<28}",
            *(f"{x.mean():>15.1f}{x.min():>7}" for x in (completed, listened)),
            sep="",
        )


if __name__ == "__main__":
    main()
