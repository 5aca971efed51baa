// Building blocks. Text only ever goes in as text, never as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`The page has no #${id}.`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties).append(...children);
  return node;
}

/**
 * Leaves equal options in place, so that an open menu stays open.
 * @param {HTMLSelectElement} select
 * @param {string[][]} choices Each one's value and label.
 * @param {string} chosen
 */
export function setChoices(select, choices, chosen) {
  const shown = [...select.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(shown) !== JSON.stringify(choices))
    select.replaceChildren(...choices.map(([value, label]) => element("option", { value }, label)));
  select.selectedIndex = Math.max(
    0,
    choices.findIndex(([value]) => value === chosen),
  );
}

/** @param {Blob} content @param {string} name */
export function download(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @param {HTMLInputElement} input @param {(files: File[]) => unknown} take */
export function onFiles(input, take) {
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    take(files);
  };
}

/**
 * Runs `task` for one state at a time. Asked again meanwhile, it runs once more afterwards.
 * @param {(isLatest: () => boolean) => Promise<unknown>} task
 */
export function oneAtATime(task) {
  let asked = 0;
  let running = false;
  return async () => {
    asked += 1;
    if (running) return;
    running = true;
    try {
      await null; // Several changes that come together are then one.
      for (let done = 0; done !== asked;) {
        const turn = (done = asked);
        await task(() => turn === asked);
      }
    } finally {
      running = false;
    }
  };
}

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
