// The keyboard. One table drives both the keys and their help.

/** @import { Page } from "./page.js" */
import { h, iconButton } from "./dom.js";

/** @typedef {[keys: string[], help: string, action: (page: Page, direction: 1 | -1) => unknown]} Shortcut */

/**
 * Of two keys, the first goes forward and the second back.
 * @type {Record<string, Shortcut[]>}
 */
const SHORTCUTS = {
  Move: [
    [["j", "k"], "Next or previous line", ({ cursor }, way) => cursor.move(way)],
    [["J", "K"], "Extend the selection", ({ cursor }, way) => cursor.move(way, { extend: true })],
    [["l", "h"], "New or old side", ({ cursor }, way) => cursor.setSide(way > 0 ? "new" : "old")],
    [["n", "p"], "Next or previous change", ({ cursor }, way) => cursor.moveToChange(way)],
    [["]", "["], "Next or previous file", (page, way) => page.stepFile(way)],
    [[".", ","], "Next or previous comment", ({ threads }, way) => threads.focusNext(way)],
    [["f"], "Find a file", (page) => page.findFile()],
  ],
  View: [
    [["e"], "More context", ({ cursor }) => cursor.row && cursor.file?.revealAround(cursor.row)],
    [["E"], "The whole file", ({ cursor }) => cursor.file?.revealAll()],
    [["x"], "Mark the file as viewed", (page) => page.toggleViewed(page.cursor.file)],
    [["v"], "Split or unified", (page) => page.setView(page.isSplit ? "unified" : "split")],
    [["b"], "Show or hide the file list", (page) => page.toggleSidebar()],
    [["t"], "Light or dark", (page) => page.toggleTheme()],
    [["?"], "This help", () => showHelp()],
  ],
  Comment: [
    [["c"], "On the selected lines", (page) => page.commentAtCursor(false)],
    [["s"], "Suggest code for them", (page) => page.commentAtCursor(true)],
    [["F"], "On the file", (page) => page.commentOn(page.cursor.file)],
    [["C"], "On the whole change", (page) => page.commentOn(undefined)],
  ],
  Decide: [
    [["A"], "Approve, then Enter", ({ bar }) => arm(bar.approve)],
    [["R"], "Request changes, then Enter", ({ bar }) => arm(bar.reject)],
    [["Q"], "Close undecided, then Enter", ({ bar }) => arm(bar.close)],
  ],
};

/** Keys that the focused element handles itself. */
const OTHER_HELP = [
  ["Ctrl Enter", "Save the comment"],
  ["Tab", "Reach Edit, Delete or Dismiss"],
  ["Esc", "Leave the editor"],
];

/**
 * Focuses a decision's button for the next key only, so that words typed outside an editor decide nothing.
 * @param {HTMLButtonElement} control
 */
function arm(control) {
  control.focus();
  control.onblur = () => {
    control.onkeydown = null;
  };
  control.onkeydown = (event) => {
    if (["Enter", "Shift", "Tab"].includes(event.key)) return;
    if (event.key === " ") event.preventDefault();
    control.blur();
  };
}

/**
 * @param {Page} page
 * @param {KeyboardEvent} event
 */
export function handleKey(page, event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") {
    target.blur();
    return page.cursor.selectLines([]);
  }
  // Many layouts need Alt or AltGr for brackets.
  const isChord = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && /^\w$/.test(event.key));
  if (isChord || target.matches("textarea, input:not([type=checkbox])")) return;
  for (const [keys, , action] of Object.values(SHORTCUTS).flat()) {
    if (!keys.includes(event.key)) continue;
    event.preventDefault();
    action(page, event.key === keys[0] ? 1 : -1);
  }
}

export function showHelp() {
  /**
   * @param {string[]} keys
   * @param {string} help
   */
  const line = (keys, help) => h("li", "", help, h("span", "tools", ...keys.map((key) => h("kbd", "", key))));
  const groups = Object.entries(SHORTCUTS).map(([name, shortcuts]) => {
    const others = name === "Comment" ? OTHER_HELP.map(([keys, help]) => line(keys.split(" "), help)) : [];
    const list = h("ul", "", ...shortcuts.map(([keys, help]) => line(keys, help)), ...others);
    return h("section", "", h("h3", "", name), list);
  });
  const close = iconButton("cross", "Close the help", () => dialog.close());
  const header = h("header", "", h("h2", "", "Keyboard shortcuts"), h("div", "tools", close));
  const dialog = h("dialog", "help", header, h("div", "groups", ...groups));
  dialog.ariaLabel = "Keyboard shortcuts";
  dialog.onclose = () => dialog.remove();
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.onkeydown = (event) => {
    if (event.key !== "?" || !dialog.open) return;
    event.stopPropagation();
    dialog.close();
  };
  document.body.appendChild(dialog).showModal();
}
