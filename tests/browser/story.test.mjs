import assert from "node:assert/strict";
import {
  button,
  CHANGE,
  card,
  comment,
  decide,
  fields,
  number,
  OTHER,
  scenario,
  shows,
  under,
  write,
} from "./scenario.mjs";

const FIXED = CHANGE.after.replace("*", "+");
const MULTIPLIES = {
  severity: "major",
  description: "It multiplies.",
  file: CHANGE.name,
  line: 50,
};
const LOGS = { severity: "major", description: "Logging is noisy.", file: CHANGE.name, line: 51 };
const noGo = (...issues) => ({ decision: "no-go", summary: "Not yet.", issues });
const GO = { decision: "go", summary: "Fine.", issues: [] };

const cli = (box, ...args) => box.start(box.binary, args);

/** Rejects a commit on the page, with one of the model's two findings dismissed. */
async function dismissOneAndReject(box) {
  box.stageWithHooks("both", CHANGE);
  await box.scriptModel(noGo(MULTIPLIES, LOGS), GO);
  const first = box.commit();
  const tab = await box.open(first);
  await button(card(tab, LOGS.description), "Dismiss").click();
  await tab.keyboard.type("We want the log.");
  await button(tab, "Request changes").click();
  assert.equal(await first.exit(), 1);
  box.write(`repo/${CHANGE.name}`, `// Moves every line down.\n${FIXED}`);
  return tab;
}

async function assertStory(tab) {
  await shows(under(tab, 51).locator(".shut :is(.state, .gist)"), ["fixed", "It multiplies."]);
  await shows(under(tab, 52).locator(".statement > *"), ["Dismissed by Test", "We want the log."]);
}

scenario("later rounds and stored reviews tell what was fixed and dismissed", async (box) => {
  const tab = await dismissOneAndReject(box);
  const second = box.commit();
  await assertStory(tab);
  await button(tab, "Approve").click();
  assert.equal(await second.exit(), 0);

  const showing = cli(box, "show", "--web");
  await shows(tab.locator("h1"), [`Commit ${box.git("rev-parse", "--short=10", "HEAD")}`]);
  await assertStory(tab);
  const heading = await tab.locator(".verdict summary").textContent();
  assert.match(heading, /^Persongo2 threads: 1 fixed, 1 dismissed · after \S+ · 2 rounds$/);
  assert.equal(await tab.locator(".verdict .icon-spark").count(), 0);
  await button(tab, "Done").click();
  await shows(tab.locator("h1"), ["Done"]);
  assert.equal(await showing.exit(), 0);

  box.write(`repo/${OTHER.name}`, OTHER.after);
  box.git("add", "--all");
  box.git("commit", "--quiet", "--no-verify", "--message=Greet");
  cli(box, "show", "HEAD~2..", "--web");
  await shows(tab.locator(".file h2"), [OTHER.name, CHANGE.name]);
  await assertStory(tab);
});

scenario("a dismissal can be undone in a later round", async (box) => {
  const tab = await dismissOneAndReject(box);
  const second = box.commit();
  await button(card(tab, LOGS.description), "Reopen").click();
  await shows(tab.locator(".reject .badge"), ["1"]);
  await button(tab, "Request changes").click();
  assert.equal(await second.exit(), 1);
  const status = await cli(box, "status", "--json").json();
  assert.deepEqual(fields(status, "description", "blocking"), [
    { description: LOGS.description, blocking: true },
  ]);
});

scenario("a comment's side, range and code reach the JSON and the note", async (box) => {
  box.stageWithHooks("human", CHANGE);
  const run = box.commit();
  const tab = await box.open(run);
  await number(tab, "old", 49).click();
  await number(tab, "old", 50).click({ modifiers: ["Shift"] });
  await write(tab, "Was right.");
  await number(tab, "new", 51).click();
  await number(tab, "new", 53).click({ modifiers: ["Shift"] });
  await button(tab, "Suggest code").click();
  await tab.getByRole("textbox", { name: "Suggested code" }).fill("quiet();\n");
  await button(tab, "Add comment").click();
  await button(tab, "Approve").click();
  assert.equal(await run.exit(), 0);

  const stored = await cli(box, "show", "HEAD", "--json").json();
  assert.deepEqual(fields(stored, "line", "end_line", "side", "replacement", "author"), [
    { line: 49, end_line: 50, side: "old", author: "person" },
    { line: 51, end_line: 53, side: "new", replacement: "quiet();\n", author: "person" },
  ]);
  const note = box.git("notes", "--ref=pi-review", "show", "HEAD");
  assert.match(note, /total\.ts:49-50.*\b(old|before)\b/);
  assert.match(note, /total\.ts:51-53.*quiet\(\);/s);
});

