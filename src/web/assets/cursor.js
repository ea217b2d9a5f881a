// The chosen file and the selected lines, moved by keys or by dragging over line numbers.

/** @import { FileView } from "./file.js" */
/** @import { Row } from "./rows.js" */
/** @import { Anchor, Direction, Line, Side } from "./types.js" */
import { rowAt } from "./rows.js";
import { isBelowTop, isInView, isRowBelowTop, topFile } from "./viewport.js";

export class Cursor {
  onChange = () => {};
  /**
   * Lines are kept instead of rows, because rows are replaced when the view changes.
   * @type {{ start: Line, head: Line } | null}
   */
  #range = null;
  /** @type {FileView | undefined} */
  #chosenFile;
  /** @type {Side} */
  #side = "new";
  /** @type {Element[]} */
  #highlighted = [];

  /** @param {FileView[]} files */
  constructor(files) {
    this.files = files;
  }

  get row() {
    return this.#range?.head.row;
  }

  /**
   * The file that keys act on. It is the chosen one until the person scrolls away from what they
   * chose, and then the one at the top of the window.
   */
  get file() {
    const chosen = this.#chosenFile;
    if (!chosen) return topFile(this.files);
    const marker = this.row && !chosen.isFolded ? this.row : chosen;
    return isInView(marker.element) ? chosen : topFile(this.files);
  }

