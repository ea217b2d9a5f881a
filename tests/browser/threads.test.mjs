// Findings and comments as threads, through later rounds and on every page.

import assert from "node:assert/strict";
import {
  button,
  card,
  comment,
  decide,
  fields,
  number,
  STORE,
  scenario,
  shows,
  under,
  write,
} from "./scenario.mjs";

const HELPER = "def helper():\n    return 0\n\n\n";
const SWALLOWS = { severity: "major", description: "It hides errors.", file: "store.py", line: 8 };
const noGo = (summary, ...issues) => ({ decision: "no-go", summary, issues });
const GO = { decision: "go", summary: "Fine.", issues: [] };

const human = (box) => box.review(["--reviewer", "human"]);
const cli = (box, ...args) => box.start(box.binary, args);

function restage(box, name, text) {
  box.write(`repo/${name}`, text);
  box.git("add", "--all");
}

scenario("a comment stays on its own line, and is sent until it is resolved", async (box) => {
  box.stage(STORE);
  const first = human(box);
  const tab = await box.open(first);
  await comment(tab, "new", 8, "A");
  await comment(tab, "new", 2, "B");
  await comment(tab, "old", 8, "Was right.");
  const [{ id }] = (await decide(tab, first, "Request changes")).findings;

  box.git("mv", "store.py", "disk.py");
  restage(box, "disk.py", HELPER + STORE.after.replace("open(path)", "open(path, 'rb')"));
  const second = human(box);
  await shows(under(tab, 12).locator(".new .prose"), ["A"]);
  await shows(under(tab, 12).locator(".new :is(b, .id)"), ["Test", id]);
  await shows(under(tab, 6).locator(".changed, .code"), ["code changed", "    file = open(path)"]);
  await shows(under(tab, 8, "old").locator(".old .prose"), ["Was right."]);
  await shows(tab.locator(".entry :is(.name, .badge)"), ["disk.py", "2", "store.py", "1"]);
  await button(under(tab, 6), "Resolve").click();
  await button(card(tab, "Was right."), "Resolve").click();
  await comment(tab, "new", 1, "C");
  assert.deepEqual(fields(await decide(tab, second, "Request changes"), "description", "line"), [
    { description: "A", line: 12 },
    { description: "C", line: 1 },
  ]);

  restage(box, "disk.py", `# Files.\n${HELPER}${STORE.after}`.replace("helper()", "zero()"));
  const third = human(box);
  await shows(under(tab, 7).locator(".shut .state"), ["resolved"]);
  assert.equal(await under(tab, 7).locator(".prose").isVisible(), false);
  const approval = await decide(tab, third, "Approve");
  assert.deepEqual(fields(approval, "description", "line"), [{ description: "A", line: 13 }]);
});

scenario("a range follows its lines, and the note keeps an unanswered comment", async (box) => {
  box.stageWithHooks("human", STORE);
  const first = box.commit();
  const tab = await box.open(first);
  await number(tab, "new", 7).click();
  await number(tab, "new", 8).click({ modifiers: ["Shift"] });
  await write(tab, "Close it.");
  await comment(tab, "new", 3, "Why none?");
  await button(tab, "Request changes").click();
  await first.exit();

  box.write("repo/store.py", STORE.after.replace("(data)\n", "(data)\n    close()\n"));
  const second = box.commit();
  await shows(under(tab, 9).locator(".changed, .where"), ["code changed", "lines 7–9"]);
  await button(tab, "Approve").click();
  assert.equal(await second.exit(), 0);
  assert.match(second.stdout + second.stderr, /Why none\?/);
  const note = box.git("notes", "--ref=pi-review", "show", "HEAD");
  assert.match(note, /Issues:\n[^\n]*Why none\?.*Fixed:\n[^\n]*Close it\./s);

  cli(box, "show", "--web");
  await shows(under(tab, 3).locator(".state"), ["overruled"]);
  await shows(under(tab, 9).locator(".state"), ["resolved"]);
});

scenario("status --web shows today's code, and the answer to a refused reply", async (box) => {
  box.stage(STORE);
  box.git("commit", "--quiet", "--message=Save");
  const refusal = noGo("The caller *does* need it.", SWALLOWS);
  await box.scriptModel(noGo("Not yet.", SWALLOWS), {
    ...refusal,
    issues: [{ ...SWALLOWS, file: "disk.py", line: 12 }],
  });
  assert.equal(await box.review(["HEAD~1..HEAD"]).exit(), 1);
  restage(box, "store.py", HELPER + STORE.after);
  box.git("commit", "--quiet", "--message=Help");
  box.git("mv", "store.py", "disk.py");
  box.git("commit", "--quiet", "--message=Rename");

  const tab = await box.open(cli(box, "status", "--web"));
  await shows(tab.locator(".file h2"), ["store.py → disk.py"]);
  const thread = under(tab, 12);
  await button(thread, "Reply").click();
  await tab.keyboard.type("Nobody checks.");
  await button(thread, "Reply").click();
  await shows(thread.locator(".statement .prose"), ["Nobody checks.", "The caller does need it."]);
  assert.match(await thread.locator(".answered").textContent(), /^Answer by \S+/);
  await shows(tab.locator("textarea"), []);
});

scenario("a finding in a file that the change does not touch stands at its line", async (box) => {
  box.stage(STORE);
  box.git("commit", "--quiet", "--message=Save");
  await box.scriptModel(noGo("Not yet.", SWALLOWS), { ...GO, issues: [SWALLOWS] });
  await box.review(["HEAD~1..HEAD"]).exit();
  restage(box, "other.txt", "more\n");
  const tab = await box.open(human(box));
  await shows(under(tab, 8).locator(".prose"), [SWALLOWS.description]);
  await shows(tab.locator(".left-out.pill, .files"), ["1 file", "not in this change"]);
});

scenario("Markdown is built as nodes, and code that looks like it is spared", async (box) => {
  const tab = await box.open(box.propose(STORE));
  const text = [
    "**Never** return `None` *here*, or _there_: a*b*c, 2 * 3, snake_case_name, __init__, *.py, *.rs",
    "- one\n  1. <b>two</b>\n- [three](https://example.invalid)",
    "```py\n*raw* <i>\n```",
  ];
  await comment(tab, "new", 8, text.join("\n\n"));
  const prose = tab.locator(".card .prose");
  await shows(prose.locator("strong, code, em, pre"), [
    "Never",
    "None",
    "here",
    "there",
    "*raw* <i>",
  ]);
  await shows(prose.locator("ul > li > p, ul ol p"), [
    "one",
    "<b>two</b>",
    "[three](https://example.invalid)",
  ]);
  await shows(prose.locator("a, b, i"), []);
});
