// The song and the guide that a first visit opens.

import { byId } from "./dom.js";
import { OPTIONS, newSong } from "./record.js";
import * as storage from "./storage.js";

const VISITED = "blankverse.visited";
const TEXT = `[Verse 1]
I left my coat on the last train home
The windows were full of rain
[Am]I counted the stations [F]on my own

[Verse 2]
Your ___ still hangs in the hall`;

/** It returns whether this is the first visit. */
export function setUpGuide() {
  const isFirst = !localStorage.getItem(VISITED) && !storage.all().length;
  if (isFirst)
    storage.write(
      newSong({ name: "An example", text: TEXT, options: { ...OPTIONS, style: "folk" } }),
    );
  const show = (/** @type {boolean} */ isShown) => (byId("guide").hidden = !isShown);
  show(isFirst || localStorage.getItem(VISITED) === "guide");
  if (isFirst) localStorage.setItem(VISITED, "guide");
  byId("show-guide").onclick = () => (show(true), byId("guide").scrollIntoView());
  byId("close-guide").onclick = () => (show(false), localStorage.setItem(VISITED, "yes"));
  return isFirst;
}
