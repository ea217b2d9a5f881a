// What is in view, and how to keep the reader's position across a new layout or a reload.

/** @import { FileView } from "./file.js" */
/** @import { Row } from "./rows.js" */
/** @import { Side } from "./types.js" */

/**
 * @typedef {object} ReadingPosition
 * @property {number} file
 * @property {{ side: Side, number: number } | null} line null where the file shows no lines
 * @property {number} top how far below the window's top that line or file stands
 */

const FILE_HEADER_PIXELS = 44;
const LINES_IN_A_WINDOW = 100;

function bottomOfBar() {
  return document.querySelector(".bar")?.getBoundingClientRect().bottom ?? 0;
}

/**
 * Whether any of the element reaches below the bar and the sticky header of a file.
 * @param {Element} element
 */
export function isBelowTop(element) {
  return element.getBoundingClientRect().bottom > bottomOfBar() + FILE_HEADER_PIXELS;
}

/** @param {Element} element */
export function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > bottomOfBar() && top < innerHeight;
}

/**
 * The block is tested first, so that rows far above are not built just to be measured.
 * @param {Row} row
 */
export function isRowBelowTop(row) {
  return isBelowTop(row.block.element) && isBelowTop(row.element);
}

/** @param {FileView[]} files */
export function topFile(files) {
  return files.find((file) => isBelowTop(file.element));
}

/**
 * Null at the very top of the page.
 * @param {FileView[]} files
 * @returns {ReadingPosition | null}
 */
export function readingPosition(files) {
  const file = topFile(files);
  if (!file || scrollY === 0) return null;
  const row = file.rows().find(isRowBelowTop);
  const { top } = (row ?? file).element.getBoundingClientRect();
  if (!row) return { file: file.index, line: null, top };
  const side = row.new ? "new" : "old";
  return { file: file.index, line: { side, number: row.line[side] }, top };
}

/**
 * @param {FileView[]} files
 * @param {ReadingPosition} position
 */
export async function returnTo(files, position) {
  const file = files[position.file];
  if (!file) return;
  let { element } = file;
  if (position.line) {
    const { side, number } = position.line;
    file.setFolded(false);
    const wasHidden = file.linesIn(side, [number, number]).length === 0;
    const [line] = await file.revealLines(side, [number, number]);
    // After a reload, context that was opened is hidden again. A window's worth of it comes back.
    if (wasHidden) await file.revealLines(side, [number, number + LINES_IN_A_WINDOW]);
    element = line?.row?.element ?? element;
  }
  // Blocks out of view have only an estimated height, so the first scroll gets them laid out.
  element.scrollIntoView();
  scrollBy(0, element.getBoundingClientRect().top - position.top);
}

/**
 * The history entry outlives a reload. It gets only numbers, because whoever serves this port next
 * could read it.
 * @param {FileView[]} files
 */
export function rememberPosition(files) {
  history.replaceState({ position: readingPosition(files) }, "");
}

/** @type {ReadingPosition | null} */
export const positionBeforeReload = history.state?.position ?? null;

// The browser would restore the scroll position before the diff is there to scroll.
history.scrollRestoration = "manual";
