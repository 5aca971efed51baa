"""A small catalogue in which the sound of a song decides some of its words."""

import json
import random

import av
import numpy as np

RATE = 22_050
WORDS = {
    "calm": ["feather", "meadow", "lullaby", "candle"],
    "harsh": ["thunder", "razor", "venom", "hammer"],
}
LINES = [
    "the {} in my heart",
    "a {} under the {place}",
    "we carry the {} to the {place}",
    "you {verb} like a {}",
    "they {verb} by the {place}",
]
PLACES = ["river", "window", "station", "garden", "harbor", "mountain"]
VERBS = ["wander", "listen", "tremble", "whisper", "linger"]


def sound(mood, seed=0, seconds=3.0, rate=RATE):
    rng = np.random.default_rng(seed)
    time = np.arange(int(seconds * rate)) / rate
    noise = rng.standard_normal(len(time))
    if mood == "calm":
        tones = np.sin(2 * np.pi * np.outer(rng.uniform(200, 500, 3), time)).mean(axis=0)
        return (0.4 * tones + 0.002 * noise).astype(np.float32)
    pulse = 1.2 + np.sin(2 * np.pi * rng.uniform(4, 8) * time)
    return (0.1 * noise * pulse).astype(np.float32)


def write_audio(path, samples, rate=RATE, codec="pcm_s16le", options=None, bit_rate=None):
    """`samples` is (samples,) or (channels, samples)."""
    planes = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(planes)]
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, 48_000 if codec == "libopus" else rate, layout=layout)
        if codec == "libmp3lame":  # At higher rates, FFmpeg 9.1 fails to flush a simple sound.
            bit_rate = bit_rate or 96_000
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        interleaved = np.ascontiguousarray(planes.T).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def lyrics(mood, seed):
    rng = random.Random(seed)
    return "\n".join(
        line.format(rng.choice(WORDS[mood]), place=rng.choice(PLACES), verb=rng.choice(VERBS))
        for line in LINES * 3
    )


def write_verses(path, songs=300):
    """Many songs without audio, in which every other line is a chant of the mood's words."""
    rng, rows = random.Random(0), []
    for number in range(songs):
        mood = list(WORDS)[number % 2]
        lines = rng.sample(lyrics(mood, number).splitlines(), 6)
        chanted = (f"{line}\n{' '.join(rng.choices(WORDS[mood], k=5))}" for line in lines)
        rows.append({"lyrics": "\n".join(chanted)})
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def write_catalogue(folder, songs=24):
    """Each fourth pair of songs has no audio."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(songs):
        mood = list(WORDS)[number % 2]
        (folder / f"{number:02}.txt").write_text(lyrics(mood, number))
        if number % 8 < 6:
            write_audio(folder / f"{number:02}.wav", sound(mood, number))
    return folder
