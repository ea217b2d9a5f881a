// The cards of threads, one kind for each thing that the person can do with them.

/** @import { Draft } from "./draft.js" */
/** @import { Finding, FindingResponse } from "./types.js" */
import { card, textBox } from "./card.js";
import { button, fill, h, iconButton } from "./dom.js";
import { findingBody, findingHeader } from "./finding.js";

/**
 * @typedef {object} FindingListener
 * @property {() => void} onChange
 * @property {(id: string, text: string) => void} onReply
 */

/** A thread that can only be read. */
export class FindingCard {
  element = card("finding");
  /** It has the reviewer's answer to a reply that was just sent. */
  hasNews = false;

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
    const { reopened, resolved } = draft.data;
    this.isFolded = isClosed(finding)
      ? !reopened.includes(finding.id)
      : resolved.includes(finding.id);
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
    const toggle = iconButton("chevron", "Fold or unfold this thread", () => this.#toggle());
    toggle.classList.add("toggle");
    header.append(h("div", "tools", ...buttons, toggle));
    header.onclick = ({ target }) => {
      const isOnButton = target instanceof Element && target.closest("button");
      if (this.isFolded && !isOnButton) this.#toggle();
    };
    fill(this.element, header, ...findingBody(finding, this.isAtItsLines));
    this.element.classList.toggle("closed", isClosed(finding));
    this.#showFold();
  }

  #toggle() {
    this.isFolded = !this.isFolded;
    this.#showFold();
  }

  #showFold() {
    this.element.classList.toggle("shut", this.isFolded);
    this.element.querySelector(".toggle")?.setAttribute("aria-expanded", String(!this.isFolded));
  }

  /** Shows and saves a change that the person made. */
  update(isFolded = false) {
    this.isFolded = isFolded;
    this.draw();
    const field = this.element.querySelector("input, textarea");
    (field instanceof HTMLElement ? field : this.element).focus();
    this.listener.onChange();
  }
}

/** A thread in a review that awaits a verdict. What is done with it goes out with the verdict. */
export class PendingFindingCard extends FindingCard {
  /** Pressing Keep by mistake must not cost the reason that was typed. */
  #lastReason = "";

  draw() {
    const { finding } = this;
    if (finding.state === "dismissed") this.#drawDismissed();
    else if (finding.state !== "open") this.show(finding, []);
    else if (finding.author === "person") this.#drawComment();
    else this.#drawFinding();
  }

  #drawDismissed() {
    const isOpen = isStanding(this.finding, this.draft);
    const toggle = () => this.#toggleIn("reopened", isOpen);
    const action = button("quiet", toggle, isOpen ? "Dismiss" : "Reopen");
    this.show({ ...this.finding, state: isOpen ? "open" : "dismissed" }, [action]);
  }

  #drawComment() {
    const isOpen = isStanding(this.finding, this.draft);
    const toggle = () => this.#toggleIn("resolved", isOpen);
    const action = button("quiet", toggle, isOpen ? "Resolve" : "Reopen");
    this.show({ ...this.finding, state: isOpen ? "open" : "resolved" }, [action]);
  }

  #drawFinding() {
    const isOpen = isStanding(this.finding, this.draft);
    const action = button("quiet", () => this.#setDismissed(isOpen), isOpen ? "Dismiss" : "Keep");
    this.show({ ...this.finding, state: isOpen ? "open" : "dismissed" }, [action]);
    if (!isOpen) this.element.append(this.#reasonBox());
  }

  /**
   * @param {"reopened" | "resolved"} list
   * @param {boolean} closes
   */
  #toggleIn(list, closes) {
    const { id } = this.finding;
    const ids = this.draft.data[list];
    this.draft.data[list] = ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id];
    this.update(closes);
  }

  /** @param {boolean} isDismissed */
  #setDismissed(isDismissed) {
    const { id } = this.finding;
    const { dismissed } = this.draft.data;
    if (isDismissed) {
      dismissed[id] = this.#lastReason;
    } else {
      this.#lastReason = dismissed[id];
      delete dismissed[id];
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

/** A thread in `status --web`. A dismissal or a reply takes effect as soon as it is sent. */
export class LiveFindingCard extends FindingCard {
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
    } else if (finding.state !== "open") {
      this.show(finding, []);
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
    const { id, statements } = this.finding;
    const { responses } = this.draft.data;
    const response = responses[id];
    if (response?.action !== "reply") return;
    const since = statements.slice(response.after ?? statements.length);
    if (!since.some(({ act }) => act === "replied")) return;
    delete responses[id];
    this.isFolded = false;
    this.hasNews = true;
    this.listener.onChange();
  }

  /** @param {FindingResponse} response */
  #submit(response) {
    if (response.action === "reply") this.listener.onReply(this.finding.id, response.text);
    else this.#send({ action: response.action, text: response.text });
  }

  /** @param {FindingResponse["action"]} action */
  #start(action) {
    const { id, statements } = this.finding;
    this.draft.data.responses[id] = { action, text: this.#lastText, after: statements.length };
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
  return state === "open" && !(id in data.dismissed) && !data.resolved.includes(id);
}

/** @param {Finding} finding */
export function isClosed({ state }) {
  return state !== "open" && state !== "note";
}
