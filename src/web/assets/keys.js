// Carries out shortcuts, and makes sure that only a deliberate pair of keys decides a review.

/** @import { Page } from "./page.js" */
import { shortcutFor } from "./shortcuts.js";
import { isCharacter, isTextField, ProseDetector } from "./typing.js";

/** One detector serves the tab, since a sentence can outlast the page on which it began. */
const detector = new ProseDetector((key) => shortcutFor(key) !== undefined);

export class Keyboard {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {KeyboardEvent} event */
  handle(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") {
      target.blur();
      this.page.bar.showHint("");
      this.page.cursor.choose(undefined);
      return;
    }
    if (!isCharacter(event) || isTextField(target)) return;

    this.page.bar.showHint("");
    // A button that kept the focus would be pressed by the next space or Enter of a sentence.
    const pressesButton = event.key === " " && !detector.isProse;
    if (target.matches(".decision button") && !pressesButton) {
      event.preventDefault();
      target.blur();
    }
    const shortcut = shortcutFor(event.key);
    if (!shortcut?.run) return;
    event.preventDefault();
    shortcut.run(this.page, event.key === shortcut.keys[0] ? 1 : -1);
  }

  /**
   * Focuses a decision's button, so that Enter presses it.
   * @param {HTMLButtonElement} control
   * @param {string} action what the button does, for the hint
   */
  arm(control, action) {
    const { bar } = this.page;
    if (control.disabled || !control.isConnected) return;
    if (detector.isProse) {
      bar.showHint("That read as typing, so it decides nothing. Press Esc, then the key again.");
      return;
    }
    control.focus();
    bar.showHint(`Press Enter to ${action}.`);
    control.addEventListener("blur", () => bar.showHint(""), { once: true });
  }
}
