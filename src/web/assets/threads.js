// Puts each comment and finding where it belongs: under its line, or above its file or all files.

/** @import { Cursor } from "./cursor.js" */
/** @import { Draft } from "./draft.js" */
/** @import { FileView } from "./file.js" */
/** @import { Anchor, Comment, Direction, Finding, Line, Review } from "./types.js" */
import { undoNotice } from "./card.js";
import { CommentCard } from "./comment-card.js";
import { h } from "./dom.js";
import { effectiveWording } from "./draft.js";
import { fileNamed } from "./file.js";
import { linesOf } from "./finding.js";
import {
  FindingCard,
  isClosed,
  isStanding,
  LiveFindingCard,
  PendingFindingCard,
} from "./finding-card.js";
import { isBelowTop, isInView } from "./viewport.js";

const CARD_OF_MODE = { decide: PendingFindingCard, respond: LiveFindingCard, read: FindingCard };

export class Threads {
  /** Cards about the change as a whole. */
  general = h("div", "thread");
  onChange = () => {};
  /** @type {(id: string, text: string) => void} */
  onReply = () => {};
  /** @type {Map<Comment, CommentCard>} */
  #cards = new Map();
  /** @type {HTMLElement[]} */
  #placed = [];
  /** @type {HTMLElement | undefined} */
  #answered;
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
    this.findings = review.findings;
  }

  /** Draws every card afresh from the draft, after any drawing that is still under way. */
  draw() {
    this.#drawing = this.#drawing.then(() => this.#drawAll());
    return this.#drawing;
  }

  /** The card of the comment that was being written last. */
  lastEditor() {
    const comment = this.draft.data.comments.findLast(({ editing }) => editing);
    return comment && this.#cards.get(comment);
  }

  /** Goes to the thread that the reviewer has just answered, if there is one. */
  showAnswer() {
    this.#answered?.focus({ preventScroll: true });
    this.#answered?.scrollIntoView({ block: "center" });
  }

  /**
   * Opens an editor.
   * @param {Anchor | null} anchor
   */
  async start(anchor, isSuggestion = false) {
    if (!anchor || this.review.mode !== "decide") return;
    this.#removeEmptyEditors();
    const file = this.#fileOf(anchor);
    file?.setFolded(false);
    const lines = await this.#revealLines(anchor);
    const code = file?.diff.may_quote ? replaceableCode(anchor, lines) : null;
    const comment = { ...anchor, code, saved: null, editing: { text: "", replacement: null } };
    this.draft.data.comments.push(comment);
    const card = this.#addComment(comment, lines);
    if (isSuggestion) card.suggest();
    card.focus();
  }

  /** @param {Direction} direction */
  focusNext(direction) {
    const all = [...document.querySelectorAll("article")];
    const cards = all.filter((card) => !card.closest(".folded, .shut"));
    const current = cards.findIndex((card) => card.contains(document.activeElement));
    let position = current + direction;
    if (current < 0 || !isInView(cards[current])) {
      const firstBelow = Math.max(cards.findIndex(isBelowTop), 0);
      position = direction > 0 ? firstBelow : firstBelow - 1;
    }
    const card = cards.at(position % cards.length);
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: "center" });
  }

  /**
   * Where each comment and each open finding is.
   * @returns {Anchor[]}
   */
  standing() {
    const findings = this.findings.filter((finding) => isStanding(finding, this.draft));
    return [...findings.map((finding) => this.#anchorOf(finding)), ...this.draft.comments()];
  }

  async #drawAll() {
    for (const element of this.#placed) element.remove();
    this.#placed = [];
    this.#cards.clear();
    for (const finding of this.findings) await this.#addFinding(finding);
    for (const comment of [...this.draft.data.comments]) {
      const lines = await this.#revealLines(comment);
      if (!this.#cards.has(comment)) this.#addComment(comment, lines);
    }
  }

  #removeEmptyEditors() {
    for (const comment of this.draft.data.comments) {
      if (!comment.saved && !effectiveWording(comment)) this.#remove(comment);
    }
  }

  /** @param {Finding} finding */
  async #addFinding(finding) {
    const anchor = this.#anchorOf(finding);
    const lines = await this.#revealLines(anchor);
    const Card = CARD_OF_MODE[this.review.mode];
    const card = new Card(finding, lines.length > 0, this.draft, {
      onChange: () => this.#changed(),
      onReply: (id, text) => this.onReply(id, text),
    });
    card.draw();
    if (card.hasNews) this.#answered = card.element;
    this.#put(card.element, anchor, lines, !isClosed(finding) || card.hasNews);
  }

  /**
   * @param {Comment} comment
   * @param {Line[]} lines
   */
  #addComment(comment, lines) {
    const card = new CommentCard(comment, {
      preview: (wording) => this.draft.preview(comment, wording),
      onChange: () => this.#changed(),
      onRemove: (hadText) => {
        if (hadText) this.#offerUndo(comment, lines);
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
    const notice = undoNotice(comment.saved ? "Comment deleted." : "Comment discarded.", () => {
      this.draft.data.comments.push(comment);
      this.#addComment(comment, lines).focus();
      this.#changed();
    });
    this.#cards.get(comment)?.element.after(notice);
    this.#placed.push(notice);
    notice.querySelector("button")?.focus();
  }

  /** @param {Comment} comment */
  #remove(comment) {
    this.draft.remove(comment);
    this.#cards.get(comment)?.element.remove();
    this.#cards.delete(comment);
  }

  /**
   * @param {HTMLElement} card
   * @param {Anchor} anchor
   * @param {Line[]} lines
   */
  #put(card, anchor, lines, isOpen = true) {
    const file = this.#fileOf(anchor);
    const lastLine = lines.at(-1);
    if (!file) this.general.append(card);
    else if (lastLine) file.threadUnder(lastLine).append(card);
    else file.thread.append(card);
    // A file that starts folded must not hide an open thread, unless it is marked as viewed.
    if (file && isOpen && !this.draft.data.viewed.includes(file.index)) file.setFolded(false);
    this.#placed.push(card);
    card.addEventListener("focusin", () => this.cursor.choose(file, lines));
  }

  /** @param {Anchor} anchor */
  async #revealLines(anchor) {
    const file = this.#fileOf(anchor);
    if (!file || !anchor.lines) return [];
    return file.revealLines(anchor.oldSide ? "old" : "new", anchor.lines);
  }

  /**
   * @param {Finding} finding
   * @returns {Anchor}
   */
  #anchorOf(finding) {
    const file = finding.file ? fileNamed(this.files, finding.file) : undefined;
    const lines = finding.has_lines ? linesOf(finding) : null;
    return { file: file?.index ?? null, lines, oldSide: finding.old_side };
  }

  /**
   * @param {Anchor} anchor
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

/**
 * Code can be suggested only for new lines, and only if all of them are known.
 * @param {Anchor} anchor
 * @param {Line[]} lines
 */
function replaceableCode(anchor, lines) {
  if (!anchor.lines || anchor.oldSide) return null;
  const [first, last] = anchor.lines;
  if (lines.length !== last - first + 1) return null;
  return lines.map((line) => line.text).join("\n");
}
