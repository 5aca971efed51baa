"""The tagger, what it tells, and styles."""

import io
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blankverse import Completer
from blankverse.audio import tagger
from blankverse.audio.decode import decode
from blankverse.audio.spectrum import power
from blankverse.audio.tag_model import STYLES, mean_logits, styles_in
from blankverse.errors import AudioError, BundleError, RequestError
from blankverse.model import parts
from blankverse.request import Section
from blankverse_training.audio.featurizers import SIMULATIONS, on_every_core
from blankverse_training.audio.simulations import backing_track, encoded, lossy_copy, phone_memo
from blankverse_training.data.catalogue import read_catalogue
from tests.conftest import RELEASED
from tests.planted import RATE, WORDS, sound

LINE = "The world is full of ___"


def wav(samples):
    return encoded(samples[None], RATE, "wav", "pcm_f32le")


def scores(finder, audio, **section):
    return {each.tag: each.score for each in finder.tags(audio, **section)}


@pytest.mark.parametrize("mood", WORDS)
def test_our_port_gives_what_the_makers_program_gave(shipped, mood):
    """`musicnn.json` holds the outputs of musicnn 0.1.0 for these sounds."""
    expected = json.loads(Path(__file__).with_name("musicnn.json").read_text())[mood]
    ours = shipped.bundle.audio.tagger
    spectrogram = ours.spectrogram()
    spectrogram.add(sound(mood, 7, 3.0, tagger.SAMPLE_RATE) / 4)
    spectrogram.finish()
    patch = power(np.concatenate(spectrogram.spectra))[: tagger.PATCH_FRAMES]
    (logits,) = ours.logits(patch[None])
    np.testing.assert_allclose(1 / (1 + np.exp(-logits)), expected, atol=0.002)


def test_tags_come_best_first_and_never_tell_the_singers_sex(shipped, clips):
    told = shipped.tags(clips["harsh"])
    assert told[0].tag == "electronic"
    assert [each.score for each in told] == sorted((each.score for each in told), reverse=True)
    assert not [name for name in STYLES if "male" in name]
    with pytest.raises(RequestError, match="not a style"):
        shipped.complete(LINE, style="female vocalists")


def test_level_and_silence_leave_the_tags_and_a_section_picks_its_own(shipped):
    calm, harsh = (sound(mood, seconds=30) for mood in ("calm", "harsh"))
    expected = scores(shipped, wav(harsh))
    assert scores(shipped, wav(harsh / 30)) == pytest.approx(expected, abs=0.002)
    best = dict(list(expected.items())[:2])
    padded, joined = wav(np.pad(harsh, (77_777, 55_555))), wav(np.append(calm, harsh / 4))
    for found in (scores(shipped, padded), scores(shipped, joined, start=33)):
        assert {tag: found[tag] for tag in best} == pytest.approx(best, abs=0.03)
    assert scores(shipped, joined, duration=25)["electronic"] < best["electronic"] / 2
    with pytest.raises(AudioError, match="silent"):
        shipped.tags(padded, duration=3)


def test_a_sound_unlike_any_song_steers_no_further_than_a_song(shipped):
    audio = shipped.bundle.audio
    usual, far, further = (
        audio.vector_of(audio.mean_logits + logits * np.eye(50)[11]) for logits in (1, 100, 200)
    )
    np.testing.assert_allclose(far, further, atol=1e-5)
    assert 2 < np.linalg.norm(far) / np.linalg.norm(usual) < 50


def test_a_style_steers_without_audio_and_adds_to_it(shipped, clips):
    def words(**options):
        return shipped.complete(LINE, 10, **options).blanks[0].words

    metal, folk = set(words(style="metal")), set(words(style="folk"))
    assert len(metal - folk) >= 4
    assert {"violence", "hatred"} <= metal - folk
    assert words(style="metal", music_strength=0) == words(style=" , ") == words()

    def music(**options):
        found = shipped.complete(LINE, starts_with="violence", **options).blanks[0].suggestions
        return found[0].music

    both = music(style="metal") + music(audio=clips["calm"])
    assert music(style="metal", audio=clips["calm"]) == pytest.approx(both, abs=0.003)


