import assert from "node:assert/strict";
import { until } from "./harness.mjs";
import {
  button,
  CHANGE,
  comment,
  decide,
  fields,
  number,
  points,
  press,
  scenario,
  shows,
  typeAfter,
  write,
} from "./scenario.mjs";

const lines = (count, word) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`);
const added = (name, count) => ({ name, after: lines(count, name).join("") });
const RENAME = [
  { name: "former.txt", before: "kept\nas it was\n" },
  { name: "z/renamed.txt", after: "kept\nas it was\n" },
];

const currentEntry = (tab) => tab.locator(".entry[aria-current] .name");
const topOf = async (locator) => Math.round((await locator.boundingBox()).y);

/**
 * Presses PageDown and waits for the scroll to end. Chromium drops that key if it comes within a
 * frame or two of another scroll, so the page is first given time to draw.
 */
async function pageDown(tab) {
  await tab.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    window.hasRested = false;
    addEventListener("scrollend", () => Object.assign(window, { hasRested: true }), { once: true });
  });
  await press(tab, "PageDown");
  await until(() => tab.evaluate(() => window.hasRested));
}

async function openStaged(box, ...changes) {
  box.stage(...changes);
  const run = box.review(["--reviewer", "human"]);
  return { run, tab: await box.open(run) };
}

scenario("F and x act on the file that was chosen, or scrolled to since", async (box) => {
  const { run, tab } = await openStaged(box, added("a.txt", 90), added("b.txt", 90), ...RENAME);
  await typeAfter(tab, ["f"], "former");
  await shows(tab.locator(".entry .name"), ["renamed.txt"]);
  await press(tab, "Enter", "F");
  await write(tab, "On the rename.");
  await press(tab, "x");
  await shows(tab.locator(".folded h2"), ["former.txt → z/renamed.txt"]);

  await tab.getByRole("searchbox").fill("");
  await button(tab, "a.txt").click();
  await press(tab, "j");
  await tab.mouse.move(700, 400);
  await tab.mouse.wheel(0, 2100);
  await shows(currentEntry(tab), ["b.txt"]);
  await press(tab, "F");
  await write(tab, "On the second.");
  assert.deepEqual(fields(await decide(tab, run, "Request changes"), "file", "description"), [
    { file: "z/renamed.txt", description: "On the rename." },
    { file: "b.txt", description: "On the second." },
  ]);
});

scenario("a range can be extended across hidden lines", async (box) => {
  const before = lines(60, "line");
  const after = before.with(4, "first\n").with(49, "last\n");
  const run = box.propose({ name: "a.txt", before: before.join(""), after: after.join("") });
  const tab = await box.open(run);
  await number(tab, "new", 5).click();
  await number(tab, "new", 50).click({ modifiers: ["Shift"] });
  await tab.locator(".card").getByText("on lines 5–50").waitFor();
  await write(tab, "All of it.");
  assert.deepEqual(points(await decide(tab, run, "Request changes")), [
    ["a.txt:5-50", after.slice(4, 50).join("").trim(), "All of it."],
  ]);
});

scenario("the file list follows the diff, and leaves the scrolling keys to it", async (box) => {
  const files = Array.from({ length: 60 }, (_, at) => added(`file${at + 10}.txt`, 45));
  const { tab } = await openStaged(box, ...files);
  await button(tab, "file12.txt").click();
  const before = await tab.evaluate(() => scrollY);
  await pageDown(tab);
  await until(async () => (await tab.evaluate(() => scrollY)) > before + 300);
  assert.equal(await tab.locator(".entries").evaluate((list) => list.scrollTop), 0);

  await tab.getByRole("region", { name: "file60.txt" }).evaluate((file) => file.scrollIntoView());
  await shows(currentEntry(tab), ["file60.txt"]);
  const top = await topOf(currentEntry(tab));
  assert.ok(top > 100 && top < 780, `the entry is at ${top}`);
});

scenario("a reload comes back to the same line, even in opened context", async (box) => {
  const before = lines(3000, "line");
  const after = before.with(4, "first\n");
  const tab = await box.open(
    box.propose({ name: "a.txt", before: before.join(""), after: after.join("") }),
  );
  await comment(tab, "new", 5, "Far above.");
  await button(tab, "Show the whole file").click();
  await number(tab, "new", 2000).evaluate((cell) => cell.scrollIntoView({ block: "center" }));
  const top = await topOf(number(tab, "new", 2000));
  await tab.reload();
  await until(async () => Math.abs((await topOf(number(tab, "new", 2000))) - top) <= 1);
});

scenario("keys go on from what is in view, and the filter takes arrows and lines", async (box) => {
  const before = lines(400, "line");
  const after = before.map((line, at) => (at % 5 === 0 ? `new ${line}` : line));
  const { tab } = await openStaged(
    box,
    { name: "a.txt", before: before.join(""), after: after.join("") },
    added("b1.txt", 90),
    added("b2.txt", 90),
  );
  const picked = () => tab.locator(".number.new.picked").getAttribute("data-line").then(Number);
  let last = 1;
  await press(tab, "j");
  for (const key of ["j", "n"]) {
    const top = await tab.evaluate(() => scrollY);
    await pageDown(tab);
    await until(async () => (await tab.evaluate(() => scrollY)) > top + 500);
    await press(tab, key);
    assert.ok((await picked()) > last + 15, `${key} went to line ${await picked()}`);
    last = await picked();
  }

  await typeAfter(tab, ["f"], "b");
  await press(tab, "ArrowDown", "Enter");
  await shows(currentEntry(tab), ["b2.txt"]);
  await typeAfter(tab, ["f"], "a.txt:333\n");
  await until(async () => (await picked()) === 333);
  const top = await topOf(number(tab, "new", 333).first());
  assert.ok(top > 100 && top < 780, `the line is at ${top}`);
});

scenario("prose does nothing, and the keys still work", async (box) => {
  const { run, tab } = await openStaged(box, CHANGE, added("z.txt", 90));
  const state = () => tab.evaluate(() => document.querySelector(".columns").innerHTML + scrollY);
  await tab.locator(".code.add .syntax-keyword").first().waitFor();
  await number(tab, "new", 90).waitFor();
  const sentences = [
    "looks good",
    "plA",
    "seems fine",
    "can we test",
    "the\nA",
    "fine",
    "Could be",
  ];
  for (const prose of [...sentences, "not now", "make a PR", "QA", "JAR", "A A", "Excellent"]) {
    await press(tab, "Escape", "n");
    await press(tab, "Tab", "Shift+Tab");
    const before = await state();
    await tab.keyboard.type(`${prose}\n`, { delay: prose === "looks good" ? 80 : 0 });
    await tab.getByRole("status").getByText("read as typing").waitFor();
    assert.equal(await state(), before, prose);
  }
  await button(tab, "Approve").focus();
  await tab.keyboard.type("not yet\n");
  await press(tab, "Escape", "Q", "Enter");
  assert.equal((await run.json()).decision, "dismissed");
  assert.equal(box.drafts(), "");
});
