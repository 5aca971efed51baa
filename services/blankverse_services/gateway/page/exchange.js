// Exporting and importing. Each says what it did, and what it left out.

/** @import { Song } from "./record.js" */
/** @typedef {{ added: Song[], skipped: Song[], problems: string[] }} Outcome */
import { backUp, readBackup, safeName, unzipped, zipped } from "./backup.js";
import { counted, download } from "./dom.js";
import { report } from "./notices.js";
import { newId, titleOf } from "./record.js";
import { asChordPro, readSheets, trimmed, withInlineChords } from "./sheets.js";
import * as storage from "./storage.js";

const MAX_TEXT_BYTES = 2e6;
const MAX_FILES = 2000;
const NAMED_SONGS = 5;
const COPY = " (from backup)";
const TEXT_SUFFIX = /\.(txt|cho|crd|chord|chopro|chordpro|pro|onsong|e?lrc|srt|vtt|sbv)$/i;
const OMITTED = { txt: "the audio, the pins and the settings", cho: "the audio and the settings" };

/** Whether a dropped file is one to import, and not audio. @param {File} file */
export const holdsSongs = ({ name, type }) =>
  type.startsWith("text/") || TEXT_SUFFIX.test(name) || /\.(zip|rtf)$/i.test(name);

/** @param {string} message */
function tell(message) {
  report("exchange");
  report("exchange", message);
}

export async function exportBackup() {
  const songs = storage.all();
  const { file, missing } = await backUp(songs);
  download(file, `Blankverse backup ${new Date().toLocaleDateString("sv")}.zip`);
  const lost = missing.length ? ` This browser no longer has ${missing.join(", ")}.` : "";
  tell(`The backup holds ${counted(songs.length, "song")}, with all audio and settings.${lost}`);
}

/** Several songs go into a ZIP file, so no row of theirs can be taken for a separator.
 * @param {Song[]} songs @param {"txt" | "cho"} kind */
export async function exportSongs(songs, kind) {
  /** @type {Map<string, [string, Blob]>} */
  const files = new Map();
  for (const song of songs) {
    const stem = safeName(titleOf(song));
    let name = `${stem}.${kind}`;
    for (let copy = 2; files.has(name.toLowerCase()); copy++) name = `${stem} (${copy}).${kind}`;
    const text = kind === "cho" ? await asChordPro(song) : song.text;
    files.set(name.toLowerCase(), [name, new Blob([text.trimEnd(), "\n"])]);
  }
  const [[name, only]] = files.values();
  if (files.size > 1) download(await zipped(files.values()), "Blankverse songs.zip");
  else download(only, name);
  tell(`That export leaves out ${OMITTED[kind]}. More > Back up keeps everything.`);
}

/** It never changes or doubles a song that is here. @param {File[]} files */
export async function importFiles(files) {
  /** @type {Outcome} */
  const outcome = { added: [], skipped: [], problems: [] };
  for (const file of files) {
    const isZip = (await file.slice(0, 4).text()) === "PK\x03\x04";
    if (!isZip) await importText(file.name, file.size, async () => file, outcome);
    else
      await importZip(file, outcome).catch(() =>
        outcome.problems.push(
          `Cannot import ${file.name}. It is damaged, or from a newer Blankverse.`,
        ),
      );
  }
  const { added, skipped, problems } = outcome;
  const parts = [
    added.length > 0 && `Added ${named(added)}.`,
    skipped.length > 0 && `Skipped what is already here, ${named(skipped)}.`,
    ...problems.slice(0, NAMED_SONGS),
    problems.length > NAMED_SONGS &&
      `${counted(problems.length - NAMED_SONGS, "other file")} could not be imported either.`,
  ];
  tell(parts.filter(Boolean).join(" "));
  return added;
}

/** @param {Song[]} songs */
function named(songs) {
  const titles = songs.slice(0, NAMED_SONGS).map((song) => `“${titleOf(song)}”`);
  const more = songs.length > NAMED_SONGS ? ", …" : "";
  return `${counted(songs.length, "song")}: ${titles.join(", ")}${more}`;
}

/** @param {File} archive @param {Outcome} outcome */
async function importZip(archive, outcome) {
  const files = (await unzipped(archive)).filter(({ name }) => !/(^|\/)(\.|__MACOSX)/.test(name));
  const backup = await readBackup(files);
  if (backup) return importBackup(backup, outcome);
  const texts = files.filter(({ name }) => TEXT_SUFFIX.test(name));
  if (!texts.length || texts.length > MAX_FILES) {
    const advice = texts.length
      ? `It has over ${MAX_FILES} songs.`
      : "Save the song as plain text or ChordPro.";
    return void outcome.problems.push(`Cannot import ${archive.name}. ${advice}`);
  }
  for (const { name, size, read } of texts) await importText(name, size, read, outcome);
}

/** A song that has changed since the backup is kept, and the backup's is added beside it.
 * @param {NonNullable<Awaited<ReturnType<typeof readBackup>>>} backup @param {Outcome} outcome */
async function importBackup({ songs, restore }, outcome) {
  const content = (/** @type {Song} */ { name, text, shortlist, takes, audio, options }) =>
    JSON.stringify([name.replace(COPY, ""), text, shortlist, takes, audio, options]);
  const here = new Set(storage.all().map(content));
  for (const song of songs) {
    await restore(song);
    const copy = storage.has(song.id) ? { id: newId(), name: song.name + COPY } : {};
    if (here.has(content(song))) outcome.skipped.push(song);
    else outcome.added.push(storage.write({ ...song, ...copy }));
  }
}

/** @param {string} name @param {number} size @param {() => Promise<Blob>} read @param {Outcome} outcome */
async function importText(name, size, read, outcome) {
  try {
    if (size > MAX_TEXT_BYTES) throw new Error("It is over 2 MB, too large for lyrics.");
    const here = storage.all();
    for (const song of await readSheets(await read(), name)) {
      if (await isAmong(song, here)) outcome.skipped.push(song);
      else outcome.added.push(storage.write(song));
    }
  } catch (error) {
    outcome.problems.push(`Cannot import ${name}. ${error instanceof Error ? error.message : ""}`);
  }
}

/** A song exported as ChordPro has its chords in other places. @param {Song} song @param {Song[]} here */
async function isAmong({ name, text }, here) {
  if (text && here.some((other) => trimmed(other.text) === text)) return true;
  for (const other of here.filter((each) => each.name === name && text.includes("[")))
    if (trimmed(await withInlineChords(other.text)) === text) return true;
  return false;
}
