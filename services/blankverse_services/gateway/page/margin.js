// The margin: each sung line's emotion, syllables and rhyme, as the server's parser reads them.

/** @import { SheetLine } from "./api.js" */
/** @import { EditorState, RangeSet } from "./vendor.js" */
import { counted, element } from "./dom.js";
import * as cm from "./vendor.js";

const FACES = { positive: "▲", negative: "▼", neutral: "" };
const MOODS = { positive: "Bright", negative: "Dark", neutral: "Neutral" };

class Marker extends cm.GutterMarker {
  /** @param {SheetLine} line */
  constructor(line) {
    super();
    this.line = line;
  }

  /** @param {Marker} other */
  eq(other) {
    return JSON.stringify(this.line) === JSON.stringify(other.line);
  }

  toDOM() {
    const { emotion = "neutral", confidence = 0, syllables, rhyme, end_word: word } = this.line;
    const mood = `${MOODS[emotion]}, ${Math.round(100 * confidence)}% sure`;
    return element(
      "div",
      { className: "margin" },
      element("span", { className: emotion, title: mood }, FACES[emotion]),
      element("span", { title: counted(syllables, "syllable") }, String(syllables)),
      element("b", { title: word && `Rhyme with “${word}”` }, rhyme),
    );
  }
}

/** @type {ReturnType<typeof cm.StateEffect.define<SheetLine[]>>} */
export const setLines = cm.StateEffect.define();

/** What the server last said of each line. It moves with the text until the next answer comes. */
const markers = cm.StateField.define({
  create: () => /** @type {RangeSet<Marker>} */ (cm.RangeSet.empty),
  update(old, { changes, effects, newDoc }) {
    const lines = effects.find((effect) => effect.is(setLines))?.value;
    if (!lines) return old.map(changes);
    const sung = lines.filter((line) => line.text && line.row < newDoc.lines);
    return cm.RangeSet.of(
      sung.map((line) => new Marker(line).range(newDoc.line(line.row + 1).from)),
    );
  },
});

/** The sung lines that start in a stretch of the text. @param {EditorState} state */
export function linesIn(state, from = 0, to = state.doc.length) {
  /** @type {SheetLine[]} */
  const lines = [];
  state.field(markers).between(from, to, (start, end, { line }) => void lines.push(line));
  return lines;
}

/** @param {(word: string) => void} onRhyme */
export const margin = (onRhyme) => [
  markers,
  cm.gutter({
    class: "margins",
    markers: (view) => view.state.field(markers),
    domEventHandlers: {
      mousedown(view, { from, to }) {
        const word = linesIn(view.state, from, to)[0]?.end_word;
        if (word) onRhyme(word);
        return true;
      },
    },
  }),
];
