// The table of keys, which drives both the keyboard and its help.

/** @import { Page } from "./page.js" */
/** @import { Direction } from "./types.js" */
import { showHelp } from "./help.js";

/**
 * @typedef {object} Shortcut
 * @property {string[]} keys of two keys, the first goes forward and the second back
 * @property {string} help
 * @property {"moves" | "decides"} [kind] these act at once, since neither does anything for good
 * @property {(page: Page, direction: Direction) => unknown} [run] absent for a key that the focused
 *   element handles itself
 */

/** @type {Record<string, Shortcut[]>} */
export const SHORTCUTS = {
  Move: [
    {
      keys: ["j", "k"],
      help: "Next or previous line",
      kind: "moves",
      run: (page, way) => page.cursor.move(way),
    },
    {
      keys: ["J", "K"],
      help: "Extend the selection",
      kind: "moves",
      run: (page, way) => page.cursor.move(way, true),
    },
    {
      keys: ["l", "h"],
      help: "New or old side",
      kind: "moves",
      run: (page, way) => page.cursor.setSide(way > 0 ? "new" : "old"),
    },
    {
      keys: ["n", "p"],
      help: "Next or previous change",
      kind: "moves",
      run: (page, way) => page.cursor.moveToChange(way),
    },
    { keys: ["]", "["], help: "Next or previous file", run: (page, way) => page.stepFile(way) },
    {
      keys: [".", ","],
      help: "Next or previous open thread",
      run: (page, way) => page.threads.focusNext(way),
    },
    { keys: ["f"], help: "Find a file, or file:line", run: (page) => page.findFile() },
  ],
  View: [
    { keys: ["e"], help: "More context", run: (page) => page.showMoreContext() },
    { keys: ["E"], help: "The whole file", run: (page) => page.cursor.file?.revealAll() },
    {
      keys: ["x"],
      help: "Mark the file as viewed",
      run: (page) => page.toggleViewed(page.cursor.file),
    },
    {
      keys: ["v"],
      help: "Split or unified",
      run: (page) => page.setView(page.isSplit ? "unified" : "split"),
    },
    { keys: ["b"], help: "Show or hide the file list", run: (page) => page.toggleSidebar() },
    { keys: ["t"], help: "Light or dark", run: (page) => page.preferences.toggleTheme() },
    { keys: ["?"], help: "This help", run: () => showHelp(SHORTCUTS) },
  ],
  Comment: [
    { keys: ["c"], help: "On the selected lines", run: (page) => page.commentAtCursor(false) },
    { keys: ["s"], help: "Suggest code for them", run: (page) => page.commentAtCursor(true) },
    { keys: ["F"], help: "On the file", run: (page) => page.commentOn(page.cursor.file) },
    { keys: ["C"], help: "On the whole change", run: (page) => page.commentOn(undefined) },
    { keys: ["Ctrl+Enter"], help: "Save the comment" },
    { keys: ["Tab"], help: "Reach a thread's buttons" },
    { keys: ["Esc"], help: "Leave the editor" },
  ],
  Decide: [
    {
      keys: ["A"],
      help: "Approve, then Enter",
      kind: "decides",
      run: (page) => page.keyboard.arm(page.bar.approve, "approve"),
    },
    {
      keys: ["R"],
      help: "Request changes, then Enter",
      kind: "decides",
      run: (page) => page.keyboard.arm(page.bar.reject, "request changes"),
    },
    {
      keys: ["Q"],
      help: "Close undecided, then Enter",
      kind: "decides",
      run: (page) => page.keyboard.arm(page.bar.close, "close"),
    },
  ],
};

/** @param {string} key */
export function shortcutFor(key) {
  const shortcuts = Object.values(SHORTCUTS).flat();
  return shortcuts.find((shortcut) => shortcut.keys.includes(key));
}
