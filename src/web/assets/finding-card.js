// The cards of findings, one kind for each thing that the person can do with them.

/** @import { Draft } from "./draft.js" */
/** @import { Finding, FindingResponse } from "./types.js" */
import { card, textBox } from "./card.js";
import { button, fill, h } from "./dom.js";
import { findingBody, findingHeader } from "./finding.js";

/**
 * @typedef {object} FindingListener
 * @property {() => void} onChange
 * @property {(id: string, text: string) => void} onReply
 */

/** A finding that can only be read. */
export class FindingCard {
  element = card("finding");

  /**
   * @param {Finding} finding
   * @param {boolean} isAtItsLines
   * @param {Draft} draft
   * @param {FindingListener} listener
   */
  constructor(finding, isAtItsLines, draft, listener) {
    this.finding = finding;
    this.isAtItsLines = isAtItsLines;
    this.draft = draft;
    this.listener = listener;
  }

  draw() {
    this.show(this.finding, []);
  }

  /**
   * @param {Finding} finding
   * @param {HTMLElement[]} buttons
   */
  show(finding, buttons) {
    const header = findingHeader(finding, this.isAtItsLines);
    header.append(h("div", "tools", ...buttons));
    fill(this.element, header, ...findingBody(finding, this.isAtItsLines));
    this.element.classList.toggle("dismissed", finding.state === "dismissed");
  }

  /** Shows and saves a change that the person made. */
  update() {
    this.draw();
    const field = this.element.querySelector("input, textarea");
    (field instanceof HTMLElement ? field : this.element).focus();
    this.listener.onChange();
  }
}

/** A finding in a review that awaits a verdict. What is done with it goes out with the verdict. */
export class PendingFindingCard extends FindingCard {
  /** Pressing Keep by mistake must not cost the reason that was typed. */
  #lastReason = "";

  draw() {
    const { finding } = this;
    const isOpen = isStanding(finding, this.draft);
    const wasDismissedEarlier = finding.state === "dismissed";
    let label = "Dismiss";
    if (!isOpen) label = wasDismissedEarlier ? "Reopen" : "Keep";

    /** @type {Finding} */
    const shown = isOpen
      ? { ...finding, state: "open", dismissal: null }
      : { ...finding, state: "dismissed" };
    this.show(shown, [button("quiet", () => this.#setOpen(!isOpen), label)]);
    if (!isOpen && !wasDismissedEarlier) this.element.append(this.#reasonBox());
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    const { id, state } = this.finding;
    const { data } = this.draft;
    if (state === "dismissed") {
      data.reopened = data.reopened.filter((other) => other !== id);
      if (isOpen) data.reopened.push(id);
    } else if (isOpen) {
      this.#lastReason = data.dismissed[id];
      delete data.dismissed[id];
    } else {
      data.dismissed[id] = this.#lastReason;
    }
    this.update();
  }

  #reasonBox() {
    const input = h("input", "");
    input.value = this.draft.data.dismissed[this.finding.id];
    input.placeholder = "Why? (optional)";
    input.ariaLabel = "Reason";
    input.oninput = () => {
      this.draft.data.dismissed[this.finding.id] = input.value;
      this.listener.onChange();
    };
    input.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) this.element.focus();
    };
    return input;
  }
}

/** A finding of the branch's ledger. A dismissal or a reply takes effect as soon as it is sent. */
export class LedgerFindingCard extends FindingCard {
  /** What a cancelled editor held. It is offered again when the editor is reopened. */
  #lastText = "";
  #isSending = false;

  draw() {
    const { finding } = this;
    this.#forgetDeliveredReply();
    const response = this.draft.data.responses[finding.id];
    if (finding.state === "dismissed") {
      const reopen = button("quiet", () => this.#send({ action: "reopen" }), "Reopen");
      this.show(finding, [reopen]);
    } else if (response) {
      this.show(finding, []);
      this.element.append(...this.#editor(response));
    } else {
      const reply = button("quiet", () => this.#start("reply"), "Reply");
      const dismiss = button("quiet", () => this.#start("dismiss"), "Dismiss");
      this.show(finding, finding.author === "model" ? [reply, dismiss] : [dismiss]);
    }
  }

  /** A reply stays in the draft until the reviewer has heard it, since that can fail. */
  #forgetDeliveredReply() {
    const { id, replies } = this.finding;
    const { responses } = this.draft.data;
    const response = responses[id];
    if (response?.action !== "reply") return;
    if (replies.at(-1)?.text.endsWith(`: ${response.text.trim()}`)) delete responses[id];
  }

  /** @param {FindingResponse} response */
  #submit(response) {
    if (response.action === "reply") this.listener.onReply(this.finding.id, response.text);
    else this.#send(response);
  }

  /** @param {FindingResponse["action"]} action */
  #start(action) {
    this.draft.data.responses[this.finding.id] = { action, text: this.#lastText };
    this.update();
  }

  /** @param {string} textToKeep */
  #closeEditor(textToKeep) {
    this.#lastText = textToKeep;
    delete this.draft.data.responses[this.finding.id];
    this.update();
  }

  /** @param {FindingResponse} response */
  #editor(response) {
    const isReply = response.action === "reply";
    const submit = button("primary", () => this.#submit(response), isReply ? "Reply" : "Dismiss");
    submit.disabled = response.text.trim() === "";
    const box = textBox({
      label: isReply ? "Reply" : "Reason",
      value: response.text,
      onInput: (value) => {
        response.text = value;
        submit.disabled = value.trim() === "";
        this.listener.onChange();
      },
      onSubmit: () => submit.click(),
      onEscape: () => this.element.focus(),
    });
    box.placeholder = isReply ? "The reviewer reads this, and decides again" : "Why is it wrong?";
    const cancel = button("", () => this.#closeEditor(response.text), "Cancel");
    return [box, h("footer", "", h("div", "tools", cancel, submit))];
  }

  /** @param {FindingResponse | { action: "reopen" }} response */
  async #send(response) {
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      const answer = await this.draft.link.send("POST", `findings/${this.finding.id}`, response);
      Object.assign(this.finding, await answer.json());
      this.#closeEditor("");
    } catch (error) {
      this.draw();
      const alert = h("div", "alert", `Not saved. ${/** @type {Error} */ (error).message}`);
      alert.role = "alert";
      this.element.append(alert);
    }
    this.#isSending = false;
  }
}

/**
 * Whether a finding is open, counting what the draft does to it.
 * @param {Finding} finding
 * @param {Draft} draft
 */
export function isStanding({ id, state }, { data }) {
  if (state === "dismissed") return data.reopened.includes(id);
  return state === "open" && !(id in data.dismissed);
}
