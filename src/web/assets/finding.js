// How a thread reads: who began it, what it says, what was said to that, and how it ended.

/** @import { Finding, LineRange, Statement } from "./types.js" */
import { avatar, NAME_OF_AUTHOR } from "./card.js";
import { quotation, suggestion } from "./code.js";
import { describeLines, h, icon, visible } from "./dom.js";
import { prose } from "./markdown.js";

/** @type {Record<Statement["act"], string>} */
const WORDS_OF_ACT = {
  dismissed: "Dismissed",
  reopened: "Reopened",
  replied: "Reply",
  answered: "Answer",
  withdrew: "Withdrawn",
};

/** @type {Partial<Record<Finding["state"], string>>} */
const ENDING_OF_STATE = {
  fixed: "A later review found this fixed",
  resolved: "A person took this as answered",
  withdrawn: "A later round did not repeat this",
  overruled: "A person approved the change with this still open",
};

/**
 * @param {Finding} finding
 * @returns {LineRange | null}
 */
export function linesOf({ line, end_line }) {
  return line ? [line, Math.max(line, end_line ?? line)] : null;
}

/**
 * Such as `was src/a.rs:7–9`, for a thread that does not stand at its lines.
 * @param {Finding} finding
 */
function locationOf(finding) {
  if (!finding.file) return "the whole change";
  const lines = linesOf(finding);
  if (!lines) return finding.file;
  const [first, last] = lines;
  const place = `${finding.file}:${first === last ? first : `${first}–${last}`}`;
  const side = finding.old_side ? " (before the change)" : "";
  return `${finding.has_lines ? "" : "was "}${place}${side}`;
}

/**
 * @param {Finding} finding
 * @param {boolean} isAtItsLines
 */
export function findingHeader(finding, isAtItsLines) {
  const { id, author, author_name, severity, state, description } = finding;
  const lines = isAtItsLines ? linesOf(finding) : null;
  const location = lines ? describeLines(lines, finding.old_side) : locationOf(finding);
  const isOpen = state === "open";
  return h(
    "header",
    "",
    avatar(author),
    h("b", "", visible(author_name ?? NAME_OF_AUTHOR[author])),
    author !== "person" && h("span", `pill ${isOpen ? severity : ""}`, severity),
    !isOpen && h("span", `pill state state-${state}`, state),
    isOpen && finding.has_changed && h("span", "pill changed", "code changed"),
    h("span", "id", id),
    h("span", "muted where", visible(location)),
    h("span", "muted gist", visible(description.split("\n", 1)[0])),
  );
}

/**
 * @param {Finding} finding
 * @param {boolean} isAtItsLines the code that it was written on is quoted where it cannot be seen
 */
export function findingBody(finding, isAtItsLines) {
  const { description, first_quote, replacement, statements } = finding;
  const showsQuote = (!isAtItsLines || finding.has_changed) && replacement === null;
  return [
    showsQuote && first_quote && quotation(first_quote),
    prose(description),
    replacement !== null && suggestion(first_quote, replacement),
    ...statements.map(statement),
    ending(finding),
  ];
}

/** @param {Statement} statement */
function statement({ act, by, text }) {
  const heading = h("div", "muted", WORDS_OF_ACT[act]);
  if (by) heading.append(" by ", h("b", "", visible(by)));
  return h("div", `statement ${act}`, heading, text && prose(text));
}

/**
 * A dismissal, and a withdrawal after a reply, are among the statements.
 * @param {Finding} finding
 */
function ending({ state, statements, closed_in }) {
  const words = ENDING_OF_STATE[state];
  if (!words || (state === "withdrawn" && statements.at(-1)?.act === "withdrew")) return null;
  const commit = closed_in ? `, in commit ${closed_in.slice(0, 10)}` : "";
  return h("div", "ending muted", icon("check"), `${words}${commit}.`);
}
