import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./harness.mjs";
import {
  button,
  CHANGE,
  comment,
  decide,
  editor,
  fields,
  NO_DISPLAY,
  number,
  OTHER,
  scenario,
  shows,
} from "./scenario.mjs";

/** Longer than the server waits before it takes a tab for closed. */
const PAST_THE_GRACE_MS = 3000;

scenario("a reload keeps the review open, with its comments, even half-written", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await button(tab, "Show the whole file").click();
  await comment(tab, "new", 3, "In opened context.");
  await number(tab, "new", 50).click();
  await tab.keyboard.type("Half writ");
  await tab.reload();
  await shows(tab.locator(".card .prose"), ["In opened context."]);
  await tab.locator("textarea:focus").waitFor();
  await tab.keyboard.type("ten.");
  await sleep(PAST_THE_GRACE_MS);
  assert.deepEqual(fields(await decide(tab, run, "Request changes"), "line", "description"), [
    { line: 3, description: "In opened context." },
    { line: 50, description: "Half written." },
  ]);
  assert.equal(box.drafts(), "");
});

scenario("closing the tab dismisses the review and keeps the draft", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await comment(tab, "new", 50, "For later.");
  await until(() => box.drafts().includes('"saved":{'));
  await tab.close();
  assert.deepEqual([(await run.json()).decision, run.status], ["dismissed", 1]);

  const again = await box.open(box.propose(CHANGE));
  await shows(again.locator(".card .prose"), ["For later."]);
});

scenario("the close button dismisses the review and leaves the tab waiting", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  assert.equal((await decide(tab, run, "Close without deciding")).decision, "dismissed");
  await shows(tab.locator("h1"), ["Closed without a decision"]);
});

scenario(
  "a draft survives a killed process and a closed tab, for that change alone",
  async (box) => {
    const run = box.propose(CHANGE);
    const tab = await box.open(run);
    await number(tab, "new", 50).click();
    await tab.keyboard.type("Not lost.");
    await until(() => box.drafts().includes("Not lost."));
    run.stop();
    await tab.close();

    const other = box.propose(OTHER);
    const otherTab = await box.open(other);
    assert.deepEqual((await decide(otherTab, other, "Approve")).findings, []);
    await otherTab.close();
    assert.equal(await editor(await box.open(box.propose(CHANGE))).inputValue(), "Not lost.");
  },
);

scenario("an interrupted review says so, and keeps what is written meanwhile", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  run.child.kill("SIGTERM");
  assert.notEqual(await run.exit(), 0);
  await tab.getByRole("alert").getByText("no longer waiting").waitFor();
  assert.ok(await button(tab, "Approve").isDisabled());
  await comment(tab, "new", 50, "Written to nobody.");

  const again = box.propose(CHANGE);
  assert.deepEqual(fields(await decide(tab, again, "Request changes"), "description"), [
    { description: "Written to nobody." },
  ]);
});

scenario("the next review takes over the open tab, even with no browser to start", async (box) => {
  const first = box.propose(CHANGE);
  const tab = await box.open(first);
  await decide(tab, first, "Approve");
  const second = box.propose(OTHER, NO_DISPLAY);
  await shows(tab.locator(".file h2"), [OTHER.name]);
  await tab.reload();
  assert.equal((await decide(tab, second, "Request changes")).decision, "annotated");
  const third = box.propose({ ...OTHER, name: "third.py" });
  await shows(tab.locator(".file h2"), ["third.py"]);
  assert.equal((await decide(tab, third, "Approve")).decision, "approved");
  assert.equal(box.opened().length, 1);
});

scenario("after the waiting tab is closed, the next review opens at a new address", async (box) => {
  const first = box.propose(CHANGE);
  const tab = await box.open(first);
  await decide(tab, first, "Approve");
  await tab.close();
  const second = box.propose(OTHER);
  await box.open(second);
  assert.notEqual(
    new URL(await second.address()).pathname,
    new URL(await first.address()).pathname,
  );
  await until(() => box.opened().length === 2);
});

scenario("concurrent reviews queue in order, and each gets its own decision", async (box) => {
  const runs = [box.propose(CHANGE)];
  const tab = await box.open(runs[0]);
  for (const name of ["killed.py", "second.py", "third.py"]) {
    // Agents in separate repositories share nothing but the page.
    box.repo = `${box.root}/${name}`;
    box.stage();
    runs.push(box.propose({ ...OTHER, name }));
    await shows(tab.locator(".queue"), [`${runs.length - 1} more waiting`]);
  }
  runs[1].stop();
  await shows(tab.locator(".queue"), ["2 more waiting"]);

  assert.equal((await decide(tab, runs[0], "Approve")).decision, "approved");
  await shows(tab.locator(".file h2"), ["second.py"]);
  assert.equal((await decide(tab, runs[2], "Request changes")).decision, "annotated");
  await shows(tab.locator(".file h2"), ["third.py"]);
  assert.equal((await decide(tab, runs[3], "Approve")).decision, "approved");
  assert.equal(box.opened().length, 1);
});

scenario("two tabs share one draft, and closing one of them decides nothing", async (box) => {
  const run = box.propose(CHANGE);
  const [one, two, three] = [await box.open(run), await box.open(run), await box.open(run)];
  await comment(one, "new", 50, "From one.");
  await shows(two.locator(".card .prose"), ["From one."]);
  await one.close();
  await comment(two, "new", 51, "From two.");
  await sleep(PAST_THE_GRACE_MS);
  assert.equal((await decide(two, run, "Request changes")).findings.length, 2);
  await shows(three.locator("h1"), ["This review has ended"]);
});

scenario("closing the tab closes the queued reviews too, and opens no other tab", async (box) => {
  const runs = [box.propose(CHANGE)];
  const tab = await box.open(runs[0]);
  for (const name of ["second.py", "third.py"]) runs.push(box.propose({ ...OTHER, name }));
  await shows(tab.locator(".queue"), ["2 more waiting"]);
  await tab.close();
  for (const run of runs) assert.equal((await run.json()).decision, "dismissed");
  assert.equal(box.opened().length, 1);
});
