// What stands above the files: notices, the verdict, and how many threads there are.

/** @import { Finding, Review, Verdict } from "./types.js" */
import { avatar, NAME_OF_AUTHOR } from "./card.js";
import { count, h, icon, visible } from "./dom.js";
import { paragraph, prose } from "./markdown.js";

const STATES = ["open", "note", "fixed", "resolved", "withdrawn", "dismissed", "overruled"];

/** @param {Review} review */
export function overview({ notices, verdict, findings }) {
  /** @type {HTMLElement[]} */
  const parts = notices.map(notice);
  if (verdict) parts.push(verdictPanel(verdict, findings));
  else if (findings.length > 0) parts.push(h("p", "muted standing", countByState(findings)));
  return parts;
}

/** @param {string} text */
export function notice(text) {
  return h("div", "notice", icon("warning"), paragraph(text));
}

/**
 * @param {Verdict} verdict
 * @param {Finding[]} findings
 */
function verdictPanel({ author, decision, summary, suggestions, details }, findings) {
  const heading = [
    avatar(author),
    h("b", "", NAME_OF_AUTHOR[author]),
    h("span", `pill ${decision}`, decision),
    h("span", "muted", visible([countByState(findings), ...details].join(" · "))),
  ];
  const items = suggestions.map((text) => h("li", "", prose(text)));
  const list = items.length > 0 && h("ul", "", ...items);
  const title = h("summary", "", ...heading, icon("chevron"));
  const panel = h("details", "panel verdict", title, summary && prose(summary), list);
  panel.open = true;
  return panel;
}

/**
 * Such as "3 threads: 1 open, 2 fixed".
 * @param {Finding[]} findings
 */
function countByState(findings) {
  const total = count(findings.length, "thread");
  if (findings.length === 0) return total;
  const counts = [];
  for (const state of STATES) {
    const number = findings.filter((finding) => finding.state === state).length;
    if (number > 0) counts.push(`${number} ${state}`);
  }
  return `${total}: ${counts.join(", ")}`;
}
