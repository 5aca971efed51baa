"""A picked word changes its target, and nothing else. `|` marks the cursor."""

import pytest
from playwright.sync_api import expect

from tests.services.page.steps import draft, listed, pick, place, settle, word

PICKS = [
    ("in the dar|.", "dark", "in the dark."),
    ("She said 'good|bye' to me", "farewell", "She said 'farewell' to me"),
    ("THE FI|RE IN MY HEART", "flame", "THE FLAME IN MY HEART"),
    ("I left. ___| was all", "it", "I left. It was all"),
    ("My ___|'s on fire", "heart", "My heart's on fire"),
    ("I keep ___|ing", "running", "I keep running"),
    ("We dance to[G]ni|ght", "today", "We dance to[G]day"),
    ("[Am]___| walk [F]alone", "I", "[Am]I walk [F]alone"),
    ("The |cold fire| in my heart", "pain", "The pain in my heart"),
    ("🎵 The [fi|re] in my heart (x2)", "flame", "🎵 The flame in my heart (x2)"),
    ("I keep run|nin' away", "walking", "I keep walking away"),
    ("Am    G\nTurn off the |", "lights", "Am    G\nTurn off the lights "),
]


def test_a_pick_changes_only_its_target(page):
    for marked, text, expected in PICKS:
        place(page, marked)
        assert text in listed(page), marked
        pick(page, text)
        assert draft(page) == expected


def test_after_a_pick_the_list_offers_others_in_its_place(page):
    place(page, "The ___| in my heart")
    pick(page, "pain")
    expect(page.locator("#target")).to_have_text("Instead of “pain”")
    page.keyboard.type("t")
    expect(page.locator("#target")).to_have_text("The paint___ in my")


def test_a_word_split_by_a_chord_is_one_word(page):
    place(page, "We dance to[G]ni|ght")
    expect(page.locator("#target")).to_have_text("Instead of “tonight”")


def test_chords_and_labels_take_no_word(page):
    place(page, "The ___| in my heart")
    page.click('[aria-label="Pin pain"]')
    for marked in ("[A|m]I walk", "[Ver|se 1]", "Am    G|", "Ver|se 1: I walk", "Chorus:|"):
        place(page, marked)
        expect(page.locator("#note")).to_contain_text("Chords and labels")
        page.keyboard.press("Control+Enter")
        with page.expect_response("**/FindTarget"):
            page.click("#shortlist .word")
        assert (listed(page), draft(page)) == ([], marked.replace("|", ""))


def test_a_pinned_word_goes_in_as_if_typed_while_the_server_is_silent(page, hang):
    place(page, "The |___ in my heart")
    page.click('[aria-label="Pin pain"]')
    place(page, "I feel |")
    held = hang("FindTarget")
    page.keyboard.type("the ")
    held.wait_for_call(page)
    page.click("#shortlist .word")
    expect(page.locator("#banner")).to_contain_text("not answering")
    assert draft(page) == "I feel the pain"


@pytest.mark.parametrize("context", [{}, {"has_touch": True, "is_mobile": True}], indirect=True)
def test_a_double_click_or_tap_picks_once(page):
    place(page, "It has been a long |")
    box = word(page, "year").bounding_box()
    point = box["x"] + 9, box["y"] + 9
    if page.evaluate("navigator.maxTouchPoints"):
        page.touchscreen.tap(*point)
        settle(page)
        page.touchscreen.tap(*point)
    else:
        page.mouse.click(*point)
        settle(page)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    assert draft(page) == "It has been a long year "


def test_a_pick_counts_while_the_list_is_fetched_again_for_the_songs_key(page, hang):
    held = hang("AnalyzeSheet")
    place(page, "[Am]The fi|re in my [E7]heart")
    held.wait_for_call(page)
    page.route("**/FindTarget", lambda route: None)
    held.released.set()
    expect(page.locator("#results")).to_have_attribute("aria-busy", "true")
    word(page, "flame").click()
    assert draft(page) == "[Am]The flame in my [E7]heart"


def test_an_old_list_is_dimmed_and_cannot_be_inserted(page, hang):
    place(page, "The fi|re in my heart")
    held = hang("BatchComplete")
    for _ in range(11):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#words")).to_have_css("opacity", "0.35")
    page.keyboard.press("Control+Enter")
    word(page, "flame").click()
    assert (draft(page), page.inner_text("#target")) == (
        "The fire in my heart",
        "Instead of “fire”",
    )
    held.released.set()
    expect(page.locator("#target")).to_have_text("Instead of “heart”")
    pick(page, "soul")
    assert draft(page) == "The fire in my soul"


@pytest.mark.parametrize("line", ["I was walking in the rain|", "I was wal|king in the rain."])
def test_a_rhyme_letter_replaces_the_end_of_a_finished_line(page, line):
    place(page, f"You held me tight\n{line}")
    page.click(".margin b >> nth=0")
    expect(page.locator("#target")).to_have_text("Instead of “rain”")
    pick(page, "night")
    assert draft(page).splitlines()[1] == line.replace("|", "").replace("rain", "night")


def test_letters_typed_after_a_rhyme_is_picked_narrow_it(page):
    place(page, "I waited for you all day\nAnd then I walked |")
    page.click(".margin b >> nth=0")
    page.keyboard.type("a")
    assert listed(page)[0] == "away"
    assert all(each.lower().startswith("a") for each in listed(page))
