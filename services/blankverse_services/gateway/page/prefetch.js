// Guesses the writer's next key. The server keeps what its transformer made of the last few verses,
// so a list that was asked for ahead of time comes in half the time.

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

/** @param {EditorState} state */
const rowOf = ({ doc, selection }) => doc.lineAt(selection.main.head).number;
