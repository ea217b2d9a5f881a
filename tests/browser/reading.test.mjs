import assert from "node:assert/strict";
import { until } from "./harness.mjs";
import {
  button,
  CHANGE,
  comment,
  decide,
  number,
  OTHER,
  points,
  press,
  scenario,
  shows,
  typeAfter,
} from "./scenario.mjs";

const changedRows = (tab) =>
  tab
    .locator(".row:has(.add, .del)")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.dataset.line ?? cell.textContent)),
    );

scenario(
  "the split and the unified view show the same lines, with changed words marked",
  async (box) => {
    const tab = await box.open(box.propose(CHANGE));
    await shows(tab.locator("mark"), ["+", "*"]);
    assert.deepEqual(await changedRows(tab), [
      ["50", "let total = price + tax;", "50", "let total = price * tax;"],
      ["", "", "51", 'log("total");'],
    ]);
    await button(tab, "Unified").click();
    await shows(tab.locator("mark"), ["+", "*"]);
    assert.deepEqual(await changedRows(tab), [
      ["50", "", "let total = price + tax;"],
      ["", "50", "let total = price * tax;"],
      ["", "51", 'log("total");'],
    ]);
  },
);

scenario("colour follows the real file name and what lies above the hunk", async (box) => {
  const text = (word) => `'''\n${"words\n".repeat(9)}return ${word}\n'''\nreturn 1\n`;
  const tab = await box.open(
    box.propose({ name: "doc.py", before: text("this"), after: text("that") }),
  );
  await shows(tab.locator(".code.new .syntax-keyword"), ["return"]);
  assert.equal(await tab.locator(".code.add .syntax-keyword").count(), 0);
});

scenario("context opens in steps, keeps its numbers, and takes comments", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await shows(tab.locator(".gap .label"), ["46 unchanged lines", "47 unchanged lines"]);
  await button(tab, "Show more lines above").click();
  await button(tab, "Show more lines below").click();
  await shows(tab.locator(".gap .label"), ["26 unchanged lines", "27 unchanged lines"]);
  await press(tab, "n", "e");
  await shows(tab.locator(".gap .label"), ["6 unchanged lines", "7 unchanged lines"]);
  await button(tab, "Show the whole file").click();
  await shows(tab.locator(".gap"), []);
  await comment(tab, "old", 100, "The last line.");
  assert.deepEqual(points(await decide(tab, run, "Request changes")), [
    ["src/total.ts:101", "const line100 = 100;", "The last line."],
  ]);
});

scenario("a patch, whose files are not at hand, is still coloured and quoted", async (box) => {
  const patch =
    "--- a/a.rs\n+++ b/a.rs\n@@ -70,2 +70,2 @@\n fn main() {\n-    old();\n+    new();\n";
  const run = box.review(["--reviewer", "human", "--patch", box.write("a.patch", patch)]);
  const tab = await box.open(run);
  await shows(tab.locator(".code.new .syntax-keyword"), ["fn"]);
  await comment(tab, "new", 71, "Why?");
  assert.deepEqual(points(await decide(tab, run, "Request changes")), [
    ["a.rs:71", "    new();", "Why?"],
  ]);
});

scenario("the file list filters, jumps and counts", async (box) => {
  const added = { name: "lib/new.txt", after: "fresh\n".repeat(200) };
  box.stage(
    CHANGE,
    OTHER,
    added,
    { name: "gone.txt", before: "stale\n" },
    { name: "Cargo.lock", after: "# lock\n" },
    { name: "lib/logo.png", before: "\0\x01", after: "\0\x02" },
  );
  const tab = await box.open(box.review(["--reviewer", "human"]));
  await shows(tab.locator(".entries .name"), [
    ...["gone.txt", "Cargo.lock"],
    ...["lib", "greet.py", "new.txt", "logo.png"],
    ...["src", "total.ts"],
  ]);
  await shows(tab.locator(".file > header .pill"), [
    "deleted",
    "added",
    "added",
    "lockfile",
    "binary",
  ]);
  const logo = tab.getByRole("region", { name: "logo.png" });
  await button(logo, "Fold or unfold").click();
  assert.equal(await logo.locator(".gap, .icon-unfold").count(), 0);
  await typeAfter(tab, ["f"], "tot");
  await shows(tab.locator(".entry .name"), ["total.ts"]);
  await typeAfter(tab, ["Enter", "n", "c"], "!");
  await press(tab, "Control+Enter");
  await shows(tab.locator(".entry .badge"), ["1"]);
  await press(tab, "x");
  await shows(tab.locator(".folded h2"), [CHANGE.name, "Cargo.lock"]);
  await shows(tab.locator(".bar .files"), ["1 of 6 files viewed"]);
});

scenario("a hunk names its function, and words are marked in any script", async (box) => {
  const text = (ja, ru) =>
    `def greet():\n${"    step()\n".repeat(9)}    say("設定を${ja}しました")\n    say("Файл ${ru}")\n`;
  const change = { name: "a.py", before: text("保存", "сохранён"), after: text("削除", "удалён") };
  const tab = await box.open(box.propose(change));
  await shows(tab.locator(".gap .definition"), ["greet"]);
  await shows(tab.locator("mark"), ["保存", "削除", "сохранён", "удалён"]);
});

