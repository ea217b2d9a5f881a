// One review on the screen: puts the parts together and carries out what the person asks.

/** @import { Draft } from "./draft.js" */
/** @import { Link } from "./link.js" */
/** @import { Outcome } from "./main.js" */
/** @import { Decision, Direction, News, Review } from "./types.js" */
import { Bar } from "./bar.js";
import { Cursor } from "./cursor.js";
import { button, fill, h, iconButton } from "./dom.js";
import { FileView, fileNamed } from "./file.js";
import { Keyboard } from "./keys.js";
import { notice, overview } from "./overview.js";
import { PreferenceStore } from "./preferences.js";
import { Sidebar } from "./sidebar.js";
import { Threads } from "./threads.js";
import { isTextField } from "./typing.js";
import { positionBeforeReload, readingPosition, rememberPosition, returnTo } from "./viewport.js";

/** A second click that was meant for the last review must not decide the one that replaces it. */
const SETTLING_MS = 600;
const SCROLL_REST_MS = 100;

const DISCONNECTED = "This review is no longer waiting for you.";
const SAVED_SO_FAR = "What you wrote so far comes back when the change is reviewed again.";
const NOT_SAVED =
  "What you have written since is not saved. Keep this tab open, and the next review saves it.";
const RELEASED =
  "The agent gate was switched off, so the agent went on without this review. Nothing written here was sent.";
const CARRIED_OVER =
  "Your draft was begun on an earlier version of this change. Check that it still applies.";

const narrow = matchMedia("(width < 900px)");

export class Page {
  isDecided = false;
  isSplit = false;
  #isOver = false;
  #isSettled = true;
  #isConnected = true;
  #isReleased = false;
  /**
   * Leads on to the review that waits for the person to stop writing.
   * @type {HTMLElement | null}
   */
  #nextButton = null;
  /** @type {Promise<void> | undefined} */
  #deciding;
  #listening = new AbortController();
  #scrollTimer = 0;
  /** @type {HTMLInputElement[]} */
  #viewedBoxes = [];

  /**
   * @param {Review} review
   * @param {Link} link
   * @param {Draft} draft
   * @param {(outcome: Outcome) => void} onOver
   */
  constructor(review, link, draft, onOver) {
    this.review = review;
    this.link = link;
    this.draft = draft;
    this.onOver = onOver;
    this.preferences = new PreferenceStore(link, review.preferences);
    this.files = review.files.map((diff, index) => new FileView(diff, index, link));
    this.cursor = new Cursor(this.files);
    this.threads = new Threads(review, draft, this.cursor);
    /** @type {Keyboard} */
    this.keyboard = new Keyboard(this);
    /** @type {Bar} */
    this.bar = new Bar(this);
    this.sidebar = new Sidebar(this.files, (file, line) => {
      if (narrow.matches) this.toggleSidebar(false);
      this.cursor.moveToFile(file);
      if (line) this.cursor.moveToLine(file, file.diff.status === "deleted" ? "old" : "new", line);
    });
    const carried = draft.data.carried && notice(CARRIED_OVER);
    this.main = h("main", "", carried, ...overview(review), this.threads.general);
    for (const file of this.files) {
      this.main.append(file.element);
      file.onFollow = (path, side, line) =>
        this.cursor.moveToLine(fileNamed(this.files, path), side, line);
      if (review.mode === "decide") this.#addTools(file);
    }
  }

  /** @param {boolean} replacesAnother */
  async show(replacesAnother) {
    this.preferences.applyTheme();
    this.#layOut();
    this.#fitSidebar();
    const columns = h("div", "columns", this.sidebar.element, this.main);
    columns.classList.toggle("writable", this.review.mode === "decide");
    fill(document.body, this.bar.element, columns);
    if (replacesAnother) {
      scrollTo(0, 0);
      this.#settle();
    }
    this.files[0]?.rows()[0]?.block.build();
    this.#listen();

    await this.#drawDraft();
    if (positionBeforeReload && !replacesAnother) {
      await returnTo(this.files, positionBeforeReload);
      this.threads.lastEditor()?.takeFocus();
    } else {
      this.threads.showAnswer();
      this.threads.lastEditor()?.focus();
    }
  }

