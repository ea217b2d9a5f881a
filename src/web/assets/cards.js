// The boxes that hold a comment, its editor, or a finding.

/** @import { Comment, Finding, Wording } from "./types.js" */
import { button, fill, h, icon, prose, visible } from "./dom.js";
import { meaning } from "./draft.js";

const AUTHORS = { model: "AI reviewer", person: "Person", scanner: "Credential check" };

/**
 * @typedef {object} CommentContext
 * @property {string} label where the comment is
 * @property {() => void} onChange
 * @property {() => void} onRemove
 */

export class CommentCard {
  element = card("comment");

  /**
   * @param {Comment} comment
   * @param {CommentContext} context
   */
  constructor(comment, context) {
    this.comment = comment;
    this.context = context;
    this.#draw();
  }

  focus() {
    const box = [...this.element.querySelectorAll("textarea")].at(-1);
    (box ?? this.element).focus({ preventScroll: true });
    box?.setSelectionRange(box.value.length, box.value.length);
    this.element.scrollIntoView({ block: "nearest" });
  }

  suggest() {
    const { editing } = this.comment;
    if (editing) this.#set({ ...editing, replacement: editing.replacement === null ? this.comment.code : null });
  }

  /** @param {Wording | null} editing */
  #set(editing) {
    this.comment.editing = editing;
    if (!editing && !this.comment.saved) return this.context.onRemove();
    this.#draw();
    this.focus();
    this.context.onChange();
  }

  #draw() {
    const { editing, saved } = this.comment;
    const heading = [h("span", "avatar", icon("comment")), h("b", "", "You"), h("span", "muted", this.context.label)];
    if (editing) return fill(this.element, h("header", "", ...heading), ...this.#editor(editing));
    if (!saved) return;
    const edit = button("quiet", () => this.#set({ ...saved }), "Edit");
    const tools = h("div", "tools", edit, button("quiet", this.context.onRemove, "Delete"));
    fill(
      this.element,
      h("header", "", ...heading, tools),
      saved.text.trim() && prose(saved.text.trim()),
      saved.replacement !== null && suggestion(this.comment.code, saved.replacement),
    );
  }

  /** @param {Wording} editing */
  #editor(editing) {
    const confirm = () => {
      const wording = meaning(this.comment, editing);
      if (!wording) return;
      this.comment.saved = wording;
      this.#set(null);
    };
    const submit = button("primary", confirm, this.comment.saved ? "Save" : "Add comment");
    submit.disabled = !meaning(this.comment, editing);

    /**
     * @param {keyof Wording} field
     * @param {string} label
     */
    const box = (field, label) => {
      const area = Object.assign(h("textarea", field), { value: editing[field], ariaLabel: label });
      const fit = () => area.style.setProperty("--lines", String(area.value.split("\n").length));
      area.oninput = () => {
        editing[field] = area.value;
        submit.disabled = !meaning(this.comment, editing);
        fit();
        this.context.onChange();
      };
      area.onkeydown = (event) => {
        if (event.isComposing) return;
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) confirm();
        // Escape never throws words away.
        else if (event.key === "Escape" && !this.#hasNewWords(editing)) this.#set(null);
        else if (event.key === "Escape") this.element.focus();
        else return;
        event.preventDefault();
        event.stopPropagation();
      };
      fit();
      return area;
    };

    const isSuggesting = editing.replacement !== null;
    const toggle = button(
      "quiet",
      () => this.suggest(),
      icon("suggest"),
      isSuggesting ? "Drop the code" : "Suggest code",
    );
    const cancel = button("", () => this.#set(null), "Cancel");
    return [
      Object.assign(box("text", "Comment"), { placeholder: "Leave a comment" }),
      isSuggesting &&
        h(
          "div",
          "excerpt",
          h("div", "caption", "Replace the lines with"),
          Object.assign(box("replacement", "Suggested code"), { spellcheck: false }),
        ),
      h("footer", "", this.comment.code !== null && toggle, h("div", "tools", cancel, submit)),
    ];
  }

  /** @param {Wording} editing */
  #hasNewWords(editing) {
    return JSON.stringify(meaning(this.comment, editing)) !== JSON.stringify(this.comment.saved);
  }
}

/**
 * @typedef {object} Ruling lets the person dismiss a finding
 * @property {() => string | undefined} reason
 * @property {(reason: string | undefined) => void} setReason
 */

/**
 * @param {Finding} finding
 * @param {{ isAtItsLine: boolean, ruling?: Ruling }} options
 */
export function findingCard(finding, { isAtItsLine, ruling }) {
  const element = card("finding");
  const span = finding.line && finding.end_line && finding.end_line > finding.line ? `–${finding.end_line}` : "";
  const where = isAtItsLine
    ? `line${span && "s"} ${finding.line}${span}`
    : [finding.file, finding.line && `${finding.line}${span}`].filter(Boolean).join(":");

  const severity = finding.author !== "person" && h("span", `pill ${finding.severity}`, finding.severity);

  const draw = () => {
    const reason = finding.dismissed ?? ruling?.reason();
    const isDismissed = reason !== undefined;
    const canRule = ruling && finding.dismissed === null;
    const toggle = () => {
      ruling?.setReason(isDismissed ? undefined : "");
      draw();
      (element.querySelector("input") ?? element).focus();
    };
    element.classList.toggle("dismissed", isDismissed);
    const header = h(
      "header",
      "",
      h("span", `avatar ${finding.author}`, icon(finding.author === "person" ? "comment" : "spark")),
      h("b", "", AUTHORS[finding.author]),
      isDismissed ? h("span", "pill", "dismissed") : severity,
      h("span", "muted", visible(where)),
      canRule && h("div", "tools", button("quiet", toggle, isDismissed ? "Keep" : "Dismiss")),
    );
    fill(
      element,
      header,
      ...findingBody(finding, !isAtItsLine),
      isDismissed && (canRule ? reasonBox(reason, ruling, element) : h("p", "prose muted", visible(reason))),
    );
  };
  draw();
  return element;
}

/**
 * @param {Finding} finding
 * @param {boolean} needsQuote
 */
export function findingBody({ description, quote, replacement }, needsQuote) {
  return [
    needsQuote && replacement === null && quote && h("div", "excerpt", codeLines(quote, "same")),
    prose(description),
    replacement !== null && suggestion(quote, replacement),
  ];
}

/**
 * @param {string} reason
 * @param {Ruling} ruling
 * @param {HTMLElement} owner
 */
function reasonBox(reason, ruling, owner) {
  const input = Object.assign(h("input", ""), { value: reason, placeholder: "Why? (optional)", ariaLabel: "Reason" });
  input.oninput = () => ruling.setReason(input.value);
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) owner.focus();
  };
  return input;
}

/**
 * @param {string | null} before
 * @param {string} after
 */
function suggestion(before, after) {
  const caption = h("div", "caption", "Suggested change");
  return h("div", "excerpt", caption, before !== null && codeLines(before, "del"), after && codeLines(after, "add"));
}

/**
 * @param {string} text
 * @param {string} kind
 */
function codeLines(text, kind) {
  return h("div", "", ...text.split("\n").map((line) => h("div", `code ${kind}`, visible(line))));
}

/** @param {string} kind */
function card(kind) {
  return Object.assign(h("article", `card ${kind}`), { tabIndex: -1 });
}
