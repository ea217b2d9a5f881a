// The life of the tab: show a review, wait for the next, show that.

/** @import { DraftData, News, Review } from "./types.js" */
import { button, fill, h, icon } from "./dom.js";
import { Draft } from "./draft.js";
import { findReview, keepTabThroughReloads, Link, pause } from "./link.js";
import { Page } from "./page.js";

const OUTCOMES = /** @type {const} */ ({
  go: ["check", "Approved"],
  "no-go": ["comment", "Changes requested"],
  closed: ["cross", "Closed without a decision"],
  ended: ["check", "This review has ended"],
});

/** @typedef {keyof typeof OUTCOMES} Outcome */

/**
 * Comments written after their process died, by subject.
 * @type {Map<string, DraftData>}
 */
const unsent = new Map();

/** @type {Page | undefined} */
let page;

async function run() {
  // Browsers do not put a tab to sleep while it holds a lock.
  navigator.locks?.request(crypto.randomUUID(), () => new Promise(() => {}));
  let link = new Link(location.pathname);
  for (;;) {
    try {
      await attend(link);
    } catch (error) {
      if (!page) return showMessage("warning", "The review cannot be shown", /** @type {Error} */ (error).message);
    }
    await pause();
    if (!page) return;
    page.setConnected(false);
    link = await findReview(page.review.tab_secret);
  }
}

/**
 * Shows the review behind `link` until its process goes away.
 * @param {Link} link
 */
async function attend(link) {
  /** @type {News | undefined} */
  let latest;
  let isShown = false;
  const held = link.hold((news) => {
    latest = news;
    if (isShown) page?.hear(news);
  });
  const shown = page?.link.base === link.base ? page : await open(link);
  isShown = true;
  shown.setConnected(true);
  if (latest) shown.hear(latest);
  if ((await held) === "ended") await shown.end();
}

/** @param {Link} link */
async function open(link) {
  /** @type {[Review, DraftData | null]} */
  const [review, stored] = await Promise.all([link.get("review"), link.get("draft")]);
  const previous = page;
  history.replaceState(null, "", link.base);
  if (previous && previous.review.version !== review.version) location.reload();
  if (previous?.draft.isUnsent && !previous.isDecided) unsent.set(previous.review.subject, previous.draft.data);
  previous?.dispose();
  if (review.has_fixed_port) keepTabThroughReloads();

  const rescued = review.read_only ? undefined : unsent.get(review.subject);
  const draft = new Draft(link, rescued ?? stored);
  page = new Page(review, link, draft, showOutcome);
  page.show(previous !== undefined);
  if (rescued && unsent.delete(review.subject)) draft.save();
  setTab(`● ${review.title}`, "#1f883d");
  if (previous && document.hidden && window.Notification?.permission === "granted") {
    new Notification("A review is waiting", { body: review.title, tag: "review" }).onclick = () => focus();
  }
  return page;
}

/** @param {Outcome} outcome */
function showOutcome(outcome) {
  const [symbol, heading] = OUTCOMES[outcome];
  const box = showMessage(symbol, heading, "The next review opens in this tab. You can also close it.");
  box.classList.add(outcome);
  if (window.Notification?.permission === "default") {
    const offer = button("", () => Notification.requestPermission().then(() => offer.remove()), "Notify me of reviews");
    box.append(offer);
  }
}

/**
 * @param {import("./dom.js").Icon} symbol
 * @param {string} heading
 * @param {string} text
 */
function showMessage(symbol, heading, text) {
  const box = h("main", "message", h("div", "seal", icon(symbol)), h("h1", "", heading), h("p", "", text));
  fill(document.body, box);
  setTab(heading, "#818b98");
  return box;
}

/**
 * @param {string} title
 * @param {string} colour
 */
function setTab(title, colour) {
  document.title = `${title} · pi-review`;
  const picture = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4"
    fill="${colour}"/><path d="M3.5 5h9M6 5v7M10 5v7" stroke="#fff" stroke-width="1.7" stroke-linecap="round"/></svg>`;
  document.querySelector("link[rel=icon]")?.setAttribute("href", `data:image/svg+xml,${encodeURIComponent(picture)}`);
}

run();
