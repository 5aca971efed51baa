"""What a writer does on the page, and what they see."""

import json

from playwright.sync_api import expect


def open_page(context, address):
    page = context.new_page()
    page.goto(address)
    settle(page)
    return page


def settle(page):
    """Wait for the list that belongs to the cursor."""
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")


def draft(page):
    return "\n".join(page.locator(".cm-line").all_text_contents())


def place(page, marked):
    """Replace the draft. One `|` in it marks the cursor, and two a selection."""
    first, *rest = marked.split("|")
    page.evaluate(
        """async ([insert, anchor, head]) => {
          const { EditorView } = await import("./vendor.js");
          const view = EditorView.findFromDOM(document.querySelector(".cm-editor"));
          const changes = { from: 0, to: view.state.doc.length, insert };
          view.dispatch({ changes, selection: { anchor, head } });
          view.focus();
        }""",
        [first + "".join(rest), _units(first), _units(first + "".join(rest[:-1]))],
    )
    settle(page)


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def word(page, text):
    return page.locator(f'#words .word[value="{text}"]')


def listed(page):
    settle(page)
    return page.locator("#words .word > span").all_text_contents()


def pick(page, text):
    expect(word(page, text)).to_be_visible()
    settle(page)
    word(page, text).click()


def choose(page, item):
    page.click("#menu summary")
    page.click(item)


def downloaded(page, item, folder):
    with page.expect_download() as download:
        choose(page, item)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def delete_song(page):
    page.once("dialog", lambda dialog: dialog.accept())
    choose(page, "#delete-song")


def add_audio(page, path):
    page.set_input_files("#audio-file", path)
    expect(chosen_take(page)).to_have_text(path.name)
    expect(page.locator("#favoured")).to_contain_text("♪")


def chosen_take(page):
    return page.locator("#takes option:checked")


def stored(page):
    """Each song's record, by its title."""
    pairs = page.evaluate("Object.entries(localStorage)")
    songs = [json.loads(value) for key, value in pairs if key.startswith("blankverse.song.")]
    assert len({song["name"] for song in songs}) == len(songs)
    return {song["name"]: song for song in songs}


def stored_audio(page):
    return page.evaluate("import('./vendor.js').then(({ blobs }) => blobs.keys())")
