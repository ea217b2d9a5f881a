// What is fetched for a file only once it comes into view: its whole text, and its colours.

/** @import { Link } from "./link.js" */
/** @import { ColourRun, Line, Side } from "./types.js" */

/**
 * Files are coloured one at a time, because a browser has few connections to a server and a
 * decision must always find one free.
 */
let colourQueue = Promise.resolve();

export class FileContent {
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
    colourQueue = colourQueue.then(async () => {
      // Without colour the code is still readable, so a failure needs no message.
      await Promise.allSettled(sides.map((side) => this.#readColours(side, onProgress)));
    });
  }

  /**
   * The response has a line of JSON for each line of code, and is used as it arrives.
   * @param {Side} side
   * @param {() => void} onProgress
   */
  async #readColours(side, onProgress) {
    const { body } = await this.link.fetch(`${this.path}/colour/${side}`);
    if (!body) return;
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (;;) {
      const chunk = await reader.read();
      if (chunk.done) return;
      const records = (unfinished + chunk.value).split("\n");
      unfinished = records.pop() ?? "";
      for (const record of records) {
        const [number, runs] = JSON.parse(record);
        this.#colours[side].set(number, runs);
      }
      onProgress();
    }
  }
}
