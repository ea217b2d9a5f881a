// Lays lines out as rows. Rows are built a block at a time, those in view first, so that a long
// diff shows at once.

/** @import { FileView } from "./file.js" */
/** @import { Line, Side } from "./types.js" */
import { paint } from "./code.js";
import { button, h, visible } from "./dom.js";

/** @typedef {{ old?: Line, new?: Line }} LinePair */

const BLOCK_ROWS = 50;
const ROW_PIXELS = 20;
const BUILD_SLICE_MS = 6;
/** @type {Record<string, string>} */
const CLASS_OF_SIGN = { "+": "add", "-": "del", " ": "same" };

/** @type {WeakMap<Element, Block>} */
const blockOfElement = new WeakMap();
/** @type {WeakMap<Element, Row>} */
const rowOfElement = new WeakMap();
/** @type {Set<Block>} */
const unbuilt = new Set();

const observer = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) blockOfElement.get(entry.target)?.setInView(entry.isIntersecting);
  },
  { rootMargin: "800px 0px" },
);

/** Builds the other rows a little at a time, so that the browser's search finds every line. */
function buildRest() {
  const deadline = performance.now() + BUILD_SLICE_MS;
  for (const block of unbuilt) {
    block.build();
    if (performance.now() > deadline) break;
  }
  if (unbuilt.size > 0) setTimeout(buildRest, 20);
}

/** @param {Element} element */
export function rowAt(element) {
  const row = element.closest(".row");
  return row ? rowOfElement.get(row) : undefined;
}

export class Row {
  /** @type {HTMLElement | undefined} */
  built;
  /** @type {HTMLElement | undefined} */
  #threads;

  /**
   * @param {Block} block
   * @param {LinePair} pair
   */
  constructor(block, pair) {
    this.block = block;
    this.file = block.file;
    this.old = pair.old;
    this.new = pair.new;
    this.line = /** @type {Line} */ (pair.new ?? pair.old);
    if (pair.old) pair.old.row = this;
    if (pair.new) pair.new.row = this;
  }

  get element() {
    this.block.build();
    return /** @type {HTMLElement} */ (this.built);
  }

  get isChanged() {
    return this.line.sign !== " ";
  }

  /** Puts the cards of this row's lines under it. Moving one that is there would cost it focus. */
  showThreads() {
    const oldThread = this.old === this.new ? undefined : this.old?.thread;
    const newThread = this.new?.thread;
    if (!oldThread && !newThread) return;
    const { element } = this;
    this.#threads ??= h("div", "under");
    if (!this.#threads.parentNode) element.after(this.#threads);
    if (oldThread && oldThread.parentNode !== this.#threads) this.#threads.prepend(oldThread);
    if (newThread && newThread.parentNode !== this.#threads) this.#threads.append(newThread);
  }
}

export class Block {
  element = h("div", "block");
  /** @type {Map<HTMLElement, Line>} */
  #uncoloured = new Map();

  /**
   * @param {FileView} file
   * @param {LinePair[]} pairs
   */
  constructor(file, pairs) {
    this.file = file;
    /** @type {Row[]} */
    this.rows = pairs.map((pair) => new Row(this, pair));
    this.element.style.setProperty("--height", `${pairs.length * ROW_PIXELS}px`);
    blockOfElement.set(this.element, this);
    observer.observe(this.element);
    if (unbuilt.size === 0) setTimeout(buildRest, 300);
    unbuilt.add(this);
  }

  /** @param {boolean} isInView */
  setInView(isInView) {
    if (!isInView) {
      this.file.blocksInView.delete(this);
      return;
    }
    this.file.blocksInView.add(this);
    this.build();
    this.colour();
    this.file.loadContent();
  }

  build() {
    if (!unbuilt.has(this)) return;
    unbuilt.delete(this);
    for (const row of this.rows) {
      row.built = h(
        "div",
        "row",
        ...this.#cells(row),
        this.#label(row, "old"),
        this.#label(row, "new"),
      );
      this.element.append(row.built);
      rowOfElement.set(row.built, row);
      row.showThreads();
    }
  }

  colour() {
    for (const [cell, line] of this.#uncoloured) {
      const runs = this.file.content.colourOf(line);
      if (!runs) continue;
      paint(cell, line, runs);
      this.#uncoloured.delete(cell);
    }
  }

  dispose() {
    observer.unobserve(this.element);
    unbuilt.delete(this);
    this.file.blocksInView.delete(this);
  }

  /** @param {Row} row */
  #cells(row) {
    if (this.file.isSplit) {
      return [
        numberCell(row.old, "old"),
        this.#codeCell(row.old, "old"),
        numberCell(row.new, "new"),
        this.#codeCell(row.new, "new"),
      ];
    }
    const code = this.#codeCell(row.line, row.new ? "new" : "old");
    return [numberCell(row.line, "old"), numberCell(row.line, "new"), code];
  }

  /**
   * @param {Line | undefined} line
   * @param {Side} side
   */
  #codeCell(line, side) {
    const cell = h("span", `code ${side} ${classesOf(line)}`);
    if (!line) return cell;
    paint(cell, line);
    this.#uncoloured.set(cell, line);
    return cell;
  }

  /**
   * Stands above the first of some lines that hold no new code.
   * @param {Row} row
   * @param {Side} side
   */
  #label(row, side) {
    const label = row[side]?.label;
    if (!label || label.lines[0] !== row[side]?.[side]) return null;
    if (!label.other_end) return h("span", `line-label ${side}`, "Only whitespace changed");

    const [path, line] = label.other_end;
    const follow = () => this.file.onFollow(path, side === "old" ? "new" : "old", line);
    const link = button(
      "link",
      follow,
      ...placeName(path === this.file.diff.path ? "" : path, line),
    );
    link.title = `${path}:${line}`;
    return h("span", `line-label ${side}`, side === "old" ? "Moved to" : "Moved from", link);
  }
}

