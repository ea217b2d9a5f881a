// The connection to one review's process, and the search for the next. guard.rs explains the keys.

/** @import { News } from "./types.js" */

/**
 * A review is released when the agent gate that waited for it is switched off.
 * @typedef {"ended" | "released" | "lost"} Ending
 */

const SEARCH_INTERVAL_MS = 250;
const GREETING_TIMEOUT_MS = 3000;

const ticker = new Worker("ticker.js");

export class Link {
  /** @param {string} base the path that this review is served under */
  constructor(base) {
    this.base = base;
  }

  /**
   * @param {string} path
   * @param {RequestInit} [options]
   */
  async fetch(path, options) {
    const response = await fetch(this.base + path, options);
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  /** @param {string} path */
  async get(path) {
    const response = await this.fetch(path);
    return response.json();
  }

  /**
   * @param {"PUT" | "POST"} method
   * @param {string} path
   * @param {unknown} value
   * @param {boolean} [keepalive] lets the request outlive the tab
   */
  async send(method, path, value, keepalive = false) {
    return this.fetch(path, { method, body: JSON.stringify(value, wellFormed), keepalive });
  }

  /**
   * Tells the process that this tab is open, for as long as the promise is pending.
   * @param {(news: News) => void} onNews
   * @returns {Promise<Ending>}
   */
  async hold(onNews) {
    const events = new EventSource(`${this.base}events`);
    const listening = new AbortController();
    events.onmessage = (event) => onNews(JSON.parse(event.data));
    addEventListener("pagehide", () => this.#sayGoodbye(), { signal: listening.signal });

    /** @type {Ending} */
    const ending = await new Promise((resolve) => {
      events.addEventListener("ended", () => resolve("ended"));
      events.addEventListener("released", () => resolve("released"));
      events.onerror = () => resolve("lost");
      addEventListener("pagehide", () => resolve("lost"), { signal: listening.signal });
    });
    events.close();
    listening.abort();
    return ending;
  }

  /** Without this, the process cannot tell a closed tab from a cut in an SSH tunnel. */
  #sayGoodbye() {
    this.send("POST", "goodbye", {}, true).catch(() => {});
  }
}

/**
 * Replaces half of a surrogate pair, which the process would refuse as JSON.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** Waits between two attempts to reach a process, also in a hidden tab. */
export function pause() {
  return new Promise((resolve) => {
    ticker.onmessage = resolve;
    ticker.postMessage(SEARCH_INTERVAL_MS);
    setTimeout(resolve, SEARCH_INTERVAL_MS);
  });
}

/**
 * Waits until a process that knows the secret serves this port. The secret itself is never sent.
 * @param {string} secret
 */
export async function findReview(secret) {
  for (;;) {
    const link = await greet(secret).catch(() => null);
    if (link) return link;
    await pause();
  }
}

/** Makes a reload between two reviews harmless, where the browser allows service workers. */
export function keepTabThroughReloads() {
  navigator.serviceWorker?.register("/keep-tab.js").catch(() => {});
}

/** @param {string} secret */
async function greet(secret) {
  const challenge = crypto.randomUUID();
  const signal = AbortSignal.timeout(GREETING_TIMEOUT_MS);
  const response = await fetch(`/hello/${challenge}`, { redirect: "error", signal });
  const { salt, proof } = await response.json();
  if (proof !== (await digest("proof", secret, salt, challenge))) return null;
  const key = await digest("key", secret, salt);
  return new Link(`/${key.slice(0, 32)}/`);
}

/**
 * The same digest as `ids::digest` gives, for ASCII fields.
 * @param {...string} fields
 */
async function digest(...fields) {
  const parts = fields.flatMap((field) => [new BigUint64Array([BigInt(field.length)]), field]);
  const hash = await crypto.subtle.digest("SHA-256", await new Blob(parts).arrayBuffer());
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
