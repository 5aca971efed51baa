// Records a take from the microphone. It is stored as it grows, so a crash loses only its end.

/** @import { Desk } from "./desk.js" */
/** @import { Takes } from "./takes.js" */
import { byId } from "./dom.js";
import { withoutRepeatedBoxes } from "./mp4.js";
import { report } from "./notices.js";
import { newTake } from "./record.js";
import * as storage from "./storage.js";
import { formatTime } from "./times.js";

const CHUNK_MS = 1000;
const GROWTH_BEFORE_SAVING = 1.05; // Each save writes the whole take.
const LONGEST_SECONDS = 3590; // The server takes an hour.
// These filters are for speech, and would take the music out.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const button = byId("record", HTMLButtonElement);

export class Recorder {
  #desk;
  #takes;
  /** @type {{ recorder: MediaRecorder, songId: string } | null} */
  #active = null;

  /** @param {Desk} desk @param {Takes} takes */
  constructor(desk, takes) {
    this.#desk = desk;
    this.#takes = takes;
    button.onclick = ({ detail }) => {
      if (detail <= 1) this.#active ? this.#active.recorder.stop() : this.#start();
    };
    addEventListener("beforeunload", (event) => this.#active && event.preventDefault());
    const isOrphan = () => this.#active && !storage.has(this.#active.songId);
    desk.watch(isOrphan, () => isOrphan() && this.#active?.recorder.stop());
  }

  async #start() {
    const songId = this.#desk.song.id;
    report("audio");
    button.disabled = true;
    const stream = await navigator.mediaDevices
      ?.getUserMedia({ audio: UNFILTERED })
      .catch(() => null);
    button.disabled = false;
    if (!stream)
      return report(
        "audio",
        "The microphone is not available. Allow it for this page, or add a file.",
      );
    const when = new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const number = 1 + (storage.read(songId)?.takes.length ?? 0);
    const take = newTake({ name: `Take ${number}, ${when}`, recorded: true });
    const [recorder, started] = [new MediaRecorder(stream), performance.now()];
    let [blob, savedBytes] = [new Blob(), 0];
    const timer = setInterval(() => {
      const seconds = Math.floor((performance.now() - started) / 1000);
      button.textContent = `Stop ${formatTime(seconds)}`;
      if (seconds >= LONGEST_SECONDS) recorder.stop();
    }, CHUNK_MS / 4);
    recorder.ondataavailable = ({ data }) => {
      blob = new Blob([blob, data], { type: blob.type || data.type });
      if (recorder.state !== "recording" || blob.size <= savedBytes * GROWTH_BEFORE_SAVING) return;
      storage.writeAudio(take.key, blob);
      if (!savedBytes) this.#desk.change(({ takes }) => ({ takes: [...takes, take] }), songId);
      savedBytes = blob.size;
    };
    recorder.onstop = async () => {
      clearInterval(timer);
      for (const track of stream.getTracks()) track.stop();
      if (blob.type.includes("mp4")) blob = await withoutRepeatedBoxes(blob).catch(() => blob);
      this.#active = null;
      Object.assign(button, { textContent: "Record", ariaPressed: "false" });
      if (blob.size) this.#takes.add(blob, take, songId);
    };
    recorder.start(CHUNK_MS);
    this.#active = { recorder, songId };
    Object.assign(button, { textContent: "Stop 0:00", ariaPressed: "true" });
  }
}
