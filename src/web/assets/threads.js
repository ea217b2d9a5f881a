// Puts each comment and finding where it belongs: under its line, atop its file, or atop the change.

/** @import { Cursor } from "./cursor.js" */
/** @import { Draft } from "./draft.js" */
/** @import { FileView } from "./file.js" */
/** @import { Comment, Finding, Line, Place, Review } from "./types.js" */
import { CommentCard, findingCard } from "./cards.js";
import { topOfView } from "./cursor.js";
import { button, h } from "./dom.js";
import { findingKey, meaning } from "./draft.js";

export class Threads {
  /** Cards about the change as a whole. */
  general = h("div", "thread");
  onChange = () => {};
  /** @type {Map<Comment, CommentCard>} */
  #cards = new Map();
  /** @type {HTMLElement[]} */
  #placed = [];
  #drawing = Promise.resolve();

  /**
   * @param {Review} review
   * @param {Draft} draft
   * @param {Cursor} cursor
   */
  constructor(review, draft, cursor) {
    this.review = review;
    this.draft = draft;
    this.cursor = cursor;
    this.files = cursor.files;
    this.findings = review.verdict?.findings ?? [];
  }

  /** Draws every card afresh from the draft. */
  draw() {
    this.#drawing = this.#drawing.then(async () => {
      for (const element of this.#placed.splice(0)) element.remove();
      this.#cards.clear();
      for (const [index, finding] of this.findings.entries()) await this.#addFinding(finding, index);
      for (const comment of [...this.draft.data.comments]) {
        const lines = await this.#bringOut(comment);
        if (!this.#cards.has(comment)) this.#addComment(comment, lines);
      }
    });
    return this.#drawing;
  }

  /** Puts the caret back in the comment that was being written. */
  resume() {
    const comment = this.draft.data.comments.findLast(({ editing }) => editing);
    if (comment) this.#cards.get(comment)?.focus();
  }

  /**
   * Opens an editor.
   * @param {Place | null} place
   */
  start(place, suggesting = false) {
    if (!place || this.review.read_only) return;
    // An editor in which nothing was written gives way to the new one.
    for (const other of this.draft.data.comments)
      if (!other.saved && !meaning(other, other.editing)) this.#remove(other);
    const file = this.#fileOf(place);
    file?.setFolded(false);
    const lines = file && place.lines ? file.linesIn(place.oldSide ? "old" : "new", place.lines) : [];
    const canSuggest = lines.length > 0 && !place.oldSide;
    const code = canSuggest ? lines.map((line) => line.text).join("\n") : null;
    const comment = { ...place, code, saved: null, editing: { text: "", replacement: null } };
    this.draft.data.comments.push(comment);
    const card = this.#addComment(comment, lines);
    if (suggesting) card.suggest();
    card.focus();
  }

  /** @param {1 | -1} direction */
  focusNext(direction) {
    const cards = [...document.querySelectorAll("article.card")].filter((card) => !card.closest(".folded"));
    const current = cards.findIndex((card) => card.contains(document.activeElement));
    const below = cards.findIndex((card) => card.getBoundingClientRect().bottom > topOfView());
    const at = current < 0 ? Math.max(below, 0) + Math.min(direction, 0) : current + direction;
    const card = /** @type {HTMLElement | undefined} */ (cards.at(at % cards.length));
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: "center" });
  }

  /** The file of each comment and of each finding that stands; null for those on the whole change. */
  standing() {
    const dismissed = this.draft.dismissals(this.findings);
    const findings = this.findings.filter((finding, index) => finding.dismissed === null && !(index in dismissed));
    return [...findings.map((finding) => this.#placeOf(finding)), ...this.draft.comments()].map(({ file }) => file);
  }

  /**
   * @param {Finding} finding
   * @param {number} index
   */
  async #addFinding(finding, index) {
    const place = this.#placeOf(finding);
    const lines = await this.#bringOut(place);
    const key = findingKey(finding, index);
    const ruling = {
      reason: () => this.draft.data.dismissed[key],
      setReason: (/** @type {string | undefined} */ reason) => {
        if (reason === undefined) delete this.draft.data.dismissed[key];
        else this.draft.data.dismissed[key] = reason;
        this.#changed();
      },
    };
    const options = { isAtItsLine: lines.length > 0, ruling: this.review.read_only ? undefined : ruling };
    this.#put(findingCard(finding, options), place, lines);
  }

  /**
   * @param {Comment} comment
   * @param {Line[]} lines
   */
  #addComment(comment, lines) {
    const card = new CommentCard(comment, {
      label: describe(comment),
      onChange: () => this.#changed(),
      onRemove: () => {
        if (comment.saved) this.#offerUndo(comment, lines);
        this.#remove(comment);
        this.#changed();
      },
    });
    this.#cards.set(comment, card);
    this.#put(card.element, comment, lines);
    return card;
  }

  /**
   * @param {Comment} comment
   * @param {Line[]} lines
   */
  #offerUndo(comment, lines) {
    const undo = () => {
      notice.remove();
      this.draft.data.comments.push(comment);
      this.#addComment(comment, lines).focus();
      this.#changed();
    };
    const action = button("quiet", undo, "Undo");
    const notice = h("div", "undo", "Comment deleted.", action);
    this.#cards.get(comment)?.element.after(notice);
    this.#placed.push(notice);
    action.focus();
    setTimeout(() => notice.remove(), 8000);
  }

  /** @param {Comment} comment */
  #remove(comment) {
    this.draft.remove(comment);
    this.#cards.get(comment)?.element.remove();
    this.#cards.delete(comment);
  }

  /**
   * @param {HTMLElement} card
   * @param {Place} place
   * @param {Line[]} lines
   */
  #put(card, place, lines) {
    const [file, last] = [this.#fileOf(place), lines.at(-1)];
    (file && last ? file.threadUnder(last) : (file?.thread ?? this.general)).append(card);
    this.#placed.push(card);
    card.addEventListener("focusin", () => this.cursor.selectLines(lines));
  }

  /** @param {Place} place */
  async #bringOut(place) {
    const file = this.#fileOf(place);
    return file && place.lines ? file.bringOut(place.oldSide ? "old" : "new", place.lines) : [];
  }

  /**
   * @param {Finding} finding
   * @returns {Place}
   */
  #placeOf({ file, line, end_line, old_side }) {
    const index = this.review.files.findIndex(({ path }) => path === file);
    const lines = line ? /** @type {[number, number]} */ ([line, Math.max(line, end_line ?? 0)]) : null;
    return { file: index < 0 ? null : index, lines, oldSide: old_side };
  }

  /**
   * @param {Place} place
   * @returns {FileView | undefined}
   */
  #fileOf({ file }) {
    return file === null ? undefined : this.files[file];
  }

  #changed() {
    this.draft.save();
    this.onChange();
  }
}

/** @param {Place} place */
function describe({ file, lines, oldSide }) {
  if (!lines) return file === null ? "on the whole change" : "on this file";
  const [first, last] = lines;
  return `on ${oldSide ? "old " : ""}${first === last ? `line ${first}` : `lines ${first}–${last}`}`;
}
