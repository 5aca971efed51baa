// The one record that holds everything about a song, and how stored ones are read.

/**
 * @typedef {{ start: number, end: number | null }} Section In seconds. No end means the audio's.
 * @typedef {object} Take A recording or an audio file.
 * @property {string} key That of its blob.
 * @property {string} name
 * @property {Section | null} section
 * @property {boolean} recorded Whether it was made here, and so has no other copy.
 * @property {boolean} pending Whether it is to be chosen, once the server has accepted it.
 * @typedef {typeof OPTIONS} Options
 * @typedef {object} Song
 * @property {number} version
 * @property {string} id
 * @property {string} name
 * @property {string} text
 * @property {string[]} shortlist
 * @property {Take[]} takes
 * @property {string} audio The key of the chosen take, or an empty string.
 * @property {Options} options
 * @property {number} changed
 */

const FORMAT_VERSION = 2;

/** The defaults. An empty surprise is the model's own, and `blend` is another song's id. */
export const OPTIONS = {
  surprise: "",
  rhyme_kind: "sung_rhyme",
  rhyme_word: "",
  syllables: "",
  stress: "",
  starts_with: "",
  exclude: "",
  theme: "",
  style: "",
  music_strength: "1",
  blend: "",
  explicit: false,
  loop: false,
};

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @param {Partial<Song>} fields @returns {Song} */
export const newSong = (fields = {}) => ({
  version: FORMAT_VERSION,
  id: newId(),
  name: "",
  text: "",
  shortlist: [],
  takes: [],
  audio: "",
  options: OPTIONS,
  changed: Date.now(),
  ...fields,
});

/** @param {Partial<Take>} fields @returns {Take} */
export const newTake = (fields) => ({
  key: newId(),
  name: "",
  section: null,
  recorded: false,
  pending: false,
  ...fields,
});

/** @param {Song | null} song */
export const chosenTake = (song) => song?.takes.find(({ key }) => key === song.audio);

/** @param {Song} song */
export const titleOf = (song) => song.name.trim() || "Untitled";

/**
 * A stored record of this or an earlier format. It throws for a damaged or a newer one.
 * @param {any} stored
 * @returns {Song}
 */
export function readRecord(stored) {
  const song = stored.version === 1 ? fromVersion1(stored) : stored;
  if (song.version !== FORMAT_VERSION) throw new TypeError("The record has another version.");
  checkTypes(song, newSong());
  checkTypes(song.options, OPTIONS);
  checkTypes(song.shortlist, [...song.shortlist].fill(""));
  for (const { section, ...take } of song.takes) {
    checkTypes({ ...take, section: null }, newTake({}));
    if (section !== null) checkTypes({ ...section, end: section.end ?? 0 }, { start: 0, end: 0 });
  }
  return song;
}

/** @param {any} stored */
function fromVersion1({ version, theme, audio, section, ...fields }) {
  // That format did not tell a recording from a file.
  const takes = audio ? [newTake({ ...audio, section, recorded: true })] : [];
  return newSong({ ...fields, takes, audio: audio?.key ?? "", options: { ...OPTIONS, theme } });
}

/** @param {any} found @param {object} example */
function checkTypes(found, example) {
  const typeOf = (/** @type {unknown} */ value) => Object.prototype.toString.call(value);
  for (const [name, value] of Object.entries(example))
    if (typeOf(found[name]) !== typeOf(value)) throw new TypeError(`${name} has the wrong type.`);
}
