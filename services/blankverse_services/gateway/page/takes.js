// A song's takes: adding, choosing and removing them, and what the server hears in them.

/** @import { Desk } from "./desk.js" */
/** @import { Song, Take } from "./record.js" */
/** @typedef {{ share?: number, id?: string, seconds?: number, failure?: string }} Sending */
import { byId, download, onFiles, oneAtATime, setChoices } from "./dom.js";
import { report } from "./notices.js";
import { chosenTake, newTake } from "./record.js";
import { ServerError, asFailure, call, server, upload } from "./server.js";
import * as storage from "./storage.js";

const BUSY_RETRY_MS = 10000;
const TAGS = 4;
const FAVOURED_WORDS = 6;
const menu = byId("takes", HTMLSelectElement);

/** A recording's name has no suffix. @param {Take} take @param {Blob} blob */
export function fileName({ name }, { type }) {
  const suffix = type.match(/webm|ogg|mp4/)?.[0].replace("mp4", "m4a");
  return /\.\w{2,4}$/.test(name) || !suffix ? name : `${name}.${suffix}`;
}

/** Fires `change` when the fields that it adds to a request may have changed. */
export class Takes extends EventTarget {
  #desk;
  /** By each take's key. @type {Map<string, Sending>} */
  #sent = new Map();

