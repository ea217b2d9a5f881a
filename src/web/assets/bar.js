// The bar that stays at the top: what is under review, how to view it, and the decision.

/** @import { Page } from "./page.js" */
import { button, count, h, icon, iconButton, tally, visible } from "./dom.js";
import { showHelp } from "./keys.js";

export class Bar {
  #queue = h("span", "pill queue");
  #alert = Object.assign(h("div", "alert"), { role: "alert" });
  #counter = h("span", "badge");

  /** @param {Page} page */
  constructor(page) {
    const { review, files } = page;
    this.approve = button("primary", () => page.decide("go"), icon("check"), "Approve");
    this.reject = button("reject", () => page.decide("no-go"), "Request changes", this.#counter);
    this.close = review.read_only
      ? button("", () => page.decide("closed"), "Done")
      : iconButton("cross", "Close without deciding", () => page.decide("closed"));
    this.views = {
      unified: button("", () => page.setView("unified"), "Unified"),
      split: button("", () => page.setView("split"), "Split"),
    };

    const sum = (/** @type {"added" | "removed"} */ kind) => files.reduce((total, file) => total + file[kind], 0);
    const heading = Object.assign(h("h1", "", visible(review.title)), { title: review.title });
    const size = h("span", "size", count(files.length, "file"), tally(sum("added"), sum("removed")));
    const comment = button("", () => page.commentOn(undefined), icon("comment"), h("span", "widest", "Comment"));
    comment.title = comment.ariaLabel = "Comment on the whole change";
    const controls = h(
      "div",
      "controls",
      h("div", "switch wide", this.views.unified, this.views.split),
      iconButton("theme", "Light or dark", () => page.toggleTheme()),
      iconButton("help", "Keyboard shortcuts", showHelp),
    );
    const list = iconButton("panel", "Show or hide the file list", () => page.toggleSidebar());
    const decision = h(
      "div",
      "decision",
      ...(review.read_only ? [] : [comment, this.reject, this.approve]),
      this.close,
    );
    const subject = h("div", "subject", list, heading, size, this.#queue);
    this.element = h("header", "bar", subject, controls, decision, this.#alert);
  }

  /** @param {boolean} isSplit */
  showView(isSplit) {
    this.views.split.ariaPressed = String(isSplit);
    this.views.unified.ariaPressed = String(!isSplit);
  }

  /** @param {number} comments */
  showCount(comments) {
    this.#counter.textContent = comments > 0 ? String(comments) : "";
    // Not in the label: a button that grew would come to lie where "Request changes" was.
    this.approve.title = comments > 0 ? `Approve with ${count(comments, "note")}` : "";
  }

  /** @param {number} waiting */
  showQueue(waiting) {
    this.#queue.textContent = waiting > 0 ? `${waiting} more waiting` : "";
  }

  /** @param {string} text */
  showAlert(text) {
    this.#alert.textContent = text;
  }

  /** @param {boolean} isEnabled */
  enable(isEnabled) {
    for (const control of [this.approve, this.reject, this.close]) control.disabled = !isEnabled;
  }
}
