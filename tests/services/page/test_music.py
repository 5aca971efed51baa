"""Takes, recording, playback and sections."""

import re

import av
import pytest
from playwright.sync_api import expect

from tests.planted import RATE, sound
from tests.services.page.steps import (
    add_audio,
    chosen_take,
    delete_song,
    listed,
    open_page,
    place,
    stored,
    stored_audio,
)

PDF = {"name": "chart.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7 no music"}
LINE = "The world is full of ___|"


def record(page, seconds=2):
    page.click("#record")
    expect(page.locator("#record")).to_have_text(re.compile(f"Stop 0:0[{seconds}-9]"))


def section(page):
    (song,) = stored(page).values()
    return song["takes"][0]["section"]


def type_times(page, *steps):
    for field, text in steps:
        page.locator(field).select_text()
        page.keyboard.type(f"{text}")
        page.keyboard.press("Tab")


def test_the_tags_that_were_heard_are_shown(page, recordings):
    add_audio(page, recordings["harsh"])
    expect(page.locator("#tags")).to_contain_text("Sounds like electronic")
    expect(page.locator("#style")).to_be_hidden()


def test_the_old_audio_stays_until_a_new_file_is_accepted(page, recordings, outage):
    add_audio(page, recordings["harsh"])
    restart = outage()
    page.set_input_files("#audio-file", PDF)
    expect(page.locator("#music-status")).to_contain_text("when the server is back")
    expect(chosen_take(page)).to_have_text("harsh.mp3")
    restart()
    expect(page.locator("#banner")).to_contain_text("Cannot use chart.pdf")
    expect(page.locator("#takes option")).to_have_text(["No audio", "harsh.mp3"])
    expect(page.locator("#favoured")).to_contain_text("♪")
    assert len(stored_audio(page)) == 1


def test_a_take_survives_a_reload_while_it_is_recorded(page):
    record(page)
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    assert asked == ["beforeunload"]
    page.select_option("#takes", index=1)
    expect(page.locator("#time")).to_have_text(re.compile("/ 0:0"))
    expect(page.locator("#favoured")).to_contain_text("♪")


def test_a_take_replaces_nothing_and_is_kept_while_the_server_hangs(page, recordings, hang):
    add_audio(page, recordings["harsh"])
    held = hang("UploadSong")
    record(page)
    page.click("#record")
    held.wait_for_call(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.wait_for_timeout(200)
    page.reload()
    held.released.set()
    expect(chosen_take(page)).to_contain_text("Take 2")
    expect(page.locator("#takes option")).to_contain_text(["No audio", "harsh.mp3", "Take 2"])
    with page.expect_download() as download:
        page.click("#save-audio")
    assert download.value.suggested_filename.endswith(".webm")
    with av.open(str(download.value.path())) as saved:
        assert sum(frame.samples / frame.rate for frame in saved.decode(audio=0)) > 1.5


def test_a_double_click_opens_one_microphone_and_a_deleted_song_stays_deleted(page):
    page.evaluate(
        """() => {
          const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
          window.streams = [];
          navigator.mediaDevices.getUserMedia = (wanted) =>
            open(wanted).then((stream) => (streams.push(stream), stream));
        }"""
    )
    page.fill("#name", "Doomed")
    page.dblclick("#record")
    expect(page.locator("#takes option")).to_have_count(2)
    delete_song(page)
    expect(page.locator("#record")).to_have_text("Record")
    assert page.evaluate("streams.map((stream) => stream.active)") == [False]
    page.wait_for_timeout(300)
    assert (list(stored(page)), stored(page)[""]["takes"], stored_audio(page)) == ([""], [], [])


def test_times_are_read_as_they_are_typed(page, recordings):
    add_audio(page, recordings["calm"])
    page.click("#start")
    page.keyboard.type("5")
    page.keyboard.press("Tab")
    expect(page.locator("#favoured")).to_contain_text("♪")
    page.keyboard.type("12")
    page.keyboard.press("Tab")
    assert section(page) == {"start": 5, "end": 12}
    type_times(page, ("#start", 15), ("#end", 20))
    assert section(page) == {"start": 15, "end": 20}
    type_times(page, ("#start", "1:15"))
    assert section(page) == {"start": 75, "end": None}
    for step, problem in (
        (("#end", 70), "after the start"),
        (("#end", "soon"), "75 or 1:15"),
        (("#end", "1:20"), ""),
        (("#start", "2:00"), "ends at 1:30"),
    ):
        type_times(page, step)
        expect(page.locator("#section-note")).to_contain_text(problem)
    assert section(page) == {"start": 75, "end": 80}
    page.click("#clear-section")
    assert (section(page), page.input_value("#start")) == (None, "")


def test_playback_moves_into_a_section_that_is_dragged(page, recordings):
    add_audio(page, recordings["calm"])
    page.click("#play")
    expect(page.locator("#time")).to_have_text("0:01 / 1:30")
    box = page.locator("#wave").bounding_box()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 20, steps=5)
    page.mouse.up()
    expect(page.locator("#time")).to_have_text(re.compile("^1:0"))
    expect(page.locator("#play")).to_have_text("Pause")
    assert section(page) == pytest.approx({"start": 63, "end": 81}, abs=1)