scenario("a person sees a lockfile, even when it is the whole commit", async (box) => {
  box.stageWithHooks("human", { name: "Cargo.lock", before: "a = 1\n", after: "a = 2\n" });
  const run = box.commit();
  const tab = await box.open(run);
  await shows(tab.locator(".folded .pill"), ["lockfile"]);
  await button(tab, "Fold or unfold").click();
  await comment(tab, "new", 1, "Why this version?");
  await button(tab, "Request changes").click();
  assert.equal(await run.exit(), 1);
  assert.match(run.stdout + run.stderr, /Cargo\.lock:1.*Why this version\?/s);
});

scenario("left-out and renamed files can be read and commented on", async (box) => {
  box.stage(
    { name: "old.txt", before: "as it was\n" },
    { name: "new.txt", after: "as it was\n" },
    { name: "logo.png", after: "\0\x01" },
    { name: "private.txt", before: "plan\n", after: "secret plan\n" },
  );
  const run = box.review(["--reviewer", "human", "--exclude", "private.txt"]);
  const tab = await box.open(run);
  const file = (name) => tab.getByRole("region", { name });
  await shows(tab.locator(".folded .left-out"), ["binary", "excluded"]);
  await button(file("new.txt"), "Show the whole file").click();
  await comment(file("new.txt"), "new", 1, "Renamed.");
  await button(file("logo.png"), "Comment on this file").click();
  await write(tab, "Too big.");
  await button(file("private.txt"), "Fold or unfold").click();
  await shows(file("private.txt").locator(".code.add"), ["secret plan"]);
  await comment(file("private.txt"), "new", 1, "Reword.");

  const result = await decide(tab, run, "Request changes");
  assert.deepEqual(fields(result, "file", "line", "description"), [
    { file: "new.txt", line: 1, description: "Renamed." },
    { file: "logo.png", description: "Too big." },
    { file: "private.txt", line: 1, description: "Reword." },
  ]);
  assert.match(result.feedback, /as it was/);
  assert.doesNotMatch(run.stdout, /secret plan/, "an excluded file's text stays on the page");
});

scenario("status --web dismisses, reopens and replies in place", async (box) => {
  box.stageWithHooks("ai", CHANGE);
  await box.scriptModel(noGo(MULTIPLIES, LOGS), GO);
  assert.equal(await box.commit().exit(), 1);
  const run = cli(box, "status", "--web");
  const tab = await box.open(run);
  const openFindings = async () => fields(await cli(box, "status", "--json").json(), "description");

  const logs = card(tab, LOGS.description);
  for (const reason of ["Oops.", "We want the log."]) {
    await button(logs, "Dismiss").click();
    await tab.keyboard.type(reason);
    await button(logs, "Dismiss").click();
    await shows(logs.locator(".statement").last().locator("> *"), ["Dismissed by Test", reason]);
    assert.deepEqual(await openFindings(), [{ description: MULTIPLIES.description }]);
    if (reason === "Oops.") await button(logs, "Reopen").click();
  }
  await tab.reload();
  await shows(tab.locator(".shut .gist"), [LOGS.description]);

  await button(tab, "Reply").click();
  await tab.keyboard.type("The tax is a factor.");
  await button(tab, "Reply").click();
  const withdrawn = under(tab, 50).locator(".card:not(.shut)");
  await shows(withdrawn.locator(".state, .statement .prose"), [
    "withdrawn",
    "The tax is a factor.",
    "Fine.",
  ]);
  await button(tab, "Done").click();
  assert.equal(await run.exit(), 0);
  assert.equal(await box.commit().exit(), 0);
});

scenario("after a reply and a closed page, the advice is what will work", async (box) => {
  box.stageWithHooks("both", CHANGE);
  await box.scriptModel(noGo(MULTIPLIES));
  const first = box.commit();
  const tab = await box.open(first);
  await button(tab, "Request changes").click();
  await first.exit();

  const replying = cli(box, "reply", "The tax is a factor.");
  await button(tab, "Close without deciding").click();
  assert.equal(await replying.exit(), 1);
  const said = replying.stdout + replying.stderr;
  assert.match(said, /the earlier request for changes stands.*Stage a fix/s);
  assert.doesNotMatch(said, /open the page again/);
});
