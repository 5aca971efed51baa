// Songs in this browser. Records go to localStorage, whose writes are done before a tab can close,
// and which tells other tabs. Audio is too large for it, and goes to IndexedDB.

/** @import { Song } from "./record.js" */
import { report } from "./notices.js";
import { readRecord } from "./record.js";
import { blobs } from "./vendor.js";

const PREFIX = "blankverse.song.";
/** @type {Map<string, Song>} */
const unsavedSongs = new Map();
/** @type {Map<string, Blob>} */
const unsavedAudio = new Map();
let askedToPersist = false;
let audioFailed = false;

const storedIds = () =>
  Object.keys(localStorage).flatMap((key) =>
    key.startsWith(PREFIX) ? key.slice(PREFIX.length) : [],
  );

/** @param {string} id @returns {Song | null} */
export function read(id) {
  const stored = localStorage.getItem(PREFIX + id);
  try {
    return unsavedSongs.get(id) ?? (stored ? readRecord(JSON.parse(stored)) : null);
  } catch {
    report(
      "format",
      "A song here is damaged or from a newer Blankverse. It is hidden, and left untouched.",
    );
    return null;
  }
}

/** Whether the id is taken, even by a record that cannot be read. @param {string} id */
export const has = (id) => unsavedSongs.has(id) || localStorage.getItem(PREFIX + id) !== null;

/** The last changed first. */
export const all = () =>
  [...new Set([...storedIds(), ...unsavedSongs.keys()])]
    .flatMap((id) => read(id) ?? [])
    .sort((a, b) => b.changed - a.changed);

/** @param {Song} song */
export function write(song) {
  try {
    localStorage.setItem(PREFIX + song.id, JSON.stringify(song));
    unsavedSongs.delete(song.id);
  } catch {
    unsavedSongs.set(song.id, song);
  }
  reportUnsaved();
  return song;
}

/** @param {Song} song */
export function remove(song) {
  unsavedSongs.delete(song.id);
  localStorage.removeItem(PREFIX + song.id);
  for (const { key } of song.takes) releaseAudio(key);
  reportUnsaved();
}

/** @param {(id: string) => void} listener */
export function onChangeElsewhere(listener) {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(PREFIX)) listener(key.slice(PREFIX.length));
  });
}

/** @param {string} key @returns {Promise<Blob | undefined>} */
export async function readAudio(key) {
  const found = unsavedAudio.get(key) ?? (await blobs.get(key).catch(() => undefined));
  return found?.content ? new Blob([found.content], { type: found.type }) : found;
}

/** @param {string} key @param {Blob} blob */
export async function writeAudio(key, blob) {
  askToPersist();
  unsavedAudio.set(key, blob);
  try {
    // WebKit stores no blob in a private window, but it does store bytes.
    await blobs.set(key, blob).catch(async () => {
      const content = await blob.arrayBuffer();
      if (unsavedAudio.get(key) === blob) await blobs.set(key, { content, type: blob.type });
    });
    if (unsavedAudio.get(key) === blob) unsavedAudio.delete(key);
    audioFailed &&= unsavedAudio.size > 0;
  } catch {
    audioFailed = true;
  }
  reportUnsaved();
}

/** Deletes audio that no song has any more. @param {string} key */
export function releaseAudio(key) {
  const records = [
    ...storedIds().map((id) => localStorage.getItem(PREFIX + id)),
    JSON.stringify([...unsavedSongs.values()]),
  ];
  if (records.some((record) => record?.includes(JSON.stringify(key)))) return;
  unsavedAudio.delete(key);
  blobs.del(key).catch(() => null);
}

/** Otherwise a browser may delete a site's data when the disk fills. Some ask the writer. */
export function askToPersist() {
  if (!askedToPersist) navigator.storage?.persist?.();
  askedToPersist = true;
}

const hasUnsaved = () => unsavedSongs.size + unsavedAudio.size > 0;

function reportUnsaved() {
  const message =
    "This browser cannot store all of your work. Use More > Back up now, then delete old songs.";
  report("storage", unsavedSongs.size || (hasUnsaved() && audioFailed) ? message : "");
}

addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
