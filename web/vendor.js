export { defaultKeymap, history, historyKeymap, isolateHistory, undo } from "@codemirror/commands";
export { EditorState, RangeSet, StateEffect, StateField, Transaction } from "@codemirror/state";
export {
  Decoration,
  EditorView,
  GutterMarker,
  MatchDecorator,
  ViewPlugin,
  gutter,
  keymap,
  placeholder,
} from "@codemirror/view";
export * as blobs from "idb-keyval";
export { default as WaveSurfer } from "wavesurfer.js";
export { default as Regions } from "wavesurfer.js/plugins/regions";
export * as zip from "./zip.js";
