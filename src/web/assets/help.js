// The dialog that lists the keys.

/** @import { Shortcut } from "./shortcuts.js" */
import { h, iconButton } from "./dom.js";

const TITLE = "Keyboard shortcuts";

/** @param {Record<string, Shortcut[]>} table the shortcuts, by the name of their group */
export function showHelp(table) {
  const groups = h("div", "groups");
  for (const [name, shortcuts] of Object.entries(table)) {
    groups.append(h("section", "", h("h3", "", name), h("ul", "", ...shortcuts.map(helpLine))));
  }
  const close = iconButton("cross", "Close the help", () => dialog.close());
  const header = h("header", "", h("h2", "", TITLE), h("div", "tools", close));
  const dialog = h("dialog", "help", header, groups);
  dialog.ariaLabel = TITLE;
  dialog.onclose = () => dialog.remove();
  dialog.onclick = (event) => {
    const isOnBackdrop = event.target === dialog;
    if (isOnBackdrop) dialog.close();
  };
  dialog.onkeydown = (event) => {
    if (event.key !== "?" || !dialog.open) return;
    event.stopPropagation();
    dialog.close();
  };
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Shortcut} shortcut */
function helpLine({ keys, help }) {
  return h("li", "", help, h("span", "tools", ...keys.map((key) => h("kbd", "", key))));
}
