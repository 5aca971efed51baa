"""The page at a width of 390 px."""

import pytest
from playwright.sync_api import expect

from tests.services.page.steps import add_audio, draft, pick, place, settle

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
pytestmark = pytest.mark.parametrize("context", [PHONE], indirect=True)


def test_long_words_are_whole_rows_fit_a_finger_and_a_pick_can_be_undone(page):
    place(page, "It was a misunderst|")
    sizes = page.locator("#words .word").evaluate_all(
        "words => words.map((word) => [word.offsetHeight, word.scrollWidth - word.clientWidth])"
    )
    assert sizes
    assert all(height >= 44 and hidden == 0 for height, hidden in sizes)
    pick(page, "misunderstanding")
    page.tap("#undo")
    assert draft(page) == "It was a misunderst"


def test_the_list_stays_in_view_while_a_theme_is_set(page):
    place(page, "The ___| in my heart")
    page.tap("#tools > summary")
    page.tap("#request-options summary")
    page.fill("[name=theme]", "winter")
    settle(page)
    expect(page.locator("#words .word").first).to_be_in_viewport(ratio=1)


def test_long_names_fit_and_music_leaves_room_for_the_lyrics(page, recordings, tmp_path):
    page.fill("#name", "Supercalifragilistic" * 9)
    (path := tmp_path / f"{'rehearsal_' * 15}.mp3").write_bytes(recordings["harsh"].read_bytes())
    page.tap("#music summary")
    add_audio(page, path)
    for box in ("html", "#desk", "header"):
        assert page.locator(box).evaluate("box => box.scrollWidth") <= 390
    place(page, "\n".join(["We sing another line"] * 8) + " |")
    page.reload()
    expect(page.locator("#phrases .word").first).to_be_in_viewport()
    for line in page.locator(".cm-line").all():
        expect(line).to_be_in_viewport(ratio=1)


def test_the_cursors_line_stays_in_view_as_the_keyboard_and_the_list_take_room(page):
    place(page, "\n".join(["We sing another line"] * 30) + "|")
    page.keyboard.type("\nWe sing ")
    line = page.locator(".cm-line").last
    expect(page.locator("#phrases .word").first).to_be_visible()
    expect(line).to_be_in_viewport(ratio=0.9)
    page.set_viewport_size({"width": 390, "height": 420})
    expect(line).to_be_in_viewport(ratio=0.9)
