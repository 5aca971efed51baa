// Guesses the writer's next key, so that its list can be asked for ahead of time.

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
      early = { key: JSON.stringify(given), reply: ask(...given) };
      return early.reply;
    },
    /** @param {Arguments} given */
    get(...given) {
      const kept = early;
      early = null;
      const again = () => ask(...given);
      return kept?.key === JSON.stringify(given) ? kept.reply.catch(again) : again();
    },
  };
}

/** @param {EditorState} state */
const rowOf = ({ doc, selection }) => doc.lineAt(selection.main.head).number;
