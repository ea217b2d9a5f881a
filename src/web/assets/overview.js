// What stands above the files: notices, the verdict, and what became of earlier findings.

/** @import { Child } from "./dom.js" */
/** @import { EarlierComment, Finding, Review, Verdict } from "./types.js" */
import { avatar, NAME_OF_AUTHOR } from "./card.js";
import { count, h, icon, prose, visible } from "./dom.js";
import { findingBody, findingHeader, locationOf } from "./finding.js";

const STATES = ["open", "fixed", "withdrawn", "dismissed"];

/** @param {Review} review */
export function overview({ notices, verdict, findings, earlier_comments }) {
  const answered = earlier_comments.filter((comment) => comment.is_answered);
  const unanswered = earlier_comments.filter((comment) => !comment.is_answered);
  const settled = findings.filter(({ state }) => state === "fixed" || state === "withdrawn");

  /** @type {HTMLElement[]} */
  const parts = notices.map(notice);
  if (verdict) parts.push(verdictPanel(verdict, findings));
  if (unanswered.length > 0) {
    const heading = `${count(unanswered.length, "earlier comment")} on code that has not changed`;
    parts.push(commentsPanel("unanswered", heading, unanswered));
  }
  if (answered.length > 0) {
    const heading = `The code has changed under ${count(answered.length, "earlier comment")}`;
    parts.push(commentsPanel("answers", heading, answered));
  }
  if (settled.length > 0) parts.push(historyPanel(settled));
  return parts;
}

/** @param {string} text */
export function notice(text) {
  return h("div", "notice", icon("warning"), prose(text));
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
  return panel("verdict", heading, [summary && prose(summary), list]);
}

/**
 * Such as "3 findings: 1 open, 2 fixed".
 * @param {Finding[]} findings
 */
function countByState(findings) {
  const total = count(findings.length, "finding");
  if (findings.every(({ state }) => state === "open")) return total;
  const counts = [];
  for (const state of STATES) {
    const number = findings.filter((finding) => finding.state === state).length;
    if (number > 0) counts.push(`${number} ${state}`);
  }
  return `${total}: ${counts.join(", ")}`;
}

/**
 * @param {string} kind
 * @param {string} heading
 * @param {EarlierComment[]} comments
 */
function commentsPanel(kind, heading, comments) {
  const items = comments.map((comment) => {
    const location = h("div", "where", visible(locationOf(comment)));
    return h("div", "answer", location, ...findingBody(comment, false));
  });
  return panel(kind, [avatar("person"), h("b", "", heading)], items);
}

/** @param {Finding[]} findings */
function historyPanel(findings) {
  const items = findings.map((finding) =>
    h("div", "settled", findingHeader(finding, false), ...findingBody(finding, false)),
  );
  const heading = [
    h("span", "avatar history", icon("history")),
    h("b", "", `${count(findings.length, "finding")} settled in earlier rounds`),
  ];
  return panel("history", heading, items);
}

/**
 * @param {string} kind
 * @param {Node[]} heading
 * @param {Child[]} body
 */
function panel(kind, heading, body) {
  const summary = h("summary", "", ...heading, icon("chevron"));
  const details = h("details", `panel ${kind}`, summary, ...body);
  details.open = true;
  return details;
}
