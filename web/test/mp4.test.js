import assert from "node:assert/strict";
import test from "node:test";
import { withoutRepeatedBoxes } from "../../services/blankverse_services/gateway/page/mp4.js";

const box = (content) => `\0\0\0${String.fromCharCode(4 + content.length)}${content}`;
const repaired = async (...parts) => (await withoutRepeatedBoxes(new Blob(parts))).text();

test("a repeated box goes, and any other stays", async () => {
  const [index, other, data] = ["moof1", "moof2", "mdat..."].map(box);
  assert.equal(await repaired(index, data, other, other, data), index + data + other + data);
});

test("a box that is cut short, or that runs to the end of the file, stays", async () => {
  for (const rest of [box("mdat......").slice(0, 10), "\0\0\0\0mdat...", "\0\0"])
    assert.equal(await repaired(box("moof"), rest), box("moof") + rest);
});
