import assert from "node:assert/strict";
import test from "node:test";
import * as fc from "fast-check";
import * as record from "../../services/blankverse_services/gateway/page/record.js";

const text = fc.string({ unit: "grapheme" });
const released = fc.record({
  ...{ version: fc.constant(1), id: text, name: text, text, theme: text, changed: fc.nat() },
  shortlist: fc.array(text),
  audio: fc.option(fc.record({ key: fc.uuid(), name: text })),
  section: fc.option(fc.record({ start: fc.nat(), end: fc.nat() })),
});
const stored = (value) => JSON.parse(JSON.stringify(value));

test("a song of format 1 opens whole, and again once it is saved", () =>
  fc.assert(
    fc.property(released.map(stored), (old) => {
      const song = record.readRecord(old);
      for (const key of ["id", "name", "text", "shortlist", "changed"])
        assert.deepEqual(song[key], old[key]);
      const take = record.chosenTake(song);
      assert.deepEqual(
        [song.options.theme, take?.key, take?.name, take?.section],
        [old.theme, old.audio?.key, old.audio?.name, old.audio ? old.section : undefined],
      );
      assert.deepEqual(record.readRecord(stored(song)), song);
    }),
    { seed: 0 },
  ));

test("a record with a field of another type, or of a later format, is refused", () => {
  const take = record.newTake({});
  for (const damage of [
    { version: 3 },
    { text: 5 },
    { name: null },
    { shortlist: [{}] },
    { options: { ...record.OPTIONS, theme: [] } },
    { takes: [{ ...take, key: 1 }] },
    { takes: [{ ...take, section: { start: "1" } }] },
  ])
    assert.throws(() => record.readRecord({ ...record.newSong(), ...damage }), TypeError);
});
