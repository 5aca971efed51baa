// What the cursor is asking for: a blank, a word to replace, or the next word.

export const BLANK = /_+|\[[\s_]*\]|\[mask\]|<mask>/gi;
const PIECE = new RegExp(
  `(?<blank>${BLANK.source})|\\[[^\\][]*\\]|(?<word>['’]?\\p{L}[\\p{L}\\p{M}'’]*)`,
  "giu",
);

/**
 * `from` and `to` are the cursor's, or the selection's, offsets in the line. Gives the line to send,
 * the letters that words must start with, and the stretch that a chosen word takes the place of.
 */
export function targetIn(text, from, to, endsLine) {
  const pieces = [...text.matchAll(PIECE)].map((match) => ({
    ...match.groups,
    from: match.index,
    to: match.index + match[0].length,
  }));
  const words = pieces.filter((piece) => piece.word);
  const blanks = pieces.filter((piece) => piece.blank);
  const touched = words.find((word) => word.from <= from && to <= word.to);
  const asking = (span, marker, more) => {
    const [left, right] = [text.slice(0, span.from), text.slice(span.to)];
    return {
      from: span.from,
      to: span.to,
      left,
      right,
      line: left + marker + right,
      prefix: "",
      ...more,
    };
  };

  const selected = words.filter((word) => word.from < to && from < word.to);
  const chosen =
    from < to
      ? selected.length === 1 && selected[0]
      : touched?.from < from && from < touched.to && touched;
  // In lower case, so that "Am" is not read as a chord.
  if (chosen) return asking(chosen, `[${chosen.word.toLowerCase()}]`, { replaces: chosen.word });

  if (blanks.length) {
    const distance = (blank) => Math.max(blank.from - from, from - blank.to, 0);
    const blank = blanks.reduce((best, other) => (distance(other) < distance(best) ? other : best));
    const half = words.find((word) => word.to === blank.from || word.from === blank.to);
    const span = {
      from: Math.min(blank.from, half?.from ?? Infinity),
      to: Math.max(blank.to, half?.to ?? 0),
    };
    return asking(span, "___", { prefix: half?.word ?? "" });
  }

  const half = touched?.to === from ? touched : null;
  const span = half ?? { from, to: from };
  const more = { prefix: half?.word ?? "" };
  if (endsLine || words.some((word) => word.from >= span.to)) return asking(span, " ___ ", more);
  // The line goes on. With nothing before it either, other blanks stand for the rest.
  if (words.some((word) => word.to <= span.from))
    return { ...asking(span, "", more), line: text.slice(0, span.from), unfinished: true };
  return asking(span, "___ ___ ___ ___", more);
}

/** Which of a reply's blanks is the target. The server counts code points. */
export function blankOf(target, blanks) {
  const start = [...target.left].length;
  return blanks.find((blank) => blank.start >= start) ?? blanks.at(-1);
}

/** A word as it should stand at the target: capitalised and spaced like its surroundings. */
export function fitted(word, target) {
  const typed = target.replaces ?? target.prefix;
  const opensLine = !/\p{L}|_/u.test(target.left.replace(/\[[^\]]*\]/g, ""));
  const capital = typed
    ? /^\P{L}*\p{Lu}/u.test(typed) && !(/^I\b/.test(typed) && !opensLine)
    : opensLine;
  const cased = capital ? word.replace(/\p{L}/u, (letter) => letter.toUpperCase()) : word;
  const before = /[\p{L},.;:!?]$/u.test(target.left) ? " " : "";
  return before + cased + (target.unfinished || /^\p{L}/u.test(target.right) ? " " : "");
}
