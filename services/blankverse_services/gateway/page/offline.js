// Keeps a copy of the page, so that songs can be opened while the server is down.

/** Browsers allow this only on localhost or over HTTPS. */
export async function keepForOffline() {
  if (!("serviceWorker" in navigator)) return;
  const files = performance.getEntriesByType("resource").map(({ name }) => name);
  const own = files.filter((name) => /^http.*\.(js|css|svg)$/.test(name));
  try {
    await navigator.serviceWorker.register("service-worker.js");
    // It stores all of them or none, so the copy is never a mix of two releases.
    await (await caches.open("blankverse")).addAll([...new Set(["./", ...own])]);
  } catch {
    // The server is down, or the browser is in a private mode. The last copy stays.
  }
}
