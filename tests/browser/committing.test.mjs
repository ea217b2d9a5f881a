import assert from "node:assert/strict";
import {
  button,
  CHANGE,
  comment,
  decide,
  fields,
  number,
  OTHER,
  press,
  scenario,
  shows,
} from "./scenario.mjs";

const head = (box) => box.git("log", "-1", "--format=%s");

const FINDINGS = {
  decision: "no-go",
  summary: "The total is <b>wrong</b>.",
  issues: [
    { severity: "critical", description: "It multiplies.", file: CHANGE.name, line: 50 },
    { severity: "minor", description: "Far from the change.", file: CHANGE.name, line: 5 },
    { severity: "major", description: "No test." },
  ],
};

scenario(
  "a comment blocks the commit, and the next round shows it in the same tab",
  async (box) => {
    box.stageWithHooks("human", CHANGE);
    const first = box.commit();
    const tab = await box.open(first);
    await comment(tab, "new", 50, "Add, do not multiply.");
    await button(tab, "Request changes").click();
    assert.deepEqual([await first.exit(), head(box)], [1, "Start"]);
    assert.match(first.stdout + first.stderr, /Add, do not multiply\./);

    box.write(`repo/${CHANGE.name}`, CHANGE.after.replace("*", "+"));
    const second = box.commit();
    await shows(tab.locator(".under .finding .prose"), ["Add, do not multiply."]);
    await shows(tab.locator(".under .finding .code"), ["let total = price * tax;"]);
    await button(tab, "Approve").click();
    assert.deepEqual([await second.exit(), head(box)], [0, "Total"]);
    assert.equal(box.opened().length, 1);
  },
);

scenario("closing the tab blocks the commit", async (box) => {
  box.stageWithHooks("human", CHANGE);
  const run = box.commit();
  await (await box.open(run)).close();
  assert.deepEqual([await run.exit(), head(box)], [1, "Start"]);
});

scenario("the AI's findings stand at their lines, to keep or dismiss", async (box) => {
  box.stage(CHANGE);
  await box.scriptModel(FINDINGS);
  const run = box.review(["--reviewer", "both"]);
  const tab = await box.open(run);
  await shows(tab.locator(".verdict > .prose"), [FINDINGS.summary]);
  const under = (line) => tab.locator(`.row:has(.new[data-line="${line}"]) + .under .finding`);
  await shows(under(50).locator(".prose"), ["It multiplies."]);
  await shows(under(5).locator(".prose"), ["Far from the change."]);
  await shows(tab.locator("main > .thread .prose"), ["No test."]);

  await button(under(50), "Dismiss").click();
  await button(under(50), "Keep").click();
  await button(under(5), "Dismiss").click();
  await tab.keyboard.type("Not ours.");
  await tab.reload();
  await shows(tab.locator(".card:has(.state-dismissed) .prose"), ["Far from the change."]);
  const result = await decide(tab, run, "Request changes");
  assert.deepEqual(fields(result, "description"), [
    { description: "It multiplies." },
    { description: "No test." },
  ]);
});

scenario("a stored review is shown read-only, and gives way to a live one", async (box) => {
  box.stageWithHooks("both", CHANGE);
  await box.scriptModel(FINDINGS);
  const committing = box.commit();
  const tab = await box.open(committing);
  await button(tab.locator(".card", { hasText: "It multiplies." }), "Dismiss").click();
  await tab.keyboard.type("The tax is a factor.");
  await button(tab, "Approve").click();
  assert.equal(await committing.exit(), 0);

  const showing = box.start(box.binary, ["show", "HEAD", "--web"]);
  await button(tab, "Done").waitFor();
  await shows(tab.locator(".card:has(.state-dismissed) .prose"), [
    "It multiplies.",
    "The tax is a factor.",
  ]);
  await number(tab, "new", 50).click();
  await press(tab, "c");
  await shows(tab.locator("textarea, .card button:not(.toggle), button.primary"), []);

  const live = box.propose(OTHER);
  assert.equal(await showing.exit(), 0);
  assert.equal((await decide(tab, live, "Approve")).decision, "approved");

  const again = box.start(box.binary, ["show", "HEAD", "--web"]);
  await button(tab, "Done").waitFor();
  await tab.close();
  assert.equal(await again.exit(), 0);
});
