// The list of suggestions, which follows the cursor, and the shortlist.

import { byId, element, oneAtATime } from "./dom.js";
import { call } from "./server.js";
import { blankOf, fitted, targetIn } from "./target.js";

const PAGE = 20;
const EARLIER_LINES = 4;
const FILTER_NAMES = {
  syllables: "syllable count",
  stress: "stress",
  starts_with: "starting letters",
  exclude: "words left out",
};

export class Words {
  #form = byId("request-options");
  #shown = [];
  #brought = new Set();
  #chosen = 0;
  #pages = 1;
  #asked = null;
  #rhymeRow = null;

  constructor(desk) {
    this.desk = desk;
    this.refresh = oneAtATime((isLatest) => this.#load(isLatest));
    this.#form.oninput = ({ target }) => {
      if (target.name === "theme") desk.change({ theme: target.value });
      if (target.name === "rhyme_word") this.#rhymeRow = null;
      if (target.name === "surprise") target.dataset.moved = "yes";
      this.refresh();
    };
    this.#form.onsubmit = (event) => event.preventDefault();
    byId("more").onclick = () => this.#nextPage();
    byId("clear-filters").onclick = () => {
      for (const name of ["rhyme_word", ...Object.keys(FILTER_NAMES)]) this.#form[name].value = "";
      this.refresh();
      desk.editor.view.focus();
    };
  }

  /** A rhyme picked from the margin holds for the cursor's line only. */
  rhymeWith(word) {
    this.#form.rhyme_word.value = word;
    this.#rhymeRow = this.#cursorLine().number;
    this.refresh();
  }

