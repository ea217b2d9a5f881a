// The connection to one review's process, and the search for the next. guard.rs explains the keys.

/** @import { News } from "./types.js" */

const SEARCH_INTERVAL_MS = 250;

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
    return (await this.fetch(path)).json();
  }

  /**
   * @param {"PUT" | "POST"} method
   * @param {string} path
   * @param {unknown} value
   */
  async send(method, path, value, keepalive = false) {
    const body = JSON.stringify(value, (_, part) => (typeof part === "string" ? part.toWellFormed() : part));
    await this.fetch(path, { method, body, keepalive });
  }

  /**
   * Tells the process that this tab is open, for as long as the promise is pending.
   * @param {(news: News) => void} onNews
   * @returns {Promise<"ended" | "lost">}
   */
  hold(onNews) {
    const events = new EventSource(`${this.base}events`);
    const listening = new AbortController();
    events.onmessage = (event) => onNews(JSON.parse(event.data));
    return new Promise((resolve) => {
      /** @param {"ended" | "lost"} how */
      const finish = (how) => {
        events.close();
        listening.abort();
        resolve(how);
      };
      events.addEventListener("ended", () => finish("ended"));
      events.onerror = () => finish("lost");
      addEventListener("pagehide", () => finish("lost"), { signal: listening.signal });
    });
  }
}

export function pause() {
  return new Promise((resolve) => {
    ticker.onmessage = resolve;
    ticker.postMessage(SEARCH_INTERVAL_MS);
    setTimeout(resolve, SEARCH_INTERVAL_MS);
  });
}

/**
 * Waits until a process that knows the token serves this port. The token itself is never sent.
 * @param {string} token
 */
export async function findReview(token) {
  for (;;) {
    const link = await greet(token).catch(() => null);
    if (link) return link;
    await pause();
  }
}

/** @param {string} token */
async function greet(token) {
  const challenge = crypto.randomUUID();
  const response = await fetch(`/hello/${challenge}`, { redirect: "error", signal: AbortSignal.timeout(3000) });
  const { salt, proof } = await response.json();
  if (proof !== (await digest("proof", token, salt, challenge))) return null;
  return new Link(`/${(await digest("key", token, salt)).slice(0, 32)}/`);
}

/**
 * As `ids::digest`, for ASCII fields.
 * @param {...string} fields
 */
async function digest(...fields) {
  const framed = new Blob(fields.flatMap((field) => [new BigUint64Array([BigInt(field.length)]), field]));
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await framed.arrayBuffer()));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
