// An agent's edits on the page.

import assert from "node:assert/strict";
import {
  button,
  comment,
  decide,
  editor,
  number,
  STORE,
  scenario,
  shows,
  under,
} from "./scenario.mjs";

async function switchOn(box) {
  box.stage();
  await box.start(box.binary, ["gate", "on"]).exit();
}

/** Runs the hook as Claude Code does for a new file. */
function proposeFile(box, name) {
  const hook = box.start(box.binary, ["gate"]);
  const tool_input = { file_path: `${box.repo}/${name}`, content: "one\n" };
  hook.child.stdin.end(JSON.stringify({ cwd: box.repo, tool_name: "Write", tool_input }));
  return hook;
}

/** Runs the hook as pi's extension does, for an edit in one of the model's messages. */
function piEdit(box, message, name, after) {
  const hook = box.start(box.binary, ["gate", "--agent", "pi"]);
  const path = `${box.repo}/${name}`;
  const payload = { event: "edit", cwd: box.repo, session: "one", message, path, after };
  hook.child.stdin.end(JSON.stringify(payload));
  return hook;
}

scenario("a comment waits at its line while the agent edits elsewhere", async (box) => {
  await switchOn(box);
  box.write("repo/store.py", STORE.before);
  const first = piEdit(box, "1", "store.py", STORE.before.replace("True", "None"));
  const tab = await box.open(first);
  await comment(tab, "new", 8, "Raise an error.");
  assert.equal((await decide(tab, first, "Request changes")).decision, "deny");

  const imported = `import errors\n\n${STORE.before}`;
  const second = piEdit(box, "2", "store.py", imported);
  await shows(tab.locator(".row .code.add, .card"), ["import errors", ""]);
  assert.equal((await decide(tab, second, "Approve")).decision, "allow");
  box.write("repo/store.py", imported);

  const third = piEdit(box, "3", "store.py", imported.replace("True", "None  # Soon."));
  await shows(under(tab, 10).locator(".prose"), ["Raise an error."]);
  assert.match((await decide(tab, third, "Request changes")).text, /store\.py:10.*Raise an/s);

  const fourth = piEdit(box, "4", "store.py", imported.replace("return True", "raise errors.Full"));
  await shows(under(tab, 10).locator(".prose"), ["Raise an error."]);
  const { decision, notes } = await decide(tab, fourth, "Approve");
  assert.deepEqual([decision, notes], ["allow", null]);
});

scenario("closing the tab closes the edits of that message, and no later one", async (box) => {
  await switchOn(box);
  const first = piEdit(box, "1", "a.txt", "a\n");
  await (await box.open(first)).close();
  assert.equal((await first.json()).decision, "ask");
  assert.equal((await piEdit(box, "1", "b.txt", "b\n").json()).decision, "ask");
  assert.equal(box.opened().length, 1);

  const later = piEdit(box, "2", "c.txt", "c\n");
  assert.equal((await decide(await box.open(later), later, "Approve")).decision, "allow");
});

scenario("a narrow bar names the agent, and says when the gate is switched off", async (box) => {
  box.repo = `${box.root}/${"long-folder-".repeat(12)}project`;
  await switchOn(box);
  const tab = await box.open(piEdit(box, "1", "a.txt", "a\n"), {
    viewport: { width: 700, height: 600 },
  });
  const [text, frame] = await Promise.all(
    [".context bdi", ".context"].map((selector) => tab.locator(selector).boundingBox()),
  );
  assert.ok(frame.width > 400 && text.x + text.width <= frame.x + frame.width + 1);

  await box.start(box.binary, ["gate", "off"]).exit();
  await shows(tab.locator(".bar .alert"), [
    "The agent gate was switched off, so the agent went on without this review. Nothing written here was sent.",
  ]);
});

scenario("an orphaned edit takes no decision, and the next waits for the typist", async (box) => {
  await switchOn(box);
  const orphan = proposeFile(box, "first.txt");
  const tab = await box.open(orphan);
  await shows(tab.locator(".context"), [`${box.repo} · Claude Code`]);
  const next = proposeFile(box, "second.txt");
  await shows(tab.locator(".queue"), ["1 more waiting"]);
  await number(tab, "new", 1).click();
  await tab.keyboard.type("Please make ");

  orphan.child.stdout.destroy();
  await button(tab, "Show the next review").waitFor();
  await tab.keyboard.type("a PR\n");
  assert.equal(await editor(tab).inputValue(), "Please make a PR\n");
  assert.ok(await button(tab, "Approve").isDisabled());

  await button(tab, "Show the next review").click();
  await shows(tab.locator(".file h2"), ["second.txt"]);
  const answer = await decide(tab, next, "Approve");
  assert.equal(answer.hookSpecificOutput.permissionDecision, "allow");
});
