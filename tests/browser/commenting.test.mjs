import assert from "node:assert/strict";
import {
  button,
  CHANGE,
  comment,
  decide,
  editor,
  fields,
  number,
  points,
  press,
  scenario,
  shows,
  typeAfter,
  write,
} from "./scenario.mjs";

scenario("approving passes the change", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  const result = await decide(tab, run, "Approve");
  assert.deepEqual([run.status, result.decision, result.findings], [0, "approved", []]);
  await shows(tab.locator("h1"), ["Approved"]);
  assert.equal(box.opened().length, 1);
});

scenario("comments that go with an approval are notes", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await comment(tab, "new", 51, "Remove this later.");
  const result = await decide(tab, run, "Approve");
  assert.equal(result.decision, "approved");
  assert.deepEqual(fields(result, "severity", "description"), [
    { severity: "minor", description: "Remove this later." },
  ]);
});

scenario(
  "comments on a line, a range, a removed line, a file and the change reach the caller",
  async (box) => {
    const run = box.propose(CHANGE);
    const tab = await box.open(run);
    await comment(tab, "new", 50, "Why multiply?");
    await number(tab, "new", 51).hover();
    await tab.mouse.down();
    await number(tab, "new", 53).hover();
    await tab.mouse.up();
    await write(tab, "Dragged.");
    await number(tab, "new", 49).click();
    await number(tab, "new", 47).click({ modifiers: ["Shift"] });
    await write(tab, "Extended.");
    await comment(tab, "old", 50, "This was right.");
    await button(tab, "Comment on this file").click();
    await write(tab, "Rename the file.");
    await button(tab, "Comment on the whole change").click();
    await write(tab, "Add a test.");

    const result = await decide(tab, run, "Request changes");
    assert.deepEqual([run.status, result.decision], [1, "annotated"]);
    assert.deepEqual(points(result).sort(), [
      ["The whole change", "Add a test."],
      ["src/total.ts", "Rename the file."],
      [
        "src/total.ts:47-49",
        "const line47 = 47;\nconst line48 = 48;\nconst line49 = 49;",
        "Extended.",
      ],
      ["src/total.ts:50 (old)", "let total = price + tax;", "This was right."],
      ["src/total.ts:50", "let total = price * tax;", "Why multiply?"],
      ["src/total.ts:51-53", 'log("total");\nconst line51 = 51;\nconst line52 = 52;', "Dragged."],
    ]);
  },
);

scenario("a suggestion starts from the lines and carries their replacement", async (box) => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  const run = box.propose({ ...CHANGE, before: crlf(CHANGE.before), after: crlf(CHANGE.after) });
  const tab = await box.open(run);
  await number(tab, "new", 50).click();
  await button(tab, "Suggest code").click();
  const code = tab.getByRole("textbox", { name: "Suggested code" });
  assert.equal(await code.inputValue(), "let total = price * tax;");
  assert.ok(await button(tab, "Add comment").isDisabled(), "unchanged code suggests nothing");
  await code.fill("const total = price * (1 + tax);");
  await button(tab, "Add comment").click();
  await shows(tab.locator(".card .code"), [
    "let total = price * tax;",
    "const total = price * (1 + tax);",
  ]);

  const [point] = points(await decide(tab, run, "Request changes"));
  assert.deepEqual(
    [point[1], point.at(-1)],
    ["let total = price * tax;", "const total = price * (1 + tax);"],
  );
});

scenario("the preview shows what is sent, and says why it differs", async (box) => {
  const run = box.propose({ name: "a.py", before: "", after: "one = 1\r # two\n" });
  const tab = await box.open(run);
  await number(tab, "new", 1).click();
  await button(tab, "Suggest code").click();
  await tab.keyboard.type('\npassword = "hT7$kq2!Lm9zPw4x"');
  await tab.locator(".preview .notice").getByText("looks like a credential").waitFor();
  await tab.locator(".preview .notice").getByText("stands for a control character").waitFor();
  await button(tab, "Add comment").click();
  await tab.locator(".preview .notice").first().waitFor();
  const previewed = await tab.locator(".preview .code.add").allTextContents();
  const { findings } = await decide(tab, run, "Request changes");
  assert.equal(findings[0].replacement, previewed.join("\n"));
  assert.doesNotMatch(findings[0].replacement, /hT7/);
});

scenario("a comment can be edited, deleted and brought back", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await comment(tab, "new", 50, "First thought.");
  await button(tab, "Edit").click();
  await editor(tab).fill("Never mind.");
  await button(tab, "Cancel").click();
  await shows(tab.locator(".card .prose"), ["First thought."]);
  await button(tab, "Edit").click();
  await editor(tab).fill("Second thought.");
  await button(tab, "Save").click();
  await button(tab, "Delete").click();
  await button(tab, "Undo").click();
  await comment(tab, "new", 51, "Unwanted.");
  await button(tab.locator(".card", { hasText: "Unwanted." }), "Delete").click();
  assert.deepEqual(fields(await decide(tab, run, "Request changes"), "description"), [
    { description: "Second thought." },
  ]);
});

scenario(
  "words in an open editor outlast Escape and a change of view, and are sent",
  async (box) => {
    const run = box.propose(CHANGE);
    const tab = await box.open(run);
    await number(tab, "new", 50).click();
    await tab.keyboard.type("a rash reply");
    await press(tab, "Escape", "v");
    await tab.locator(".unified textarea").waitFor();
    await number(tab, "new", 52).click();
    assert.deepEqual(fields(await decide(tab, run, "Request changes"), "description"), [
      { description: "a rash reply" },
    ]);
  },
);

scenario("a whole review can be done from the keyboard", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  await press(tab, "?");
  await tab
    .getByRole("dialog", { name: "Keyboard shortcuts" })
    .getByText("Suggest code for them")
    .waitFor();
  await press(tab, "Escape", "n", "J", "c");
  await tab.keyboard.type("Both lines.");
  await press(tab, "Control+Enter", "k", "h", "c");
  await tab.keyboard.type("The old one.");
  await press(tab, "Control+Enter", "l", "j", "j", "s", "ControlOrMeta+a", "Backspace");
  await typeAfter(tab, ["Control+Enter", "C"], "Unwanted.");
  await press(tab, "Control+Enter", ".", ",", "Tab", "Tab", "Enter", "R", "Enter");
  assert.deepEqual(
    points(await run.json()).map((point) => [point[0], point[2]]),
    [
      ["src/total.ts:50-51", "Both lines."],
      ["src/total.ts:50 (old)", "The old one."],
      ["src/total.ts:52", "Remove these lines."],
    ],
  );
});
