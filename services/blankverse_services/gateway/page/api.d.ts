// The parts of the JSON API that the page uses. `blankverse.proto` describes each field.

export interface Target {
  kind: "blank" | "replacement" | "next";
  start: number;
  end: number;
  left: string;
  typed: string;
  right: string;
  starts_with: string;
  ends_with: string;
  chords: { text: string; offset: number }[];
  line: string;
  phrase_line: string;
  blank: number;
  unfinished: boolean;
}

export interface Found {
  target?: Target;
  before: string;
  after: string;
  chords: string;
  my_words: string;
  twin: string;
}

export interface Suggestion {
  word: string;
  atypical: boolean;
  ranked: boolean;
  stress: string;
  rarity: number;
  music: number;
  rhyme_kind?: string;
}

export interface Completion {
  unknown: string[];
  blanks: { suggestions: Suggestion[]; emptied_by?: string }[];
}

export interface SheetLine {
  text: string;
  chords: string[];
  row: number;
  emotion?: "positive" | "neutral" | "negative";
  confidence?: number;
  syllables: number;
  rhyme: string;
  end_word: string;
}

export interface Failure {
  reason: string;
  message: string;
}

export interface Upload {
  id: string;
  state: "PENDING" | "READY" | "FAILED";
  failure?: Failure;
  length?: string;
  favoured_words: Suggestion[];
  tags: { tag: string; score: number }[];
}

export interface Replies {
  AnalyzeSheet: { sheets: { key?: string; lines: SheetLine[] }[]; chordpro?: string };
  BatchComplete: { results: { completion?: Completion; error?: Failure }[] };
  Complete: Completion;
  FindTarget: Found;
  GetModel: { styles: string[]; default_surprise?: number };
  GetSong: Upload;
}
