// The JSON API, and whether the server is there.

/** @import { Failure, Replies, Upload } from "./api.js" */
import { byId } from "./dom.js";
import { report } from "./notices.js";

const RETRY_MS = 2000;
const CALL_MS = 30000;
const KEY = "blankverse.key";
let retry = 0;

/** Fires `back` when the server answers again, or has been given its key. */
export const server = new EventTarget();

export class ServerError extends Error {
  /** @param {Failure} failure */
  constructor({ message, reason }) {
    super(message);
    this.reason = reason;
  }
}

/**
 * For `catch`: it gives a server's error as a value, and throws any other again.
 * @param {unknown} error
 */
export function asFailure(error) {
  if (error instanceof ServerError) return error;
  throw error;
}

/**
 * @template {keyof Replies} Method
 * @param {Method} method
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Replies[Method]>}
 */
export const call = (method, request, signal) =>
  post(method, JSON.stringify(request), { timeout: CALL_MS, signal });

/**
 * Resolves once the server has accepted the audio.
 * @param {Blob} blob
 * @param {(share: number) => void} onProgress
 */
export async function upload(blob, onProgress) {
  /** @type {Upload} */
  let song = await post("UploadSong", blob, { onProgress });
  while (song.state === "PENDING") song = await call("GetSong", { id: song.id, wait: "20s" });
  if (song.failure) throw new ServerError(song.failure);
  return song;
}

/**
 * fetch() cannot tell how far an upload has come.
 * @param {string} method
 * @param {string | Blob} body
 * @param {{ timeout?: number, signal?: AbortSignal, onProgress?: (share: number) => void }} options
 * @returns {Promise<any>}
 */
function post(method, body, { timeout = 0, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `v1/${method}`);
    request.responseType = "json";
    request.timeout = timeout;
    const key = sessionStorage.getItem(KEY);
    if (key) request.setRequestHeader("authorization", `Bearer ${key}`);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => {
      if (request.status === 200 && request.response) return resolve(request.response);
      // A signal that timed out has another reason, and means that the server is not answering.
      if (signal?.reason?.name === "AbortError")
        return reject(new ServerError({ message: "", reason: "CANCELLED" }));
      const { error: message = "", reason = "UNAVAILABLE" } = request.response ?? {};
      if (reason === "UNAVAILABLE") wentDown();
      if (reason === "BAD_API_KEY") byId("key-form").hidden = false;
      reject(new ServerError({ message, reason }));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

function wentDown() {
  report(
    "server",
    "The server is not answering, so there are no new words for now. Keep writing: your song is saved.",
  );
  retry ||= setTimeout(async () => {
    retry = 0;
    const reply = await call("Complete", { line: "___", n: 1 }).catch(asFailure);
    if (reply instanceof ServerError && reply.reason === "UNAVAILABLE") return;
    report("server");
    server.dispatchEvent(new Event("back"));
  }, RETRY_MS);
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(KEY, byId("key", HTMLInputElement).value.replace(/[^!-~]/g, ""));
  byId("key-form").hidden = true;
  server.dispatchEvent(new Event("back"));
};
