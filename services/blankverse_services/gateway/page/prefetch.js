// Guesses the writer's next key, or the server's next target, so that a list can be asked for early.

/** @import { Found, Target } from "./api.js" */
/** @import { EditorState, EditorView } from "./vendor.js" */

/**
 * The state after one more arrow key in the same direction, or else after a space that ends a word.
 * @param {EditorView} view
 * @param {EditorState | null} previous The state of the last list.
 * @param {boolean} endsWord Whether the letters before the cursor are a word of the list.
 */
export function likelyNextState(view, previous, endsWord) {
  const { state } = view;
  const rows = previous?.doc === state.doc ? rowOf(state) - rowOf(previous) : 0;
  if (Math.abs(rows) === 1)
    return state.update({ selection: view.moveVertically(state.selection.main, rows > 0) }).state;
  return endsWord ? state.update(state.replaceSelection(" ")).state : null;
}

/**
 * What the server will probably find, if only more letters of a word were typed since it last did.
 * @param {{ state: EditorState, found: Found } | null} last
 * @param {EditorState} state
 * @returns {(Found & { target: Target }) | null}
 */
export function likelyFound(last, state) {
  const target = last?.found.target;
  if (!last || target?.kind !== "next") return null;
  const letters = state.sliceDoc(last.state.selection.main.head, state.selection.main.head);
  const added = state.doc.length - last.state.doc.length;
  if (letters.length !== added || !/^\p{L}+$/u.test(letters)) return null;
  const [typed, end] = [target.typed + letters, target.end + added];
  return { ...last.found, target: { ...target, end, typed, starts_with: typed, phrase_line: "" } };
}

/**
 * Lets one call of `ask` begin early. The next call with the same arguments then shares its reply.
 * @template {unknown[]} Arguments
 * @template Reply
 * @param {(...given: Arguments) => Promise<Reply>} ask
 */
export function prefetchable(ask) {
  /** @type {{ key: string, reply: Promise<Reply> } | null} */
  let early = null;
  return {
    /** @param {Arguments} given */
    prefetch(...given) {
      early = { key: keyOf(given), reply: ask(...given) };
      return early.reply;
    },
    /** @param {Arguments} given */
    get(...given) {
      const kept = early;
      early = null;
      const again = () => ask(...given);
      return kept?.key === keyOf(given) ? kept.reply.catch(again) : again();
    },
  };
}

/** @param {EditorState} state */
const rowOf = ({ doc, selection }) => doc.lineAt(selection.main.head).number;

/** The order of an object's fields makes no difference. @param {unknown} given */
const keyOf = (given) =>
  JSON.stringify(given, (name, value) =>
    value?.constructor === Object ? Object.entries(value).sort() : value,
  );
