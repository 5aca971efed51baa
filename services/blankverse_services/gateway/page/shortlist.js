// The words that the writer has pinned.

/** @import { Desk } from "./desk.js" */
/** @import { Editor } from "./editor.js" */
import { byId } from "./dom.js";
import { item, showPins } from "./list.js";

/** Pins a word, or unpins one that is pinned. @param {Desk} desk @param {string | undefined} word */
export function togglePin(desk, word) {
  if (!word) return;
  desk.change(({ shortlist }) => ({
    shortlist: shortlist.includes(word)
      ? shortlist.filter((w) => w !== word)
      : [...shortlist, word],
  }));
}

/** @param {Desk} desk @param {Editor} editor @param {(word: string) => void} insert */
export function showShortlist(desk, editor, insert) {
  const actions = { insert, pin: (/** @type {string} */ word) => togglePin(desk, word) };
  desk.watch(
    ({ shortlist }) => shortlist,
    ({ shortlist }) => {
      const pins = byId("shortlist");
      const hadFocus = pins.contains(document.activeElement);
      pins.replaceChildren(...shortlist.map((word) => item(word, actions)));
      showPins(shortlist);
      if (hadFocus) (pins.querySelector("button") ?? editor.view).focus();
    },
  );
}