  rhymeWithEarlier() {
    const ends = [
      ...new Set(
        this.desk.editor
          .linesAbove()
          .map((line) => line.end_word)
          .filter(Boolean),
      ),
    ];
    this.rhymeWith(ends.slice(0, 8)[ends.indexOf(this.#form.rhyme_word.value) + 1] ?? "");
  }

  move(step) {
    if (this.#chosen + step >= this.#shown.length && !byId("more").hidden) this.#nextPage();
    this.#choose(Math.max(0, Math.min(this.#shown.length - 1, this.#chosen + step)));
    byId("words").children[this.#chosen]?.scrollIntoView({ block: "nearest" });
  }

  insert(word = this.#shown[this.#chosen]?.word) {
    if (!word) return;
    const target = this.#target();
    const { from } = this.#cursorLine();
    if (this.#rhymeRow) this.#form.rhyme_word.value = "";
    this.desk.editor.replace(from + target.from, from + target.to, fitted(word, target));
  }

  pin(word = this.#shown[this.#chosen]?.word) {
    const { shortlist } = this.desk.song;
    if (word)
      this.desk.change({
        shortlist: shortlist.includes(word)
          ? shortlist.filter((w) => w !== word)
          : [...shortlist, word],
      });
    this.showShortlist();
  }

  showShortlist() {
    const { shortlist } = this.desk.song;
    const hadFocus = byId("shortlist").contains(document.activeElement);
    byId("shortlist").replaceChildren(...shortlist.map((word) => this.#item(word, "word")));
    for (const pin of document.querySelectorAll(".pin")) {
      const pinned = shortlist.includes(pin.value);
      Object.assign(pin, { ariaPressed: pinned, textContent: pinned ? "★" : "☆" });
    }
    if (hadFocus) (byId("shortlist").querySelector(".pin") ?? this.desk.editor.view).focus();
  }

  #cursorLine() {
    const { doc, selection } = this.desk.editor.view.state;
    return doc.lineAt(selection.main.from);
  }

  #target() {
    const { from, to } = this.desk.editor.view.state.selection.main;
    const line = this.#cursorLine();
    return targetIn(
      line.text,
      from - line.from,
      Math.min(to, line.to) - line.from,
      this.#form.rhyme_word.value.trim() !== "",
    );
  }

  #request(target) {
    const { editor, song, music, key } = this.desk;
    const fields = Object.fromEntries(new FormData(this.#form));
    const line = this.#cursorLine();
    const above = editor.view.state.doc
      .sliceString(Math.max(0, line.from - 2000), line.from)
      .split("\n");
    const sung = editor
      .linesAbove()
      .slice(0, EARLIER_LINES)
      .reverse()
      .map((each) => each.text);
    return {
      line: target.line,
      before: (sung.length ? sung : above.slice(-EARLIER_LINES)).join("\n"),
      // Chords in the line's own brackets travel with it.
      chords: line.text.includes("[") ? "" : (editor.lineAt(line.from)?.chords.join(" ") ?? ""),
      key,
      theme: song.theme,
      [fields.rhyme_kind]: fields.rhyme_word.trim(),
      syllables: fields.syllables || null,
      stress: fields.stress,
      starts_with: target.prefix || fields.starts_with.trim(),
      exclude: fields.exclude,
      surprise: this.#form.surprise.dataset.moved ? fields.surprise : null,
      music_strength: fields.music_strength,
      explicit: "explicit" in fields,
      ...music.requestFields,
    };
  }

  #nextPage() {
    this.#pages += 1;
    this.refresh();
  }

  async #load(isLatest) {
    if (this.#rhymeRow && this.#rhymeRow !== this.#cursorLine().number)
      [this.#form.rhyme_word.value, this.#rhymeRow] = ["", null];
    const target = this.#target();
    const request = this.#request(target);
    if (JSON.stringify(request) !== this.#asked)
      [this.#asked, this.#pages] = [JSON.stringify(request), 1];
    this.#describe(target, request);
    request.n = Math.min(PAGE * this.#pages, 1000);
    // The same request without music shows which words the music brought in.
    const hasMusic = request.song_id || request.chords || /\[[A-G]/.test(request.line);
    const requests = hasMusic ? [request, { ...request, music_strength: 0 }] : [request];
    const { results } = await call("BatchComplete", { requests }).catch((error) => ({
      results: [{ error }],
    }));
    if (!isLatest()) return;
    const [{ completion, error }, plain] = results;
    byId("words").classList.toggle("stale", !completion);
    if (error?.reason === "SONG_NOT_FOUND") return this.desk.music.sendAgain();
    if (error) return void (byId("note").textContent = error.message);
    const blank = blankOf(target, completion.blanks);
    const without = plain?.completion ? blankOf(target, plain.completion.blanks) : blank;
    this.#brought = new Set(blank.suggestions.map(({ word }) => word));
    for (const { word } of without.suggestions) this.#brought.delete(word);
    this.#show(blank, completion.unknown, request.n);
  }

  #describe(target, request) {
    const clip = (text) =>
      text
        .replace(/\[[^\]]*\]/g, "")
        .trim()
        .split(/\s+/);
    const around = [
      ...clip(target.left).slice(-2),
      `${target.prefix}___`,
      ...clip(target.right).slice(0, 2),
    ];
    byId("target").textContent = target.replaces
      ? `Instead of “${target.replaces}”`
      : around.join(" ");
    const rhyme = this.#form.rhyme_word.value.trim();
    const filters = Object.keys(FILTER_NAMES).filter((name) => this.#form[name].value);
    const labels = [
      rhyme && `rhyme: ${rhyme}`,
      ...filters.map((name) => FILTER_NAMES[name]),
    ].filter(Boolean);
    Object.assign(byId("clear-filters"), {
      hidden: !labels.length,
      textContent: `${labels.join(", ")} ✕`,
      title: "Clear the filters",
    });
  }

  #show({ suggestions, emptied_by: emptiedBy }, unknown, wanted) {
    const sameList =
      this.#shown.length &&
      this.#shown.every(({ word }, place) => word === suggestions[place]?.word);
    this.#shown = suggestions;
    const notes = [
      emptiedBy && `No word is left after the ${FILTER_NAMES[emptiedBy] ?? "rhyme"}.`,
      emptiedBy === "rhyme" && "Try a near rhyme, or its vowels.",
      unknown.length && `New to the model: ${unknown.join(", ")}.`,
    ];
    byId("note").textContent = notes.filter(Boolean).join(" ");
    byId("more").hidden = suggestions.length < wanted;
    byId("words").replaceChildren(
      ...suggestions.map(({ word, atypical, ranked, stress }, place) => {
        const kinds = [
          "word",
          !ranked ? "unranked" : atypical && "atypical",
          this.#brought.has(word) && "from-music",
        ];
        const beats = element(
          "small",
          { ariaHidden: true },
          stress.replaceAll("1", "●").replaceAll("0", "○"),
        );
        const item = this.#item(word, kinds.filter(Boolean).join(" "), beats);
        item.onpointermove = () => this.#choose(place);
        item.addEventListener("focusin", item.onpointermove);
        return item;
      }),
    );
    this.#choose(sameList ? this.#chosen : 0);
    this.showShortlist();
  }

  #item(word, className, ...extras) {
    const use = element(
      "button",
      { className, value: word, onclick: () => this.insert(word) },
      word,
      ...extras,
    );
    return element(
      "li",
      {},
      use,
      element("button", {
        className: "pin",
        value: word,
        ariaLabel: `Pin ${word}`,
        onclick: () => this.pin(word),
      }),
    );
  }

  #choose(place) {
    this.#chosen = place;
    [...byId("words").children].forEach(
      (item, other) => (item.ariaCurrent = other === place ? "true" : null),
    );
    const { word, ranked, rarity, ...shares } = this.#shown[place] ?? {};
    const signed = (name) =>
      shares[name] && `${name} ${shares[name] > 0 ? "+" : "−"}${Math.abs(shares[name]).toFixed(1)}`;
    const reasons = ranked
      ? ["verse", "left", "right", "music", "theme"].map(signed).filter(Boolean).join(", ")
      : "from the dictionary";
    byId("why").textContent = word
      ? `${word}: ${rarity > 0.9 ? "rare" : rarity > 0.73 ? "uncommon" : "common"}; ${reasons}`
      : "";
  }
}
