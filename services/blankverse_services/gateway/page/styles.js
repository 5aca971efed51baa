// The menu of styles, which steer the words of a song that has no audio.

/** @import { Desk } from "./desk.js" */
import { byId, setChoices } from "./dom.js";

const menu = byId("style", HTMLSelectElement);

export class Styles {
  #desk;
  /** @type {string[]} */
  #known = [];

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    menu.onchange = () => desk.setOptions({ style: [...this.#chosen, menu.value].join(", ") });
    desk.watch(
      ({ audio, options }) => [audio, options.style],
      () => this.#show(),
    );
  }

  /** @param {string[]} styles */
  set known(styles) {
    this.#known = styles;
    this.#show();
  }

  get #chosen() {
    return this.#desk.song.options.style.split(", ").filter(Boolean);
  }

  #show() {
    const chosen = this.#chosen;
    const others = this.#known.filter((style) => !chosen.includes(style));
    const label = chosen.length ? `${chosen.join(", ")} + …` : "Or pick a style…";
    setChoices(menu, [["", label], ...others.map((style) => [style, style])], "");
    menu.hidden = !this.#known.length || (!!this.#desk.song.audio && !chosen.length);
  }
}
