// A backup is a ZIP file: `songs.json` holds the records, and `audio/` each take as its own file.

/** @import { Song } from "./record.js" */
import { readRecord } from "./record.js";
import * as storage from "./storage.js";
import { fileName } from "./takes.js";
import { zip } from "./vendor.js";

const FORMAT_VERSION = 1;
const RECORDS = "songs.json";
const MAX_RECORDS_BYTES = 5e7;
const MAX_AUDIO_BYTES = 2 ** 31;
const MOST_COMPRESSION = 200;

/** Without what a file system would refuse, or read as a folder. @param {string} name */
export const safeName = (name) =>
  name
    .replace(/[\\/:*?"<>|\p{Cc}]+/gu, "-")
    .replace(/^[.\s]+/, "")
    .slice(-150) || "Untitled";

/** @param {Iterable<[string, Blob]>} files Each one's name and content. */
export async function zipped(files) {
  const writer = new zip.ZipWriter(new zip.BlobWriter(), { level: 0 });
  for (const [name, blob] of files) await writer.add(name, new zip.BlobReader(blob));
  return writer.close();
}

/** The files in a ZIP file, each with a function that reads it. @param {Blob} archive */
export async function unzipped(archive) {
  const reader = new zip.ZipReader(new zip.BlobReader(archive), { checkSignature: true });
  const entries = (await reader.getEntries()).flatMap((entry) => (entry.directory ? [] : entry));
  const bytes = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (bytes > MOST_COMPRESSION * archive.size + MAX_RECORDS_BYTES)
    throw new RangeError("It unpacks too far.");
  return entries.map((entry) => ({
    name: entry.filename,
    size: entry.uncompressedSize,
    read: (type = "") => entry.getData(new zip.BlobWriter(type)),
  }));
}

/** @param {Song[]} songs */
export async function backUp(songs) {
  /** @type {Map<string, Blob>} */
  const files = new Map();
  /** @type {Record<string, { path: string, type: string }>} */
  const audio = {};
  const missing = [];
  for (const take of songs.flatMap(({ takes }) => takes)) {
    const blob = await storage.readAudio(take.key);
    if (!blob) missing.push(take.name);
    if (!blob || Object.hasOwn(audio, take.key)) continue;
    const path = `audio/${files.size + 1} ${safeName(fileName(take, blob))}`;
    files.set(path, blob);
    audio[take.key] = { path, type: blob.type };
  }
  files.set(
    RECORDS,
    new Blob([JSON.stringify({ version: FORMAT_VERSION, songs, audio }, null, 1)]),
  );
  return { file: await zipped(files), missing };
}

/**
 * The songs of a backup, or null if the ZIP file is none. `restore` stores one song's audio.
 * @param {Awaited<ReturnType<typeof unzipped>>} files
 */
export async function readBackup(files) {
  const records = files.find(({ name }) => name.split("/").at(-1) === RECORDS);
  if (!records) return null;
  if (records.size > MAX_RECORDS_BYTES) throw new RangeError("Its records are too large.");
  const { version, songs, audio } = JSON.parse(await (await records.read()).text());
  if (version !== FORMAT_VERSION) throw new TypeError("The backup has another version.");
  const folder = records.name.slice(0, -RECORDS.length); // It may have been unpacked and packed again.
  const restore = async (/** @type {Song} */ { takes }) => {
    for (const { key } of takes) {
      const file = files.find(({ name }) => name === folder + audio[key]?.path);
      if (file && file.size <= MAX_AUDIO_BYTES && !(await storage.readAudio(key)))
        await storage.writeAudio(key, await file.read(audio[key].type));
    }
  };
  return { songs: /** @type {Song[]} */ (songs.map(readRecord)), restore };
}
