// What the person has written so far. Every change is sent to the process, which keeps it on disk.

/** @import { Link } from "./link.js" */
/** @import { Comment, DraftData, Finding, News, Wording } from "./types.js" */

const THIS_TAB = crypto.randomUUID();

export class Draft {
  /** The process has not confirmed the latest change. */
  isUnsent = false;
  /** @type {(failure: Error | null) => void} */
  onSaved = () => {};
  #isSending = false;
  #edits = 0;
  #revision = 0;

  /**
   * @param {Link} link
   * @param {DraftData | null} data
   */
  constructor(link, data) {
    this.link = link;
    this.data = complete(data);
  }

  /** One request at a time, so that an older draft cannot overtake a newer one. */
  async save() {
    this.isUnsent = true;
    this.#edits += 1;
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      while (this.isUnsent) {
        const sent = this.#edits;
        await this.link.send("PUT", `draft/${THIS_TAB}`, this.data);
        this.isUnsent = this.#edits !== sent;
      }
      this.onSaved(null);
    } catch (error) {
      this.onSaved(/** @type {Error} */ (error));
    } finally {
      this.#isSending = false;
    }
  }

  saveOnLeaving() {
    if (this.isUnsent) this.link.send("PUT", `draft/${THIS_TAB}`, this.data, true).catch(() => {});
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
    const data = complete(await this.link.get("draft"));
    const isOvertaken = this.isUnsent || edits !== this.#edits || draftRevision !== this.#revision;
    if (isOvertaken || JSON.stringify(data) === JSON.stringify(this.data)) return false;
    this.data = data;
    return true;
  }

  /** Comments as they would be sent. Text in an open editor counts, so that none is lost. */
  comments() {
    return this.data.comments.flatMap((comment) => {
      const wording = meaning(comment, comment.editing) ?? comment.saved;
      return wording ? [{ file: comment.file, lines: comment.lines, oldSide: comment.oldSide, ...wording }] : [];
    });
  }

  /**
   * The reasons for dismissed findings, by position.
   * @param {Finding[]} findings
   */
  dismissals(findings) {
    const reasons = findings.map((finding, index) => [index, this.data.dismissed[findingKey(finding, index)]]);
    return Object.fromEntries(reasons.filter(([, reason]) => reason !== undefined));
  }

  /** @param {Comment} comment */
  remove(comment) {
    this.data.comments = this.data.comments.filter((other) => other !== comment);
  }
}

/**
 * What an editor's content amounts to. Code that was left as it is suggests nothing.
 * @param {Comment} comment
 * @param {Wording | null} wording
 * @returns {Wording | null}
 */
export function meaning({ code }, wording) {
  if (!wording) return null;
  const replacement = wording.replacement === code ? null : wording.replacement;
  return wording.text.trim() === "" && replacement === null ? null : { text: wording.text, replacement };
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
export function findingKey(finding, index) {
  return finding.id || `#${index}`;
}

/**
 * @param {DraftData | null} data
 * @returns {DraftData}
 */
function complete(data) {
  return { comments: [], dismissed: {}, viewed: [], ...data };
}
