// How a finding reads, wherever it stands: who made it, what it says, and what became of it.

/** @import { Finding, LineRange, Statement } from "./types.js" */
import { avatar, NAME_OF_AUTHOR } from "./card.js";
import { quotation, suggestion } from "./code.js";
import { describeLines, h, prose, visible } from "./dom.js";

/**
 * @param {Finding} finding
 * @returns {LineRange | null}
 */
export function linesOf({ line, end_line }) {
  return line ? [line, Math.max(line, end_line ?? line)] : null;
}

/**
 * Such as `src/a.rs:7–9`.
 * @param {Finding} finding
 */
export function locationOf(finding) {
  if (!finding.file) return "The whole change";
  const lines = linesOf(finding);
  if (!lines) return finding.file;
  const [first, last] = lines;
  const numbers = first === last ? `${first}` : `${first}–${last}`;
  return `${finding.file}:${numbers}${finding.old_side ? " (before the change)" : ""}`;
}

/**
 * @param {Finding} finding
 * @param {boolean} isAtItsLines
 */
export function findingHeader(finding, isAtItsLines) {
  const { author, severity, state } = finding;
  const lines = isAtItsLines ? linesOf(finding) : null;
  const location = lines ? describeLines(lines, finding.old_side) : locationOf(finding);
  return h(
    "header",
    "",
    avatar(author),
    h("b", "", NAME_OF_AUTHOR[author]),
    author !== "person" && h("span", `pill ${state === "open" ? severity : ""}`, severity),
    state !== "open" && h("span", `pill state-${state}`, state),
    h("span", "muted", visible(location)),
  );
}

/**
 * @param {Finding} finding
 * @param {boolean} isAtItsLines the lines are quoted where they cannot be seen
 */
export function findingBody(finding, isAtItsLines) {
  const { description, quote, replacement, replies, dismissal } = finding;
  /** @type {HTMLElement[]} */
  const parts = [];
  if (!isAtItsLines && quote && replacement === null) parts.push(quotation(quote));
  parts.push(prose(description));
  if (replacement !== null) parts.push(suggestion(quote, replacement));
  for (const reply of replies) parts.push(statement("Reply", reply));
  if (dismissal) parts.push(statement("Dismissed", dismissal));
  return parts;
}

/**
 * @param {"Reply" | "Dismissed"} kind
 * @param {Statement} statement
 */
function statement(kind, { by, text }) {
  const heading = h("div", "muted", kind);
  if (by) heading.append(" by ", h("b", "", visible(by)));
  return h("div", "statement", heading, prose(text));
}
