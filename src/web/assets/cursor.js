// The selected lines, moved by keys or by dragging over line numbers.

/** @import { FileView } from "./file.js" */
/** @import { Row } from "./rows.js" */
/** @import { Line, Place, Side } from "./types.js" */
import { rowAt } from "./rows.js";

export class Cursor {
  /**
   * Lines, not rows, since those are replaced when the view changes.
   * @type {{ anchor: Line, head: Line } | null}
   */
  #range = null;
  /** @type {Side} */
  #side = "new";
  /** @type {HTMLElement[]} */
  #lit = [];

  /** @param {FileView[]} files */
  constructor(files) {
    this.files = files;
  }

  get row() {
    return this.#range?.head.row;
  }

  /** The file that has the cursor, or else the first in view. */
  get file() {
    const inView = () => this.files.find((file) => file.element.getBoundingClientRect().bottom > topOfView());
    return this.row ? fileOf(this.row) : inView();
  }

  /**
   * @param {Row} row
   * @param {boolean} extend a range stops at hidden lines and at the end of its file
   */
  select(row, extend = false) {
    const anchor = extend ? this.#range?.anchor : undefined;
    if (anchor?.row && !stretchOf(anchor.row).includes(row)) return;
    const head = row[this.#side] ?? row.line;
    this.#range = { anchor: anchor ?? head, head };
    this.draw();
  }

  /** @param {Line[]} lines */
  selectLines(lines) {
    const [anchor, head] = [lines[0], lines.at(-1)];
    this.#range = head ? { anchor, head } : null;
    this.#side = lines.some((line) => !line.new) ? "old" : "new";
    this.draw();
  }

  /** @param {Side} side */
  setSide(side) {
    this.#side = side;
    this.draw();
  }

  /**
   * Goes to the next row in this direction that passes the test.
   * @param {1 | -1} direction
   * @param {{ extend?: boolean, stopsAt?: (row: Row, above: Row | undefined) => boolean }} [options]
   */
  move(direction, { extend = false, stopsAt = () => true } = {}) {
    const rows = this.files.flatMap((file) => (file.isFolded ? [] : file.stretches().flat()));
    const current = this.row ? rows.indexOf(this.row) : -1;
    let at = current < 0 ? rows.findIndex(isBelowTop) : current + direction;
    while (rows[at] && !stopsAt(rows[at], rows[at - 1])) at += direction;
    if (!rows[at]) return;
    this.select(rows[at], extend);
    this.scrollTo("nearest");
  }

  /** @param {1 | -1} direction */
  moveToChange(direction) {
    this.move(direction, { stopsAt: (row, above) => row.isChanged && !(above?.isChanged && isSameFile(row, above)) });
    this.scrollTo("center");
  }

  /** @param {FileView | undefined} file */
  moveToFile(file) {
    if (!file) return;
    file.setFolded(false);
    const [first] = file.stretches().flat();
    if (first) this.select(first);
    else this.selectLines([]);
    file.element.scrollIntoView({ block: "start" });
  }

  /** @param {ScrollLogicalPosition} block */
  scrollTo(block) {
    // Keys that follow must act on the line, not on a button that was pressed earlier.
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    this.row?.element.scrollIntoView({ block });
  }

  /** @returns {Place | null} */
  place() {
    const rows = this.#rows();
    if (rows.length === 0) return null;
    const side = this.#sideOf(rows);
    const numbers = rows.flatMap((row) => row[side]?.[side] ?? []);
    return { file: fileOf(rows[0]).index, lines: [numbers[0], numbers[numbers.length - 1]], oldSide: side === "old" };
  }

  draw() {
    for (const cell of this.#lit) cell.classList.remove("picked");
    const rows = this.#rows();
    const side = this.#sideOf(rows);
    const cellsOf = (/** @type {Row} */ row) =>
      row.element.querySelectorAll(fileOf(row).isSplit && row.isChanged ? `:scope > .${side}` : ":scope > *");
    this.#lit = rows.flatMap((row) => /** @type {HTMLElement[]} */ ([...cellsOf(row)]));
    for (const cell of this.#lit) cell.classList.add("picked");
  }

  /**
   * @param {HTMLElement} area
   * @param {() => void} onPicked
   */
  followPointer(area, onPicked) {
    area.addEventListener("mousedown", (event) => {
      const cell = /** @type {Element} */ (event.target).closest(".number, .code");
      const row = cell && rowAt(cell);
      if (!row || event.button !== 0) return;
      const side = cell.matches(".old") ? "old" : "new";
      // The stylesheet keeps a text selection to the side on which it began.
      area.dataset.selecting = side;
      if (!cell.matches(".number:not(.none)")) return;
      event.preventDefault();
      if (!event.shiftKey) this.#side = fileOf(row).isSplit || !row.new ? side : "new";
      this.select(row, event.shiftKey && this.row !== undefined && stretchOf(this.row).includes(row));
      this.#drag(area, onPicked);
    });
  }

  /**
   * @param {HTMLElement} area
   * @param {() => void} onPicked
   */
  #drag(area, onPicked) {
    /** @param {MouseEvent} event */
    const extend = (event) => {
      const row = rowAt(/** @type {Element} */ (event.target));
      if (row) this.select(row, true);
    };
    const drop = () => {
      area.removeEventListener("mouseover", extend);
      onPicked();
    };
    area.addEventListener("mouseover", extend);
    addEventListener("mouseup", drop, { once: true });
  }

  #rows() {
    const [anchor, head] = [this.#range?.anchor.row, this.row];
    if (!anchor || !head) return [];
    const stretch = stretchOf(anchor);
    const [from, to] = [stretch.indexOf(anchor), stretch.indexOf(head)];
    return to < 0 ? [head] : stretch.slice(Math.min(from, to), Math.max(from, to) + 1);
  }

  /**
   * A comment is on the old side only when it is about removed lines.
   * @param {Row[]} rows
   * @returns {Side}
   */
  #sideOf(rows) {
    if (!rows.some((row) => row.old?.sign === "-")) return "new";
    if (fileOf(rows[0]).isSplit) return rows.some((row) => row.new) ? this.#side : "old";
    return rows.some((row) => row.new?.sign === "+") ? "new" : "old";
  }
}

/** Where the sticky bars end. */
export function topOfView() {
  return (document.querySelector(".bar")?.getBoundingClientRect().bottom ?? 0) + 44;
}

/** @param {Row} row */
export function isBelowTop(row) {
  const isBelow = (/** @type {Element} */ element) => element.getBoundingClientRect().bottom > topOfView();
  return isBelow(row.block.element) && isBelow(row.element);
}

/** @param {Row} row */
function fileOf(row) {
  return /** @type {FileView} */ (row.block.host);
}

/**
 * @param {Row} one
 * @param {Row} other
 */
function isSameFile(one, other) {
  return fileOf(one) === fileOf(other);
}

/** @param {Row} row */
function stretchOf(row) {
  const stretches = fileOf(row).stretches();
  return stretches.find((rows) => rows.includes(row)) ?? [];
}
