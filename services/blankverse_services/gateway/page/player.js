// The chosen take's waveform and playback, and the section of it that counts.

/** @import { Desk } from "./desk.js" */
/** @import { Section } from "./record.js" */
/** @import { Takes } from "./takes.js" */
import { byId } from "./dom.js";
import { chosenTake } from "./record.js";
import { readAudio } from "./storage.js";
import { formatTime, parseTime } from "./times.js";
import { Regions, WaveSurfer } from "./vendor.js";

const SHORTEST_SECTION = 1;
const SECTION = { id: "section", color: "#c4762b30" };
const UNPLAYABLE = "This browser cannot play that file. An MP3 or WAV of it would play.";
const [startField, endField, loop] = ["start", "end", "loop"].map((id) =>
  byId(id, HTMLInputElement),
);
const play = byId("play", HTMLButtonElement);

export class Player {
  #desk;
  #takes;
  /** Each take gets its own, so that one which fails or comes late cannot harm the next.
   * @type {{ wave: WaveSurfer, regions: ReturnType<typeof Regions.create> } | null} */
  #drawn = null;

  /** @param {Desk} desk @param {Takes} takes */
  constructor(desk, takes) {
    this.#desk = desk;
    this.#takes = takes;
    play.onclick = () => {
      this.#keepToSection();
      this.#drawn?.wave.playPause().catch(() => this.#tell(UNPLAYABLE));
    };
    loop.onchange = () => desk.setOptions({ loop: loop.checked });
    startField.onchange = () => this.#readTimes(true);
    endField.onchange = () => this.#readTimes(false);
    byId("clear-section").onclick = () => this.#setSection(null);
    desk.watch(
      ({ options }) => options.loop,
      ({ options }) => (loop.checked = options.loop),
    );
    desk.watch(
      ({ audio }) => audio,
      ({ audio }) => this.#load(audio),
    );
    desk.watch(
      ({ audio }) => [audio, this.#section],
      () => this.#showSection(),
    );
  }

  get #section() {
    return chosenTake(this.#desk.song)?.section ?? null;
  }

  /** @param {string} key */
  async #load(key) {
    this.#drawn?.wave.destroy();
    this.#drawn = null;
    Object.assign(play, { textContent: "Play", disabled: true });
    byId("time").textContent = byId("player-note").textContent = "";
    if (!key) return;
    const regions = Regions.create();
    const colours = { waveColor: "#8fb0ab", progressColor: "#3a8f8a" };
    const look = { container: "#wave", height: 44, barWidth: 2, normalize: true, ...colours };
    const wave = WaveSurfer.create({ ...look, plugins: [regions] });
    const drawn = (this.#drawn = { wave, regions });
    const fail = () => {
      if (drawn !== this.#drawn) return;
      byId("wave").hidden = true;
      byId("player-note").textContent = UNPLAYABLE;
    };
    byId("wave").hidden = false;
    regions.enableDragSelection({ color: SECTION.color });
    // The region is drawn again from the record, once it has been let go of.
    const pick = (/** @type {{ start: number, end: number }} */ { start, end }) =>
      setTimeout(() => this.#setSection({ start, end }));
    regions.on("region-created", (region) => region.id !== SECTION.id && pick(region));
    regions.on("region-updated", pick);
    wave.on("play", () => (play.textContent = "Pause"));
    wave.on("pause", () => (play.textContent = "Play"));
    wave.on("finish", () => this.#reachedEnd());
    wave.on("timeupdate", (time) => {
      this.#showTime(time);
      if (wave.isPlaying() && time >= (this.#section?.end ?? Infinity)) this.#reachedEnd();
    });
    wave.on("error", fail);
    const blob = await readAudio(key);
    if (!blob || drawn !== this.#drawn) return;
    await wave.loadBlob(blob).then(() => {
      if (drawn !== this.#drawn) return;
      play.disabled = false;
      this.#showTime(0);
      this.#drawRegion();
    }, fail);
  }

  /** A new start past the old end moves the end out of its way. @param {boolean} isStart */
  #readTimes(isStart) {
    const start = startField.value.trim() ? parseTime(startField.value) : 0;
    const typedEnd = endField.value.trim() ? parseTime(endField.value) : Infinity;
    const end = isStart && typedEnd - start < SHORTEST_SECTION ? Infinity : typedEnd;
    const length = this.#takes.seconds || this.#drawn?.wave.getDuration() || Infinity;
    if (Number.isNaN(start + end)) this.#tell("Type a time as 75 or 1:15.");
    else if (length - start < SHORTEST_SECTION)
      this.#tell(`The audio ends at ${formatTime(length)}.`);
    else if (end - start < SHORTEST_SECTION)
      this.#tell("The end must be a second or more after the start.");
    else this.#setSection(start || end < length ? { start, end: end < length ? end : null } : null);
  }

  /** @param {string} problem */
  #tell(problem) {
    byId("section-note").textContent = problem;
  }

  /** A drag that is too short changes nothing. @param {Section | null} section */
  #setSection(section) {
    if (!section || (section.end ?? Infinity) - section.start >= SHORTEST_SECTION)
      this.#desk.change(({ takes, audio }) => ({
        takes: takes.map((take) => (take.key === audio ? { ...take, section } : take)),
      }));
    this.#showSection();
  }

  #showSection() {
    const section = this.#section;
    startField.value = section ? formatTime(section.start) : "";
    endField.value = section?.end ? formatTime(section.end) : "";
    byId("clear-section").hidden = !section;
    this.#tell("");
    this.#drawRegion();
    if (this.#drawn?.wave.isPlaying()) this.#keepToSection();
  }

  #drawRegion() {
    const [section, length] = [this.#section, this.#drawn?.wave.getDuration()];
    this.#drawn?.regions.clearRegions();
    if (section && length)
      this.#drawn?.regions.addRegion({
        ...SECTION,
        start: section.start,
        end: section.end ?? length,
      });
  }

  /** @param {number} time */
  #showTime(time) {
    const times = [time, this.#drawn?.wave.getDuration() ?? 0];
    byId("time").textContent = times.map((each) => formatTime(Math.floor(each))).join(" / ");
  }

  #keepToSection() {
    const [section, wave] = [this.#section, this.#drawn?.wave];
    if (!section || !wave) return;
    const time = wave.getCurrentTime();
    if (time < section.start || time >= (section.end ?? wave.getDuration()))
      wave.setTime(section.start);
  }

  #reachedEnd() {
    const wave = this.#drawn?.wave;
    if (!loop.checked) return wave?.pause();
    wave?.setTime(this.#section?.start ?? 0);
    wave?.play().catch(() => null);
  }
}
