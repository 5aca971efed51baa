// Messages at the top of the page.

import { byId, element } from "./dom.js";

/** @type {Map<string, string>} */
const notices = new Map();

/**
 * Shows a message until it is dismissed, or its kind is reported again. An empty one clears it.
 * @param {string} kind
 */
export function report(kind, message = "") {
  if ((notices.get(kind) ?? "") === message) return;
  notices.set(kind, message);
  document.getElementById(`notice-${kind}`)?.remove();
  if (!message) return;
  const dismiss = element("button", { ariaLabel: "Dismiss" }, "✕");
  const notice = element("p", { id: `notice-${kind}` }, element("span", {}, message), dismiss);
  dismiss.onclick = () => notice.remove();
  byId("banner").append(notice);
}
