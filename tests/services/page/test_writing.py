"""Writing a song on the page."""

import json
import re
import time

from playwright.sync_api import expect

from blankverse_services.gateway.calls import requests_in
from blankverse_services.gateway.handlers import Handlers
from tests.planted import sound, write_audio
from tests.services.page.steps import draft, listed, pick, place, settle, word

VERSES = """[Verse 1]
I left my coat on the last train home
Zendaya was skrrting through the rain

[Chorus]
Carry me, carry me

[Verse 2]
We danced all night |
And nobody knew our names"""


def test_write_a_verse_with_audio_and_a_rhyme_and_find_it_after_a_reload(page, tmp_path):
    page.fill("#name", "Late Train")
    page.set_input_files(
        "#audio-file", write_audio(tmp_path / "calm.wav", sound("calm", seconds=9))
    )
    expect(page.locator("#favoured")).to_contain_text("♪")
    page.fill("#start", "2")
    page.click(".cm-content")
    page.keyboard.type("I waited for you all day\nAnd then I 🎵 walked ")
    expect(page.locator(".margin")).to_have_text([re.compile("7A$"), re.compile("4B$")])
    page.click(".margin b >> nth=0")
    expect(page.locator("#heading")).to_contain_text("rhyme: day")
    expect(word(page, "away")).to_be_visible()
    page.click('[aria-label="Pin away"]')
    pick(page, "away")
    expect(page.locator(".margin b")).to_have_text(["A", "A"])
    page.keyboard.type("\nThe ___ in my heart")
    expect(page.locator("#words .from-music").first).to_be_visible()

    page.reload()
    expect(page.locator("#takes option:checked")).to_have_text("calm.wav")
    assert draft(page) == "I waited for you all day\nAnd then I 🎵 walked away\nThe ___ in my heart"
    assert (page.input_value("#name"), page.input_value("#start")) == ("Late Train", "0:02")
    expect(page.locator("#shortlist .word")).to_have_text(["away"])
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Pause")


def test_the_keyboard_narrows_inserts_replaces_and_undoes(page):
    page.keyboard.type("Turn off the lig")
    settle(page)
    expect(page.locator("#words .word").first).to_have_attribute("value", re.compile("^lights?$"))
    second = page.locator("#words .word").nth(1).get_attribute("value")
    page.keyboard.press("Alt+ArrowDown")
    page.keyboard.press("Control+Enter")
    assert draft(page) == f"Turn off the {second} "
    page.keyboard.press("Control+z")
    assert draft(page) == "Turn off the lig"
    page.keyboard.type("ht\nFire in my heart")
    for key in ("Home", "Control+Shift+ArrowRight"):
        page.keyboard.press(key)
    pick(page, "flame")
    assert draft(page) == "Turn off the light\nFlame in my heart"


def test_markup_stays_text(page):
    # The parser drops tags, so the unknown word that the note quotes stands outside them.
    markup = "onerror <img src=x onerror=\"document.title='run'\"> <b>___</b>"
    page.keyboard.insert_text(markup)
    page.fill("#name", markup)
    page.reload()
    expect(page.locator("#note")).to_contain_text("onerror")
    assert draft(page) == page.inner_text("#songs option") == markup
    assert page.locator("img[src=x], #target b").count() == 0
    assert page.title() != "run"


def test_a_late_reply_never_replaces_a_newer_one(page, monkeypatch):
    complete = Handlers.complete

    def slow_for_verbs(self, messages):
        time.sleep(1.0 * (requests_in(messages[0])[0].line == "I ___ you"))
        return complete(self, messages)

    monkeypatch.setattr(Handlers, "complete", slow_for_verbs)
    page.keyboard.insert_text("I ___ you")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text("The ___ in my heart")
    expect(word(page, "pain")).to_be_visible()
    page.wait_for_timeout(1200)
    assert (word(page, "pain").count(), word(page, "need").count()) == (1, 0)


def test_the_next_list_is_asked_for_early_and_is_never_shown_early(page):
    def asks_for(line):
        return page.expect_request(lambda sent: f'"line":"{line}"' in (sent.post_data or ""))

    with asks_for("I walk the line"):
        place(page, "I walk the line|")
    assert listed(page)[0].startswith("line")
    place(page, "___ in my heart\n___ you\n|___ me")
    with asks_for("___ in my heart"):
        page.keyboard.press("ArrowUp")
    assert (page.inner_text("#target"), draft(page).count("___")) == ("___ you", 3)


def test_two_tabs_share_a_song(page):
    other = page.context.new_page()
    other.goto(page.url)
    page.keyboard.type("From the first tab")
    expect(other.locator(".cm-line")).to_have_text("From the first tab")
    other.keyboard.press("Control+End")
    other.keyboard.type(", and the second")
    other.fill("#name", "Duet")
    expect(page.locator("#name")).to_have_value("Duet")
    assert draft(page) == "From the first tab, and the second"


def test_writing_goes_on_while_the_server_is_down(page, server, shipped, clips):
    page.set_input_files("#audio-file", clips["calm"])
    expect(page.locator("#favoured")).to_contain_text("♪")
    server.close()
    try:
        page.click(".cm-content")
        page.keyboard.type("The ___ in my heart")
        expect(page.locator("#banner")).to_contain_text("not answering")
    finally:
        server.start(shipped.bundle)
    expect(page.locator("#banner p")).to_have_count(0)
    expect(page.locator("#words .from-music").first).to_be_visible()
    page.reload()
    assert draft(page) == "The ___ in my heart"