  /**
   * @param {Row} row
   * @param {boolean} extend a range may cross hidden lines, but stays within its file
   */
  select(row, extend = false) {
    const start = extend ? this.#range?.start : undefined;
    if (start && start.row?.file !== row.file) return;
    const head = row[this.#side] ?? row.line;
    this.#range = { start: start ?? head, head };
    this.#chosenFile = row.file;
    this.draw();
  }

  /**
   * @param {FileView | undefined} file
   * @param {Line[]} [lines]
   */
  choose(file, lines = []) {
    const head = lines.at(-1);
    this.#chosenFile = file;
    this.#range = head ? { start: lines[0], head } : null;
    this.#side = lines.some((line) => !line.new) ? "old" : "new";
    this.draw();
  }

  /** @param {Side} side */
  setSide(side) {
    this.#side = side;
    this.draw();
  }

  /**
   * @param {Direction} direction
   * @param {boolean} [extend]
   */
  move(direction, extend = false) {
    const rows = this.files.flatMap((file) => file.rows());
    const row = rows[this.#nextPosition(rows, direction, extend)];
    if (!row) return;
    this.select(row, extend);
    this.#scrollToRow("nearest");
  }

  /** @param {Direction} direction */
  moveToChange(direction) {
    const rows = this.files.flatMap((file) => file.rows());
    let position = this.#nextPosition(rows, direction);
    while (rows[position] && !startsChange(rows[position], rows[position - 1])) {
      position += direction;
    }
    if (!rows[position]) return;
    this.select(rows[position]);
    this.#scrollToRow("center");
  }

  /**
   * Goes to a line, which is revealed if it was hidden.
   * @param {FileView | undefined} file
   * @param {Side} side
   * @param {number} number
   */
  async moveToLine(file, side, number) {
    if (!file) return;
    file.setFolded(false);
    const lines = await file.revealLines(side, [number, number]);
    if (lines.length === 0) return;
    this.choose(file, lines);
    // Blocks out of view have only an estimated height, so the first scroll gets them laid out.
    this.#scrollToRow("center");
    this.#scrollToRow("center");
  }

  /** Gives a function that brings back the present selection and view. */
  bookmark() {
    const [range, file, side, top] = [this.#range, this.#chosenFile, this.#side, scrollY];
    return () => {
      [this.#range, this.#chosenFile, this.#side] = [range, file, side];
      scrollTo(0, top);
      this.draw();
    };
  }

  /** @param {FileView | undefined} file */
  moveToFile(file) {
    if (!file) return;
    file.setFolded(false);
    file.element.scrollIntoView({ block: "start" });
    // The keys that scroll go to whatever has the focus, which must not stay in the file list.
    file.element.focus({ preventScroll: true });
    const [first] = file.rows();
    this.choose(file, first && isInView(first.element) ? [first.line] : []);
    this.#side = "new";
    this.draw();
  }

  /** @returns {Anchor | null} */
  anchor() {
    const rows = this.#selectedRows();
    if (rows.length === 0) return null;
    const side = this.#sideOf(rows);
    const numbers = rows.flatMap((row) => row[side]?.[side] ?? []);
    return {
      file: rows[0].file.index,
      lines: [numbers[0], numbers[numbers.length - 1]],
      oldSide: side === "old",
    };
  }

  draw() {
    for (const cell of this.#highlighted) cell.classList.remove("picked");
    const rows = this.#selectedRows();
    const side = this.#sideOf(rows);
    this.#highlighted = rows.flatMap((row) => cellsOn(row, side));
    for (const cell of this.#highlighted) cell.classList.add("picked");
    this.onChange();
  }

  /**
   * @param {HTMLElement} area
   * @param {() => void} onPicked is called when the button is released
   */
  followPointer(area, onPicked) {
    area.addEventListener("mousedown", (event) => {
      if (event.button !== 0) return;
      const target = /** @type {Element} */ (event.target);
      const file = this.files.find(({ element }) => element.contains(target));
      if (file && file !== this.#chosenFile) this.choose(file);

      const cell = target.closest(".number, .code");
      const row = cell && rowAt(cell);
      if (!row) return;
      const side = cell.matches(".old") ? "old" : "new";
      // The stylesheet keeps a text selection to the side on which it began.
      area.dataset.selecting = side;
      if (!cell.matches(".number:not(.none)")) return;
      event.preventDefault();
      const extend = event.shiftKey && this.row !== undefined;
      // A range that began on an unchanged line takes its side from where it ends.
      if (!extend || this.#range?.start.sign === " ") {
        this.#side = row.file.isSplit || !row.new ? side : "new";
      }
      this.select(row, extend);
      this.#drag(area, onPicked);
    });
  }

  /**
   * @param {HTMLElement} area
   * @param {() => void} onPicked
   */
  #drag(area, onPicked) {
    const dragging = new AbortController();
    const options = { signal: dragging.signal };
    area.addEventListener("mouseover", (event) => this.#extendTo(event.target), options);
    addEventListener("mouseup", () => dragging.abort(), options);
    dragging.signal.addEventListener("abort", onPicked);
  }

  /** @param {EventTarget | null} target */
  #extendTo(target) {
    const row = target instanceof Element && rowAt(target);
    if (row) this.select(row, true);
  }

  /**
   * Unless the selected line is in view, a move starts at the top of the window.
   * @param {Row[]} rows
   * @param {Direction} direction
   */
  #nextPosition(rows, direction, extend = false) {
    const { row } = this;
    const current = row ? rows.indexOf(row) : -1;
    if (!row || current < 0) return rows.findIndex(isRowBelowTop);
    const isSeen = isInView(row.element) && isBelowTop(row.element);
    return isSeen || extend ? current + direction : rows.findIndex(isRowBelowTop);
  }

  /** @param {ScrollLogicalPosition} block */
  #scrollToRow(block) {
    // Keys that follow must act on the line, not on a button that was pressed earlier.
    this.row?.file.element.focus({ preventScroll: true });
    this.row?.element.scrollIntoView({ block });
    this.onChange();
  }

  #selectedRows() {
    const start = this.#range?.start.row;
    const head = this.row;
    if (!start || !head) return [];
    const rows = head.file.rows();
    const ends = [rows.indexOf(start), rows.indexOf(head)];
    return rows.slice(Math.min(...ends), Math.max(...ends) + 1);
  }

  /**
   * A comment is on the old side only when it is about removed lines.
   * @param {Row[]} rows
   * @returns {Side}
   */
  #sideOf(rows) {
    if (!rows.some((row) => row.old?.sign === "-")) return "new";
    if (rows[0].file.isSplit) return rows.some((row) => row.new) ? this.#side : "old";
    return rows.some((row) => row.new?.sign === "+") ? "new" : "old";
  }
}

/**
 * @param {Row} row
 * @param {Row | undefined} above
 */
function startsChange(row, above) {
  const continuesChange = above?.isChanged && above.file === row.file;
  return row.isChanged && !continuesChange;
}

/**
 * Only a changed row of the split view has two sides to tell apart.
 * @param {Row} row
 * @param {Side} side
 */
function cellsOn(row, side) {
  const cells = [...row.element.children];
  if (!row.file.isSplit || !row.isChanged) return cells;
  return cells.filter((cell) => cell.classList.contains(side));
}
