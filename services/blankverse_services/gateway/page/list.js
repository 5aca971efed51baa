// Draws the words and the phrases, and explains the one that is chosen.

/** @import { Suggestion } from "./api.js" */
/** @typedef {Suggestion & { fromMusic?: boolean }} Entry */
import { byId, element } from "./dom.js";

const DOUBLE_TAP_MS = 400;
/** @type {Record<string, string>} */
const RHYMES = {
  perfect: "It is a perfect rhyme.",
  near: "It is a near rhyme: the same vowel, and a like consonant.",
  vowel: "It is a vowel rhyme: only the vowels are the same.",
  unstressed: "It rhymes on a syllable that is not stressed.",
  slant: "It is a slant rhyme: close enough to sing.",
};
/** When a word was last picked, unless a key was pressed since. @type {number | null} */
let lastTap = null;
addEventListener("keydown", () => (lastTap = null), true);

/**
 * A word with its pin. The second half of a double click or tap picks nothing.
 * @param {string} word
 * @param {{ insert: (word: string) => void, pin: (word: string) => void }} actions
 * @param {HTMLElement[]} marks
 */
export function item(word, { insert, pin }, ...marks) {
  const label = element("span", {}, word);
  const use = element("button", { className: "word", value: word }, label, ...marks);
  use.onclick = ({ detail, timeStamp }) => {
    const isRepeat =
      lastTap !== null &&
      (detail > 1 || (matchMedia("(hover: none)").matches && timeStamp - lastTap < DOUBLE_TAP_MS));
    lastTap = timeStamp;
    if (!isRepeat) insert(word);
  };
  const star = element("button", { className: "pin", value: word, ariaLabel: `Pin ${word}` });
  star.onclick = () => pin(word);
  // The editor keeps its cursor, and a phone its keyboard.
  return element("li", { onmousedown: (event) => event.preventDefault() }, use, star);
}

/** @param {string[]} shortlist */
export function showPins(shortlist) {
  for (const pin of document.querySelectorAll("button.pin")) {
    const isPinned = shortlist.includes(pin.getAttribute("value") ?? "");
    Object.assign(pin, { ariaPressed: isPinned, textContent: isPinned ? "★" : "☆" });
  }
}

/** @param {string} stress */
const dots = (stress) => stress.replaceAll("1", "●").replaceAll("0", "○");

/** @param {Entry} entry */
function explained({ word, ranked, atypical, rarity, stress, rhyme_kind: kind, fromMusic }) {
  const use = rarity > 0.9 ? "rare in songs" : atypical ? "fresher than most" : "common in songs";
  return [
    ranked ? `“${word}” is ${use}.` : `“${word}” is from the dictionary, and may not fit.`,
    stress.length > 1 &&
      `Its stress is ${[...stress].map((s) => (s === "1" ? "DUM" : "da")).join("-")}.`,
    kind && RHYMES[kind],
    fromMusic && "The music brought it in.",
  ]
    .filter(Boolean)
    .join(" ");
}

export class List {
  /** @type {Record<"words" | "phrases", Entry[]>} */
  #entries = { words: [], phrases: [] };
  #chosen = 0;
  #actions;

  /** @param {Parameters<typeof item>[1]} actions */
  constructor(actions) {
    this.#actions = actions;
  }

  get #all() {
    return [...this.#entries.words, ...this.#entries.phrases];
  }

  get #items() {
    return [...byId("words").children, ...byId("phrases").children];
  }

  get chosenWord() {
    return this.#all.at(this.#chosen)?.word;
  }

  /** @param {"words" | "phrases"} part @param {Entry[]} entries */
  show(part, entries) {
    const old = this.#entries[part];
    const goesOn = old.length > 0 && old.every(({ word }, at) => word === entries[at]?.word);
    this.#entries[part] = entries;
    // Scrolling forces a layout, so it comes before the new items are added.
    if (!goesOn && old.length) byId(part).scrollTo(0, 0);
    byId(part).replaceChildren(...entries.map((entry) => this.#item(entry, part === "words")));
    byId("phrase-box").hidden = !this.#entries.phrases.length;
    this.#choose(goesOn || part === "phrases" ? this.#chosen : 0);
  }

  /** @param {number} step @returns {boolean} Whether it stayed within the list. */
  move(step) {
    const wanted = this.#chosen + step;
    this.#choose(wanted);
    this.#items[this.#chosen]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    return wanted < this.#all.length;
  }

  /** @param {Entry} entry @param {boolean} showsStress */
  #item(entry, showsStress) {
    const marks = [showsStress ? dots(entry.stress) : "", entry.rhyme_kind ?? ""].filter(Boolean);
    const small = element("small", { ariaHidden: "true" }, marks.join(" "));
    const node = item(entry.word, this.#actions, small);
    const classes = node.children[0].classList;
    classes.toggle("unranked", !entry.ranked);
    classes.toggle("atypical", entry.ranked && entry.atypical);
    classes.toggle("from-music", !!entry.fromMusic);
    const choose = () => this.#choose(this.#all.indexOf(entry));
    node.onpointermove = ({ movementX, movementY }) => (movementX || movementY) && choose();
    node.addEventListener("focusin", choose);
    return node;
  }

  /** @param {number} place */
  #choose(place) {
    this.#chosen = Math.max(0, Math.min(this.#all.length - 1, place));
    this.#items.forEach((node, at) => (node.ariaCurrent = at === this.#chosen ? "true" : null));
    const entry = this.#all.at(this.#chosen);
    byId("why").textContent = entry ? explained(entry) : "";
  }
}
