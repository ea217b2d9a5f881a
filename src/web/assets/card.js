// The parts that comments and findings have in common.

/** @import { Author } from "./types.js" */
import { button, h, icon } from "./dom.js";

/** @type {Record<Author, import("./dom.js").Icon>} */
const ICON_OF_AUTHOR = { model: "spark", person: "comment", scanner: "warning" };

/** @type {Record<Author, string>} */
export const NAME_OF_AUTHOR = {
  model: "AI reviewer",
  person: "Person",
  scanner: "Credential check",
};

/** @param {"comment" | "finding"} kind */
export function card(kind) {
  const element = h("article", `card ${kind}`);
  element.tabIndex = -1;
  return element;
}

/** @param {Author} author */
export function avatar(author) {
  return h("span", `avatar ${author}`, icon(ICON_OF_AUTHOR[author]));
}

/**
 * A box for text that grows with it. Ctrl+Enter submits, and Escape leaves.
 * @param {object} options
 * @param {string} options.label
 * @param {string} options.value
 * @param {(value: string) => void} options.onInput
 * @param {() => void} options.onSubmit
 * @param {() => void} options.onEscape
 */
export function textBox({ label, value, onInput, onSubmit, onEscape }) {
  const box = h("textarea", "");
  box.ariaLabel = label;
  box.value = value;
  fitHeight(box);
  box.oninput = () => {
    fitHeight(box);
    onInput(box.value);
  };
  box.onkeydown = (event) => {
    const submits = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (event.isComposing || !(submits || event.key === "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (submits) onSubmit();
    else onEscape();
  };
  return box;
}

/** @param {HTMLTextAreaElement} box */
function fitHeight(box) {
  box.style.setProperty("--lines", String(box.value.split("\n").length));
}

/**
 * Says that typed text was thrown away, and offers to bring it back.
 * @param {string} text
 * @param {() => void} undo
 */
export function undoNotice(text, undo) {
  const notice = h("div", "undo", text);
  const action = button(
    "quiet",
    () => {
      notice.remove();
      undo();
    },
    "Undo",
  );
  notice.append(action);
  return notice;
}
