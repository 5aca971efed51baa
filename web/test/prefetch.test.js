import assert from "node:assert/strict";
import { test } from "node:test";

import { prefetchable } from "../../services/blankverse_services/gateway/page/prefetch.js";

test("an early reply serves once, and only the same request", async () => {
  let calls = 0;
  const words = prefetchable(async (line) => `${line} ${++calls}`);
  await words.prefetch("a");
  assert.deepEqual([await words.get("a"), await words.get("a")], ["a 1", "a 2"]);
  await words.prefetch("b");
  assert.deepEqual([await words.get("c"), await words.get("b")], ["c 4", "b 5"]);
});

test("an early call that failed is made again", async () => {
  const replies = [() => Promise.reject(new Error("down")), async () => "up"];
  const words = prefetchable(() => replies.shift()());
  await assert.rejects(words.prefetch());
  assert.equal(await words.get(), "up");
});
