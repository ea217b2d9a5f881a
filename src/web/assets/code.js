// One line of code, with its colours and its changed words.

/** @import { ColourRun, Line } from "./types.js" */
import { h, visible } from "./dom.js";

/**
 * @param {HTMLElement} cell
 * @param {Line} line
 * @param {ColourRun[]} [runs]
 */
export function paint(cell, line, runs = []) {
  const marks = line.marks ?? [];
  // The CR of a CRLF file is shown only where it is what changed.
  const hidesReturn = line.text.endsWith("\r") && marks.at(-1)?.[1] !== line.text.length;
  const text = hidesReturn ? line.text.slice(0, -1) : line.text;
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