/**
 * The folder stands apart, so that it is what gets cut when there is no room.
 * @param {string} path empty for the same file
 * @param {number} line
 */
function placeName(path, line) {
  if (!path) return [`line ${line}`];
  const nameStart = path.lastIndexOf("/") + 1;
  const name = h("span", "", visible(`${path.slice(nameStart)}:${line}`));
  return [h("span", "folders", visible(path.slice(0, nameStart))), name];
}

/**
 * The stylesheet draws the number, which keeps it out of copies and searches.
 * @param {Line | undefined} line
 * @param {Side} side
 */
function numberCell(line, side) {
  const cell = h("span", `number ${side} ${classesOf(line)}`);
  if (line?.[side]) cell.dataset.line = String(line[side]);
  return cell;
}

/** @param {Line | undefined} line */
function classesOf(line) {
  if (!line) return "none";
  const kind = CLASS_OF_SIGN[line.sign];
  return line.label ? `${kind} ${line.label.kind}` : kind;
}

/**
 * @param {FileView} file
 * @param {Line[]} lines
 */
export function layOut(file, lines) {
  const pairs = pairUp(lines, file.isSplit);
  const blocks = [];
  for (let start = 0; start < pairs.length; start += BLOCK_ROWS) {
    blocks.push(new Block(file, pairs.slice(start, start + BLOCK_ROWS)));
  }
  return blocks;
}

/**
 * In the split view, added lines stand beside the removed lines that come just before them.
 * @param {Line[]} lines
 * @param {boolean} isSplit
 */
function pairUp(lines, isSplit) {
  /** @type {LinePair[]} */
  const pairs = [];
  let firstUnpaired = 0;
  for (const [index, line] of lines.entries()) {
    if (line.sign === "-") {
      if (lines[index - 1]?.sign !== "-") firstUnpaired = pairs.length;
      pairs.push({ old: line });
    } else if (line.sign === "+" && isSplit && firstUnpaired < pairs.length) {
      pairs[firstUnpaired].new = line;
      firstUnpaired += 1;
    } else {
      pairs.push(line.sign === "+" ? { new: line } : { old: line, new: line });
      firstUnpaired = pairs.length;
    }
  }
  return pairs;
}
