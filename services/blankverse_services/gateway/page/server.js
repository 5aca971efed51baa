// The JSON API, and whether the server is there.

import { byId, report } from "./dom.js";

const RETRY_MS = 2000;
const CALL_MS = 30000;
let retry = null;

/** Fires `back` when the server answers again, or has been given its key. */
export const server = new EventTarget();

export class ServerError extends Error {
  constructor({ error, reason }) {
    super(error);
    this.reason = reason;
  }
}

export const call = (method, request) => post(method, JSON.stringify(request), CALL_MS);
export const upload = (blob, onProgress) => post("UploadSong", blob, 0, onProgress);

// fetch() cannot tell how far an upload has come.
function post(method, body, timeout, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", `v1/${method}`);
    request.timeout = timeout;
    const key = sessionStorage.getItem("blankverse.key");
    if (key) request.setRequestHeader("authorization", `Bearer ${key}`);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => {
      if (request.status === 200 && request.response) return resolve(request.response);
      const failure = request.response?.reason
        ? request.response
        : { error: "", reason: "UNAVAILABLE" };
      if (failure.reason === "UNAVAILABLE") wentDown();
      if (failure.reason === "BAD_API_KEY") byId("key-form").hidden = false;
      reject(new ServerError(failure));
    };
    request.send(body);
  });
}

function wentDown() {
  report(
    "server",
    "The server is not answering, so there are no new words for now. Keep writing: your song is saved.",
  );
  retry ??= setTimeout(async () => {
    retry = null;
    try {
      await call("Complete", { line: "___", n: 1 });
    } catch (error) {
      if (error.reason === "UNAVAILABLE") return;
    }
    report("server");
    server.dispatchEvent(new Event("back"));
  }, RETRY_MS);
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("blankverse.key", byId("key").value.replace(/[^!-~]/g, ""));
  byId("key-form").hidden = true;
  server.dispatchEvent(new Event("back"));
};
