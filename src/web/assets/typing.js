// Tells shortcuts from prose. People type sentences at the page with no editor open, and "go with
// option A" followed by Enter must not approve anything.

export class ProseDetector {
  /** The keys since the last click or Escape read as words. No pause ends that: people think. */
  isProse = false;
  #previous = "";

  /** @param {(key: string) => boolean} isShortcut */
  constructor(isShortcut) {
    this.isShortcut = isShortcut;
    // Listening on the way down sees the keys that an editor keeps to itself.
    addEventListener("keydown", (event) => this.#onKey(event), { capture: true });
    addEventListener("mousedown", () => this.#reset(), { capture: true });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    const savesComment = key === "Enter" && (event.ctrlKey || event.metaKey);
    if (savesComment || key === "Escape") {
      this.#reset();
    } else if (isTextField(event.target)) {
      this.#previous = "";
    } else if (key === "Enter" && !(event.target instanceof HTMLButtonElement)) {
      // With no button to press, Enter after a letter ends a line.
      if (this.#previous !== "") this.isProse = true;
    } else if (isCharacter(event)) {
      if (this.#readsAsProse(key)) this.isProse = true;
      this.#previous = key;
    }
  }

  /** @param {string} key */
  #readsAsProse(key) {
    // A space on its own scrolls the page, but after a letter it ends a word.
    if (key === " ") return this.#previous.trim() !== "";
    // Capitals that are all shortcuts can still spell "QA" or "JAR".
    const continuesCapitals = isCapital(this.#previous) && isCapital(key);
    const extendsSelection = "JK".includes(this.#previous) && "JK".includes(key);
    return !this.isShortcut(key) || (continuesCapitals && !extendsSelection);
  }

  #reset() {
    this.isProse = false;
    this.#previous = "";
  }
}

/** @param {EventTarget | null} target */
export function isTextField(target) {
  return target instanceof Element && target.matches("textarea, input:not([type=checkbox])");
}

/**
 * Whether the key types a character, as opposed to being a named key or the browser's shortcut.
 * @param {KeyboardEvent} event
 */
export function isCharacter(event) {
  // Many layouts need Alt or AltGr for brackets, so those count only with a letter or a digit.
  const usesAlt = event.altKey && /^\w$/.test(event.key);
  const isChord = event.metaKey || (event.ctrlKey && !event.altKey) || usesAlt;
  return !isChord && [...event.key].length === 1;
}

/** @param {string} key */
function isCapital(key) {
  return /^[A-Z]$/.test(key);
}
