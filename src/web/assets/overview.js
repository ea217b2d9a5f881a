// What stands above the files: notices, the verdict, the comments that this change answers, and what is left out.

/** @import { Finding, Review, Verdict } from "./types.js" */
import { findingBody } from "./cards.js";
import { count, h, icon, prose, visible } from "./dom.js";

/** @param {Review} review */
export function overview({ notices, verdict, answers, unreviewed, read_only }) {
  return [
    ...notices.map((notice) => h("div", "notice", icon("warning"), prose(notice))),
    verdict && verdictPanel(verdict, read_only ? "Review" : "AI reviewer"),
    answers.length > 0 && answersPanel(answers),
    unreviewed.length > 0 && unreviewedPanel(unreviewed),
  ];
}

/**
 * @param {Verdict} verdict
 * @param {string} name
 */
function verdictPanel({ decision, summary, suggestions, findings }, name) {
  const heading = [
    h("span", "avatar model", icon("spark")),
    h("b", "", name),
    h("span", `pill ${decision}`, decision),
    h("span", "muted", count(findings.length, "finding")),
  ];
  const list = suggestions.length > 0 && h("ul", "", ...suggestions.map((text) => h("li", "", prose(text))));
  return panel("verdict", true, heading, summary && prose(summary), list);
}

/** @param {Finding[]} answers */
function answersPanel(answers) {
  const item = (/** @type {Finding} */ finding) => {
    const where = finding.file ? [finding.file, finding.line].filter(Boolean).join(":") : "The whole change";
    return h("div", "answer", h("div", "where", visible(where)), ...findingBody(finding, true));
  };
  const heading = [
    h("span", "avatar", icon("comment")),
    h("b", "", `This change answers ${count(answers.length, "comment")}`),
  ];
  return panel("answers", true, heading, ...answers.map(item));
}

/** @param {Review["unreviewed"]} files */
function unreviewedPanel(files) {
  const items = files.map(({ file, reason }) => h("li", "", h("code", "", visible(file)), " ", visible(reason)));
  const heading = [
    h("span", "avatar left-out", icon("warning")),
    h("b", "", `${count(files.length, "file")} not shown`),
  ];
  return panel("unreviewed", files.length <= 5, heading, h("ul", "", ...items));
}

/**
 * @param {string} kind
 * @param {boolean} open
 * @param {Node[]} heading
 * @param {...import("./dom.js").Child} body
 */
function panel(kind, open, heading, ...body) {
  return Object.assign(h("details", `panel ${kind}`, h("summary", "", ...heading, icon("chevron")), ...body), { open });
}
