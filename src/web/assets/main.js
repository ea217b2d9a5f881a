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
  done: ["check", "Done"],
  ended: ["check", "This review has ended"],
});

/** @typedef {keyof typeof OUTCOMES} Outcome */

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
      if (!page)
        return showMessage(
          "warning",
          "The review cannot be shown",
          /** @type {Error} */ (error).message,
        );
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
  const previous = page;
  /** @type {Review} */
  const review = await link.get("review");
  // The same change comes back with its editor open, so nobody has to stop writing for it.
  if (review.subject !== previous?.review.subject) await previous?.whenFree();
  if (previous && !previous.isDecided) await previous.draft.handOver(link);
  /** @type {DraftData} */
  const stored = await link.get("draft");
  history.replaceState(null, "", link.base);
  if (previous && previous.review.version !== review.version) location.reload();
  previous?.dispose();
  if (review.has_fixed_port) keepTabThroughReloads();

  // Keys may have arrived while the draft was being fetched.
  const isNewer = previous?.draft.isUnsent && !previous.isDecided;
  const keepsDraft = isNewer && previous.review.subject === review.subject;
  const draft = new Draft(link, keepsDraft ? previous.draft.data : stored);
  if (keepsDraft) draft.save();
  page = new Page(review, link, draft, showOutcome);
  page.show(previous !== undefined);
  setTab(`● ${review.title}`, "#1f883d");
  if (previous && document.hidden && window.Notification?.permission === "granted") {
    new Notification("A review is waiting", { body: review.title, tag: "review" }).onclick = () =>
      focus();
  }
  return page;
}

/** @param {Outcome} outcome */
function showOutcome(outcome) {
  const [symbol, heading] = OUTCOMES[outcome];
  const box = showMessage(
    symbol,
    heading,
    "The next review opens in this tab. You can also close it.",
  );
  box.classList.add(outcome);
  if (window.Notification?.permission === "default") {
    const offer = button(
      "",
      () => Notification.requestPermission().then(() => offer.remove()),
      "Notify me of reviews",
    );
    box.append(offer);
  }
}

/**
 * @param {import("./dom.js").Icon} symbol
 * @param {string} heading
 * @param {string} text
 */
function showMessage(symbol, heading, text) {
  const box = h(
    "main",
    "message",
    h("div", "seal", icon(symbol)),
    h("h1", "", heading),
    h("p", "", text),
  );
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
  document
    .querySelector("link[rel=icon]")
    ?.setAttribute("href", `data:image/svg+xml,${encodeURIComponent(picture)}`);
}

run();
