// Lines laid out as rows. Rows are built a block at a time, those in view first, so a long diff shows at once.

/** @import { Source } from "./source.js" */
/** @import { Line, Side } from "./types.js" */
import { paint } from "./code.js";
import { h } from "./dom.js";

const BLOCK_ROWS = 50;
const ROW_PIXELS = 20;
/** @type {Record<string, string>} */
const KINDS = { "+": "add", "-": "del", " ": "same" };

/**
 * @typedef {object} Host the file that rows belong to
 * @property {boolean} isSplit
 * @property {Source} source
 * @property {Set<Block>} blocksInView
 * @property {() => void} wake
 */

/** @type {WeakMap<Element, Block>} */
const blocks = new WeakMap();
/** @type {WeakMap<Element, Row>} */
const rows = new WeakMap();
/** @type {Set<Block>} */
const unbuilt = new Set();

const viewport = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) blocks.get(entry.target)?.setInView(entry.isIntersecting);
  },
  { rootMargin: "800px 0px" },
);

/** Builds the other rows a little at a time, so that the browser's search finds every line. */
function buildRest() {
  const until = performance.now() + 6;
  for (const block of unbuilt) {
    block.build();
    if (performance.now() > until) break;
  }
  if (unbuilt.size > 0) setTimeout(buildRest, 20);
}

/** @param {Element} element */
export function rowAt(element) {
  const row = element.closest(".row");
  return row ? rows.get(row) : undefined;
}

export class Row {
  /** @type {HTMLElement | undefined} */
  built;
  /** @type {HTMLElement | undefined} */
  #threads;

  /**
   * @param {Block} block
   * @param {[Line | undefined, Line | undefined]} pair
   */
  constructor(block, [before, after]) {
    this.block = block;
    this.old = before;
    this.new = after;
    this.line = /** @type {Line} */ (after ?? before);
    for (const line of [before, after]) if (line) line.row = this;
  }

  get element() {
    this.block.build();
    return /** @type {HTMLElement} */ (this.built);
  }

  get isChanged() {
    return this.line.sign !== " ";
  }

  showThreads() {
    const before = this.old === this.new ? undefined : this.old?.thread;
    const after = this.new?.thread;
    if (!before && !after) return;
    const { element } = this;
    this.#threads ??= h("div", "under");
    if (!this.#threads.parentNode) element.after(this.#threads);
    if (before && before.parentNode !== this.#threads) this.#threads.prepend(before);
    if (after && after.parentNode !== this.#threads) this.#threads.append(after);
  }
}

export class Block {
  element = h("div", "block");
  /**
   * Cells that still wait for their colour.
   * @type {[HTMLElement, Line][]}
   */
  #plain = [];

  /**
   * @param {Host} host
   * @param {[Line | undefined, Line | undefined][]} pairs
   */
  constructor(host, pairs) {
    this.host = host;
    this.rows = pairs.map((pair) => new Row(this, pair));
    this.element.style.setProperty("--height", `${pairs.length * ROW_PIXELS}px`);
    blocks.set(this.element, this);
    viewport.observe(this.element);
    if (unbuilt.size === 0) setTimeout(buildRest, 300);
    unbuilt.add(this);
  }

  /** @param {boolean} isInView */
  setInView(isInView) {
    if (!isInView) return void this.host.blocksInView.delete(this);
    this.host.blocksInView.add(this);
    this.build();
    this.colour();
    this.host.wake();
  }

  build() {
    if (!unbuilt.delete(this)) return;
    for (const row of this.rows) {
      const cells = this.host.isSplit
        ? [number(row.old, "old"), this.#code(row.old, "old"), number(row.new, "new"), this.#code(row.new, "new")]
        : [number(row.line, "old"), number(row.line, "new"), this.#code(row.line, row.new ? "new" : "old")];
      row.built = this.element.appendChild(h("div", "row", ...cells));
      rows.set(row.built, row);
      row.showThreads();
    }
  }

  colour() {
    this.#plain = this.#plain.filter(([cell, line]) => {
      const runs = this.host.source.colourOf(line);
      if (runs) paint(cell, line, runs);
      return !runs;
    });
  }

  dispose() {
    viewport.unobserve(this.element);
    unbuilt.delete(this);
    this.host.blocksInView.delete(this);
  }

  /**
   * @param {Line | undefined} line
   * @param {Side} side
   */
  #code(line, side) {
    const cell = h("span", `code ${side} ${line ? KINDS[line.sign] : "none"}`);
    if (line) {
      paint(cell, line);
      this.#plain.push([cell, line]);
    }
    return cell;
  }
}

/**
 * The stylesheet draws the number, which keeps it out of copies and searches.
 * @param {Line | undefined} line
 * @param {Side} side
 */
function number(line, side) {
  const cell = h("span", `number ${side} ${line ? KINDS[line.sign] : "none"}`);
  if (line?.[side]) cell.dataset.line = String(line[side]);
  return cell;
}

/**
 * @param {Host} host
 * @param {Line[]} lines
 */
export function layOut(host, lines) {
  /** @type {[Line | undefined, Line | undefined][]} */
  const pairs = [];
  // In the split view, added lines take the places beside the removed lines before them.
  let vacant = 0;
  for (const [index, line] of lines.entries()) {
    if (line.sign === "-" && lines[index - 1]?.sign !== "-") vacant = pairs.length;
    if (line.sign === "+" && host.isSplit && vacant < pairs.length) {
      pairs[vacant++][1] = line;
    } else {
      pairs.push([line.old ? line : undefined, line.new ? line : undefined]);
      if (line.sign !== "-") vacant = pairs.length;
    }
  }
  const length = Math.ceil(pairs.length / BLOCK_ROWS);
  return Array.from({ length }, (_, at) => new Block(host, pairs.slice(at * BLOCK_ROWS, (at + 1) * BLOCK_ROWS)));
}
