// What is fetched for a file only once it comes into view: its whole text, and its colours.

/** @import { Link } from "./link.js" */
/** @import { ColourRun, Line, Side } from "./types.js" */

/** Files are coloured one at a time, since a browser has few connections and a decision must always find one. */
let colouring = Promise.resolve();

export class Source {
  /** @type {Record<Side, Map<number, ColourRun[]>>} */
  #colours = { old: new Map(), new: new Map() };
  /** @type {Promise<string[] | null> | undefined} */
  #text;

  /**
   * @param {Link} link
   * @param {number} index
   */
  constructor(link, index) {
    this.link = link;
    this.path = `files/${index}`;
  }

  /** The lines after the change, or null when only the hunks are known. */
  text() {
    this.#text ??= this.link.get(`${this.path}/text`).catch(() => null);
    return this.#text;
  }

  /** @param {Line} line */
  colourOf(line) {
    return line.new ? this.#colours.new.get(line.new) : this.#colours.old.get(line.old);
  }

  /**
   * @param {Side[]} sides
   * @param {() => void} onProgress
   */
  loadColours(sides, onProgress) {
    colouring = colouring.then(async () => {
      // Without colour the code is still readable, so a failure needs no message.
      await Promise.allSettled(sides.map((side) => this.#readColours(side, onProgress)));
    });
  }

  /**
   * @param {Side} side
   * @param {() => void} onProgress
   */
  async #readColours(side, onProgress) {
    const { body } = await this.link.fetch(`${this.path}/colour/${side}`);
    if (!body) return;
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const records = (unfinished + chunk.value).split("\n");
      unfinished = records.pop() ?? "";
      for (const [number, runs] of records.map((record) => JSON.parse(record))) this.#colours[side].set(number, runs);
      onProgress();
    }
  }
}
