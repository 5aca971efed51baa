// Joins the views to the open song, and runs the menus at the top.

import { Desk } from "./desk.js";
import { byId, onFiles, setChoices } from "./dom.js";
import { Editor } from "./editor.js";
import { setUpGuide } from "./example.js";
import { exportBackup, exportSongs, holdsSongs, importFiles } from "./exchange.js";
import { keepForOffline } from "./offline.js";
import { OptionsForm } from "./options.js";
import { Player } from "./player.js";
import { newSong, titleOf } from "./record.js";
import { Recorder } from "./recorder.js";
import { ServerError, asFailure, call, server } from "./server.js";
import * as storage from "./storage.js";
import { Styles } from "./styles.js";
import { Takes } from "./takes.js";
import { Words } from "./words.js";

const isFirstVisit = setUpGuide();
const desk = new Desk();
const editor = new Editor(desk);
const takes = new Takes(desk);
const [options, styles] = [new OptionsForm(desk), new Styles(desk)];
new Player(desk, takes);
new Recorder(desk, takes);
new Words(desk, editor, takes);
editor.start();

const isNarrow = matchMedia("(max-width: 760px)").matches;
for (const id of ["music", "tools"]) byId(id, HTMLDetailsElement).open = !isNarrow;
if (isNarrow && isFirstVisit)
  requestAnimationFrame(() => setTimeout(() => byId("desk").scrollTo(0, 0)));
else editor.view.focus();

async function describeModel() {
  const model = await call("GetModel", {}).catch(asFailure);
  if (model instanceof ServerError) return;
  styles.known = model.styles;
  if (model.default_surprise !== undefined) options.defaultSurprise = model.default_surprise;
  keepForOffline();
}
describeModel();
server.addEventListener("back", describeModel);

const songs = byId("songs", HTMLSelectElement);
const title = byId("name", HTMLInputElement);
const choices = () => desk.songs.map((song) => [song.id, titleOf(song)]);
desk.watch(choices, ({ id }) => setChoices(songs, choices(), id));
desk.watch(
  (song) => song.name,
  (song) => {
    if (title.value !== song.name) title.value = song.name;
    document.title = song.name ? `${song.name} – Blankverse` : "Blankverse";
  },
);
title.oninput = () => desk.change(() => ({ name: title.value }));
title.addEventListener(
  "keydown",
  ({ key }) => key === "Enter" && setTimeout(() => editor.view.focus()),
);
songs.onchange = () => desk.open(songs.value);
byId("new-song").onclick = () => {
  desk.open(storage.write(newSong()).id);
  title.focus();
};
byId("delete-song").onclick = () => {
  if (!confirm(`Delete “${titleOf(desk.song)}” and its audio for good?`)) return;
  storage.remove(desk.song);
  desk.open("");
};

/** @param {File[]} files */
async function importAndOpen(files) {
  if (files.length) desk.open((await importFiles(files))[0]?.id ?? desk.song.id);
}
byId("import").onclick = () => byId("import-file").click();
onFiles(byId("import-file", HTMLInputElement), importAndOpen);
byId("back-up").onclick = exportBackup;
for (const kind of /** @type {const} */ (["txt", "cho"])) {
  byId(`export-${kind}`).onclick = () => exportSongs([desk.song], kind);
  byId(`export-all-${kind}`).onclick = () => exportSongs(storage.all(), kind);
}

const menu = byId("menu", HTMLDetailsElement);
addEventListener("click", ({ target }) => target === menu.firstElementChild || (menu.open = false));
addEventListener("keydown", ({ key }) => key === "Escape" && (menu.open = false));

for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, async (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    const files = [...event.dataTransfer.files];
    if (type !== "drop") return;
    await importAndOpen(files.filter(holdsSongs));
    for (const file of files) if (!holdsSongs(file)) takes.add(file);
  });
}
