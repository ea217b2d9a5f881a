// The bar that stays at the top: what is under review, how to view it, and the decision.

/** @import { Child } from "./dom.js" */
/** @import { FileView } from "./file.js" */
/** @import { Page } from "./page.js" */
import { button, count, fill, h, icon, iconButton, tally, visible } from "./dom.js";
import { showHelp } from "./help.js";
import { SHORTCUTS } from "./shortcuts.js";

export class Bar {
  #queue = h("span", "pill queue");
  #files = h("span", "files");
  /** @type {FileView[]} */
  #changedFiles;
  #counter = h("span", "badge");
  #alert = h("div", "alert");
  #hint = h("div", "hint");

  /** @param {Page} page */
  constructor(page) {
    this.#changedFiles = page.files.filter(({ diff }) => !diff.is_untouched);
    const isDeciding = page.review.mode === "decide";
    this.approve = button("primary", () => page.decide("go"), icon("check"), "Approve");
    this.reject = button("reject", () => page.decide("no-go"), "Request changes", this.#counter);
    this.close = isDeciding
      ? iconButton("cross", "Close without deciding", () => page.close())
      : button("", () => page.close(), "Done");
    this.unified = button("", () => page.setView("unified"), "Unified");
    this.split = button("", () => page.setView("split"), "Split");

    const controls = h(
      "div",
      "controls",
      h("div", "switch wide", this.unified, this.split),
      iconButton("theme", "Light or dark", () => page.preferences.toggleTheme()),
      iconButton("help", "Keyboard shortcuts", () => showHelp(SHORTCUTS)),
    );
    const decision = h("div", "decision", this.close);
    if (isDeciding) decision.prepend(commentButton(page), this.reject, this.approve);
    this.#alert.role = "alert";
    this.#hint.role = "status";
    const subject = this.#subject(page);
    this.element = h("header", "bar", subject, controls, decision, this.#alert, this.#hint);
  }

  /** @param {boolean} isSplit */
  showView(isSplit) {
    this.split.ariaPressed = String(isSplit);
    this.unified.ariaPressed = String(!isSplit);
  }

  /** @param {number} comments */
  showCount(comments) {
    this.#counter.textContent = comments > 0 ? String(comments) : "";
    // This is not in the label, because a button that grew would lie where "Request changes" was.
    this.approve.title = comments > 0 ? `Approve with ${count(comments, "note")}` : "";
  }

  /** @param {number[]} viewed */
  showViewed(viewed) {
    const number = this.#changedFiles.filter(({ index }) => viewed.includes(index)).length;
    const total = count(this.#changedFiles.length, "file");
    this.#files.textContent = number > 0 ? `${number} of ${total} viewed` : total;
  }

  /** @param {number} waiting */
  showQueue(waiting) {
    this.#queue.textContent = waiting > 0 ? `${waiting} more waiting` : "";
  }

  /** @param {...Child} content none hides the alert */
  showAlert(...content) {
    fill(this.#alert, ...content);
  }

  /** @param {string} text says what the next key does, or why the last did nothing */
  showHint(text) {
    this.#hint.textContent = text;
  }

  /** @param {boolean} isEnabled */
  enable(isEnabled) {
    for (const control of [this.approve, this.reject, this.close]) control.disabled = !isEnabled;
  }

  /** @param {Page} page */
  #subject(page) {
    const { review, files } = page;
    const heading = h("h1", "", visible(review.title));
    heading.title = review.title;
    // The stylesheet cuts it at its start, so the project's own name and the agent stay.
    const context = review.context && h("span", "context", h("bdi", "", visible(review.context)));
    const added = files.reduce((total, file) => total + file.added, 0);
    const removed = files.reduce((total, file) => total + file.removed, 0);
    const size = h("span", "size", this.#files, tally(added, removed));
    const list = iconButton("panel", "Show or hide the file list", () => page.toggleSidebar());
    return h("div", "subject", list, h("div", "titles", heading, context), size, this.#queue);
  }
}

/** @param {Page} page */
function commentButton(page) {
  const label = h("span", "widest", "Comment");
  const element = button("", () => page.commentOn(undefined), icon("comment"), label);
  element.title = "Comment on the whole change";
  element.ariaLabel = element.title;
  return element;
}
