// What the person has written so far. Every change is sent to the process, which keeps it on disk.

/** @import { Link } from "./link.js" */
/** @import { Comment, DraftData, News, Preview, Wording } from "./types.js" */

const THIS_TAB = crypto.randomUUID();

export class Draft {
  /** The process has not confirmed the latest change. */
  isUnsent = false;
  /**
   * Why the last attempt to save failed, if it did.
   * @type {Error | null}
   */
  failure = null;
  onSaveEnded = () => {};
  #isSending = false;
  #edits = 0;
  #revision = 0;

  /**
   * @param {Link} link
   * @param {DraftData} data
   */
  constructor(link, data) {
    this.link = link;
    this.data = data;
  }

  /** Sends one request at a time, so that an older draft cannot overtake a newer one. */
  async save() {
    this.isUnsent = true;
    this.#edits += 1;
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      await this.#sendUntilCurrent(this.link, `draft/${THIS_TAB}`);
      this.failure = null;
    } catch (error) {
      this.failure = /** @type {Error} */ (error);
    }
    this.#isSending = false;
    this.onSaveEnded();
  }

  saveOnLeaving() {
    if (!this.isUnsent) return;
    // The tab is going, so there is nobody to tell of a failure.
    this.link.send("PUT", `draft/${THIS_TAB}`, this.data, true).catch(() => {});
  }

  /**
   * Has the next review's process store what was written after this review's process ended.
   * @param {Link} link
   */
  handOver(link) {
    return this.#sendUntilCurrent(link, "earlier-draft");
  }

  /**
   * Takes over what another tab wrote, and says whether that changed anything.
   * @param {News} news
   */
  async follow({ draftRevision, draftAuthor }) {
    const isNew = draftRevision > this.#revision && draftAuthor !== THIS_TAB;
    this.#revision = draftRevision;
    if (!isNew) return false;
    const edits = this.#edits;
    const data = await this.link.get("draft");
    const isOutdated = this.isUnsent || edits !== this.#edits || draftRevision !== this.#revision;
    if (isOutdated || JSON.stringify(data) === JSON.stringify(this.data)) return false;
    this.data = data;
    return true;
  }

  /** The comments as they would be sent. An open editor counts as it stands, even when blank. */
  comments() {
    const comments = [];
    for (const comment of this.data.comments) {
      const wording = effectiveWording(comment);
      const { file, lines, oldSide } = comment;
      if (wording) comments.push({ file, lines, oldSide, ...wording });
    }
    return comments;
  }

  /**
   * Asks the process what it would make of a comment, since only it can mask credentials.
   * @param {Comment} comment
   * @param {Wording} wording
   * @returns {Promise<Preview>}
   */
  async preview({ file, lines, oldSide }, wording) {
    const answer = await this.link.send("POST", "preview", { file, lines, oldSide, ...wording });
    return answer.json();
  }

  /** @param {Comment} comment */
  remove(comment) {
    this.data.comments = this.data.comments.filter((other) => other !== comment);
  }

  /**
   * @param {Link} link
   * @param {string} path
   */
  async #sendUntilCurrent(link, path) {
    while (this.isUnsent) {
      const sent = this.#edits;
      await link.send("PUT", path, this.data);
      this.isUnsent = this.#edits !== sent;
    }
  }
}

/**
 * What a comment says at present, or null if nothing. Code that was left as it is suggests nothing.
 * @param {Comment} comment
 * @returns {Wording | null}
 */
export function effectiveWording({ code, saved, editing }) {
  if (!editing) return saved;
  const replacement = editing.replacement === code ? null : editing.replacement;
  if (editing.text.trim() === "" && replacement === null) return null;
  return { text: editing.text, replacement };
}
