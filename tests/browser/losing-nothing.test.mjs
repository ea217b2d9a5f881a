import assert from "node:assert/strict";
import fs from "node:fs";
import { until } from "./harness.mjs";
import {
  button,
  CHANGE,
  comment,
  decide,
  editor,
  fields,
  number,
  OTHER,
  STORE,
  scenario,
  shows,
  under,
} from "./scenario.mjs";

const codeEditor = (tab) => tab.getByRole("textbox", { name: "Suggested code" });

async function killAndComment(box, text) {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  run.stop();
  await tab.getByRole("alert").getByText("no longer waiting").waitFor();
  await comment(tab, "new", 50, text);
  await tab.getByRole("alert").getByText("is not saved").waitFor();
  return tab;
}

scenario("a comment that could not be saved says so, and closing the tab asks", async (box) => {
  const tab = await killAndComment(box, "Written to nobody.");
  const asked = tab.waitForEvent("dialog");
  await tab.close({ runBeforeUnload: true });
  const dialog = await asked;
  assert.equal(dialog.type(), "beforeunload");
  await dialog.dismiss();
  await shows(tab.locator(".card .prose"), ["Written to nobody."]);
});

scenario("any later review saves it, and waits until the person stops writing", async (box) => {
  const tab = await killAndComment(box, "Written to nobody.");
  await number(tab, "new", 51).click();
  await tab.keyboard.type("Half ");
  const other = box.propose(OTHER);
  await button(tab, "Show the next review").waitFor();
  await tab.keyboard.type("a thought");
  await button(tab, "Show the next review").click();
  await shows(tab.locator(".file h2"), [OTHER.name]);
  assert.deepEqual((await decide(tab, other, "Approve")).findings, []);
  await tab.close();

  const again = await box.open(box.propose(CHANGE));
  await shows(again.locator(".card .prose"), ["Written to nobody."]);
  assert.equal(await editor(again).inputValue(), "Half a thought");
});

scenario("whatever discards typed text can be undone", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await number(tab, "new", 50).click();
  await editor(tab).fill("Long thought.");
  await button(tab, "Suggest code").click();
  await codeEditor(tab).fill("let total = 0;");
  await button(tab, "Drop the code").click();
  await button(tab, "Undo").click();
  assert.equal(await codeEditor(tab).inputValue(), "let total = 0;");

  await button(tab, "Cancel").click();
  await shows(tab.locator(".card"), []);
  await button(tab, "Undo").click();
  assert.equal(await codeEditor(tab).inputValue(), "let total = 0;");
  await button(tab, "Add comment").click();

  await button(tab, "Edit").click();
  await editor(tab).fill("Longer thought.");
  await button(tab, "Cancel").click();
  await shows(tab.locator(".card .prose"), ["Long thought."]);
  await button(tab, "Undo").click();
  assert.deepEqual(fields(await decide(tab, run, "Request changes"), "description"), [
    { description: "Longer thought." },
  ]);
});

scenario("a saved comment that was blanked is not sent", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await comment(tab, "new", 50, "Blanked and saved.");
  await button(tab, "Edit").click();
  await editor(tab).fill("");
  await button(tab, "Save").click();
  await tab.getByText("Comment deleted.").waitFor();
  await comment(tab, "new", 51, "Blanked and left open.");
  await button(tab, "Edit").click();
  await editor(tab).fill(" ");
  await shows(tab.locator(".reject .badge"), [""]);
  assert.deepEqual((await decide(tab, run, "Approve")).findings, []);
});

scenario("a suggestion is sent as its preview shows it, blank lines included", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  const suggestions = ["one();\n", "\n", "\n  two();", ""];
  for (const [index, code] of suggestions.entries()) {
    await number(tab, "new", 48 + index).click();
    await button(tab, "Suggest code").click();
    await codeEditor(tab).fill(code);
    await button(tab, "Add comment").click();
  }
  await shows(tab.locator(".card .code.add"), ["one();", "", "", "", "", "  two();"]);
  const { findings, feedback } = await decide(tab, run, "Request changes");
  assert.deepEqual(
    findings.map((finding) => finding.replacement),
    suggestions,
  );
  for (const code of suggestions.slice(0, 3)) {
    assert.ok(feedback.includes(`\`\`\`\n${code}\n\`\`\``), `${JSON.stringify(code)} ${feedback}`);
  }
  assert.equal(feedback.match(/Remove these lines/g).length, 1);
});

