// The list that follows the cursor. It belongs to the text and the cursor that it was asked for.

/** @import { Found, Target } from "./api.js" */
/** @import { Desk } from "./desk.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Request } from "./suggestions.js" */
/** @import { Takes } from "./takes.js" */
/** @import { EditorState } from "./vendor.js" */
import { byId, oneAtATime } from "./dom.js";
import { insertion } from "./insertion.js";
import { List, showPins } from "./list.js";
import { FILTER_NAMES, chip, problemWith } from "./options.js";
import { likelyFound, likelyNextState, prefetchable } from "./prefetch.js";
import { ServerError, asFailure, call, server } from "./server.js";
import { showShortlist, togglePin } from "./shortlist.js";
import { findPhrases, findWords, requestFor } from "./suggestions.js";

const PHRASE_DELAY_MS = 250;
/** Long enough for the list to be painted first. */
const PREFETCH_DELAY_MS = 20;
const PIN_WAIT_MS = 2000;
const EARLIER_RHYMES = 8;

export class Words {
  #desk;
  #editor;
  #takes;
  #list = new List({
    insert: (word) => this.#insert(word),
    pin: (word) => togglePin(this.#desk, word),
  });
  /** It is null from any change by the writer until the list for it has come.
   * @type {{ target: Target, request: Request, phrases: number } | null} */
  #current = null;
  #asked = "";
  #pages = 1;
  #phrasesFor = "";
  #pause = 0;
  /** It fires when the list is out of date, and ends the work that was to follow it. */
  #outdated = new AbortController();
  #targets = prefetchable((/** @type {object} */ cursor) => call("FindTarget", cursor));
  #words = prefetchable(findWords);
  /** The editor's state and its target, when the last list was shown.
   * @type {{ state: EditorState, found: Found } | null} */
  #listed = null;
  /** A rhyme from the margin, or a line to fit, holds for one row and one insertion. */
  #forRow = { row: 0, rhyme: "", fit_line: "" };
  /** The row after a pick, or when a rhyme was asked for. Its words are whole until it changes. */
  #finishedRow = "";

  /** @param {Desk} desk @param {Editor} editor @param {Takes} takes */
  constructor(desk, editor, takes) {
    this.#desk = desk;
    this.#editor = editor;
    this.#takes = takes;
    editor.addEventListener("cursor", () => this.#refresh());
    editor.addEventListener("rhyme", (event) =>
      this.#rhymeWith(/** @type {CustomEvent} */ (event).detail),
    );
    editor.addEventListener("key", () => this.#reload());
    takes.addEventListener("change", () => this.#reload());
    server.addEventListener("back", () => this.#reload());
    byId("more").onclick = () => this.#nextPage();
    const insertChosen = () => this.#insert(this.#list.chosenWord);
    editor.keys.set("Mod-Enter", insertChosen);
    editor.keys.set("Alt-ArrowUp", () => this.#list.move(-1));
    editor.keys.set("Alt-ArrowDown", () => this.#list.move(1) || this.#nextPage());
    // A Mac types the second of each pair.
    for (const key of ["Alt-p", "Alt-π"])
      editor.keys.set(key, () => togglePin(desk, this.#list.chosenWord));
    for (const key of ["Alt-r", "Alt-®"]) editor.keys.set(key, () => this.#rhymeWithEarlier());
    desk.watch(
      () => null,
      () => this.#setForRow({ row: 0, rhyme: "", fit_line: "" }),
    );
    desk.watch(
      ({ options }) => options.rhyme_word,
      ({ options }) => (this.#finishedRow = options.rhyme_word.trim() && editor.row.text),
    );
    desk.watch(
      ({ options }) => options,
      () => this.#refresh(),
    );
    showShortlist(desk, editor, (word) => this.#insertPinned(word));
  }

  #refresh() {
    this.#current = null;
    this.#reload();
  }

  /** For a change that the writer did not make. The old list can be used until the new one comes. */
  #reload() {
    clearTimeout(this.#pause);
    this.#outdated.abort();
    this.#outdated = new AbortController();
    byId("results").ariaBusy = "true";
    this.#load();
  }

  #nextPage() {
    if (byId("more").hidden) return;
    this.#pages += 1;
    this.#refresh();
  }

  /** @param {Partial<{ row: number, rhyme: string, fit_line: string }>} changed */
  #setForRow(changed) {
    this.#forRow = { ...this.#forRow, row: this.#editor.row.number, ...changed };
    const { rhyme, fit_line: line } = this.#forRow;
    const kind = FILTER_NAMES[this.#desk.song.options.rhyme_kind];
    byId("row-filters").replaceChildren(
      rhyme && chip(`${kind}: ${rhyme}`, () => this.#setForRow({ rhyme: "" })),
      line && chip(`fit: ${line}`, () => this.#setForRow({ fit_line: "" })),
    );
    this.#refresh();
  }

  /** It is the line's end that rhymes, unless some words are selected. @param {string} rhyme */
  #rhymeWith(rhyme) {
    const { view, row } = this.#editor;
    if (view.state.selection.main.empty) view.dispatch({ selection: { anchor: row.to } });
    this.#finishedRow = row.text;
    this.#setForRow({ rhyme });
    view.focus();
  }

  #rhymeWithEarlier() {
    const ends = this.#editor.endsAbove.slice(0, EARLIER_RHYMES);
    this.#rhymeWith(ends[ends.indexOf(this.#forRow.rhyme) + 1] ?? "");
  }

  /** The request for `FindTarget`. */
  #cursorIn(state = this.#editor.view.state) {
    const { from, to } = state.selection.main;
    const row = state.doc.lineAt(from);
    const [start, end] = [from, to].map((at) => [...row.text.slice(0, at - row.from)].length);
    const rhymes = !!(this.#forRow.rhyme || this.#desk.song.options.rhyme_word.trim());
    return {
      ...{ text: state.doc.toString(), row: row.number - 1, start, end },
      ends_line: rhymes || !!this.#forRow.fit_line,
      whole_word: row.text === this.#finishedRow,
    };
  }

  #load = oneAtATime(async (isLatest) => {
    const { row, rhyme, fit_line: line } = this.#forRow;
    if ((rhyme || line) && row !== this.#editor.row.number)
      return this.#setForRow({ rhyme: "", fit_line: "" });
    const failure = await this.#loadWords(isLatest).catch(asFailure);
    if (!failure || !isLatest()) return;
    if (failure.reason === "SONG_NOT_FOUND") this.#takes.sendAgain();
    else if (failure.reason === "BAD_REQUEST") this.#showNothing(failure.message);
    else byId("note").textContent = failure.message;
  });

  /** @param {() => boolean} isLatest */
  async #loadWords(isLatest) {
    const { options } = this.#desk.song;
    const problem = problemWith(options);
    if (problem) return this.#showNothing(problem);
    const { row, ...forRow } = this.#forRow;
    const more = { ...forRow, ...this.#takes.requestFields, key: this.#editor.key };
    const { state } = this.#editor.view;
    const finding = this.#targets.get(this.#cursorIn());
    this.#prefetchWords(likelyFound(this.#listed, state), more);
    const found = await finding;
    if (!isLatest()) return;
    const { target, twin } = found;
    if (!target) return this.#showNothing("Chords and labels take no words. Move to a sung line.");
    const request = requestFor(found, target, options, more);
    const asked = JSON.stringify([request, target.blank, target.ends_with]);
    if (asked !== this.#asked) [this.#asked, this.#pages] = [asked, 1];
    const { entries, note, hasMore, phrases } = await this.#words.get(request, target, this.#pages);
    if (!isLatest()) return;
    this.#current = { target, request, phrases };
    if (asked !== this.#phrasesFor) this.#list.show("phrases", []);
    this.#list.show("words", entries);
    this.#describe(heading(target), note, hasMore, forRow.fit_line ? "" : twin);
    const typed = target.kind === "next" ? target.typed.toLowerCase() : "";
    const endsWord = entries.some(({ word }) => word.toLowerCase() === typed);
    this.#prefetchForNextKey(this.#listed?.state ?? null, endsWord, more).catch(asFailure);
    this.#listed = { state, found };
    const hasRoom = forRow.fit_line || request.syllables || this.#editor.hasRoom || !entries.length;
    if (target.phrase_line && hasRoom)
      this.#pause = setTimeout(
        this.#loadPhrases,
        entries.length && !forRow.fit_line ? PHRASE_DELAY_MS : 0,
      );
  }

  /** @param {EditorState | null} previous @param {boolean} endsWord @param {Request} more */
  async #prefetchForNextKey(previous, endsWord, more) {
    const [{ view }, { signal }] = [this.#editor, this.#outdated];
    await new Promise((resolve) => setTimeout(resolve, PREFETCH_DELAY_MS));
    const state = signal.aborted ? null : likelyNextState(view, previous, endsWord);
    const found = state && (await this.#targets.prefetch(this.#cursorIn(state)));
    if (!signal.aborted) this.#prefetchWords(found, more);
  }

  /** @param {Found | null} found @param {Request} more */
  #prefetchWords(found, more) {
    if (!found?.target) return;
    const request = requestFor(found, found.target, this.#desk.song.options, more);
    this.#words.prefetch(request, found.target, 1).catch(asFailure);
  }

  #loadPhrases = oneAtATime(async () => {
    const current = this.#current;
    if (!current) return;
    const { request, target, phrases } = current;
    const found = await findPhrases(request, target, phrases, this.#outdated.signal).catch(
      asFailure,
    );
    if (current !== this.#current || found instanceof ServerError) return;
    this.#phrasesFor = this.#asked;
    this.#list.show("phrases", found);
    showPins(this.#desk.song.shortlist);
  });

  /** @param {string} note */
  #showNothing(note) {
    this.#list.show("words", []);
    this.#list.show("phrases", []);
    this.#describe("Words", note, false, "");
  }

  /** @param {string} title @param {string} note @param {boolean} hasMore @param {string} twin */
  #describe(title, note, hasMore, twin) {
    byId("target").textContent = title;
    byId("note").textContent = note;
    byId("more").hidden = !hasMore;
    Object.assign(byId("fit"), {
      hidden: !twin,
      title: `Give this line the syllables and stresses of “${twin}”`,
      onclick: () => (this.#setForRow({ fit_line: twin }), this.#editor.view.focus()),
    });
    byId("twin").textContent = twin;
    showPins(this.#desk.song.shortlist);
    byId("results").ariaBusy = "false";
  }

  /** @param {string | undefined} word */
  #insert(word, target = this.#current?.target) {
    if (!word || !target) return;
    const { row } = this.#editor;
    const { from, to, insert } = insertion(row.text, target, word);
    this.#editor.replace(row.from + from, row.from + to, insert);
    this.#finishedRow = this.#editor.row.text;
    this.#setForRow({ rhyme: "", fit_line: "" });
  }

  /** A pinned word belongs to no list. Without the server, it goes in as if it were typed.
   * @param {string} word */
  async #insertPinned(word) {
    if (this.#current) return this.#insert(word);
    const { doc, selection } = this.#editor.view.state;
    const limit = AbortSignal.timeout(PIN_WAIT_MS);
    const found = await call("FindTarget", this.#cursorIn(), limit).catch(asFailure);
    const now = this.#editor.view.state;
    if (now.doc !== doc || !now.selection.eq(selection)) return;
    if (found instanceof ServerError)
      this.#editor.replace(selection.main.from, selection.main.to, word);
    else this.#insert(word, found.target);
  }
}

/** @param {Target} target */
function heading({ kind, left, typed, right, starts_with: started }) {
  if (kind === "replacement") return `Instead of “${typed.trim()}”`;
  const [before, after] = [left.split(/(?<=\s)/).slice(-2), right.split(/(?=\s)/).slice(0, 2)];
  return [...before, started, "___", ...after].join("");
}
