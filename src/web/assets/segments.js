// A file's diff as a list of segments: runs of lines that are shown, and gaps of unchanged lines
// that are not.

/** @import { FileView } from "./file.js" */
/** @import { Block } from "./rows.js" */
/** @import { Definition, FileDiff, Hunk, Line, LineLabel } from "./types.js" */
import { count, fill, h, iconButton, visible } from "./dom.js";
import { layOut } from "./rows.js";

/** @typedef {LineRun | Gap} Segment */

export const EXPAND_STEP = 20;
const CONTEXT_LINES = 3;

export class LineRun {
  element = h("div", "");
  /** @type {Block[]} */
  blocks = [];

  /** @param {Line[]} lines */
  constructor(lines) {
    this.lines = lines;
  }

  /** @param {FileView} file */
  draw(file) {
    this.dispose();
    this.blocks = layOut(file, this.lines);
    fill(this.element, ...this.blocks.map((block) => block.element));
  }

  dispose() {
    for (const block of this.blocks) block.dispose();
  }
}

export class Gap {
  element = h("div", "gap");

  /**
   * Lines are numbered as after the change.
   * @param {number} first
   * @param {number} last infinite while the file's length is not known
   * @param {number} shift what to add for the number before the change
   * @param {Definition | null} definition the one that the next hunk changes
   */
  constructor(first, last, shift, definition = null) {
    this.definition = definition;
    this.first = first;
    this.last = last;
    this.shift = shift;
  }

  /**
   * @param {((first: number, last: number) => unknown) | null} reveal null if the text is unknown
   * @param {boolean} endsFile
   */
  draw(reveal, endsFile) {
    const { first, last } = this;
    const size = last - first + 1;
    const label = h("span", "label", Number.isFinite(size) && count(size, "unchanged line"));
    const buttons = h("span", "expanders");
    const name = this.definition && h("span", "definition", visible(this.definition[0]));
    fill(this.element, buttons, label, name);
    if (!reveal) return;

    if (size > EXPAND_STEP && first > 1) {
      const end = first + EXPAND_STEP - 1;
      buttons.append(iconButton("down", "Show more lines below", () => reveal(first, end)));
    }
    if (size > EXPAND_STEP && !endsFile) {
      const start = last - EXPAND_STEP + 1;
      buttons.append(iconButton("up", "Show more lines above", () => reveal(start, last)));
    }
    buttons.append(iconButton("unfold", "Show all these lines", () => reveal(first, last)));
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  overlaps(first, last) {
    return first <= this.last && last >= this.first;
  }

  /**
   * The segments that replace this one once an overlapping range of lines is shown.
   * @param {number} from
   * @param {number} to
   * @param {string[]} text
   */
  split(from, to, text) {
    const first = Math.max(from, this.first);
    const last = Math.min(to, this.last);
    const lines = [];
    for (let number = first; number <= last; number += 1) {
      lines.push({ sign: " ", text: text[number - 1], old: number + this.shift, new: number });
    }
    /** @type {Segment[]} */
    const parts = [new LineRun(lines)];
    const isLastPart = last === this.last;
    if (first > this.first) {
      // Once its first line is shown, a definition needs no label.
      const staysHidden = isLastPart && this.definition && this.definition[1] < first;
      parts.unshift(
        new Gap(this.first, first - 1, this.shift, staysHidden ? this.definition : null),
      );
    }
    if (!isLastPart) parts.push(new Gap(last + 1, this.last, this.shift, this.definition));
    return parts;
  }
}

/** @param {FileDiff} diff */
export function segmentsOf(diff) {
  /** @type {Segment[]} */
  const segments = [];
  const labels = labelsByLine(diff.labels);
  const next = { old: 1, new: 1 };
  /** @type {Line[]} */
  let lines = [];
  for (const hunk of diff.hunks) {
    if (hunk.new_start > next.new) {
      segments.push(new Gap(next.new, hunk.new_start - 1, next.old - next.new, hunk.definition));
    }
    lines = linesOf(hunk, labels);
    segments.push(new LineRun(lines));
    next.old = Math.max(hunk.old_start, 1) + lines.filter((line) => line.old).length;
    next.new = Math.max(hunk.new_start, 1) + lines.filter((line) => line.new).length;
  }
  // A hunk that ends with less than the full context has reached the end of the file.
  const endsInContext = lines.slice(-CONTEXT_LINES).every((line) => line.sign === " ");
  if (endsInContext && hasBothSides(diff) && diff.has_text) {
    segments.push(new Gap(next.new, Number.POSITIVE_INFINITY, next.old - next.new));
  }
  return segments;
}

/** @param {FileDiff} diff */
export function hasBothSides(diff) {
  return diff.status !== "added" && diff.status !== "deleted";
}

/** @param {LineLabel[]} labels */
function labelsByLine(labels) {
  /** @type {Record<import("./types.js").Side, Map<number, LineLabel>>} */
  const byLine = { old: new Map(), new: new Map() };
  for (const label of labels) {
    const [first, last] = label.lines;
    for (let number = first; number <= last; number += 1) byLine[label.side].set(number, label);
  }
  return byLine;
}

/**
 * @param {Hunk} hunk
 * @param {ReturnType<typeof labelsByLine>} labels
 */
function linesOf(hunk, labels) {
  /** @type {Line[]} */
  const lines = [];
  let oldNumber = Math.max(hunk.old_start, 1);
  let newNumber = Math.max(hunk.new_start, 1);
  for (const [index, text] of hunk.body.split("\n").slice(0, -1).entries()) {
    /** @type {Line} */
    const line = { sign: text[0], text: text.slice(1), old: 0, new: 0, marks: hunk.marks[index] };
    if (line.sign !== "+") {
      line.old = oldNumber;
      oldNumber += 1;
    }
    if (line.sign !== "-") {
      line.new = newNumber;
      newNumber += 1;
    }
    if (line.sign === "+") line.label = labels.new.get(line.new);
    if (line.sign === "-") line.label = labels.old.get(line.old);
    lines.push(line);
  }
  return lines;
}
