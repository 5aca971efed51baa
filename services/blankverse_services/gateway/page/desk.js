// The open song. Every change goes into its stored record, and each view follows that record.

/** @import { Options, Song } from "./record.js" */
import { newSong } from "./record.js";
import * as storage from "./storage.js";

const OPEN_SONG = "blankverse.open";

const lastChanged = () => storage.all()[0] ?? storage.write(newSong());

export class Desk {
  song = storage.read(sessionStorage.getItem(OPEN_SONG) ?? "") ?? lastChanged();
  /** All songs, as of the last change to anything but a text. */
  songs = storage.all();
  /** @type {(() => void)[]} */
  #watchers = [];

  constructor() {
    sessionStorage.setItem(OPEN_SONG, this.song.id);
    storage.onChangeElsewhere(() => this.open(this.song.id));
  }

  /**
   * Calls `show` now, and whenever the part that `select` gives has changed.
   * @param {(song: Song) => unknown} select
   * @param {(song: Song) => void} show
   */
  watch(select, show) {
    let shown = "";
    const check = () => {
      const part = JSON.stringify([this.song.id, select(this.song)]);
      if (part === shown) return;
      shown = part;
      show(this.song);
    };
    this.#watchers.push(check);
    check();
  }

  /** If there is no such song, the last changed one is opened. @param {string} id */
  open(id) {
    this.song = storage.read(id) ?? lastChanged();
    sessionStorage.setItem(OPEN_SONG, this.song.id);
    this.songs = storage.all();
    for (const check of this.#watchers) check();
  }

  /**
   * Changes what is stored now, so another tab's work is kept, and a deleted song stays deleted.
   * @param {(song: Song) => Partial<Song>} edit
   * @returns {boolean} Whether the song still exists.
   */
  change(edit, id = this.song.id) {
    const stored = storage.read(id);
    if (!stored) return false;
    const fields = edit(stored);
    storage.askToPersist();
    const song = storage.write({ ...stored, ...fields, changed: Date.now() });
    if (id === this.song.id) this.song = song;
    if (!("text" in fields)) this.songs = storage.all();
    for (const check of this.#watchers) check();
    return true;
  }

  /** @param {Partial<Options>} changed */
  setOptions(changed) {
    this.change(({ options }) => ({ options: { ...options, ...changed } }));
  }
}
