// Building blocks. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const troubles = new Map();

/** Shows a trouble at the top of the page until it is reported again without a message. */
export function report(kind, message) {
  if (message) troubles.set(kind, message);
  else troubles.delete(kind);
  const text = [...troubles.values()].join(" ");
  if (byId("banner").textContent !== text)
    Object.assign(byId("banner"), { textContent: text, hidden: !text });
}

/** Runs `task` for one state at a time. Asked again meanwhile, it runs once more afterwards. */
export function oneAtATime(task) {
  let asked = 0;
  let running = false;
  return async () => {
    asked += 1;
    if (running) return;
    running = true;
    try {
      for (let done = 0; done !== asked;) {
        const turn = (done = asked);
        await task(() => turn === asked);
      }
    } finally {
      running = false;
    }
  };
}
