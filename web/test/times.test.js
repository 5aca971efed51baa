import assert from "node:assert/strict";
import test from "node:test";
import * as fc from "fast-check";
import { formatTime, parseTime } from "../../services/blankverse_services/gateway/page/times.js";

test("a time that is shown reads back", () =>
  fc.assert(
    fc.property(fc.nat(100000), (tenths) => {
      assert.equal(Math.round(10 * parseTime(formatTime(tenths / 10))), tenths);
    }),
    { seed: 0, numRuns: 500 },
  ));

test("times are read as writers type them", () => {
  const typed = ["75", " 1:15 ", "0:01:15", "75s", "1:15.0", "75,0", "01:15"];
  assert.deepEqual(typed.map(parseTime), Array(typed.length).fill(75));
});

test("anything else is no time", () => {
  for (const text of ["", "soon", "1:75", "1:", ":15", "-5", "1e3", "1:2:3:4", "1.2.3"])
    assert.ok(Number.isNaN(parseTime(text)), text);
});
