// An agent's edits on the page.

import assert from "node:assert/strict";
import { button, decide, editor, number, scenario, shows } from "./scenario.mjs";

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
