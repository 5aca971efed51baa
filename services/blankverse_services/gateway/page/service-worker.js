// Serves the page's files from the cache when the server does not answer. `offline.js` fills it.

const PATIENCE_MS = 2000;
const SKIP_NETWORK_MS = 5000;
let skipUntil = 0;

/** @param {Request} request */
async function respond(request) {
  const cached = await caches.match(request, { ignoreSearch: true, ignoreVary: true });
  if (!cached) return fetch(request);
  // Otherwise each of the page's modules would wait in turn.
  if (Date.now() < skipUntil && request.mode !== "navigate") return cached;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetch(request).catch(() => null), late]);
  const isUp = response instanceof Response && response.status < 500;
  skipUntil = isUp ? 0 : Date.now() + SKIP_NETWORK_MS;
  return isUp ? response : cached;
}

// Where the browser has such routes, a call of the API need not wait for this script.
addEventListener("install", (/** @type {any} */ event) => {
  event.addRoutes?.({ condition: { requestMethod: "POST" }, source: "network" });
});

addEventListener("fetch", (/** @type {any} */ event) => {
  if (event.request.method === "GET") event.respondWith(respond(event.request));
});
