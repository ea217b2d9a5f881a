// One file's box: its header, its lines, and more of them on request.

/** @import { Link } from "./link.js" */
/** @import { Block, Row } from "./rows.js" */
/** @import { Segment } from "./segments.js" */
/** @import { FileDiff, Line, LineRange, Side } from "./types.js" */
import { FileContent } from "./content.js";
import { h, iconButton, tally, visible } from "./dom.js";
import { EXPAND_STEP, Gap, hasBothSides, LineRun, segmentsOf } from "./segments.js";

/** How many more lines are shown on each side of hidden lines that a card is about. */
const CARD_CONTEXT = 2;

export class FileView {
  isSplit = false;
  /** @type {Set<Block>} */
  blocksInView = new Set();
  /** Cards about the file as a whole. */
  thread = h("div", "thread");
  /** The page adds its own controls here. */
  tools = h("div", "tools");
  /**
   * Follows a link to the other end of a move.
   * @type {(path: string, side: Side, line: number) => unknown}
   */
  onFollow = () => {};
  #lines = h("div", "lines");
  #needsDrawing = false;
  #isLoading = false;
  /**
   * Undefined until it is fetched, and null when only the hunks are known.
   * @type {string[] | null | undefined}
   */
  #text;

  /**
   * @param {FileDiff} diff
   * @param {number} index
   * @param {Link} link
   */
  constructor(diff, index, link) {
    this.diff = diff;
    this.index = index;
    this.content = new FileContent(link, index);
    this.segments = segmentsOf(diff);
    const lines = this.#shownLines();
    this.added = lines.filter((line) => line.sign === "+").length;
    this.removed = lines.filter((line) => line.sign === "-").length;

    this.toggle = iconButton("chevron", "Fold or unfold this file", () => {
      this.setFolded(!this.isFolded);
    });
    if (this.#gaps().length > 0) {
      this.tools.append(iconButton("unfold", "Show the whole file", () => this.revealAll()));
    }
    const remarks = diff.remarks.map((remark) => h("p", "remark", visible(remark)));
    if (lines.length === 0 && remarks.length === 0 && !diff.is_untouched) {
      remarks.push(h("p", "remark", "No lines changed."));
    }
    const body = h("div", "body", ...remarks, this.thread, this.#lines);
    this.element = h("section", "file", this.#header(), body);
    this.element.ariaLabel = diff.path;
    this.element.tabIndex = -1;
    this.setFolded(diff.left_out !== null);
  }

  get isFolded() {
    return this.element.classList.contains("folded");
  }

  /** @param {boolean} isFolded */
  setFolded(isFolded) {
    this.element.classList.toggle("folded", isFolded);
    this.toggle.ariaExpanded = String(!isFolded);
    this.#drawIfNeeded();
    // Folding a long file from its sticky header would otherwise leave the view far below it.
    const startsAboveView = isFolded && this.element.getBoundingClientRect().top < 0;
    if (startsAboveView) this.element.scrollIntoView({ block: "start" });
  }

  /** @param {boolean} wantsSplit */
  draw(wantsSplit) {
    // A file that has only one side would leave half of the split view empty.
    this.isSplit = wantsSplit && hasBothSides(this.diff) && !this.diff.is_untouched;
    this.#needsDrawing = true;
    this.#drawIfNeeded();
  }

  /** Fetches the text and the colours, the first time that it is called. */
  loadContent() {
    if (this.#isLoading) return;
    this.#isLoading = true;
    if (this.#gaps().length > 0) this.#loadText();
    this.content.loadColours(this.removed > 0 ? ["new", "old"] : ["new"], () => {
      for (const block of this.blocksInView) block.colour();
    });
  }

  /**
   * The rows that can be seen, which are none while the file is folded.
   * @returns {Row[]}
   */
  rows() {
    if (this.isFolded) return [];
    const blocks = this.#runs().flatMap((run) => run.blocks);
    return blocks.flatMap((block) => block.rows);
  }

  /**
   * Shows the unchanged lines in this range, numbered as after the change.
   * @param {number} first
   * @param {number} last
   */
  async reveal(first, last) {
    const text = await this.#loadText();
    if (!text) return;
    for (const gap of this.#gaps()) {
      if (gap.overlaps(first, last)) this.#replaceGap(gap, gap.split(first, last, text));
    }
  }

  revealAll() {
    this.setFolded(false);
    return this.reveal(1, Number.POSITIVE_INFINITY);
  }

  /**
   * Shows more of the nearest hidden lines above and below a row.
   * @param {Row} row
   */
  async revealAround(row) {
    const position = this.segments.findIndex(
      (segment) => segment instanceof LineRun && segment.blocks.includes(row.block),
    );
    const above = this.segments.slice(0, position).findLast((segment) => segment instanceof Gap);
    const below = this.segments.slice(position).find((segment) => segment instanceof Gap);
    if (above) await this.reveal(above.last - EXPAND_STEP + 1, above.last);
    if (below) await this.reveal(below.first, below.first + EXPAND_STEP - 1);
  }

  /**
   * The lines in this range, which are first revealed if they were hidden.
   * @param {Side} side
   * @param {LineRange} range
   */
  async revealLines(side, [first, last]) {
    for (const gap of this.#gaps()) {
      const shift = side === "old" ? gap.shift : 0;
      if (!gap.overlaps(first - shift, last - shift)) continue;
      await this.reveal(first - shift - CARD_CONTEXT, last - shift + CARD_CONTEXT);
    }
    return this.linesIn(side, [first, last]);
  }

  /**
   * @param {Side} side
   * @param {LineRange} range
   */
  linesIn(side, [first, last]) {
    const start = Math.max(first, 1);
    return this.#shownLines().filter((line) => line[side] >= start && line[side] <= last);
  }

  /**
   * The element that holds the cards under a line.
   * @param {Line} line
   */
  threadUnder(line) {
    line.thread ??= h("div", `thread ${line.new ? "new" : "old"}`);
    line.row?.showThreads();
    return line.thread;
  }

  dispose() {
    for (const run of this.#runs()) run.dispose();
  }

  #header() {
    const { path, old_path, status, left_out } = this.diff;
    const oldName = old_path && h("span", "muted", visible(old_path), " → ");
    // The stylesheet cuts a long name at its start, which takes a second element for the direction.
    const name = h("h2", "", h("bdi", "", oldName, visible(path)));
    name.title = old_path ? `${old_path} → ${path}` : path;
    return h(
      "header",
      "",
      this.toggle,
      name,
      status !== "modified" && h("span", `pill ${status}`, status),
      left_out && h("span", "pill left-out", left_out),
      tally(this.added, this.removed),
      this.tools,
    );
  }

  #runs() {
    return this.segments.filter((segment) => segment instanceof LineRun);
  }

  #gaps() {
    return this.segments.filter((segment) => segment instanceof Gap);
  }

  #shownLines() {
    return this.#runs().flatMap((run) => run.lines);
  }

  /** A folded file may be a huge lockfile that nobody opens, so it is laid out only on demand. */
  #drawIfNeeded() {
    if (!this.#needsDrawing || this.isFolded) return;
    this.#needsDrawing = false;
    this.#lines.className = `lines ${this.isSplit ? "split" : "unified"}`;
    for (const segment of this.segments) {
      this.#drawSegment(segment);
      this.#lines.append(segment.element);
    }
    for (const line of this.#shownLines()) {
      if (line.thread) line.row?.block.build();
    }
  }

  /** @param {Segment} segment */
  #drawSegment(segment) {
    if (segment instanceof LineRun) {
      segment.draw(this);
    } else if (this.#text === null) {
      segment.draw(null, false);
    } else {
      const endsFile = segment.last >= (this.#text?.length ?? Number.POSITIVE_INFINITY);
      segment.draw((first, last) => this.reveal(first, last), endsFile);
    }
  }

  /**
   * The button that was pressed keeps the focus, so that it can be pressed again from the keyboard.
   * @param {Gap} gap
   * @param {Segment[]} parts
   */
  #replaceGap(gap, parts) {
    const pressed = gap.element.querySelector(":focus")?.ariaLabel;
    for (const part of parts) this.#drawSegment(part);
    gap.element.replaceWith(...parts.map((part) => part.element));
    this.segments.splice(this.segments.indexOf(gap), 1, ...parts);
    const buttons = parts.flatMap((part) => [...part.element.querySelectorAll("button")]);
    buttons.find((button) => button.ariaLabel === pressed)?.focus({ preventScroll: true });
  }

  /** Only the text tells how long the last gap is. */
  async #loadText() {
    const text = await this.content.text();
    if (this.#text !== undefined) return text;
    this.#text = text;
    const end = this.segments.at(-1);
    if (end instanceof Gap) {
      end.last = text?.length ?? 0;
      if (end.last < end.first) {
        this.segments.pop();
        end.element.remove();
      }
    }
    for (const gap of this.#gaps()) this.#drawSegment(gap);
    return text;
  }
}

/**
 * The file that has this name, or had it before the change.
 * @param {FileView[]} files
 * @param {string} path
 */
export function fileNamed(files, path) {
  const named = files.find(({ diff }) => diff.path === path);
  return named ?? files.find(({ diff }) => diff.old_path === path);
}
