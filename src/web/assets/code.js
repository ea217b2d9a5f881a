// One line of code, with its colours and its changed words.

/** @import { ColourRun, Line } from "./types.js" */
import { h, visible } from "./dom.js";

/**
 * @param {HTMLElement} cell
 * @param {Line} line
 * @param {ColourRun[]} [runs]
 */
export function paint(cell, line, runs = []) {
  const { text, marks = [] } = line;
  const pieces = colouredPieces(text, runs);

  cell.replaceChildren();
  let at = 0;
  for (const [start, end] of marks) {
    cell.append(...pieces(at, start), h("mark", "", ...pieces(start, end)));
    at = end;
  }
  cell.append(...pieces(at, text.length));
}

/**
 * Gives the nodes for any stretch of the text.
 * @param {string} text
 * @param {ColourRun[]} runs
 * @returns {(from: number, to: number) => (Node | string)[]}
 */
function colouredPieces(text, runs) {
  /** @type {ColourRun[]} */
  const all = [...runs, [text.length, ""]];
  return (from, to) => {
    let end = 0;
    return all.flatMap(([length, kind]) => {
      const start = end;
      end += length;
      const piece = text.slice(Math.max(start, from), Math.min(end, to));
      if (!piece) return [];
      return kind ? h("span", `syntax-${kind}`, visible(piece)) : visible(piece);
    });
  };
}
