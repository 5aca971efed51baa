// The song's text.

/** @import { SheetLine } from "./api.js" */
/** @import { Desk } from "./desk.js" */
import { byId, oneAtATime } from "./dom.js";
import { linesIn, margin, setLines } from "./margin.js";
import { ServerError, asFailure, call, server } from "./server.js";
import * as cm from "./vendor.js";

const MARGIN_DELAY_MS = 200;
const CURSOR_MARGIN_PIXELS = 12;
const MAX_ROW_CHARACTERS = 2000;

// This only colours the text. What a blank or a chord is, the server says.
const tints = new cm.MatchDecorator({
  regexp: /(_+)|\[[^\][]*\]/g,
  decoration: (match) => cm.Decoration.mark({ class: match[1] ? "blank" : "bracket" }),
});
const tinting = cm.ViewPlugin.define(
  (view) => ({
    decorations: tints.createDeco(view),
    update(update) {
      this.decorations = tints.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** Fires `cursor` when the text or the selection changes, `key` when the song's key does, and
 * `rhyme` for a click in the margin. */
export class Editor extends EventTarget {
  view = new cm.EditorView({ parent: byId("editor") });
  /** The song's key, as the server found it. @type {string | undefined} */
  key;
  /** What the keys that are not the editor's own do. @type {Map<string, () => void>} */
  keys = new Map();
  #desk;
  #songId = "";
  #pause = 0;
  #bottom = 0;

  /** @param {Desk} desk */
  constructor(desk) {
    super();
    this.#desk = desk;
    server.addEventListener("back", this.#analyze);
    byId("undo").onmousedown = (event) => event.preventDefault(); // The keyboard stays open.
    byId("undo").onclick = () => cm.undo(this.view);
    new ResizeObserver(() => this.#uncoverCursor()).observe(byId("desk"));
  }

  /** On a phone, the keyboard and the list take room from the draft as they come. */
  #uncoverCursor() {
    const [desk, oldBottom] = [byId("desk"), this.#bottom];
    this.#bottom = desk.getBoundingClientRect().bottom;
    const cursor = this.view.coordsAtPos(this.view.state.selection.main.head);
    if (cursor && cursor.top < oldBottom)
      desk.scrollBy(0, Math.max(0, cursor.bottom + CURSOR_MARGIN_PIXELS - this.#bottom));
  }

  /** Call this once the keys are set. */
  start() {
    this.#desk.watch(
      ({ text }) => text,
      ({ id, text }) => (id === this.#songId ? this.#follow(text) : this.#open(id, text)),
    );
  }

  /** The row in which the selection starts. */
  get row() {
    return this.view.state.doc.lineAt(this.view.state.selection.main.from);
  }

  /** The end words of the sung lines above the cursor's, the nearest first. */
  get endsAbove() {
    const above = this.row.from ? linesIn(this.view.state, 0, this.row.from - 1) : [];
    return [...new Set(above.reverse().flatMap((line) => line.end_word || []))];
  }

  /** Whether the cursor's line could take two more syllables, and be no longer than the others. */
  get hasRoom() {
    const [own] = linesIn(this.view.state, this.row.from, this.row.to);
    const others = linesIn(this.view.state).filter((line) => line !== own);
    return others.length < 2 || others.some(({ syllables }) => syllables >= (own?.syllables ?? 0));
  }

  /** @param {number} from @param {number} to @param {string} insert */
  replace(from, to, insert) {
    this.view.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      annotations: cm.isolateHistory.of("full"),
      scrollIntoView: true,
    });
    this.view.focus();
  }

  /** Another song, with an undo history of its own. @param {string} id @param {string} doc */
  #open(id, doc) {
    [this.#songId, this.key] = [id, undefined];
    this.view.setState(cm.EditorState.create({ doc, extensions: this.#extensions() }));
    this.view.dispatch({ selection: { anchor: this.view.state.doc.length }, scrollIntoView: true });
    this.#analyze();
  }

  /** Takes in another tab's text as one small change, which keeps the cursor and the history.
   * @param {string} text */
  #follow(text) {
    const old = this.view.state.doc.toString();
    if (old === text) return;
    let [from, to, end] = [0, old.length, text.length];
    while (from < Math.min(to, end) && old[from] === text[from]) from++;
    while (from < Math.min(to, end) && old[to - 1] === text[end - 1]) [to, end] = [to - 1, end - 1];
    const annotations = [cm.Transaction.remote.of(true), cm.Transaction.addToHistory.of(false)];
    this.view.dispatch({ changes: { from, to, insert: text.slice(from, end) }, annotations });
  }

  #extensions() {
    const own = [...this.keys].map(([key, run]) => ({ key, run: () => (run(), true) }));
    return [
      cm.history(),
      cm.keymap.of([...own, ...cm.historyKeymap, ...cm.defaultKeymap]),
      cm.EditorView.lineWrapping,
      cm.EditorView.contentAttributes.of({ "aria-label": "Lyrics", autocapitalize: "sentences" }),
      cm.placeholder("Write a line. Type ___ where you want a word."),
      margin((detail) => this.dispatchEvent(new CustomEvent("rhyme", { detail }))),
      tinting,
      // A dropped file is the page's to handle.
      cm.EditorView.domEventHandlers({ drop: (event) => !!event.dataTransfer?.files.length }),
      cm.EditorView.updateListener.of(({ docChanged, selectionSet, transactions, state }) => {
        if (transactions.some((each) => each.docChanged && !each.annotation(cm.Transaction.remote)))
          this.#desk.change(() => ({ text: state.doc.toString() }), this.#songId);
        if (docChanged) {
          clearTimeout(this.#pause);
          this.#pause = setTimeout(this.#analyze, MARGIN_DELAY_MS);
        }
        if (docChanged || selectionSet) this.dispatchEvent(new Event("cursor"));
      }),
    ];
  }

  #analyze = oneAtATime(async () => {
    const { doc } = this.view.state;
    // The server would refuse an overlong row, and would count a rare line break as a new row.
    const rows = [...doc.iterLines()].map((row) =>
      row.length > MAX_ROW_CHARACTERS ? "" : row.replace(/(?!\t)[\p{Cc}\p{Zl}\p{Zp}]/gu, " "),
    );
    const text = rows.join("\n");
    const reply = text.trim() ? await call("AnalyzeSheet", { text }).catch(asFailure) : null;
    if (doc !== this.view.state.doc) return;
    if (reply instanceof ServerError && reply.reason !== "BAD_REQUEST") return;
    const sheets = reply && "sheets" in reply ? reply.sheets : [];
    const lines = sheets.flatMap((sheet) => sheet.lines);
    this.view.dispatch({ effects: setLines.of(lines) });
    const hasChordsAbove = (/** @type {SheetLine} */ { text: words, chords, row }) =>
      words && chords.length && !rows[row].includes("[");
    byId("editor").classList.toggle("aligned", lines.some(hasChordsAbove));
    if (this.key === sheets[0]?.key) return;
    this.key = sheets[0]?.key;
    this.dispatchEvent(new Event("key"));
  });
}
