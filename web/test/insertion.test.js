import assert from "node:assert/strict";
import test from "node:test";
import * as fc from "fast-check";
import { insertion } from "../../services/blankverse_services/gateway/page/insertion.js";

fc.configureGlobal({ seed: 0, numRuns: 500 });

const word = fc.stringMatching(/^[a-zé]{2,9}$/);
const phrase = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(" "));
const text = fc.string({ unit: fc.constantFrom(..."aB é🎵'\"“”.,!_$&\\"), maxLength: 12 });
const chord = fc.constantFrom("[G]", "[Am7]", "[F#/C]", "[*x2]");

/** Inserts into `left + typed + right`. The fields are those that the server would give. */
function inserted(left, typed, right, chosen, fields = {}) {
  const { written = typed, ...rest } = fields;
  const [row, start] = [left + written + right, [...left].length];
  const target = {
    ...{ kind: "replacement", start, end: start + [...written].length, left, typed, right },
    ...{ starts_with: "", ends_with: "", chords: [], unfinished: false, ...rest },
  };
  const { from, to, insert } = insertion(row, target, chosen);
  return row.slice(0, from) + insert + row.slice(to);
}

const holds = (name, ...property) => test(name, () => fc.assert(fc.property(...property)));

holds("nothing outside the target changes", text, word, text, phrase, (left, old, right, own) => {
  const row = inserted(left, old, right, own);
  assert.equal(row.slice(0, left.length) + row.slice(left.length + own.length), left + right);
  assert.equal(row.slice(left.length, left.length + own.length).toLowerCase(), own);
});

holds("quotes stay", fc.constantFrom("''", '""', "“”", "‘’"), word, word, ([a, b], old, own) =>
  assert.equal(inserted(`she said ${a}`, old, `${b} to me`, own), `she said ${a}${own}${b} to me`),
);

holds("a line in capitals stays so", phrase, word, phrase, (left, old, own) => {
  const row = inserted(`${left.toUpperCase()} `, old.toUpperCase(), "", own);
  assert.equal(row, `${left} ${own}`.toUpperCase());
});

holds("a blank that opens a sentence takes a capital", phrase, word, (left, own) => {
  const fill = (before) => inserted(before, "___", " was all", own, { kind: "blank" });
  const capital = own[0].toUpperCase() + own.slice(1);
  for (const before of ["", `${left}. `, `${left}? “`])
    assert.equal(fill(before), `${before}${capital} was all`);
  for (const before of [`${left} `, `${left}, `, `${left}... `])
    assert.equal(fill(before), `${before}${own} was all`);
});

holds("an ending is written once", word, fc.constantFrom("ing", "'s", "’s", "s"), (stem, end) => {
  const fields = { kind: "blank", ends_with: end };
  assert.equal(
    inserted("my ", "___", end, stem + end.replace("’", "'"), fields),
    `my ${stem}${end}`,
  );
});

const chords = fc.array(fc.record({ text: chord, offset: fc.nat(9) }), { maxLength: 4 });
holds("chords stay whole and in order", word, chords, phrase, (old, drawn, own) => {
  const sorted = drawn.toSorted((one, other) => one.offset - other.offset);
  const written = sorted.reduceRight(
    (row, { text: name, offset }) => row.slice(0, offset) + name + row.slice(offset),
    old.padEnd(10, "a"),
  );
  const row = inserted("we ", old.padEnd(10, "a"), " on", own, { written, chords: sorted });
  const names = sorted.map((each) => each.text);
  assert.deepEqual(row.match(/\[.*?\]/g) ?? [], names);
  assert.equal(row.replace(/\[.*?\]/g, ""), `we ${own} on`);
});

holds("a next word is parted from its neighbours", word, phrase, word, (left, own, right) => {
  const next = { kind: "next" };
  assert.equal(inserted(`${left},`, "", right, own, next), `${left}, ${own} ${right}`);
  assert.equal(inserted(`${left} `, "", ".", own, next), `${left} ${own}.`);
  const atEnd = inserted(`${left} `, "", "", own, { ...next, unfinished: true });
  assert.equal(atEnd, `${left} ${own}${own.includes(" ") ? "" : " "}`);
});
