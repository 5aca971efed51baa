// A song as a file for other programs: plain text, or ChordPro.

/** @import { Song } from "./record.js" */
import { OPTIONS, newSong } from "./record.js";
import { ServerError, asFailure, call } from "./server.js";

const WAIT_MS = 5000;
const OWN_DIRECTIVE = /^\{(?:(title|t)|meta: ?(shortlist|theme))[: ]\s*(.*)\}[ \t]*\n?/gim;
const NEXT_SONG = /^\{(?:new_song|ns)\}[ \t]*$/im;
// Release 0.1.0 exported all songs as one text of this name, each under such a heading.
const ALL_SONGS = /^Blankverse songs/;
const HEADING = /^=== (.*) ===$/m;

/** @param {string} text */
export const trimmed = (text) =>
  text
    .split("\n")
    .map((row) => row.trimEnd())
    .join("\n")
    .replace(/^\n+/, "")
    .trimEnd();

/** Without the server, chords stay above their words. @param {string} text */
export async function withInlineChords(text) {
  const reply = await call(
    "AnalyzeSheet",
    { text, as_chordpro: true },
    AbortSignal.timeout(WAIT_MS),
  ).catch(asFailure);
  return (reply instanceof ServerError ? null : reply.chordpro) ?? text;
}

/** @param {Song} song */
export async function asChordPro({ name, text, options, shortlist }) {
  const fields = {
    "title:": name,
    "meta: theme": options.theme,
    "meta: shortlist": shortlist.join(", "),
  };
  const head = Object.entries(fields).map(([field, value]) =>
    value ? `{${field} ${value.replace(/[\r\n]+/g, " ")}}\n` : "",
  );
  return head.join("") + (await withInlineChords(text));
}

/** The songs in a text file. It throws an error that says why there are none.
 * @param {Blob} file @param {string} fileName */
export async function readSheets(file, fileName) {
  const text = decoded(new Uint8Array(await file.arrayBuffer())).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new Error("It is not text. Save it as .txt or ChordPro.");
  if (!text.trim()) throw new Error("It is empty.");
  await checkFormat(text);
  const stem = fileName.replace(/^.*\/|\.\w+$/g, "");
  if (ALL_SONGS.test(stem) && text.startsWith("=== ")) {
    const parts = text.split(HEADING).slice(1);
    return parts.flatMap((name, at) =>
      at % 2 ? [] : newSong({ name, text: trimmed(parts[at + 1]) }),
    );
  }
  const parts = text.split(NEXT_SONG).filter((part) => part.trim());
  const isUntitled = parts.length > 1 || /^Untitled(?: ?\(\d+\))?$/.test(stem);
  return parts.map((part) => withDirectives(part, isUntitled ? "" : stem));
}

/** Only the server's parser knows RTF, XML and the like. Its other refusals do no harm here.
 * @param {string} text */
async function checkFormat(text) {
  const reply = await call(
    "AnalyzeSheet",
    { text: text.slice(0, 4096) },
    AbortSignal.timeout(WAIT_MS),
  ).catch(asFailure);
  if (!(reply instanceof ServerError)) return;
  if (reply.message.includes("does not read")) throw new Error(reply.message);
  if (reply.reason !== "BAD_REQUEST" && /^\s*(?:\{\\|[<%])/.test(text))
    throw new Error(
      "It may not be plain text, and only the server can tell. Try again when it is back.",
    );
}

/** @param {string} part @param {string} fileStem */
function withDirectives(part, fileStem) {
  /** @type {Record<string, string>} */
  const fields = {};
  const text = part.replace(OWN_DIRECTIVE, (row, title, meta, value) => {
    const field = title ? "name" : meta.toLowerCase();
    if (field in fields) return row;
    fields[field] = value;
    return "";
  });
  const { name = fileStem, theme = "", shortlist } = fields;
  const options = { ...OPTIONS, theme };
  return newSong({ name, text: trimmed(text), options, shortlist: shortlist?.split(", ") ?? [] });
}

/** @param {Uint8Array} bytes */
function decoded(bytes) {
  const marked = { 0xfffe: "utf-16le", 0xfeff: "utf-16be" }[(bytes[0] << 8) | bytes[1]];
  if (marked) return new TextDecoder(marked).decode(bytes);
  // Row by row, as files that were joined can hold both UTF-8 and Windows-1252.
  const [utf8, western] = [new TextDecoder("utf-8", { fatal: true }), new TextDecoder("latin1")];
  let text = "";
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(10, start) + 1 || bytes.length;
    try {
      text += utf8.decode(bytes.subarray(start, end));
    } catch {
      text += western.decode(bytes.subarray(start, end));
    }
  }
  return text;
}
