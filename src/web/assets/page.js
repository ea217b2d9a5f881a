// One review on the screen: puts the parts together and carries out what the person asks.

/** @import { Draft } from "./draft.js" */
/** @import { Link } from "./link.js" */
/** @import { Outcome } from "./main.js" */
/** @import { Decision, News, Preferences, Review } from "./types.js" */
import { Bar } from "./bar.js";
import { Cursor, isBelowTop, topOfView } from "./cursor.js";
import { fill, h, iconButton } from "./dom.js";
import { FileView } from "./file.js";
import { handleKey } from "./keys.js";
import { overview } from "./overview.js";
import { Sidebar } from "./sidebar.js";
import { Threads } from "./threads.js";

/** A second click that was meant for the last review must not decide the one that replaces it. */
const SETTLING_MS = 600;
const LOST = "This review is no longer waiting for you. Your comments come back if the same change is reviewed again.";

const narrow = matchMedia("(width < 900px)");

export class Page {
  isDecided = false;
  isSplit = false;
  #isOver = false;
  #isConnected = true;
  #isSettled = true;
  /** @type {Promise<void> | undefined} */
  #deciding;
  #listening = new AbortController();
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
    /** @type {Preferences} */
    this.preferences = review.preferences ?? {};
    this.files = review.files.map((diff, index) => new FileView(diff, index, link));
    this.cursor = new Cursor(this.files);
    this.threads = new Threads(review, draft, this.cursor);
    /** @type {Bar} */
    this.bar = new Bar(this);
    this.sidebar = new Sidebar(this.files, (file) => {
      if (narrow.matches) this.toggleSidebar(false);
      this.cursor.moveToFile(file);
      this.cursor.scrollTo("nearest");
    });
    this.main = h("main", "", ...overview(review), this.threads.general, ...this.files.map((file) => file.element));
    if (!review.read_only) for (const file of this.files) this.#addTools(file);
  }

  /** @param {boolean} replacesAnother */
  show(replacesAnother) {
    this.#applyTheme();
    this.#layOut();
    this.toggleSidebar(this.files.length > 1 && !narrow.matches);
    const columns = h("div", this.review.read_only ? "columns" : "columns writable", this.sidebar.element, this.main);
    fill(document.body, this.bar.element, columns);
    if (replacesAnother) {
      scrollTo(0, 0);
      this.#isSettled = false;
      setTimeout(() => {
        this.#isSettled = true;
        this.#enable();
      }, SETTLING_MS);
    }
    this.files[0]?.stretches().flat()[0]?.block.build();
    this.#drawDraft().then(() => this.threads.resume());
    this.#listen();
  }

  dispose() {
    this.#listening.abort();
    for (const file of this.files) file.dispose();
  }

  /** @param {boolean} isConnected */
  setConnected(isConnected) {
    this.#isConnected = isConnected;
    this.bar.showAlert(isConnected || this.review.read_only ? "" : LOST);
    this.#enable();
    if (isConnected && this.draft.isUnsent) this.draft.save();
  }

  /** @param {News} news */
  async hear(news) {
    this.bar.showQueue(news.waiting);
    if (await this.draft.follow(news).catch(() => false)) this.#drawDraft();
  }

  /** @param {Decision | "closed"} decision */
  decide(decision) {
    const dismissed = this.draft.dismissals(this.threads.findings);
    const sending =
      decision === "closed"
        ? this.link.send("POST", "close", {})
        : this.link.send("POST", "decision", { decision, comments: this.draft.comments(), dismissed });
    this.#deciding = sending.then(
      () => this.#finish(decision),
      (error) => {
        this.#deciding = undefined;
        this.#enable();
        this.bar.showAlert(`Nothing was sent. ${error.message}`);
      },
    );
    this.#enable();
  }

  /** The process says that the review is over, perhaps before its reply to our own decision arrives. */
  async end() {
    await this.#deciding;
    this.#finish("ended");
  }

  /** @param {boolean} suggesting */
  commentAtCursor(suggesting) {
    if (!this.cursor.row) this.cursor.moveToChange(1);
    this.threads.start(this.cursor.place(), suggesting);
  }

  /** @param {FileView | undefined} file none for the whole change */
  commentOn(file) {
    this.threads.start({ file: file?.index ?? null, lines: null, oldSide: false });
  }

  /** @param {1 | -1} direction */
  stepFile(direction) {
    this.cursor.moveToFile(this.files[(this.cursor.file?.index ?? 0) + direction]);
  }

  findFile() {
    this.toggleSidebar(true);
    this.sidebar.filter.focus();
    this.sidebar.filter.select();
  }

  /** @param {FileView | undefined} file */
  toggleViewed(file) {
    if (!file) return;
    const isViewed = !this.draft.data.viewed.includes(file.index);
    const others = this.draft.data.viewed.filter((index) => index !== file.index);
    this.draft.data.viewed = isViewed ? [...others, file.index] : others;
    file.setFolded(isViewed);
    if (!this.review.read_only) this.draft.save();
    this.#count();
  }

  /** @param {boolean} [isShown] */
  toggleSidebar(isShown = Boolean(this.sidebar.element.hidden)) {
    this.sidebar.element.hidden = !isShown;
  }

  /** @param {"split" | "unified"} view */
  setView(view) {
    this.#prefer({ view });
    this.#layOutInPlace();
  }

  toggleTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (this.preferences.theme ?? system) === "dark" ? "light" : "dark";
    // Back at the system's theme, the page follows the system again.
    this.#prefer({ theme: theme === system ? undefined : theme });
    this.#applyTheme();
  }

  #listen() {
    const { signal } = this.#listening;
    const point = () =>
      this.sidebar.point(this.files.find((file) => file.element.getBoundingClientRect().bottom > topOfView()));
    const adapt = () => {
      this.toggleSidebar(this.files.length > 1 && !narrow.matches);
      this.#layOutInPlace();
    };
    addEventListener("keydown", (event) => handleKey(this, event), { signal });
    addEventListener("scroll", point, { signal, passive: true });
    addEventListener("pagehide", () => this.draft.saveOnLeaving(), { signal });
    narrow.addEventListener("change", adapt, { signal });
    this.sidebar.point(this.files[0]);
    this.cursor.followPointer(this.main, () => this.threads.start(this.cursor.place()));
    this.threads.onChange = () => this.#count();
    this.draft.onSaved = (failure) => {
      if (this.#isConnected) this.bar.showAlert(failure ? `Your comments are not saved yet. ${failure.message}` : "");
    };

    const bar = new ResizeObserver(() => {
      document.documentElement.style.setProperty("--bar", `${this.bar.element.offsetHeight}px`);
    });
    bar.observe(this.bar.element);
    signal.addEventListener("abort", () => bar.disconnect());
  }

  /** @param {FileView} file */
  #addTools(file) {
    const box = Object.assign(h("input", ""), { type: "checkbox", onchange: () => this.toggleViewed(file) });
    this.#viewedBoxes.push(box);
    const comment = iconButton("comment", "Comment on this file", () => this.commentOn(file));
    file.tools.append(comment, h("label", "viewed", box, "Viewed"));
  }

  #drawDraft() {
    for (const file of this.files) if (this.draft.data.viewed.includes(file.index)) file.setFolded(true);
    this.#count();
    return this.threads.draw();
  }

  #count() {
    const standing = this.threads.standing();
    this.bar.showCount(standing.length);
    this.sidebar.update(standing, this.draft.data.viewed);
    for (const [index, box] of this.#viewedBoxes.entries()) box.checked = this.draft.data.viewed.includes(index);
  }

  #layOut() {
    this.isSplit = this.preferences.view !== "unified" && !narrow.matches;
    for (const file of this.files) file.draw(this.isSplit);
    this.bar.showView(this.isSplit);
  }

  /** Keeps the top line where it is. */
  #layOutInPlace() {
    const rows = scrollY > 0 ? this.files.flatMap((file) => (file.isFolded ? [] : file.stretches().flat())) : [];
    const top = rows.find(isBelowTop);
    const before = top?.element.getBoundingClientRect().top;
    this.#layOut();
    this.cursor.draw();
    const element = top?.line.row?.element;
    if (!element || before === undefined) return;
    element.scrollIntoView();
    scrollBy(0, element.getBoundingClientRect().top - before);
  }

  /** @param {Preferences} choice */
  #prefer(choice) {
    Object.assign(this.preferences, choice);
    // The choice holds for this review even if it cannot be kept.
    this.link.send("PUT", "preferences", this.preferences).catch(() => {});
  }

  #applyTheme() {
    document.documentElement.style.colorScheme = this.preferences.theme ?? "";
  }

  #enable() {
    this.bar.enable(this.#isConnected && this.#isSettled && !this.#deciding);
  }

  /** @param {Outcome} outcome */
  #finish(outcome) {
    if (this.#isOver) return;
    this.#isOver = true;
    this.isDecided = outcome !== "closed";
    this.dispose();
    this.onOver(outcome);
  }
}