@pytest.mark.parametrize(
    ("name", "codec"),
    {"a.aiff": "pcm_s16be", "a.m4a": "alac", "a.wma": "wmav2", "a.caf": "pcm_s16le"}.items(),
)
def test_a_format_that_cannot_play_says_so_and_the_next_song_plays(
    page, recordings, tmp_path, name, codec
):
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        stream.codec_context.bit_rate = 64_000
        frame = av.AudioFrame.from_ndarray(sound("calm", seconds=3)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    page.fill("#name", "Plays")
    add_audio(page, recordings["harsh"])
    page.click("#new-song")
    add_audio(page, tmp_path / name)
    expect(page.locator("#player-note")).to_contain_text("cannot play")
    expect(page.locator("#play")).to_be_disabled()
    expect(page.locator("#wave")).to_be_hidden()
    page.select_option("#songs", label="Plays")
    page.click("#play")
    expect(page.locator("#time")).to_have_text("0:01 / 0:08")


def test_quick_switches_while_the_server_hangs_show_the_open_songs_audio(page, recordings, hang):
    for mood, path in recordings.items():
        page.click("#new-song")
        page.fill("#name", mood)
        add_audio(page, path)
    hang("UploadSong")
    page.reload()
    for last, length in (("calm", "1:30"), ("harsh", "0:08")):
        for mood in ("calm", "harsh", "calm", last):
            page.select_option("#songs", label=mood)
        expect(page.locator("#time")).to_have_text(f"0:00 / {length}")
        expect(page.locator("#wave > div")).to_have_count(1)
        expect(page.locator("#wave canvas").first).to_be_visible()


def test_a_blend_works_without_audio_and_each_song_keeps_its_own_options(page, recordings):
    page.fill("#name", "Loud")
    add_audio(page, recordings["harsh"])
    page.click("#new-song")
    page.fill("#name", "Silent")
    place(page, LINE)
    page.click("#request-options summary")
    page.select_option("[name=blend]", label="Loud")
    page.fill("[name=music_strength]", "2")
    page.fill("[name=syllables]", "2")
    page.fill("[name=surprise]", "0.2")
    expect(page.locator("#words .from-music").first).to_be_visible()

    def options():
        names = "music_strength", "syllables", "surprise"
        values = [page.input_value(f"[name={name}]") for name in names]
        return [*values, page.locator("[name=blend] :checked").text_content()]

    page.select_option("#songs", label="Loud")
    assert options() == ["1", "", "0.65", "no other song"]
    page.select_option("#songs", label="Silent")
    page.reload()
    assert options() == ["2", "2", "0.2", "Loud"]


def test_the_list_follows_when_another_tab_removes_the_audio(page, address, recordings):
    place(page, LINE)
    without = listed(page)
    add_audio(page, recordings["harsh"])
    expect(page.locator("#words .from-music").first).to_be_visible()
    other = open_page(page.context, address)
    other.once("dialog", lambda dialog: dialog.accept())
    other.click("#remove-audio")
    expect(page.locator("#words .word > span")).to_have_text(without)
    expect(page.locator("#audio-details")).to_be_hidden()
