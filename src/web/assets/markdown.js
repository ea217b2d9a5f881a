// The Markdown that reviews are written in: code, fences, lists, quotations and emphasis. It is
// built as nodes, so HTML, links and images stay the text that they are.

import { h, visible } from "./dom.js";

const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const ITEM = /^( {0,3})([-*+]|\d{1,9}[.)]) +(?=\S)/;
const QUOTED = /^ {0,3}> ?/;
const HEADING = /^#{1,6} +(?=\S)/;
/** Deeper lists and quotations stay text, so that no comment can exhaust the stack. */
const MAX_DEPTH = 8;

/**
 * A marker counts only at the edge of a word, which spares `a*b*c`, `2 * 3` and `snake_case`.
 * `__init__` is spared too. Spans are of limited length, which keeps the search linear.
 */
const SPAN = new RegExp(
  [
    /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>.{1,500}?)(?<!`)\k<ticks>(?!`)/u,
    /\\(?<escaped>[*`])/u,
    /(?<![\w*])\*\*(?<strong>[^\s*].{0,500}?)(?<!\s)\*\*(?![\w*])/u,
    /(?<![\w*/])\*(?<starred>[^\s*.,)/](?:[^*`\n]|`[^`\n]{1,200}`){0,500}?)(?<![\s(])\*(?![\w*])/u,
    /(?<![\p{L}\p{N}_])_(?<underlined>[^\s_][^_`\n]{0,500}?)(?<!\s)_(?![\p{L}\p{N}_])/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

/** @param {string} text */
export function prose(text) {
  return h("div", "prose", ...blocks(text.split("\n"), 0));
}

/**
 * One paragraph that keeps its line breaks and indentation.
 * @param {string} text
 */
export function paragraph(text) {
  return h("p", "", spans(text));
}

/**
 * Each of the functions below takes its block's lines off the front of `lines`.
 * @param {string[]} lines
 * @param {number} depth
 */
function blocks(lines, depth) {
  /** @type {HTMLElement[]} */
  const parts = [];
  const mayNest = depth < MAX_DEPTH;
  while (lines.length > 0) {
    const [line] = lines;
    if (line.trim() === "") lines.shift();
    else if (FENCE.test(line)) parts.push(fenced(lines));
    else if (HEADING.test(line)) parts.push(heading(lines));
    else if (mayNest && ITEM.test(line)) parts.push(list(lines, depth));
    else if (mayNest && QUOTED.test(line)) parts.push(quoted(lines, depth));
    else parts.push(paragraph([lines.shift(), ...takeWhile(lines, isPlain)].join("\n")));
  }
  return parts;
}

/** @param {string} line */
function isPlain(line) {
  return line.trim() !== "" && ![FENCE, HEADING, ITEM, QUOTED].some((start) => start.test(line));
}

/** @param {string[]} lines */
function fenced(lines) {
  const marker = lines.shift()?.match(FENCE)?.[1] ?? "";
  /** @param {string} line */
  const closes = (line) => line.trim().startsWith(marker) && /^[`~]+$/.test(line.trim());
  const code = takeWhile(lines, (line) => !closes(line));
  lines.shift();
  return h("pre", "", visible(code.join("\n")));
}

/** @param {string[]} lines */
function heading(lines) {
  return h("p", "", h("strong", "", spans(lines.shift()?.replace(HEADING, "") ?? "")));
}

/**
 * @param {string[]} lines
 * @param {number} depth
 */
function quoted(lines, depth) {
  const inner = takeWhile(lines, (line) => QUOTED.test(line));
  const unquoted = inner.map((line) => line.replace(QUOTED, ""));
  return h("blockquote", "", ...blocks(unquoted, depth + 1));
}

/**
 * @param {string[]} lines
 * @param {number} depth
 */
function list(lines, depth) {
  const isNumbered = /^ *\d/.test(lines[0]);
  const element = h(isNumbered ? "ol" : "ul", "");
  for (;;) {
    const [start, indent, marker] = lines[0]?.match(ITEM) ?? [];
    if (!start || /\d/.test(marker) !== isNumbered) return element;
    const first = lines.shift()?.slice(start.length) ?? "";
    const rest = takeWhile(lines, (line) => line.trim() === "" || line.startsWith(`${indent}  `));
    const inner = rest.map((line) => line.slice(Math.min(start.length, line.search(/[^ ]|$/))));
    const item = h("li", "", ...blocks([first, ...inner], depth + 1));
    if (isNumbered) item.value = Number.parseInt(marker, 10);
    element.append(item);
  }
}

/**
 * @param {string[]} lines
 * @param {(line: string) => boolean} belongs
 */
function takeWhile(lines, belongs) {
  const end = lines.findIndex((line) => !belongs(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

/** @param {string} text */
function spans(text) {
  const nodes = new DocumentFragment();
  let position = 0;
  for (const match of text.matchAll(SPAN)) {
    nodes.append(visible(text.slice(position, match.index)), span(match.groups ?? {}));
    position = match.index + match[0].length;
  }
  nodes.append(visible(text.slice(position)));
  return nodes;
}

/**
 * @param {Record<string, string | undefined>} groups
 * @returns {Node | string}
 */
function span({ code, escaped, strong, starred, underlined }) {
  if (code) return h("code", "", visible(code));
  if (escaped) return escaped;
  if (strong) return h("strong", "", spans(strong));
  return h("em", "", spans(starred ?? underlined ?? ""));
}
