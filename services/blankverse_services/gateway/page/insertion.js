// How a chosen word goes into a row. The server has said which part of the row is the target.

/** @import { Target } from "./api.js" */

const LETTER = /\p{L}/u;
const WORD = /\p{L}[\p{L}\p{M}'’]*/gu;
const SYLLABLE = /[^aeiouy\s]?[aeiouy]+/giu;
const OPENS_SENTENCE = /(?:^|(?<!\.)\.|[!?])[^\p{L}\p{N}_]*$/u;
const NEEDS_SPACE_AFTER = /[\p{L}\p{M}\p{N}_,.;:!?…)”’]$|\S['"]$/u;

/**
 * The change that puts a word or a phrase at the target. Its offsets are in UTF-16 units.
 * @param {string} row
 * @param {Target} target
 * @param {string} word
 */
export function insertion(row, target, word) {
  const [from, to] = [target.start, target.end].map((at) => [...row].slice(0, at).join("").length);
  const text = withChords(cased(withoutEnding(word, target.ends_with), target), target);
  const isNew = target.kind === "next" && !target.typed;
  const before = isNew && NEEDS_SPACE_AFTER.test(target.left) ? " " : "";
  // A phrase ends its line.
  const isUnfinished = target.unfinished && to === row.length && !word.includes(" ");
  const after = isUnfinished || (isNew && /^[\p{L}\p{N}]/u.test(target.right)) ? " " : "";
  return { from, to, insert: before + text + after };
}

/** `running` goes into `___ing` as `runn`. @param {string} word @param {string} ending */
function withoutEnding(word, ending) {
  return hasEnding(word, ending) ? word.slice(0, word.length - ending.length) : word;
}

/** @param {string} word @param {string} ending */
export function hasEnding(word, ending) {
  const [own, wanted] = [word, ending].map((text) => text.toLowerCase().replaceAll("’", "'"));
  return own.length > wanted.length && own.endsWith(wanted);
}

/** @param {string} word @param {Target} target */
function cased(word, { left, typed, right, starts_with: started }) {
  const words = (left + typed + right).match(WORD) ?? [];
  const isCapital = (/** @type {string} */ text) => /^\P{L}*\p{Lu}/u.test(text);
  const isUpper = (/** @type {string} */ text) =>
    !/\p{Ll}/u.test(text) && /\p{Lu}.*\p{Lu}/u.test(text);
  const capital = (/** @type {string} */ text) => text.replace(LETTER, (own) => own.toUpperCase());
  if (isUpper(typed) || isUpper(words.join(""))) return word.toUpperCase();
  if (words.length > 2 && words.every(isCapital)) return word.replace(WORD, capital);
  // A replaced word in the middle of a sentence may have been a name, or `I`.
  const opensSentence = OPENS_SENTENCE.test(left) && !/\.\.\W*$/.test(left);
  const wanted = LETTER.test(typed)
    ? isCapital(typed) && (opensSentence || !!started)
    : opensSentence;
  return wanted ? capital(word) : word;
}

/** Each chord stays on the syllable of the same number. @param {string} word @param {Target} target */
function withChords(word, { typed, chords }) {
  const starts = [0, ...[...word.matchAll(SYLLABLE)].slice(1).map(({ index }) => index)];
  return chords.reduceRight((text, { text: chord, offset }) => {
    const passed = [...typed].slice(0, offset).join("").match(SYLLABLE)?.length ?? 0;
    const at = starts[Math.min(passed, starts.length - 1)];
    return text.slice(0, at) + chord + text.slice(at);
  }, word);
}
