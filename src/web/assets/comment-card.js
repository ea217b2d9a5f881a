// The card of one of the person's comments, and its editor. Whatever throws typed text away here
// can be undone.

/** @import { Comment, Preview, Wording } from "./types.js" */
import { avatar, card, textBox, undoNotice } from "./card.js";
import { suggestion } from "./code.js";
import { button, describeLines, fill, h, icon } from "./dom.js";
import { effectiveWording } from "./draft.js";
import { paragraph, prose } from "./markdown.js";

/**
 * @typedef {object} CommentListener
 * @property {(wording: Wording) => Promise<Preview>} preview
 * @property {() => void} onChange
 * @property {(hadText: boolean) => void} onRemove
 */

export class CommentCard {
  element = card("comment");
  /**
   * Suggested code that was dropped. Suggesting again brings it back.
   * @type {string | null}
   */
  #droppedCode = null;
  /** The comment as it would be sent. Under an editor it shows only if that would surprise. */
  #preview = h("div", "preview");
  #isPreviewing = false;

  /**
   * @param {Comment} comment
   * @param {CommentListener} listener
   */
  constructor(comment, listener) {
    this.comment = comment;
    this.listener = listener;
    this.#draw();
  }

  /** Puts the caret at the end of the last text box, without scrolling. */
  takeFocus() {
    const box = [...this.element.querySelectorAll("textarea")].at(-1);
    (box ?? this.element).focus({ preventScroll: true });
    box?.setSelectionRange(box.value.length, box.value.length);
  }

  focus() {
    this.takeFocus();
    this.element.scrollIntoView({ block: "nearest" });
  }

  suggest() {
    const { editing, code } = this.comment;
    if (editing) this.#edit({ ...editing, replacement: this.#droppedCode ?? code });
  }

  /** @param {Wording} editing */
  #dropCode(editing) {
    const wasEdited = editing.replacement !== this.comment.code;
    this.#droppedCode = editing.replacement;
    this.#edit({ ...editing, replacement: null });
    if (wasEdited) this.element.append(undoNotice("Code dropped.", () => this.suggest()));
  }

  /** @param {Wording} editing */
  #cancel(editing) {
    const hadNewText = this.#hasNewText();
    if (!this.comment.saved) {
      this.listener.onRemove(hadNewText);
      return;
    }
    this.#edit(null);
    if (hadNewText) this.element.append(undoNotice("Edit discarded.", () => this.#edit(editing)));
  }

  /** Saving a comment that was blanked deletes it. */
  #save() {
    const wording = effectiveWording(this.comment);
    if (wording) {
      this.comment.saved = wording;
      this.#edit(null);
    } else if (this.comment.saved) {
      this.comment.editing = null;
      this.listener.onRemove(true);
    }
  }

  /**
   * Escape closes the editor only if that loses nothing.
   * @param {Wording} editing
   */
  #leave(editing) {
    if (this.#hasNewText()) this.element.focus();
    else this.#cancel(editing);
  }

  #hasNewText() {
    const wording = effectiveWording(this.comment);
    const { saved } = this.comment;
    return wording?.text !== saved?.text || wording?.replacement !== saved?.replacement;
  }

  /** @param {Wording | null} editing null closes the editor */
  #edit(editing) {
    this.comment.editing = editing;
    this.#draw();
    this.focus();
    this.listener.onChange();
  }

  #draw() {
    const { editing, saved } = this.comment;
    const label = h("span", "muted", describeAnchor(this.comment));
    const header = h("header", "", avatar("person"), h("b", "", "You"), label);
    this.#showPreview(effectiveWording(this.comment), []);
    this.#updatePreview();
    if (editing) {
      fill(this.element, header, ...this.#editor(editing));
      return;
    }
    if (!saved) return;
    const edit = button("quiet", () => this.#edit({ ...saved }), "Edit");
    const remove = button("quiet", () => this.listener.onRemove(true), "Delete");
    header.append(h("div", "tools", edit, remove));
    fill(this.element, header, this.#preview);
  }

  /** Sends one request at a time, until the answer is for what the comment now says. */
  async #updatePreview() {
    const wording = effectiveWording(this.comment);
    if (!wording) this.#showPreview(null, []);
    if (!wording || this.#isPreviewing) return;
    this.#isPreviewing = true;
    // With the process gone nothing is sent, and the bar says so.
    const preview = await this.listener.preview(wording).catch(() => null);
    this.#isPreviewing = false;
    const isCurrent = JSON.stringify(wording) === JSON.stringify(effectiveWording(this.comment));
    if (!isCurrent) this.#updatePreview();
    else if (preview) this.#showPreview(preview, preview.remarks);
  }

  /**
   * @param {Wording | null} wording
   * @param {string[]} remarks
   */
  #showPreview(wording, remarks) {
    const { editing, code } = this.comment;
    fill(this.#preview);
    if (!wording || (editing && remarks.length === 0)) return;
    const text = wording.text.trim();
    fill(
      this.#preview,
      editing && h("div", "muted", "This is sent as:"),
      text && prose(text),
      wording.replacement !== null && suggestion(code, wording.replacement),
      ...remarks.map((remark) => h("div", "notice", icon("warning"), paragraph(remark))),
    );
  }

  /** @param {Wording} editing */
  #editor(editing) {
    const submit = button("primary", () => this.#save(), "");
    this.#updateSubmit(submit);
    const text = this.#textBox(editing, "text", submit);
    text.placeholder = "Leave a comment";
    /** @type {HTMLElement[]} */
    const parts = [text];

    const footer = h("footer", "");
    if (editing.replacement !== null) {
      const code = this.#textBox(editing, "replacement", submit);
      code.spellcheck = false;
      parts.push(h("div", "excerpt", h("div", "caption", "Replace the lines with"), code));
      footer.append(button("quiet", () => this.#dropCode(editing), icon("cross"), "Drop the code"));
    } else if (this.comment.code !== null) {
      footer.append(button("quiet", () => this.suggest(), icon("suggest"), "Suggest code"));
    }
    const cancel = button("", () => this.#cancel(editing), "Cancel");
    footer.append(h("div", "tools", cancel, submit));
    return [...parts, footer, this.#preview];
  }

  /**
   * @param {Wording} editing
   * @param {keyof Wording} field
   * @param {HTMLButtonElement} submit
   */
  #textBox(editing, field, submit) {
    const box = textBox({
      label: field === "text" ? "Comment" : "Suggested code",
      value: editing[field] ?? "",
      onInput: (value) => {
        editing[field] = value;
        this.#updateSubmit(submit);
        this.#updatePreview();
        this.listener.onChange();
      },
      onSubmit: () => this.#save(),
      onEscape: () => this.#leave(editing),
    });
    box.className = field;
    return box;
  }

  /** @param {HTMLButtonElement} submit */
  #updateSubmit(submit) {
    const isBlank = effectiveWording(this.comment) === null;
    submit.textContent = this.comment.saved ? "Save" : "Add comment";
    submit.disabled = isBlank && !this.comment.saved;
  }
}

/** @param {Comment} comment */
function describeAnchor({ file, lines, oldSide }) {
  if (lines) return `on ${describeLines(lines, oldSide)}`;
  return file === null ? "on the whole change" : "on this file";
}