@pytest.mark.parametrize(
    ("style", "other", "words"),
    [("sad", "acoustic", {"sorrow", "misery"}), ("happy", "indie", {"laughter", "joy"})],
)
def test_a_mood_steers_by_its_meaning_and_not_only_by_its_sound(shipped, style, other, words):
    def music(name):
        found = shipped.complete(LINE, 200, style=name).blanks[0].suggestions
        return sum(each.music for each in found if each.word in words)

    assert words <= set(shipped.complete(LINE, 10, style=style).blanks[0].words)
    assert music(style) > music(other) + 1


def test_listen_gives_no_function_words_or_interjections(shipped, clips):
    for clip in clips.values():
        words = {each.word.lower() for each in shipped.listen(clip, n=300)}
        assert not words & {"thee", "thou", "thy", "i've", "they're", "hey", "yo", "ooh", "uh"}


@pytest.mark.parametrize(
    ("text", "styles"),
    {
        "Country, SAD": ["country", "sad"],
        "sad hip hop; HipHop": ["sad", "hip-hop"],
        "80's R&B": ["80s", "rnb"],
        "indie rock": ["indie rock"],
        "indie, rock": ["indie", "rock"],
        "folk-pop/rap": ["folk", "pop", "hip-hop"],
    }.items(),
)
def test_a_style_is_read_as_writers_type_it(text, styles):
    assert styles_in(text) == styles


@given(st.lists(st.sampled_from(STYLES), unique=True), st.sampled_from([str.upper, str.title]))
def test_any_list_of_styles_is_read_back(styles, cased):
    assert styles_in(cased(" ,".join(styles))) == styles


def test_an_unknown_style_gets_the_known_ones(shipped):
    with pytest.raises(RequestError, match=r"'sad polka' is not a style.* country, .* soul\."):
        shipped.complete(LINE, style="rock, sad polka")


def test_a_model_with_audio_words_has_no_tags_and_no_styles(clips):
    old = Completer.load(RELEASED / "softmax")
    assert old.tags(clips["calm"]) == []
    with pytest.raises(RequestError, match="refit"):
        old.complete("the ___", style="folk")


def test_the_map_is_fitted_to_each_song_and_to_its_simulations(tiny_bundles, catalogue):
    paths = [song.audio for song in read_catalogue(catalogue, print) if song.is_in("train")]
    audio = tiny_bundles["softmax"].audio
    logits = [
        mean_logits(audio.tagger, features, Section())
        for simulation in (None, *SIMULATIONS)
        for features in on_every_core(list(filter(None, paths)), simulation)
    ]
    np.testing.assert_allclose(audio.mean_logits, np.mean(logits, axis=0), atol=0.02)


def test_a_backing_track_keeps_what_repeats_and_loses_what_does_not(tmp_path):
    seconds = np.arange(12 * RATE) / RATE
    band, voice = np.sin(2 * np.pi * 330 * seconds), np.sin(2 * np.pi * 40 * (seconds + 9) ** 2)
    (tmp_path / "song.wav").write_bytes(wav((band + voice).astype(np.float32) / 4))
    track = np.concatenate(list(decode(io.BytesIO(backing_track(tmp_path / "song.wav")))))
    spectrum = np.abs(np.fft.rfft(track)) ** 2
    assert spectrum[: 500 * 12].sum() > 50 * spectrum[500 * 12 :].sum()


@pytest.mark.parametrize(
    "simulate", [partial(phone_memo, seed=5), backing_track, partial(lossy_copy, seed=5)]
)
def test_a_simulation_steers_as_its_song_does(tiny_bundles, clips, simulate):
    completer = Completer.of(tiny_bundles["softmax"])
    for mood, clip in clips.items():
        (blank,) = completer.complete("the ___ in my heart", 8, audio=simulate(clip)).blanks
        by_music = sorted(blank.suggestions, key=lambda each: -each.music)
        assert {each.word for each in by_music[:4]} == set(WORDS[mood])


@pytest.mark.parametrize(
    "change",
    [
        {"tagger.front0.kernel": np.zeros((23, 1, 7000, 38), np.float32)},
        {"tagger.extra": np.zeros(1, np.float32)},
        {"tagger.output.bias": np.full(50, np.nan, np.float32)},
        {"vectors": np.zeros((50, 3), np.float32)},
    ],
)
def test_a_damaged_tagger_is_refused(shipped, change):
    bundle = shipped.bundle
    arrays = {**parts.audio_arrays(bundle.audio), **change}
    with pytest.raises(BundleError, match="damaged"), bundle.reading("audio.safetensors"):
        parts.load_audio(arrays, bundle.manifest.music_width, bundle.manifest.audio)
