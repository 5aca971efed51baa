import io
import tracemalloc

import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from blankverse import cache
from blankverse.audio import decode as decoding
from blankverse.audio.codebook import Codebook, patches, section_frames
from blankverse.audio.features import SAMPLE_RATE
from blankverse.audio.recording import Recording
from blankverse.audio.songs import shipped_tag_model, song_features
from blankverse.errors import AudioError
from blankverse.request import Section
from tests.planted import sound, write_audio

FORMATS = [
    ("wav", "pcm_s16le", {}),
    ("wav", "pcm_s24le", {}),
    ("wav", "pcm_u8", {}),
    ("aiff", "pcm_s16be", {}),
    ("flac", "flac", {}),
    ("mp3", "libmp3lame", {}),
    ("m4a", "aac", {}),
    ("m4a", "aac", {"movflags": "faststart"}),
    ("m4a", "alac", {}),
    ("opus", "libopus", {}),
    ("webm", "libopus", {}),
]
STREAMED_FORMATS = [
    ("webm", "libopus", {"live": "1"}),
    ("mp3", "libmp3lame", {"write_xing": "0"}),
    ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    ("aac", "aac", {}),
]


def decoded(content):
    return np.concatenate(list(decoding.decode(io.BytesIO(content))))


def extractor():
    return shipped_tag_model().extractor


def features_of(samples):
    return extractor().extract([samples])


@pytest.mark.parametrize(("rate", "channels"), [(44_100, 2), (22_050, 1), (8000, 1), (48_000, 8)])
def test_mfccs_are_librosas(tmp_path, rate, channels):
    moods = ["calm", "harsh"] * channels
    samples = np.stack([sound(moods[n], n, 4.3, rate) for n in range(channels)])
    path = write_audio(tmp_path / "song.wav", samples, rate)
    expected, _ = librosa.load(path, sr=22_050)
    mine = decoded(path.read_bytes())
    np.testing.assert_allclose(mine[: len(expected)], expected[: len(mine)], atol=1e-5)
    np.testing.assert_allclose(
        song_features(Recording.of(path), extractor()).mfcc.T,
        librosa.feature.mfcc(y=expected, sr=22_050, n_mfcc=20, n_fft=2048, hop_length=512),
        atol=0.02,
    )


