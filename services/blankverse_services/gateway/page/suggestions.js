// Asks the server for the words and the phrases of a target.

/** @import { Completion, Found, Target } from "./api.js" */
/** @import { Entry } from "./list.js" */
/** @import { Options } from "./record.js" */
/** @typedef {Record<string, string | boolean | undefined>} Request */
import { hasEnding } from "./insertion.js";
import { FILTER_NAMES } from "./options.js";
import { ServerError, call } from "./server.js";

const WORDS_A_PAGE = 20;
const PHRASES_A_PAGE = 6;
const [MOST_WORDS, MOST_PHRASES] = [1000, 100];
const WORDS_FOR_EACH_WITH_ENDING = 15;
// To fit a line that lacks this many syllables, a phrase is likelier than one long word.
const [LONG_SYLLABLES, LONG_WORDS_A_PAGE, FITTED_PHRASES_A_PAGE] = [3, 4, 14];

/**
 * @param {Found} found
 * @param {Target} target
 * @param {Options} options
 * @param {Request} more The music, the key and what holds for this line only.
 * @returns {Request}
 */
export function requestFor({ before, after, chords, my_words }, target, options, more) {
  const { stress, theme, style, music_strength, explicit } = options;
  const rhyme = String(more.rhyme || options.rhyme_word).trim();
  const replaced = rhyme && target.kind === "replacement" ? target.typed : "";
  return {
    ...{ line: target.line, before, after, chords, my_words },
    ...{ stress, theme, style, music_strength, explicit },
    ...{ ...more, rhyme: undefined, [options.rhyme_kind]: rhyme },
    syllables: options.syllables.trim() || undefined,
    starts_with: target.starts_with || options.starts_with.trim(),
    exclude: `${options.exclude} ${replaced}`.trim(),
    surprise: options.surprise || undefined,
  };
}

/** @param {Completion} completion @param {Target} target */
const blankOf = ({ blanks }, target) => blanks[Math.min(target.blank, blanks.length - 1)];

/** @param {Request} request @param {Target} target @param {number} pages */
export async function findWords(request, target, pages) {
  let wanted = Math.min(WORDS_A_PAGE * pages, MOST_WORDS);
  const ending = target.ends_with;
  const n = Math.min(wanted * (ending ? WORDS_FOR_EACH_WITH_ENDING : 1), MOST_WORDS);
  // The same request without music shows which words the music brought in.
  const hasMusic = request.song_id || request.chords || request.style;
  const requests = [{ ...request, n }, ...(hasMusic ? [{ ...request, n, music_strength: 0 }] : [])];
  const { results } = await call("BatchComplete", { requests });
  const [own, plain = own] = results.map(({ completion, error }) => {
    if (completion) return completion;
    throw new ServerError(error ?? { reason: "INTERNAL", message: "" });
  });
  const syllables = blankOf(own, target).suggestions[0]?.stress.length ?? LONG_SYLLABLES;
  const isLong = !!request.fit_line && !!target.phrase_line && syllables >= LONG_SYLLABLES;
  if (isLong) wanted = LONG_WORDS_A_PAGE * pages;
  const [words, without] = [own, plain].map((completion) =>
    blankOf(completion, target)
      .suggestions.filter(({ word }) =>
        /^\p{L}/u.test(ending) ? hasEnding(word, ending) : !(ending && word.includes("'")),
      )
      .slice(0, wanted),
  );
  const usual = new Set(without.map(({ word }) => word));
  const emptiedBy = blankOf(own, target).emptied_by;
  // A half-typed word is not worth a note.
  const unknown = own.unknown.filter((word) => word !== target.typed);
  const notes = [
    emptiedBy && emptiedBy !== "fit_line" && `No word is left after “${FILTER_NAMES[emptiedBy]}”.`,
    emptiedBy === "rhyme" && "Try any rhyme that sings.",
    emptiedBy === "fit_line" && "No single word fits.",
    unknown.length && `New to the model: ${unknown.join(", ")}.`,
  ];
  return {
    /** @type {Entry[]} */
    entries: words.map((each) => ({ ...each, fromMusic: !usual.has(each.word) })),
    note: notes.filter(Boolean).join(" "),
    hasMore: words.length === wanted && wanted < MOST_WORDS,
    phrases: (isLong ? FITTED_PHRASES_A_PAGE : PHRASES_A_PAGE) * pages,
  };
}

/** @param {Request} request @param {Target} target @param {number} wanted @param {AbortSignal} signal */
export async function findPhrases(request, target, wanted, signal) {
  const n = Math.min(3 * wanted, MOST_PHRASES);
  const asked = { ...request, line: target.phrase_line, phrases: true, n };
  const reply = await call("Complete", asked, signal);
  const { suggestions } = blankOf(reply, target);
  return suggestions.filter(({ word }) => word.includes(" ")).slice(0, wanted);
}
