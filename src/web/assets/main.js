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
  replied: ["spark", "The reviewer is reading your reply"],
  done: ["check", "Done"],
  ended: ["check", "This review has ended"],
});

/** @typedef {keyof typeof OUTCOMES} Outcome */

const WAITING_COLOUR = "#1f883d";
const IDLE_COLOUR = "#818b98";

/** @type {Page | undefined} */
let page;

async function run() {
  // Browsers do not put a tab to sleep while it holds a lock.
  navigator.locks?.request(crypto.randomUUID(), () => new Promise(() => {}));
  let link = new Link(location.pathname);
  for (;;) {
    try {
      await showUntilGone(link);
    } catch (error) {
      // With an earlier review on the screen, the tab simply waits for the next.
      if (!page) {
        showMessage("warning", "The review cannot be shown", /** @type {Error} */ (error).message);
      }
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
async function showUntilGone(link) {
  /** @type {News | undefined} */
  let latestNews;
  /** @type {Page | undefined} */
  let shown;
  const held = link.hold((news) => {
    latestNews = news;
    shown?.hear(news);
  });
  const isReconnection = page !== undefined && page.link.base === link.base;
  shown = isReconnection ? page : await replacePage(link, held);
  if (!shown) return;
  shown.setConnected(true);
  if (latestNews) shown.hear(latestNews);
  const ending = await held;
  if (ending === "ended") await shown.end();
  if (ending === "released") shown.release();
}

/**
 * Gives nothing if the review went away while the person was still writing on the last one.
 * @param {Link} link
 * @param {Promise<unknown>} held ends with the review's process
 */
async function replacePage(link, held) {
  const previous = page;
  /** @type {Review} */
  const review = await link.get("review");
  // The same change comes back with its editor open, so nobody has to stop writing for it.
  if (previous && previous.review.subject !== review.subject) {
    const isGone = await Promise.race([
      previous.whenFree().then(() => false),
      held.then(() => true),
    ]);
    if (isGone) return undefined;
  }
  const draft = await loadDraft(link, review, previous);

  history.replaceState(null, "", link.base);
  if (previous && previous.review.version !== review.version) location.reload();
  previous?.dispose();
  if (review.has_fixed_port) keepTabThroughReloads();
  page = new Page(review, link, draft, showOutcome);
  page.show(previous !== undefined);
  setTab(`● ${fullTitle(review)}`, WAITING_COLOUR);
  if (previous) notifyIfHidden(review);
  return page;
}

/**
 * Also saves what was written on the previous page after its process had died.
 * @param {Link} link
 * @param {Review} review
 * @param {Page | undefined} previous
 */
async function loadDraft(link, review, previous) {
  const undecided = previous?.isDecided ? undefined : previous;
  await undecided?.draft.handOver(link);
  /** @type {DraftData} */
  const stored = await link.get("draft");
  // Keys may have arrived while the draft was being fetched.
  if (undecided?.draft.isUnsent && undecided.review.subject === review.subject) {
    const draft = new Draft(link, undecided.draft.data);
    draft.save();
    return draft;
  }
  return new Draft(link, stored);
}

/** @param {Review} review */
function fullTitle({ title, context }) {
  return context ? `${title} · ${context}` : title;
}

/** @param {Review} review */
function notifyIfHidden(review) {
  if (!document.hidden || window.Notification?.permission !== "granted") return;
  const options = { body: fullTitle(review), tag: "review" };
  const notification = new Notification("A review is waiting", options);
  notification.onclick = () => focus();
}

/** @param {Outcome} outcome */
function showOutcome(outcome) {
  const [symbol, heading] = OUTCOMES[outcome];
  const text = "The next review opens in this tab. You can also close it.";
  const box = showMessage(symbol, heading, text);
  box.classList.add(outcome);
  if (window.Notification?.permission === "default") box.append(notificationOffer());
}

function notificationOffer() {
  const offer = button("", askAndRemove, "Notify me of reviews");
  async function askAndRemove() {
    await Notification.requestPermission();
    offer.remove();
  }
  return offer;
}

/**
 * @param {import("./dom.js").Icon} symbol
 * @param {string} heading
 * @param {string} text
 */
function showMessage(symbol, heading, text) {
  const seal = h("div", "seal", icon(symbol));
  const box = h("main", "message", seal, h("h1", "", heading), h("p", "", text));
  fill(document.body, box);
  setTab(heading, IDLE_COLOUR);
  return box;
}

/**
 * @param {string} title
 * @param {string} colour
 */
function setTab(title, colour) {
  document.title = `${title} · pi-review`;
  const picture = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">
    <rect width="16" height="16" rx="4" fill="${colour}"/>
    <path d="M3.5 5h9M6 5v7M10 5v7" stroke="#fff" stroke-width="1.7" stroke-linecap="round"/>
    </svg>`;
  const favicon = document.querySelector("link[rel=icon]");
  favicon?.setAttribute("href", `data:image/svg+xml,${encodeURIComponent(picture)}`);
}

run();
