"""Backups, exports, imports, and what earlier releases stored."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.conftest import RELEASED
from tests.services.page.steps import (
    add_audio,
    chosen_take,
    delete_song,
    downloaded,
    draft,
    open_page,
    place,
    stored,
    stored_audio,
)

SHEET = "=== Chorus ===\n| G | D |\n\nG        D\nAll the ___ I know"


def import_file(page, file):
    page.set_input_files("#import-file", file)
    return page.locator("#notice-exchange")


def text_file(name, content):
    return {"name": name, "mimeType": "", "buffer": content}


def test_a_backup_restores_a_deleted_song_whole_and_doubles_none(page, recordings, tmp_path):
    page.fill("#name", "Kept")
    page.click("#new-song")
    page.fill("#name", "Lost / found")
    place(page, "The ___| in my heart")
    page.click('[aria-label="Pin pain"]')
    page.click("#request-options summary")
    page.fill("[name=theme]", "winter")
    for path in recordings.values():
        add_audio(page, path)
    page.fill("#start", "2")
    page.keyboard.press("Tab")
    before, backup = stored(page), downloaded(page, "#back-up", tmp_path)
    with zipfile.ZipFile(backup) as archive:
        assert archive.read("audio/2 harsh.mp3") == recordings["harsh"].read_bytes()
    delete_song(page)
    assert stored_audio(page) == []
    expect(import_file(page, backup)).to_contain_text(
        "Added 1 song: “Lost / found”. Skipped what is already here, 1 song: “Kept”."
    )
    assert (stored(page), len(stored_audio(page))) == (before, 2)
    expect(page.locator("#time")).to_have_text("0:00 / 0:08")

    place(page, "A new line|")
    expect(import_file(page, backup)).to_contain_text("“Lost / found (from backup)”")
    assert stored(page)["Lost / found"]["text"] == "A new line"
    expect(import_file(page, backup)).to_contain_text("already here, 2 songs")
    delete_song(page)
    assert len(stored_audio(page)) == 2


@pytest.mark.parametrize("scope", ["export", "export-all"])
@pytest.mark.parametrize(
    ("kind", "text"),
    [("txt", SHEET), ("cho", "=== Chorus ===\n| [G] | [D] |\n\n[G]All the [D]___ I know")],
)
def test_an_export_says_what_it_omits_and_imports_as_the_same_song(
    page, tmp_path, scope, kind, text
):
    page.keyboard.insert_text("Señor, don’t go")
    page.fill("#name", "Other")
    page.click("#new-song")
    page.click(".cm-content")
    page.keyboard.insert_text(SHEET)
    exported = downloaded(page, f"#{scope}-{kind}", tmp_path)
    expect(page.locator("#banner")).to_contain_text("leaves out the audio")
    expect(import_file(page, exported)).not_to_contain_text("leaves out")
    assert "Added" not in page.inner_text("#banner")
    delete_song(page)
    expect(import_file(page, exported)).to_contain_text("Added 1 song")
    texts = {name: song["text"] for name, song in stored(page).items()}
    assert texts == {"": text, "Other": "Señor, don’t go"}


def test_what_release_0_1_0_exported_is_imported(page):
    both = "=== One ===\nLa la\n\n=== Two ===\nSeñor\n".encode("utf-16")
    expect(import_file(page, text_file("Blankverse songs.txt", both))).to_contain_text("2 songs")
    book = b"{title: Three}\n{meta: theme winter}\n[G]Hey\n{new_song}\nHo\n"
    expect(import_file(page, text_file("Blankverse songs.cho", book))).to_contain_text("“Three”")
    assert page.locator("#songs option").count() == 5
    assert page.input_value("[name=theme]") == "winter"


def test_a_file_that_cannot_be_read_is_refused_and_the_message_can_be_dismissed(page, tmp_path):
    for name, records in {
        "newer.zip": {"version": 2},
        "damaged.zip": {"version": 1, "audio": {}, "songs": [{"version": 2, "id": 7}]},
    }.items():
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("songs.json", json.dumps(records))
    for file, cause in (
        (text_file("a.rtf", rb"{\rtf1\ansi La la}"), "RTF format"),
        (text_file("a.txt", b"\n"), "empty"),
        (text_file("a.zip", b"PK\x03\x04 cut short"), "a.zip. It is damaged"),
        (tmp_path / "newer.zip", "newer.zip. It is damaged, or from a newer"),
        (tmp_path / "damaged.zip", "damaged.zip. It is damaged"),
    ):
        expect(import_file(page, file)).to_contain_text(cause)
    assert list(stored(page)) == [""]
    page.click("#banner button")
    expect(page.locator("#banner p")).to_have_count(0)


def test_the_page_opens_while_the_server_is_down(page, address, recordings, outage, tmp_path):
    page.keyboard.insert_text("Written online")
    add_audio(page, recordings["harsh"])
    page.evaluate("navigator.serviceWorker.ready")
    while not page.evaluate("caches.match('main.js').then(Boolean)"):
        page.wait_for_timeout(50)
    outage()
    page = page.context.new_page()
    page.goto(address)
    expect(page.locator("#banner")).to_contain_text("not answering")
    page.keyboard.type(", and offline")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Pause")
    assert downloaded(page, "#export-cho", tmp_path).read_text() == "Written online, and offline\n"
    assert len(zipfile.ZipFile(downloaded(page, "#back-up", tmp_path)).namelist()) == 2


def test_the_first_change_asks_for_persistent_storage(context, address):
    counting = "window.asked = 0; StorageManager.prototype.persist = () => asked++"
    context.add_init_script(f"if (location.host) {{ {counting} }}")
    page = open_page(context, address)
    page.keyboard.type("La")
    assert page.evaluate("asked") == 1


def test_a_stored_song_of_format_1_opens_and_a_newer_one_is_left_alone(page):
    song = {"version": 1, "id": "a", "name": "Old", "text": "Kept whole", "shortlist": ["ache"]}
    song |= {"theme": "winter", "audio": None, "section": None, "changed": 9e12}
    records = {"blankverse.song.a": json.dumps(song), "blankverse.song.b": '{"version": 3}'}
    page.evaluate(
        "records => { sessionStorage.clear(); Object.assign(localStorage, records) }", records
    )
    page.reload()
    expect(page.locator("#banner")).to_contain_text("newer Blankverse")
    assert (draft(page), page.inner_text("#shortlist .word")) == ("Kept whole", "ache")
    assert page.evaluate("localStorage['blankverse.song.b']") == '{"version": 3}'


def test_songs_that_release_0_1_0_stored_open_whole(page):
    stored = json.loads((RELEASED / "browser.json").read_text())
    page.evaluate(
        """async ([stored, bytes]) => {
          const { blobs } = await import("./vendor.js");
          const store = blobs.createStore(stored.indexedDB.database, stored.indexedDB.store);
          for (const [key, { name, type }] of Object.entries(stored.indexedDB.files))
            await blobs.set(key, new File([new Uint8Array(bytes)], name, { type }), store);
          localStorage.clear();
          sessionStorage.clear();
          Object.assign(localStorage, stored.localStorage);
        }""",
        [stored, list((RELEASED / "take.wav").read_bytes())],
    )
    page.reload()
    expect(page.locator(".cm-line")).to_have_text("Salt on the stairs")
    page.select_option("#songs", label="Late Train")
    expect(chosen_take(page)).to_have_text("take.wav")
    expect(page.locator("#favoured")).to_contain_text("♪")
    assert draft(page) == "[Am]Señor, don’t go\nThe ___ in my heart"
    assert (page.input_value("[name=theme]"), page.inner_text("#shortlist .word")) == (
        "winter",
    ) * 2


def test_an_imported_file_may_mix_encodings(page):
    content = "I don’t know\n".encode() + "déjà vu".encode("cp1252")
    page.set_input_files("#import-file", {"name": "a.txt", "mimeType": "", "buffer": content})
    expect(page.locator(".cm-line")).to_have_text(["I don’t know", "déjà vu"])
