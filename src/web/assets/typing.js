// Tells shortcuts from prose. People type sentences at the page with no editor open, and those must
// do nothing, although most words begin with a shortcut.
//
// A key that is no shortcut shows that the keys before it were prose too. So a key that only moves
// acts at once and is taken back, and any other letter waits to see whether a word follows.

/** How long a letter waits for the rest of its word. */
const WAIT_MS = 350;
/** Keys that are further apart than this are not one run. */
const RUN_MS = 1000;

export class ProseDetector {
  /** The keys since the last click, Tab or Escape are words. No pause ends that: people think. */
  isProse = false;
  /** The latest key came straight after a small letter, or at any time after a capital. */
  followsLetter = false;
  /** The latest key came after a pause. */
  startsRun = true;
  #previous = "";
  #previousTime = 0;
  /** @type {{ key: string, action: () => unknown, timer: number } | null} */
  #waiting = null;

  /** @param {(key: string) => boolean} isShortcut */
  constructor(isShortcut) {
    this.isShortcut = isShortcut;
    // Listening on the way down sees the keys that an editor keeps to itself.
    addEventListener("keydown", (event) => this.#onKey(event), { capture: true });
    addEventListener("mousedown", () => this.#reset(), { capture: true });
  }

  /**
   * Carries out a key's action once it is clear that the key begins no word.
   * @param {string} key
   * @param {() => unknown} action
   */
  unlessWordFollows(key, action) {
    this.#waiting = { key, action, timer: setTimeout(() => this.#release(), WAIT_MS) };
  }

  /** Drops the key that is waiting. */
  forget() {
    clearTimeout(this.#waiting?.timer);
    this.#waiting = null;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    const isChord = event.ctrlKey || event.metaKey;
    if (key === "Escape" || key === "Tab" || (key === "Enter" && isChord)) {
      this.#reset();
    } else if (isTextField(event.target)) {
      this.#previous = "";
    } else if (isCharacter(event)) {
      this.#onCharacter(event);
    } else if (key === "Backspace" || (key === "Enter" && !isControl(event.target))) {
      // With nothing to press, these keys after a letter end or mend a line.
      if (this.#previous !== "") this.#markProse();
    } else if (key !== "Shift") {
      this.#release();
    }
  }

  /** @param {KeyboardEvent} event */
  #onCharacter({ key, timeStamp }) {
    this.startsRun = this.#previous === "" || timeStamp - this.#previousTime > RUN_MS;
    this.followsLetter = (!this.startsRun && isLetter(this.#previous)) || isCapital(this.#previous);
    if (this.#waiting && continuesWord(this.#waiting.key, key)) this.#markProse();
    const wasWaiting = this.#release();
    // The action may have opened an editor, and then this key is the first one typed in it.
    if (!wasWaiting && this.#readsAsProse(key)) this.#markProse();
    this.#previous = key;
    this.#previousTime = timeStamp;
  }

  /** @param {string} key */
  #readsAsProse(key) {
    // A space on its own scrolls the page, but after a letter it ends a word.
    if (key === " ") return this.followsLetter;
    return !this.isShortcut(key);
  }

  /** Gives whether a key was waiting. */
  #release() {
    const action = this.#waiting?.action;
    this.forget();
    action?.();
    return action !== undefined;
  }

  #markProse() {
    this.isProse = true;
    this.forget();
  }

  #reset() {
    this.#release();
    this.isProse = false;
    this.#previous = "";
  }
}

/**
 * No word has a capital after its first, small letter. A key that is pressed again is meant again.
 * @param {string} first
 * @param {string} second
 */
function continuesWord(first, second) {
  const isOddCapital = /\p{Ll}/u.test(first) && isCapital(second);
  return second !== first && !isOddCapital && !"[].,?".includes(second);
}

/** @param {string} key */
function isCapital(key) {
  return /^\p{Lu}$/u.test(key);
}

/** @param {string} key */
export function isLetter(key) {
  return /^\p{L}$/u.test(key);
}

/** @param {EventTarget | null} target */
export function isControl(target) {
  return target instanceof Element && target.matches("button, summary, input[type=checkbox]");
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