scenario("the theme follows the system until one is chosen, and choices last", async (box) => {
  const isDark = (tab) =>
    tab.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);
  const run = box.propose(CHANGE);
  const tab = await box.open(run, { colorScheme: "dark" });
  assert.equal(await isDark(tab), true);
  await Promise.all([tab.waitForResponse("**/preferences"), press(tab, "t")]);
  await Promise.all([tab.waitForResponse("**/preferences"), press(tab, "v")]);
  assert.equal(await isDark(tab), false);
  await tab.close();
  await run.exit();

  const next = await box.open(box.propose(OTHER), { colorScheme: "dark" });
  assert.equal(await isDark(next), false);
  assert.equal(await next.locator(".lines.unified").count(), 1);
});

scenario("a narrow window needs no sideways scrolling", async (box) => {
  const name = `${"folder/".repeat(12)}a.ts`;
  const run = box.propose({ name, before: "short\n", after: `${"long".repeat(200)}\n` });
  const tab = await box.open(run, { viewport: { width: 360, height: 640 } });
  await comment(tab, "new", 1, "x".repeat(300));
  assert.equal(await tab.locator(".lines.unified").count(), 1);
  assert.equal(await tab.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.equal((await tab.locator(".file > header").boundingBox()).height, 42);
  assert.equal((await decide(tab, run, "Approve")).decision, "approved");
});

scenario("a 10,000-line diff can be read to its end before any colour arrives", async (box) => {
  const text = (word) =>
    Array.from({ length: 5000 }, (_, at) => `const a${at} = "${word}";\n`).join("");
  const run = box.propose({ name: "big.ts", before: text("old"), after: text("new") });
  const tab = await box.newTab();
  const colour = Promise.withResolvers();
  await tab.route("**/colour/*", (route) => colour.promise.then(() => route.continue()));
  await tab.goto(await run.address());
  await number(tab, "new", 1).waitFor();
  await press(tab, "End");
  await comment(tab, "new", 5000, "The end.");
  assert.equal(await tab.locator(".syntax-keyword").count(), 0);
  colour.resolve();
  await tab
    .locator(".row", { hasText: "a4999" })
    .locator(".new .syntax-string mark, .new mark .syntax-string")
    .waitFor();
  await until(
    async () => (await tab.locator(".row").count()) === 5000,
    "every row, for the browser's search",
  );
  assert.deepEqual(points(await decide(tab, run, "Request changes")), [
    ["big.ts:5000", 'const a4999 = "new";', "The end."],
  ]);
});

/** The WCAG contrast of each kind of coloured text on each background that code can have. */
function contrasts() {
  const luminance = (colour) => {
    const channels = colour.match(/[\d.]+/g).slice(0, 3);
    const [red, green, blue] = channels.map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const results = [];
  for (const background of document.querySelectorAll(".code.add, .code.del, mark")) {
    for (const kind of ["comment", "keyword", "string", "constant", "function", "type", "tag"]) {
      const sample = background.appendChild(document.createElement("span"));
      sample.className = `syntax-${kind}`;
      const colours = [
        getComputedStyle(sample).color,
        getComputedStyle(background).backgroundColor,
      ];
      const [darker, lighter] = colours.map(luminance).sort();
      results.push({ kind, colours, ratio: lighter / darker });
    }
  }
  return results;
}

scenario("changed code has a contrast of 4.5 to 1 in both themes", async (box) => {
  const tab = await box.open(box.propose(CHANGE));
  await shows(tab.locator("mark"), ["+", "*"]);
  for (const colorScheme of ["light", "dark"]) {
    await tab.emulateMedia({ colorScheme });
    const results = await tab.evaluate(contrasts);
    assert.equal(results.length, 35);
    assert.deepEqual(
      results.filter(({ ratio }) => ratio < 4.5),
      [],
    );
  }
});

scenario("moved code and changed whitespace are shown as such", async (box) => {
  const block = Array.from({ length: 8 }, (_, at) => `  read(${at});\n`);
  const [kept, moved] = ["export const kept = true;\n", `function load() {\n${block.join("")}}\n`];
  box.stage(
    { name: "a.ts", before: kept + moved, after: kept },
    { name: `b/${"folder/".repeat(20)}b.ts`, before: "b();\n", after: `b();\n${moved}` },
    { name: "c.ts", before: "if (a) {\nrun();\n}\n", after: "if (a) {\n  run();\n}\nmore();\n" },
  );
  const tab = await box.open(box.review(["--reviewer", "human"]));
  await shows(tab.locator(".code.whitespace"), ["run();", "  run();"]);
  assert.equal(await tab.locator(".code.moved").count(), 20);
  await shows(tab.locator(".code.add:not(.moved, .whitespace)"), ["more();"]);
  await shows(tab.locator(".line-label"), [
    `Moved tob/${"folder/".repeat(20)}b.ts:2`,
    "Moved froma.ts:2",
    "Only whitespace changed",
    "Only whitespace changed",
  ]);
  const link = button(tab.locator(".line-label"), "b.ts:2");
  const [name, cell] = [link.getByText("b.ts:2"), tab.locator(".code.del").first()];
  const rightOf = (locator) => locator.evaluate((it) => it.getBoundingClientRect().right);
  assert.ok((await rightOf(name)) <= (await rightOf(cell)));
  await link.click();
  await shows(tab.locator(".code.add.picked"), ["function load() {"]);
});
