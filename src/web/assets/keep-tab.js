// A service worker that keeps a waiting tab alive through a reload.
//
// Between reviews nothing serves the port, so a reload would end on the browser's error page, where
// no script looks for the next review. A browser that gets an empty response stays where it is.

const PAGE_PATH = /^\/[0-9a-f]{32}\/$/;
const NO_CONTENT = 204;
const FORBIDDEN = 403;

/**
 * The few parts of a service worker's scope that are used here. The page's library lacks them.
 * @typedef {{ request: Request, respondWith(response: Promise<Response>): void }} FetchEvent
 * @typedef {{ matchAll(options: object): Promise<{ url: string }[]> }} Clients
 * @typedef {{ onfetch: (event: FetchEvent) => void, clients: Clients }} WorkerScope
 */
const scope = /** @type {WorkerScope} */ (/** @type {unknown} */ (self));

scope.onfetch = (event) => {
  const { request } = event;
  if (request.mode === "navigate" && PAGE_PATH.test(new URL(request.url).pathname)) {
    event.respondWith(loadOrStay(request));
  }
};

/** @param {Request} request */
async function loadOrStay(request) {
  const response = await fetch(request).catch(() => Response.error());
  // The next review refuses the last one's key. The tab is about to work out the new key.
  const isOver = response.type === "error" || response.status === FORBIDDEN;
  if (isOver && (await isShown(request.url))) return new Response(null, { status: NO_CONTENT });
  return response;
}

/** @param {string} url */
async function isShown(url) {
  const tabs = await scope.clients.matchAll({ includeUncontrolled: true });
  return tabs.some((tab) => tab.url === url);
}
