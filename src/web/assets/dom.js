// Builds elements. Every string goes in as a text node; nothing on the page is parsed as HTML.

/** @typedef {Node | string | false | null | undefined} Child */

/** Characters that would hide or reorder the text around them. */
const INVISIBLE = /((?![\t\n])\p{Cc}|[\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff])/u;

const ICONS = {
  check: "M3 8.5l3.5 3.5L13 4.5",
  chevron: "M4 6l4 4 4-4",
  comment: "M2 2.5h12v8.5H8l-3.5 3v-3H2z",
  cross: "M4 4l8 8M12 4l-8 8",
  down: "M8 6v7M5 10.5l3 3 3-3M2.5 2.5h1M7.5 2.5h1M12.5 2.5h1",
  up: "M8 10V3M5 5.5l3-3 3 3M2.5 13.5h1M7.5 13.5h1M12.5 13.5h1",
  unfold: "M8 1.5V6M6 3.5l2-2 2 2M8 14.5V10M6 12.5l2 2 2-2M2 8h2M7 8h2M12 8h2",
  folder: "M1.5 3h4.5l1.5 2h7v8h-13z",
  help: "M5.5 5.7a2.5 2.5 0 1 1 3.7 2.2C8.4 8.3 8 8.8 8 9.8M8 12.7v.1",
  panel: "M1.5 2.5h13v11h-13zM6 2.5v11",
  spark: "M8 1.5l1.7 4.8 4.8 1.7-4.8 1.7L8 14.5 6.3 9.7 1.5 8l4.8-1.7z",
  suggest: "M8 2.5v7M4.5 6h7M4.5 13h7",
  theme: "M13.5 9.5A6 6 0 0 1 6.5 2.2a6 6 0 1 0 7 7.3z",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  added: "M2 2h12v12H2zM8 5.5v5M5.5 8h5",
  deleted: "M2 2h12v12H2zM5.5 8h5",
  modified: "M2 2h12v12H2zM7.3 7.3h1.4v1.4H7.3z",
  renamed: "M2 2h12v12H2zM5 8h6M8.5 5.5L11 8l-2.5 2.5",
};

/** @typedef {keyof typeof ICONS} Icon */

/**
 * Creates an element. A child that is false, null or empty is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
export function h(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  if (children.length > 0) fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children) {
    if (child) element.append(child);
  }
}

/** @param {Icon} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.ariaHidden = "true";
  const path = document.createElementNS(namespace, "path");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/**
 * @param {string} className
 * @param {() => unknown} action
 * @param {...Child} children
 */
export function button(className, action, ...children) {
  const element = h("button", className, ...children);
  element.type = "button";
  element.onclick = () => action();
  return element;
}

/**
 * @param {Icon} name
 * @param {string} label
 * @param {() => unknown} action
 */
export function iconButton(name, label, action) {
  const element = button("quiet square", action, icon(name));
  element.title = label;
  element.ariaLabel = label;
  return element;
}

/**
 * The text, with each invisible character spelled out.
 * @param {string} text
 * @returns {Node | string}
 */
export function visible(text) {
  if (!INVISIBLE.test(text)) return text;
  const shown = new DocumentFragment();
  // Splitting on a group puts what it matched at the odd positions.
  for (const [index, part] of text.split(INVISIBLE).entries()) {
    shown.append(index % 2 === 1 ? h("span", "invisible", codePointName(part)) : part);
  }
  return shown;
}

/** @param {string} character */
function codePointName(character) {
  const hex = character.charCodeAt(0).toString(16).toUpperCase();
  return `U+${hex.padStart(4, "0")}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} added
 * @param {number} removed
 */
export function tally(added, removed) {
  return h(
    "span",
    "tally",
    added > 0 && h("b", "plus", `+${added}`),
    removed > 0 && h("b", "minus", `−${removed}`),
  );
}

/**
 * Names a range of lines, as in "line 7" or "old lines 7–9".
 * @param {import("./types.js").LineRange} range
 * @param {boolean} isOldSide
 */
export function describeLines([first, last], isOldSide) {
  const lines = first === last ? `line ${first}` : `lines ${first}–${last}`;
  return isOldSide ? `old ${lines}` : lines;
}
