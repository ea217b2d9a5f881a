// Carries out shortcuts, and makes sure that only a deliberate pair of keys decides a review.

/** @import { Page } from "./page.js" */
import { shortcutFor } from "./shortcuts.js";
import { isCharacter, isControl, isLetter, isTextField, ProseDetector } from "./typing.js";

const READ_AS_TYPING = "That read as typing, so it did nothing. Press Esc to use the keys again.";

/** One detector serves the tab, since a sentence can outlast the page on which it began. */
const detector = new ProseDetector((key) => shortcutFor(key) !== undefined);

export class Keyboard {
  /**
   * Takes back the moves of the present run of keys.
   * @type {(() => void) | null}
   */
  #undoMoves = null;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /** A key that was pressed on this page must not act on the next. */
  dispose() {
    detector.forget();
  }

  /** @param {KeyboardEvent} event */
  handle(event) {
    // A key that was waiting may just have moved the focus.
    const target = /** @type {HTMLElement} */ (document.activeElement ?? event.target);
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") {
      target.blur();
      this.page.bar.showHint("");
      this.page.cursor.choose(undefined);
    } else if (isTextField(target)) {
      this.#undoMoves = null;
    } else if (detector.isProse && (isCharacter(event) || event.key === "Enter")) {
      this.#ignore(event, target);
    } else if (isCharacter(event)) {
      this.#run(event, target);
    }
  }

  /**
   * Focuses a decision's button, so that Enter presses it.
   * @param {HTMLButtonElement} control
   * @param {string} action what the button does, for the hint
   */
  arm(control, action) {
    const { bar } = this.page;
    if (control.disabled || !control.isConnected) return;
    control.focus();
    bar.showHint(`Press Enter to ${action}.`);
    control.addEventListener("blur", () => bar.showHint(""), { once: true });
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} target
   */
  #run(event, target) {
    const { key } = event;
    const shortcut = shortcutFor(key);
    if (detector.startsRun) this.#undoMoves = this.page.cursor.bookmark();
    if (!shortcut?.run) return;
    event.preventDefault();
    this.page.bar.showHint("");
    if (target.matches(".decision button")) target.blur();

    const action = () => shortcut.run?.(this.page, key === shortcut.keys[0] ? 1 : -1);
    if (shortcut.kind === "decides" && detector.followsLetter) {
      detector.isProse = true;
      this.#ignore(event, target);
    } else if (shortcut.kind || !isLetter(key)) {
      action();
    } else {
      detector.unlessWordFollows(key, action);
    }
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} target
   */
  #ignore(event, target) {
    // A space would scroll, or like Enter press whatever has the focus.
    event.preventDefault();
    if (isControl(target)) target.blur();
    if (!detector.startsRun) this.#undoMoves?.();
    this.#undoMoves = null;
    this.page.bar.showHint(READ_AS_TYPING);
  }
}
