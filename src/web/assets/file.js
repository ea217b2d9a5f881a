// One file's box: its header, its lines, and more of them on request.

/** @import { Link } from "./link.js" */
/** @import { Block, Row } from "./rows.js" */
/** @import { FileDiff, Line, Side } from "./types.js" */
import { h, iconButton, tally, visible } from "./dom.js";
import { EXPAND_STEP, Gap, Run, segmentsOf } from "./segments.js";
import { Source } from "./source.js";

export class FileView {
  isSplit = false;
  /** @type {Set<Block>} */
  blocksInView = new Set();
  /** Cards about the file as a whole. */
  thread = h("div", "thread");
  /** The page adds its own controls here. */
  tools = h("div", "tools");
  #lines = h("div", "lines");
  #isAwake = false;
  /**
   * Undefined until fetched; null when it cannot be had.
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
    this.source = new Source(link, index);
    this.segments = segmentsOf(diff);
    const lines = this.#shownLines();
    this.added = lines.filter((line) => !line.old).length;
    this.removed = lines.filter((line) => !line.new).length;

    this.toggle = iconButton("chevron", "Fold or unfold this file", () => this.setFolded(!this.isFolded));
    const oldName = diff.old_path && h("span", "muted", visible(diff.old_path), " → ");
    const header = h(
      "header",
      "",
      this.toggle,
      h("h2", "", oldName, visible(diff.path)),
      diff.status !== "modified" && h("span", `pill ${diff.status}`, diff.status),
      tally(this.added, this.removed),
      this.tools,
    );
    if (this.segments.some((segment) => segment instanceof Gap)) {
      this.tools.append(iconButton("unfold", "Show the whole file", () => this.revealAll()));
    }
    const remarks = lines.length > 0 || diff.remarks.length > 0 ? diff.remarks : ["No lines changed."];
    const notes = remarks.map((remark) => h("p", "remark", visible(remark)));
    this.element = h("section", "file", header, h("div", "body", ...notes, this.thread, this.#lines));
    this.element.ariaLabel = diff.path;
    this.setFolded(false);
  }

  get isFolded() {
    return this.element.classList.contains("folded");
  }

  /** @param {boolean} isFolded */
  setFolded(isFolded) {
    this.element.classList.toggle("folded", isFolded);
    this.toggle.ariaExpanded = String(!isFolded);
    if (isFolded && this.element.isConnected) this.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {boolean} wantsSplit */
  draw(wantsSplit) {
    // A file that has only one side would leave half of the split view empty.
    this.isSplit = wantsSplit && this.diff.status !== "added" && this.diff.status !== "deleted";
    this.#lines.className = `lines ${this.isSplit ? "split" : "unified"}`;
    for (const segment of this.segments) this.#lines.append(this.#drawn(segment));
    for (const line of this.#shownLines()) if (line.thread) line.row?.block.build();
  }

  wake() {
    if (this.#isAwake) return;
    this.#isAwake = true;
    if (this.segments.some((segment) => segment instanceof Gap)) this.#loadText();
    this.source.loadColours(this.removed > 0 ? ["new", "old"] : ["new"], () => {
      for (const block of this.blocksInView) block.colour();
    });
  }

  /** The rows, in groups that no gap interrupts. */
  stretches() {
    /** @type {Run[][]} */
    const groups = [[]];
    for (const segment of this.segments) {
      if (segment instanceof Run) groups.at(-1)?.push(segment);
      else groups.push([]);
    }
    return groups.map((runs) => runs.flatMap((run) => run.blocks).flatMap((block) => block.rows));
  }

  /**
   * Shows the unchanged lines in this range, numbered as after the change.
   * @param {number} first
   * @param {number} last
   */
  async reveal(first, last) {
    const text = await this.#loadText();
    if (!text) return;
    this.segments = this.segments.flatMap((segment) => {
      const parts = segment instanceof Gap ? segment.open(first, last, text) : [segment];
      if (parts[0] === segment) return parts;
      const pressed = segment.element.querySelector(":focus")?.ariaLabel;
      segment.element.replaceWith(...parts.map((part) => this.#drawn(part)));
      const buttons = parts.flatMap((part) => [...part.element.querySelectorAll("button")]);
      buttons.find((button) => button.ariaLabel === pressed)?.focus({ preventScroll: true });
      return parts;
    });
  }

  revealAll() {
    this.setFolded(false);
    return this.reveal(1, Number.POSITIVE_INFINITY);
  }

  /** @param {Row} row */
  revealAround(row) {
    const stretch = this.stretches().find((rows) => rows.includes(row)) ?? [];
    const numbers = stretch.flatMap((other) => other.new?.new ?? []);
    return this.reveal((numbers[0] ?? 1) - EXPAND_STEP, (numbers.at(-1) ?? 0) + EXPAND_STEP);
  }

  /**
   * The lines in this range, which are first shown if they were hidden.
   * @param {Side} side
   * @param {[number, number]} range
   */
  async bringOut(side, [first, last]) {
    const gaps = this.segments.filter((segment) => segment instanceof Gap);
    for (const gap of gaps) {
      const shift = side === "old" ? gap.shift : 0;
      if (first - shift <= gap.last && last - shift >= gap.first)
        await this.reveal(first - shift - 2, last - shift + 2);
    }
    return this.linesIn(side, [first, last]);
  }

  /**
   * @param {Side} side
   * @param {[number, number]} range
   */
  linesIn(side, [first, last]) {
    return this.#shownLines().filter((line) => line[side] >= Math.max(first, 1) && line[side] <= last);
  }

  /**
   * The place for cards under a line.
   * @param {Line} line
   */
  threadUnder(line) {
    line.thread ??= h("div", `thread ${line.new ? "new" : "old"}`);
    line.row?.showThreads();
    return line.thread;
  }

  dispose() {
    for (const segment of this.segments) if (segment instanceof Run) segment.dispose();
  }

  #shownLines() {
    return this.segments.flatMap((segment) => (segment instanceof Run ? segment.lines : []));
  }

  /** @param {Run | Gap} segment */
  #drawn(segment) {
    if (segment instanceof Run) segment.draw(this);
    else {
      const endsFile = segment.last >= (this.#text?.length ?? Number.POSITIVE_INFINITY);
      segment.draw(this.#text === null ? null : (first, last) => this.reveal(first, last), endsFile);
    }
    return segment.element;
  }

  /** Only the text tells how long the last gap is. */
  async #loadText() {
    const text = await this.source.text();
    if (this.#text !== undefined) return text;
    this.#text = text;
    const end = this.segments.at(-1);
    if (end instanceof Gap) {
      end.last = text?.length ?? 0;
      if (end.last < end.first) this.segments.pop()?.element.remove();
    }
    for (const segment of this.segments) if (segment instanceof Gap) this.#drawn(segment);
    return text;
  }
}
