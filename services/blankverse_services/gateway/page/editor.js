// The song's text, and its margin.

import { element } from "./dom.js";
import { BLANK } from "./target.js";
import * as cm from "./vendor.js";

const FACES = { positive: "▲", negative: "▼", neutral: "·" };

class Margin extends cm.GutterMarker {
  constructor(line) {
    super();
    this.line = line;
  }

  eq(other) {
    return JSON.stringify(this.line) === JSON.stringify(other.line);
  }

  toDOM() {
    const { emotion, confidence, syllables, rhyme, end_word: word } = this.line;
    return element(
      "div",
      { className: "margin" },
      element(
        "span",
        { className: emotion, title: `${emotion}, ${Math.round(100 * confidence)}% sure` },
        FACES[emotion] ?? "",
      ),
      element("span", { title: `${syllables} syllables` }, syllables),
      element("b", { title: word && `Rhyme with “${word}”` }, rhyme),
    );
  }
}

// What the server last said of each line. It moves with the text until the next answer comes.
const setLines = cm.StateEffect.define();
const margins = cm.StateField.define({
  create: () => cm.RangeSet.empty,
  update(markers, { changes, effects, newDoc }) {
    const lines = effects.find((effect) => effect.is(setLines))?.value;
    if (!lines) return markers.map(changes);
    const sung = lines.filter((line) => line.text && line.row < newDoc.lines);
    return cm.RangeSet.of(
      sung.map((line) => new Margin(line).range(newDoc.line(line.row + 1).from)),
    );
  },
});

const marks = new cm.MatchDecorator({
  regexp: new RegExp(`(${BLANK.source})|\\[[^\\][]*\\]`, "gi"),
  decoration: (match) => cm.Decoration.mark({ class: match[1] ? "blank" : "bracket" }),
});
const highlighting = cm.ViewPlugin.define(
  (view) => ({
    decorations: marks.createDeco(view),
    update(update) {
      this.decorations = marks.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

export class Editor {
  #extensions;

  constructor(parent, { onText, onCursor, onRhyme, keys }) {
    const rhyme = (view, block, event) => {
      event.preventDefault();
      const word = this.lineAt(block.from)?.end_word;
      if (word) onRhyme(word);
      return true;
    };
    this.#extensions = [
      cm.history(),
      cm.keymap.of(Object.entries(keys).map(([key, run]) => ({ key, run: () => (run(), true) }))),
      cm.keymap.of([...cm.historyKeymap, ...cm.defaultKeymap]),
      cm.EditorView.lineWrapping,
      cm.EditorView.contentAttributes.of({ "aria-label": "Lyrics" }),
      cm.placeholder("The ___ in my heart"),
      margins,
      cm.gutter({
        class: "margins",
        markers: (view) => view.state.field(margins),
        domEventHandlers: { mousedown: rhyme },
      }),
      highlighting,
      // A dropped file is the page's to handle.
      cm.EditorView.domEventHandlers({ drop: (event) => event.dataTransfer.files.length > 0 }),
      cm.EditorView.updateListener.of((update) => {
        const own = update.transactions.some(
          (change) => change.docChanged && !change.annotation(cm.Transaction.remote),
        );
        if (update.docChanged) onText(own);
        if (update.docChanged || update.selectionSet) onCursor();
      }),
    ];
    this.view = new cm.EditorView({ parent });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** Another song, with an undo history of its own. */
  open(text) {
    this.view.setState(cm.EditorState.create({ doc: text, extensions: this.#extensions }));
    this.view.dispatch({ selection: { anchor: this.view.state.doc.length }, scrollIntoView: true });
  }

  /** Takes in another tab's text as one small change, which keeps the cursor and the history. */
  follow(text) {
    const old = this.text;
    let [from, to, end] = [0, old.length, text.length];
    while (from < Math.min(to, end) && old[from] === text[from]) from++;
    while (from < Math.min(to, end) && old[to - 1] === text[end - 1]) [to, end] = [to - 1, end - 1];
    const annotations = [cm.Transaction.remote.of(true), cm.Transaction.addToHistory.of(false)];
    if (old !== text)
      this.view.dispatch({ changes: { from, to, insert: text.slice(from, end) }, annotations });
  }

  replace(from, to, insert) {
    const selection = { anchor: from + insert.length };
    const annotations = cm.isolateHistory.of("full");
    this.view.dispatch({
      changes: { from, to, insert },
      selection,
      annotations,
      scrollIntoView: true,
    });
    this.view.focus();
  }

  annotate(lines) {
    this.view.dispatch({ effects: setLines.of(lines) });
    const chordsAbove = (line) =>
      line.text && line.chords.length && !this.view.state.doc.line(line.row + 1).text.includes("[");
    this.view.dom.parentElement.classList.toggle("aligned", lines.some(chordsAbove));
  }

  lineAt(position) {
    const { from, to } = this.view.state.doc.lineAt(position);
    const markers = this.view.state.field(margins).iter(from);
    return markers.value && markers.from <= to ? markers.value.line : null;
  }

  /** The sung lines above the cursor's, nearest first. */
  linesAbove() {
    const { doc, selection } = this.view.state;
    const lines = [];
    const top = doc.lineAt(selection.main.head).from;
    this.view.state
      .field(margins)
      .between(0, top, (from, to, { line }) => void (from < top && lines.push(line)));
    return lines.reverse();
  }
}