  /** @param {Desk} desk */
  constructor(desk) {
    super();
    this.#desk = desk;
    byId("add-audio").onclick = () => byId("audio-file").click();
    onFiles(byId("audio-file", HTMLInputElement), (files) => files.map((file) => this.add(file)));
    menu.onchange = () =>
      desk.change(({ takes }) => ({
        audio: menu.value,
        takes: takes.map((take) => ({ ...take, pending: false })),
      }));
    byId("remove-audio").onclick = () => {
      const take = chosenTake(desk.song);
      const warning = take?.recorded ? " A recording made here has no other copy." : "";
      if (take && confirm(`Remove “${take.name}”?${warning}`)) this.#remove(desk.song.id, take.key);
    };
    byId("save-audio").onclick = async () => {
      const take = chosenTake(desk.song);
      const blob = take && (await storage.readAudio(take.key));
      if (blob) download(blob, fileName(take, blob));
    };
    server.addEventListener("back", () => this.#retry());
    desk.watch(
      ({ takes, audio }) => [takes, audio, this.#blended],
      () => this.#follow(),
    );
  }

  /** A song with no audio of its own takes all of the blended one's. */
  get requestFields() {
    const [own, blended] = [chosenTake(this.#desk.song), this.#blended];
    const [id, other] = [own, blended].map((take) => take && this.#sent.get(take.key)?.id);
    if (!id) return { song_id: other };
    const { start = 0, end = null } = own?.section ?? {};
    const duration = end === null ? undefined : `${(end - start).toFixed(2)}s`;
    return { song_id: id, blend_song_id: other, start: `${start.toFixed(2)}s`, duration };
  }

  /** The chosen take's length, as the server found it. */
  get seconds() {
    return this.#sent.get(this.#desk.song.audio)?.seconds;
  }

  /**
   * The take is stored at once, but it is chosen only when the server has accepted it.
   * @param {Blob & { name?: string }} blob
   */
  async add(blob, take = newTake({ name: blob.name }), songId = this.#desk.song.id) {
    report("audio");
    const stored = storage.writeAudio(take.key, blob);
    const exists = this.#desk.change(
      ({ takes, audio }) => ({
        takes: [...takes.filter(({ key }) => key !== take.key), { ...take, pending: true }],
        audio: audio || take.key,
      }),
      songId,
    );
    await stored;
    if (!exists) storage.releaseAudio(take.key);
  }

  /** The server has forgotten its songs. */
  sendAgain() {
    for (const [key, { id }] of this.#sent) if (id) this.#sent.delete(key);
    this.#follow();
  }

  #retry() {
    for (const [key, { failure }] of this.#sent) if (failure !== undefined) this.#sent.delete(key);
    this.#follow();
  }

  get #blended() {
    const { song, songs } = this.#desk;
    return chosenTake(songs.find(({ id }) => id === song.options.blend) ?? null);
  }

  #follow() {
    const { song } = this.#desk;
    const wanted = song.takes.filter(({ key, pending }) => pending || key === song.audio);
    for (const take of [...wanted, this.#blended])
      if (take && !this.#sent.has(take.key)) this.#send(song.id, take);
    this.#show();
    byId("tags").textContent = byId("favoured").textContent = "";
    this.#listen();
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} songId @param {Take} take */
  async #send(songId, { key, name, recorded, pending }) {
    const onProgress = (/** @type {number} */ share) => (
      this.#sent.set(key, { share }),
      this.#show()
    );
    onProgress(0);
    const blob = await storage.readAudio(key);
    const reply = blob
      ? await upload(blob, onProgress).catch(asFailure)
      : new ServerError({
          reason: "LOST",
          message: "This browser no longer has it. Import a backup.",
        });
    if (!(reply instanceof ServerError)) {
      this.#sent.set(key, { id: reply.id, seconds: parseFloat(reply.length ?? "") });
      if (pending) this.#desk.change((song) => accepted(song, key), songId);
    } else {
      const failure = reply.message ? `Cannot use ${name}. ${reply.message}` : "";
      this.#sent.set(key, { failure: failure || `${name} will be heard when the server is back.` });
      if (reply.reason === "OVERLOADED") setTimeout(() => this.#retry(), BUSY_RETRY_MS);
      if (reply.reason === "BAD_AUDIO" && pending) {
        if (!recorded || key !== this.#desk.song.audio) report("audio", failure);
        if (recorded) this.#desk.change((song) => settled(song, key), songId);
        else this.#remove(songId, key);
      }
    }
    this.#follow();
  }

  /** @param {string} songId @param {string} removed */
  #remove(songId, removed) {
    this.#desk.change((song) => {
      const takes = song.takes.filter(({ key }) => key !== removed);
      return { takes, audio: song.audio === removed ? (takes.at(-1)?.key ?? "") : song.audio };
    }, songId);
    storage.releaseAudio(removed);
  }

  #show() {
    const { takes, audio } = this.#desk.song;
    setChoices(menu, [["", "No audio"], ...takes.map(({ key, name }) => [key, name])], audio);
    menu.hidden = !takes.length;
    for (const id of ["audio-details", "play"]) byId(id).hidden = !audio;
    const take = takes.findLast(({ pending }) => pending) ?? chosenTake(this.#desk.song);
    const { share, failure } = this.#sent.get(take?.key ?? "") ?? {};
    const progress = byId("progress", HTMLProgressElement);
    progress.hidden = share === undefined;
    if (share !== undefined && share < 1) progress.value = share;
    else progress.removeAttribute("value");
    byId("music-status").textContent =
      failure ?? (progress.hidden ? "" : `Listening to ${take?.name}…`);
  }

  #listen = oneAtATime(async (isLatest) => {
    const { song_id: id, start, duration } = this.requestFields;
    if (!id) return;
    const request = { id, start, duration, favoured_words: FAVOURED_WORDS };
    const heard = await call("GetSong", request).catch(asFailure);
    if (!isLatest()) return;
    if (heard instanceof ServerError) {
      if (heard.reason === "SONG_NOT_FOUND") this.sendAgain();
      else byId("music-status").textContent = heard.message;
      return;
    }
    const tags = heard.tags.slice(0, TAGS).map(({ tag }) => tag);
    byId("tags").textContent = tags.length ? `Sounds like ${tags.join(", ")}` : "";
    byId("favoured").textContent = `♪ ${heard.favoured_words.map(({ word }) => word).join(", ")}`;
  });
}

/** @param {Song} song @param {string} key */
const settled = ({ takes }, key) => ({
  takes: takes.map((take) => (take.key === key ? { ...take, pending: false } : take)),
});

/** It becomes the song's audio, unless a later take has, or the writer has chosen since.
 * @param {Song} song @param {string} key */
function accepted(song, key) {
  const [own, chosen] = [key, song.audio].map((one) => song.takes.findIndex((t) => t.key === one));
  const isNext = song.takes[own]?.pending && (own > chosen || song.takes[chosen].pending);
  return { ...settled(song, key), audio: isNext ? key : song.audio };
}
