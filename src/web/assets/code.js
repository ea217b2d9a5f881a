// Draws code: one line of a diff with its colours and changed words, or an excerpt in a card.

/** @import { ColourRun, Line } from "./types.js" */
import { h, visible } from "./dom.js";

/**
 * @param {HTMLElement} cell
 * @param {Line} line
 * @param {ColourRun[]} [runs]
 */
export function paint(cell, line, runs = []) {
  const { text, marks = [] } = line;
  cell.replaceChildren();
  let position = 0;
  for (const [start, end] of marks) {
    cell.append(...colouredSlice(text, runs, position, start));
    cell.append(h("mark", "", ...colouredSlice(text, runs, start, end)));
    position = end;
  }
  cell.append(...colouredSlice(text, runs, position, text.length));
}

/**
 * The nodes for the text between two offsets. Whatever the runs do not reach has no colour.
 * @param {string} text
 * @param {ColourRun[]} runs
 * @param {number} from
 * @param {number} to
 */
function colouredSlice(text, runs, from, to) {
  const nodes = [];
  let start = 0;
  for (const [length, kind] of runs) {
    const piece = text.slice(Math.max(start, from), Math.min(start + length, to));
    if (piece) nodes.push(kind ? h("span", `syntax-${kind}`, visible(piece)) : visible(piece));
    start += length;
  }
  const rest = text.slice(Math.max(start, from), to);
  if (rest) nodes.push(visible(rest));
  return nodes;
}

/** @param {string} text */
export function quotation(text) {
  return h("div", "excerpt", codeLines(text, "same"));
}

/**
 * Previews a suggestion. An empty replacement removes the lines; in any other, every line counts,
 * blank ones too.
 * @param {string | null} before
 * @param {string} after
 */
export function suggestion(before, after) {
  const excerpt = h("div", "excerpt", h("div", "caption", "Suggested change"));
  if (before !== null) excerpt.append(codeLines(before, "del"));
  if (after !== "") excerpt.append(codeLines(after, "add"));
  return excerpt;
}

/**
 * @param {string} text
 * @param {"same" | "add" | "del"} kind
 */
function codeLines(text, kind) {
  const lines = h("div", "");
  for (const line of text.split("\n")) lines.append(h("div", `code ${kind}`, visible(line)));
  return lines;
}