def test_the_treble_of_wide_stereo_in_opus_does_not_cancel(tmp_path):
    mid, side = np.random.default_rng(0).normal(0, [[0.01], [0.015]], (2, 2 * 48_000))
    mid += 0.3 * np.sin(2 * np.pi * 220 * np.arange(len(mid)) / 48_000)
    stereo = np.stack([mid + side, mid - side])

    def treble(name, codec, bit_rate=None):
        path = write_audio(tmp_path / name, stereo, 48_000, codec, bit_rate=bit_rate)
        second = decoded(path.read_bytes())[SAMPLE_RATE // 2 :][:SAMPLE_RATE]
        return np.linalg.norm(np.fft.rfft(second)[6000:10_000])

    assert treble("song.opus", "libopus", 48_000) > 0.9 * treble("song.wav", "pcm_s16le")


@given(st.lists(st.integers(0, SAMPLE_RATE), max_size=6))
def test_features_do_not_depend_on_how_samples_arrive(cuts):
    samples = sound("harsh", seconds=1)
    in_pieces = extractor().extract(np.split(samples, sorted(cuts)))
    whole = features_of(samples)
    np.testing.assert_allclose(in_pieces.mfcc, whole.mfcc, atol=1e-3)
    np.testing.assert_allclose(in_pieces.taggram.tag_logits, whole.taggram.tag_logits, atol=1e-2)


@pytest.mark.parametrize(("suffix", "codec", "options"), FORMATS + STREAMED_FORMATS)
def test_usual_formats_decode_whole(tmp_path, suffix, codec, options):
    original = sound("calm", rate=44_100)
    path = write_audio(tmp_path / f"a.{suffix}", [original] * 2, 44_100, codec, options)
    samples = decoded(path.read_bytes())
    assert len(samples) / SAMPLE_RATE == pytest.approx(3, abs=0.1)
    assert samples.std() == pytest.approx(original.std(), rel=0.1)


@pytest.mark.parametrize("kept", [0.02, 0.3, 0.7])
@pytest.mark.parametrize(("suffix", "codec", "options"), FORMATS)
def test_a_truncated_file_is_refused(tmp_path, suffix, codec, options, kept):
    path = write_audio(tmp_path / f"a.{suffix}", sound("harsh", seconds=6), 22_050, codec, options)
    content = path.read_bytes()
    with pytest.raises(AudioError, match="cut short"):
        decoded(content[: int(kept * len(content))])


def test_a_wav_from_a_recorder_that_streams_is_whole(clips):
    content = bytearray(clips["calm"].read_bytes())
    for place in (4, content.index(b"data") + 4):
        content[place : place + 4] = b"\xff" * 4
    assert len(decoded(content)) == 3 * SAMPLE_RATE


@pytest.mark.parametrize(("gain", "codec"), [(-1, "pcm_s16le"), (-0.9, "flac")])
def test_an_inverted_channel_does_not_cancel_the_other(shipped, tmp_path, gain, codec):
    left, suffix = sound("harsh", seed=5), "flac" if codec == "flac" else "wav"
    inverted, plain = (
        write_audio(tmp_path / f"{n}.{suffix}", [left, n * left], codec=codec)
        for n in (gain, -gain)
    )
    np.testing.assert_allclose(*(decoded(p.read_bytes()) for p in (inverted, plain)), atol=1e-4)
    assert shipped.listen(inverted)


def test_joined_files_may_change_their_rate(tmp_path):
    bare = {"write_xing": "0", "id3v2_version": "0"}
    parts = [
        write_audio(
            tmp_path / "a.mp3", sound("calm", rate=rate), rate, "libmp3lame", bare
        ).read_bytes()
        for rate in (44_100, 32_000)
    ]
    assert len(decoded(b"".join(parts))) / SAMPLE_RATE == pytest.approx(6, abs=0.2)


def test_bad_recordings_get_an_error_that_names_file_and_cause(shipped, tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "words.mp3").write_text("These are lyrics, not a recording.\n" * 99)
    write_audio(tmp_path / "silent.wav", np.zeros(SAMPLE_RATE))
    write_audio(tmp_path / "dither.wav", sound("harsh") * 5e-4)
    write_audio(tmp_path / "click.wav", sound("harsh", seconds=0.1))
    soundfile.write(tmp_path / "nan.wav", np.full(9999, np.nan), SAMPLE_RATE, "FLOAT")
    whole = (tmp_path / "silent.wav").read_bytes()
    (tmp_path / "odd.wav").write_bytes(whole[:20] + b"ww" + whole[22:])
    (tmp_path / "folder").mkdir()
    causes = {
        "empty.mp3": "is empty",
        "words.mp3": "not audio",
        "odd.wav": "codec is unknown",
        "silent.wav": "is silent",
        "dither.wav": "is silent",
        "click.wav": "quarter of a second",
        "nan.wav": "not numbers",
        "folder": "not a file",
        "missing.mp3": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(AudioError, match=f"{name}.*{cause}"):
            shipped.listen(tmp_path / name)


@pytest.mark.parametrize("options", [{}, {"live": "1"}])
def test_a_recording_past_the_limit_is_refused(tmp_path, monkeypatch, options):
    path = write_audio(tmp_path / "a.webm", sound("calm", seconds=9), 22_050, "libopus", options)
    monkeypatch.setattr(decoding, "MAX_MINUTES", 0.1)
    with pytest.raises(AudioError, match="minutes long"):
        decoded(path.read_bytes())


def test_a_long_song_is_never_held_whole(tmp_path):
    samples = np.tile(sound("harsh", seconds=10), 48)
    path = write_audio(tmp_path / "long.wav", samples)
    features_of(samples[:SAMPLE_RATE])  # This loads the tagger.
    tracemalloc.start()
    song_features(Recording.of(path), extractor())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < samples.nbytes / 2


def test_a_section_picks_its_part_of_the_song(shipped, tmp_path):
    calm, harsh = sound("calm", seconds=5), sound("harsh", seconds=5)
    both = write_audio(tmp_path / "both.wav", np.concatenate([calm, harsh]))

    def words(audio, **section):
        return {suggestion.word for suggestion in shipped.listen(audio, **section)}

    first, second = words(both, duration=4.8), words(both, start=5.2)
    assert len(first & words(write_audio(tmp_path / "calm.wav", calm))) >= 16
    assert len(second & words(write_audio(tmp_path / "harsh.wav", harsh))) >= 16
    assert len(first & second) < 10
    with pytest.raises(AudioError, match=r"ends at 10\.0 s"):
        words(both, start=11)


def test_the_papers_patches_keep_level_and_the_shipped_ones_do_not():
    loud = sound("harsh")
    quiet = np.concatenate([np.zeros(512 * 40, np.float32), loud / 10])

    def heard(samples, ignore_level):
        return section_frames(features_of(samples), Section(), ignore_level=ignore_level)

    plain = heard(loud, False)
    np.testing.assert_array_equal(patches(plain).reshape(-1, 20), features_of(loud).mfcc[:130])
    assert heard(loud / 10, False)[0, 0] < plain[0, 0] - 200
    np.testing.assert_allclose(heard(loud / 10, True), heard(loud, True), atol=0.01)
    assert len(heard(quiet, True)) <= len(plain) + 2


def test_the_shipped_model_keeps_its_words_for_a_quiet_late_or_recoded_song(shipped, tmp_path):
    samples = sound("calm", seconds=20) + sound("harsh", seconds=20) / 4
    versions = [
        write_audio(tmp_path / "a.wav", samples),
        write_audio(tmp_path / "quiet.wav", samples / 10),
        write_audio(tmp_path / "late.wav", np.pad(samples, (50_001, 0))),
        write_audio(tmp_path / "a.opus", samples, codec="libopus"),
    ]
    first, *others = (shipped.complete("I ___ you", audio=v).blanks[0].words for v in versions)
    assert min(len(set(first) & set(words)) for words in others) >= 18


def test_an_audio_word_is_the_nearest_centroid():
    centroids, points = np.split(np.random.default_rng(0).normal(size=(640, 200)), [40])
    distances = np.linalg.norm(points[:, None] - centroids, axis=2)
    np.testing.assert_array_equal(Codebook(centroids).audio_words(points), distances.argmin(axis=1))


def test_a_file_saved_again_is_heard_again(shipped, tmp_path):
    path = tmp_path / "take.wav"
    calm = shipped.listen(write_audio(path, sound("calm")))
    assert shipped.listen(write_audio(path, sound("harsh"))) != calm
    assert shipped.listen(path.read_bytes()) == shipped.listen(path)


def test_the_cache_is_bounded_and_may_be_damaged_or_unusable(tmp_path, clips, monkeypatch):
    monkeypatch.setenv("BLANKVERSE_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 15_000)
    for clip in clips.values():
        expected = song_features(Recording.of(clip), extractor())
    (kept,) = (tmp_path / "features").iterdir()
    kept.write_bytes(b"damaged")
    for folder in (tmp_path, kept / "under a file"):
        monkeypatch.setenv("BLANKVERSE_CACHE", str(folder))
        found = song_features(Recording.of(clip), extractor())
        np.testing.assert_array_equal(found.mfcc, expected.mfcc)
