// Songs in this browser. Text goes to localStorage, whose writes are done before a tab can close,
// and which tells other tabs. Audio is too large for it, and goes to IndexedDB.

import { report } from "./dom.js";
import { blobs } from "./vendor.js";

const FORMAT_VERSION = 1;
const PREFIX = "blankverse.song.";
const unsaved = new Map();

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export function create(fields = {}) {
  const blank = { name: "", text: "", shortlist: [], theme: "", audio: null, section: null };
  return write({ version: FORMAT_VERSION, id: newId(), ...blank, ...fields });
}

export function read(id) {
  if (unsaved.has(id)) return unsaved.get(id);
  try {
    const song = JSON.parse(localStorage.getItem(PREFIX + id));
    if (!song || song.version === FORMAT_VERSION) return song;
  } catch {
    // Left as it is, like one from a later release.
  }
  report(
    "format",
    "A song here is damaged or from a newer Blankverse. It is hidden, and left untouched.",
  );
  return null;
}

export function all() {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const ids = new Set([...stored.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...ids]
    .map(read)
    .filter(Boolean)
    .sort((a, b) => b.changed - a.changed);
}

/** Changes only these fields of what is stored now, so another tab's work on the rest is kept. */
export const update = (song, fields) => write({ ...(read(song.id) ?? song), ...fields });

export function remove(song) {
  unsaved.delete(song.id);
  localStorage.removeItem(PREFIX + song.id);
  if (song.audio) blobs.del(song.audio.key);
}

export function onChangeElsewhere(listener) {
  addEventListener(
    "storage",
    ({ key }) => key?.startsWith(PREFIX) && listener(key.slice(PREFIX.length)),
  );
}

function write(fields) {
  const song = { ...fields, changed: Date.now() };
  try {
    localStorage.setItem(PREFIX + song.id, JSON.stringify(song));
    unsaved.delete(song.id);
  } catch {
    unsaved.set(song.id, song);
  }
  report(
    "storage",
    unsaved.size &&
      "This browser’s storage is full, so your work is not saved. Export it, then delete old songs.",
  );
  return song;
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
