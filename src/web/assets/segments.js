// A file's diff as a list of segments: runs of lines that are shown, and gaps of unchanged lines that are not.

/** @import { Block, Host } from "./rows.js" */
/** @import { FileDiff, Line } from "./types.js" */
import { count, fill, h, iconButton } from "./dom.js";
import { layOut } from "./rows.js";

export const EXPAND_STEP = 20;
const CONTEXT_LINES = 3;

export class Run {
  element = h("div", "");
  /** @type {Block[]} */
  blocks = [];

  /** @param {Line[]} lines */
  constructor(lines) {
    this.lines = lines;
  }

  /** @param {Host} host */
  draw(host) {
    this.dispose();
    this.blocks = layOut(host, this.lines);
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
   */
  constructor(first, last, shift) {
    this.first = first;
    this.last = last;
    this.shift = shift;
  }

  /**
   * @param {((first: number, last: number) => unknown) | null} reveal null when the lines cannot be had
   * @param {boolean} endsFile
   */
  draw(reveal, endsFile) {
    const { first, last } = this;
    const size = last - first + 1;
    const label = h("span", "label", Number.isFinite(size) ? count(size, "unchanged line") : "");
    const buttons = h("span", "expanders");
    if (reveal && size > EXPAND_STEP) {
      const down = iconButton("down", "Show more lines below", () => reveal(first, first + EXPAND_STEP - 1));
      const up = iconButton("up", "Show more lines above", () => reveal(last - EXPAND_STEP + 1, last));
      fill(buttons, first > 1 && down, !endsFile && up);
    }
    if (reveal) buttons.append(iconButton("unfold", "Show all these lines", () => reveal(first, last)));
    fill(this.element, buttons, label);
  }

  /**
   * The segments that take this one's place once some of its lines are shown.
   * @param {number} from
   * @param {number} to
   * @param {string[]} text
   */
  open(from, to, text) {
    const [first, last] = [Math.max(from, this.first), Math.min(to, this.last)];
    if (first > last) return [this];
    const lines = text
      .slice(first - 1, last)
      .map((line, at) => ({ sign: " ", text: line, old: first + at + this.shift, new: first + at }));
    const parts = [
      new Gap(this.first, first - 1, this.shift),
      new Run(lines),
      new Gap(last + 1, this.last, this.shift),
    ];
    return parts.filter((part) => part instanceof Run || part.first <= part.last);
  }
}

/** @param {FileDiff} diff */
export function segmentsOf(diff) {
  /** @type {(Run | Gap)[]} */
  const segments = [];
  let [before, after] = [1, 1];
  for (const [index, hunk] of diff.hunks.entries()) {
    if (hunk.new_start > after) segments.push(new Gap(after, hunk.new_start - 1, before - after));
    [before, after] = [Math.max(hunk.old_start, 1), Math.max(hunk.new_start, 1)];
    const lines = hunk.body.split("\n").slice(0, -1);
    const numbered = lines.map((line, at) => ({
      sign: line[0],
      text: line.slice(1),
      old: line[0] === "+" ? 0 : before++,
      new: line[0] === "-" ? 0 : after++,
      marks: diff.marks[index][at],
    }));
    segments.push(new Run(numbered));
  }
  const tail = /** @type {Run | undefined} */ (segments.at(-1))?.lines.slice(-CONTEXT_LINES) ?? [];
  const mayGoOn = tail.every((line) => line.sign === " ") && diff.status !== "added" && diff.status !== "deleted";
  if (mayGoOn) segments.push(new Gap(after, Number.POSITIVE_INFINITY, before - after));
  return segments;
}