  dispose() {
    this.#listening.abort();
    this.keyboard.dispose();
    clearTimeout(this.#scrollTimer);
    for (const file of this.files) file.dispose();
  }

  /** @param {boolean} isConnected */
  setConnected(isConnected) {
    this.#isConnected = isConnected;
    this.#nextButton = null;
    this.#showState();
    if (isConnected && this.draft.isUnsent) this.draft.save();
  }

  /** The agent no longer waits, and no other review of this change will come. */
  release() {
    this.#isReleased = true;
    this.setConnected(false);
  }

  /** Resolves when the page may be replaced: at once, or on a click if the person is writing. */
  async whenFree() {
    const field = document.activeElement;
    if (this.#isOver || !isTextField(field) || !this.main.contains(field)) return;
    const { promise, resolve } = Promise.withResolvers();
    this.#nextButton = button("", () => resolve(undefined), "Show the next review");
    this.#showState();
    await promise;
  }

  /** @param {News} news */
  async hear(news) {
    this.bar.showQueue(news.waiting);
    const hasChanged = await this.draft.follow(news).catch(() => false);
    if (hasChanged) this.#drawDraft();
  }

  /** @param {Decision} decision */
  decide(decision) {
    const { dismissed, reopened, resolved } = this.draft.data;
    const comments = this.draft.comments();
    this.#conclude("decision", { decision, comments, dismissed, reopened, resolved }, decision);
  }

  close() {
    this.#conclude("close", {}, this.review.mode === "decide" ? "closed" : "done");
  }

  /** The process says that the review is over, perhaps before it replies to our own decision. */
  async end() {
    await this.#deciding;
    this.#finish("ended");
  }

  /** @param {boolean} isSuggestion */
  commentAtCursor(isSuggestion) {
    const anchor = this.cursor.anchor();
    if (anchor) this.threads.start(anchor, isSuggestion);
    else if (this.review.mode === "decide") this.bar.showHint("Choose a line first, with j or n.");
  }

  /** @param {FileView | undefined} file none for the whole change */
  commentOn(file) {
    this.threads.start({ file: file?.index ?? null, lines: null, oldSide: false });
  }

  showMoreContext() {
    const { row } = this.cursor;
    row?.file.revealAround(row);
  }

  /** @param {Direction} direction */
  stepFile(direction) {
    const current = this.cursor.file?.index ?? 0;
    this.cursor.moveToFile(this.files[current + direction]);
  }

  findFile() {
    this.toggleSidebar(true);
    this.sidebar.filter.focus();
    this.sidebar.filter.select();
  }

  /** @param {FileView | undefined} file */
  toggleViewed(file) {
    if (!file) return;
    const { data } = this.draft;
    const wasViewed = data.viewed.includes(file.index);
    data.viewed = data.viewed.filter((index) => index !== file.index);
    if (!wasViewed) data.viewed.push(file.index);
    file.setFolded(!wasViewed);
    this.cursor.choose(file);
    if (this.review.mode !== "read") this.draft.save();
    this.#showCounts();
  }

  /** @param {boolean} [isShown] */
  toggleSidebar(isShown = Boolean(this.sidebar.element.hidden)) {
    this.sidebar.element.hidden = !isShown;
    this.sidebar.scrollToCurrent();
  }

  /** @param {"split" | "unified"} view */
  setView(view) {
    this.preferences.set({ view });
    this.#layOutInPlace();
  }

  /**
   * Sends a request that ends the review.
   * @param {string} path
   * @param {unknown} body
   * @param {Outcome} outcome
   */
  #conclude(path, body, outcome) {
    if (this.#deciding) return;
    this.#deciding = this.link.send("POST", path, body).then(
      () => this.#finish(outcome),
      (error) => {
        this.#deciding = undefined;
        this.#showState();
        this.bar.showAlert(`Nothing was sent. ${error.message}`);
      },
    );
    this.#showState();
  }

  #listen() {
    const { signal } = this.#listening;
    addEventListener("keydown", (event) => this.keyboard.handle(event), { signal });
    addEventListener("scroll", () => this.#onScroll(), { signal, passive: true });
    addEventListener("beforeunload", (event) => this.#onLeaving(event), { signal });
    addEventListener("pagehide", () => this.draft.saveOnLeaving(), { signal });
    narrow.addEventListener("change", () => this.#onWidthChanged(), { signal });
    this.cursor.followPointer(this.main, () => this.threads.start(this.cursor.anchor()));
    this.cursor.onChange = () => this.sidebar.setCurrent(this.cursor.file);
    this.threads.onChange = () => this.#showCounts();
    this.threads.onReply = (id, text) => this.#conclude(`findings/${id}/reply`, text, "replied");
    this.draft.onSaveEnded = () => this.#showState();
    this.sidebar.setCurrent(this.files[0]);

    // The stylesheet needs the bar's height to stick things below it.
    const observer = new ResizeObserver(() => {
      document.documentElement.style.setProperty("--bar", `${this.bar.element.offsetHeight}px`);
    });
    observer.observe(this.bar.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  #onScroll() {
    this.sidebar.setCurrent(this.cursor.file);
    clearTimeout(this.#scrollTimer);
    this.#scrollTimer = setTimeout(() => rememberPosition(this.files), SCROLL_REST_MS);
  }

  /** @param {BeforeUnloadEvent} event */
  #onLeaving(event) {
    rememberPosition(this.files);
    // Preventing the default makes the browser ask before it closes the tab.
    if (this.#hasUnsavedText()) event.preventDefault();
  }

  #onWidthChanged() {
    this.#fitSidebar();
    this.#layOutInPlace();
  }

  #hasUnsavedText() {
    return this.draft.isUnsent && (!this.#isConnected || this.draft.failure !== null);
  }

  #showState() {
    this.bar.enable(this.#isConnected && this.#isSettled && !this.#deciding);
    this.bar.showAlert(this.#alertText(), this.#nextButton);
  }

  #alertText() {
    if (this.review.mode === "read") return "";
    if (this.#nextButton) return `${DISCONNECTED} Another one is.`;
    if (this.#isReleased) return RELEASED;
    if (!this.#isConnected) {
      return `${DISCONNECTED} ${this.#hasUnsavedText() ? NOT_SAVED : SAVED_SO_FAR}`;
    }
    const { failure } = this.draft;
    return failure ? `Your comments are not saved yet. ${failure.message}` : "";
  }

  #settle() {
    this.#isSettled = false;
    this.#showState();
    setTimeout(() => {
      this.#isSettled = true;
      this.#showState();
    }, SETTLING_MS);
  }

  /** @param {FileView} file */
  #addTools(file) {
    const box = h("input", "");
    box.type = "checkbox";
    box.ariaLabel = "Viewed";
    box.onchange = () => this.toggleViewed(file);
    this.#viewedBoxes.push(box);
    const comment = iconButton("comment", "Comment on this file", () => this.commentOn(file));
    file.tools.append(comment, h("label", "viewed", box, h("span", "", "Viewed")));
  }

  #drawDraft() {
    for (const index of this.draft.data.viewed) this.files[index]?.setFolded(true);
    this.#showCounts();
    return this.threads.draw();
  }

  #showCounts() {
    const { viewed } = this.draft.data;
    const standing = this.threads.standing();
    this.bar.showCount(standing.length);
    this.bar.showViewed(viewed);
    this.sidebar.update(standing, viewed);
    for (const [index, box] of this.#viewedBoxes.entries()) box.checked = viewed.includes(index);
  }

  #fitSidebar() {
    this.toggleSidebar(this.files.length > 1 && !narrow.matches);
  }

  #layOut() {
    this.isSplit = this.preferences.values.view !== "unified" && !narrow.matches;
    for (const file of this.files) file.draw(this.isSplit);
    this.bar.showView(this.isSplit);
  }

  /** Keeps the top line where it is. */
  #layOutInPlace() {
    const position = readingPosition(this.files);
    this.#layOut();
    this.cursor.draw();
    if (position) returnTo(this.files, position);
  }

  /** @param {Outcome} outcome */
  #finish(outcome) {
    if (this.#isOver) return;
    this.#isOver = true;
    this.isDecided = ["go", "no-go", "ended"].includes(outcome);
    this.dispose();
    this.onOver(outcome);
  }
}
