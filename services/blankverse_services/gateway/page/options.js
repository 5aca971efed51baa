// The form under the list, and the chips that show which of its filters are on.

/** @import { Desk } from "./desk.js" */
/** @import { Options } from "./record.js" */
import { byId, element, setChoices } from "./dom.js";
import { OPTIONS, chosenTake, titleOf } from "./record.js";

/** What each filter is called, in a chip or a message. @type {Record<string, string>} */
export const FILTER_NAMES = {
  sung_rhyme: "rhyme",
  rhyme: "perfect rhyme",
  near_rhyme: "near rhyme",
  vowel_rhyme: "vowel rhyme",
  multi_rhyme: "long rhyme",
  syllables: "syllables",
  stress: "stress",
  starts_with: "starts with",
  exclude: "leave out",
  theme: "theme",
  style: "style",
  fit_line: "fit",
};
const CHIPS = /** @type {const} */ ([
  "rhyme_word",
  "syllables",
  "stress",
  "starts_with",
  "exclude",
  "theme",
  "style",
]);
const form = byId("request-options", HTMLFormElement);

/** @param {string} label @param {() => void} clear */
export const chip = (label, clear) =>
  element(
    "button",
    { className: "chip", title: `Clear ${label}`, onclick: clear },
    element("span", {}, label),
    "✕",
  );

/** Why the options cannot be sent, if they cannot. @param {Options} options */
export function problemWith({ syllables }) {
  if (!/^\s*(?:[1-9]|1[0-2])?\s*$/.test(syllables))
    return "Syllables must be a whole number from 1 to 12.";
}

export class OptionsForm {
  #desk;
  #defaultSurprise = "0.65";

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    form.onsubmit = (event) => event.preventDefault();
    form.oninput = ({ target }) => {
      const { name, type, checked, value } = /** @type {HTMLInputElement} */ (target);
      desk.setOptions({ [name]: type === "checkbox" ? checked : value });
    };
    desk.watch(
      ({ options }) => [options, this.#blendable()],
      () => this.#show(),
    );
  }

  /** @param {number} surprise */
  set defaultSurprise(surprise) {
    this.#defaultSurprise = String(surprise);
    this.#show();
  }

  #blendable() {
    const others = this.#desk.songs.filter((song) => song.id !== this.#desk.song.id);
    return others.filter(chosenTake).map((song) => [song.id, titleOf(song)]);
  }

  #show() {
    const { options } = this.#desk.song;
    const shown = { ...options, surprise: options.surprise || this.#defaultSurprise };
    for (const [name, value] of Object.entries(shown)) {
      const field = /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
      if (field && typeof value === "boolean") field.checked = value;
      else if (field && field.value !== value) field.value = String(value);
    }
    setChoices(form.blend, [["", "no other song"], ...this.#blendable()], options.blend);
    byId("filters").replaceChildren(
      ...CHIPS.filter((name) => options[name].trim()).map((name) =>
        chip(`${FILTER_NAMES[name] ?? FILTER_NAMES[options.rhyme_kind]}: ${options[name]}`, () =>
          this.#desk.setOptions({ [name]: OPTIONS[name] }),
        ),
      ),
    );
  }
}