def test_the_verse_above_and_below_and_the_chords_over_the_line_are_sent(page):
    place(page, VERSES.replace("We danced", "Am     Dm  E7\nWe danced"))
    with page.expect_request("**/BatchComplete") as sent:
        page.keyboard.type("_")
    request = json.loads(sent.value.post_data)["requests"][0]
    assert request["before"].splitlines()[-1] == "Carry me, carry me"
    assert (request["after"], request["chords"]) == ("And nobody knew our names", "Am Dm E7")


def test_the_songs_own_names_and_slang_are_offered(page):
    for line, own in (("I gave it to Z|", "Zendaya"), ("We keep on sk|", "skrrting")):
        place(page, VERSES.replace("We danced all night |", line))
        assert own in listed(page)[:10]


def test_a_rhyme_from_the_margin_is_a_sung_one_and_shows_its_kind(page):
    place(page, "We were running out of time\nTell me that you'll be |")
    page.click(".margin b >> nth=0")
    expect(word(page, "mine")).to_contain_text("near")
    word(page, "mine").hover()
    expect(page.locator("#why")).to_contain_text("near rhyme")
    pick(page, "mine")
    assert draft(page).endswith("you'll be mine")
    expect(page.locator(".chip")).to_have_count(0)


def test_one_click_fits_a_line_to_its_twin(page):
    place(page, VERSES)
    expect(page.locator("#twin")).to_have_text("I left my coat on the last train home")
    page.click("#fit")
    expect(page.locator(".chip")).to_contain_text("fit: I left")
    settle(page)
    page.locator("#phrases .word").first.click()
    expect(page.locator(".margin").nth(3)).to_have_text(re.compile(r"^\D?9\D$"))


def test_phrases_come_beside_words_and_typing_does_not_wait_for_them(page, hang):
    place(page, "We danced all night |")
    expect(page.locator("#phrases .word")).to_have_count(6)
    held = hang("Complete")
    page.keyboard.type("in ")
    held.wait_for_call(page)
    page.keyboard.type("the moonl")
    expect(word(page, "moonlight")).to_be_visible()
    expect(page.locator("#phrase-box")).to_be_hidden()


def test_the_words_for_a_letter_are_asked_for_once_and_before_its_target_is_known(page, hang):
    place(page, "We danced in the |")
    sent = []
    page.on("request", lambda request: sent.append(request.post_data or ""))
    held = hang("FindTarget")
    with page.expect_request("**/BatchComplete"):
        page.keyboard.type("m")
    held.released.set()
    expect(page.locator("#target")).to_have_text("in the m___")
    assert sum('"starts_with":"m"' in body for body in sent) == 1


def test_a_style_steers_a_song_without_audio(page):
    place(page, "The world is full of ___|")
    page.select_option("#style", "metal")
    expect(page.locator('#words .from-music[value="violence"]')).to_be_visible()
    page.select_option("#style", "sad")
    page.click(".chip:has-text('style: metal, sad')")
    expect(page.locator("#words .from-music")).to_have_count(0)


def test_a_first_visit_opens_an_example_and_explains_the_marks(context, address):
    page = context.new_page()
    page.goto(address)
    expect(page.locator("#name")).to_have_value("An example")
    expect(page.locator("#guide")).to_contain_text(re.compile("▲.*coloured.*●○.*♪.*☆", re.S))
    expect(page.locator("#fit")).to_be_visible()
    expect(page.locator("#why")).to_have_text(re.compile(r"^“\w+” is [a-z ]+\.[^+]*$"))
    page.click("#close-guide")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#menu summary")
    page.click("#delete-song")
    page.reload()
    expect(page.locator("#songs option")).to_have_text(["Untitled"])
    expect(page.locator("#guide")).to_be_hidden()


def test_each_filter_has_a_chip_that_names_and_clears_it(page):
    page.select_option("[name=rhyme_kind]", "near_rhyme")
    page.fill("[name=rhyme_word]", "time")
    page.click("#request-options summary")
    page.fill("[name=theme]", "winter")
    expect(page.locator(".chip span")).to_have_text(["near rhyme: time", "theme: winter"])
    page.click(".chip:has-text('theme')")
    assert (page.input_value("[name=theme]"), page.input_value("[name=rhyme_word]")) == ("", "time")
    page.fill("[name=syllables]", "2.5")
    expect(page.locator("#note")).to_have_text("Syllables must be a whole number from 1 to 12.")


def test_an_overlong_row_leaves_the_margin_of_the_others(page):
    page.keyboard.insert_text(f"{'la ' * 700}\nI waited\u2028all day\nAnd walked away")
    expect(page.locator(".margin b")).to_have_text(["A", "A"])


def test_the_list_and_the_margin_count_syllables_alike(page):
    place(page, "requi|")
    dots = word(page, "require").locator("small").inner_text()
    pick(page, "require")
    expect(page.locator(".margin")).to_have_text(re.compile(rf"^\D?{len(dots)}A$"))


def test_an_arrow_key_in_the_song_menu_keeps_the_focus_there(page):
    for _ in range(2):
        page.click("#new-song")
    page.focus("#songs")
    for index in (1, 2):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#songs")).to_have_js_property("selectedIndex", index)
        expect(page.locator("#songs")).to_be_focused()