scenario("a draft follows the staged change as it grows and shifts", async (box) => {
  const leaving = { name: "z.txt", after: "soon gone\n" };
  box.stage(CHANGE, leaving);
  const first = box.review(["--reviewer", "human"]);
  const tab = await box.open(first);
  await comment(tab, "new", 50, "Moves down.");
  await comment(tab, "old", 50, "Stays.");
  await comment(tab, "new", 51, "Loses its line.");
  await comment(tab, "new", 1, "Loses its file.");
  await until(() => box.drafts().includes('"saved":{"text":"Loses its file."'));
  await decide(tab, first, "Close without deciding");

  box.write("repo/a.txt", "one more file\n");
  box.write(`repo/${CHANGE.name}`, `// new\n${CHANGE.after.replace('log("total");\n', "")}`);
  box.git("rm", "--quiet", "--force", leaving.name);
  box.git("add", "--all");
  const second = box.review(["--reviewer", "human"]);
  await tab.getByText("begun on an earlier version").waitFor();
  const result = await decide(tab, second, "Request changes");
  const sent = fields(result, "file", "line", "description");
  assert.deepEqual(
    sent.sort((a, b) => a.description.localeCompare(b.description)),
    [
      {
        description:
          "Loses its file.\n\nWritten on z.txt:1, which has left the change:\n```\nsoon gone\n```",
      },
      {
        file: CHANGE.name,
        description:
          'Loses its line.\n\nWritten on src/total.ts:51, which has changed since:\n```\nlog("total");\n```',
      },
      { file: CHANGE.name, line: 51, description: "Moves down." },
      { file: CHANGE.name, line: 50, description: "Stays." },
    ],
  );
  assert.equal(box.drafts(), "");
});

scenario("a draft outlasts a commit of another file, a new branch and a new name", async (box) => {
  box.stageWithHooks("human", STORE, OTHER);
  const human = () => box.review(["--reviewer", "human"]);
  const first = human();
  const tab = await box.open(first);
  await comment(tab, "new", 8, "Of save.");
  await until(() => box.drafts().includes('"saved":{"text":"Of save."'));
  await decide(tab, first, "Close without deciding");

  const alone = box.start("git", ["commit", "--message=Greet", OTHER.name]);
  await shows(tab.locator(".file h2, .card"), [OTHER.name]);
  await button(tab, "Approve").click();
  assert.equal(await alone.exit(), 0);

  const steps = [
    [8, () => {}],
    [8, () => [box.git("checkout", "--quiet", "-b", "topic"), box.write("repo/z.txt", "z\n")]],
    [11, () => box.write("repo/store.py", `def first():\n    pass\n\n${STORE.after}`)],
    [
      11,
      () => [box.git("rm", "--quiet", "--force", "z.txt"), box.git("mv", "store.py", "disk.py")],
    ],
  ];
  for (const [line, step] of steps) {
    step();
    box.git("add", "--all");
    const run = human();
    await shows(under(tab, line).locator(".prose"), ["Of save."]);
    await decide(tab, run, "Close without deciding");
    await shows(tab.locator("h1"), ["Closed without a decision"]);
  }
});

scenario("a draft stays in its project", async (box) => {
  box.stage();
  const first = box.propose(CHANGE);
  const tab = await box.open(first);
  await comment(tab, "new", 50, "For this project.");
  await until(() => box.drafts().includes('"saved":{'));
  await decide(tab, first, "Close without deciding");

  box.repo = `${box.root}/another`;
  box.stage();
  assert.deepEqual((await decide(tab, box.propose(CHANGE), "Approve")).findings, []);
  assert.match(box.drafts(), /For this project\./);
});

scenario("an older draft, which names no project or tree, still opens", async (box) => {
  box.stage(CHANGE);
  const first = box.review(["--reviewer", "human"]);
  const tab = await box.open(first);
  await comment(tab, "new", 50, "From before.");
  await until(() => box.drafts().includes('"saved":{'));
  await decide(tab, first, "Close without deciding");
  const { owner, comments } = JSON.parse(box.drafts());
  const { subject, series, files } = owner;
  const folder = `${box.env.HOME}/.local/state/pi-review/page/drafts`;
  fs.rmSync(folder, { recursive: true });
  box.write(`${folder}/old.json`, JSON.stringify({ owner: { subject, series, files }, comments }));

  box.review(["--reviewer", "human"]);
  await shows(under(tab, 50).locator(".prose"), ["From before."]);
});
