import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { freePort, until } from "./harness.mjs";
import { CHANGE, decide, NO_DISPLAY, OTHER, scenario } from "./scenario.mjs";

async function assertCannotShow(run, cause) {
  const result = await run.json();
  assert.deepEqual([run.status, result.decision], [2, "error"]);
  assert.match(run.stdout + run.stderr, cause);
}

scenario("with no display it fails and names the way out", async (box) => {
  await assertCannotShow(box.propose(CHANGE, NO_DISPLAY), /no display.*PI_REVIEW_PORT/s);
});

scenario("a browser that is missing or fails is an error", async (box) => {
  await assertCannotShow(
    box.propose(CHANGE, { BROWSER: `${box.root}/missing` }),
    /missing` did not start/,
  );
  await assertCannotShow(
    box.propose(CHANGE, { BROWSER: box.script("broken", "exit 3") }),
    /broken` failed/,
  );
});

scenario("a browser that opens no tab is not waited for without end", async (box) => {
  await assertCannotShow(box.propose(CHANGE), /opened no tab within 30 seconds/);
});

scenario("BROWSER is a list of commands, which get none of the caller's pipes", async (box) => {
  const script = box.script(
    "my browser",
    `echo noise; echo noise >&2; echo "$1" >> '${box.root}/opened'`,
  );
  const run = box.propose(CHANGE, {
    BROWSER: `${box.script("broken", "exit 1")}:'${script}' --app=%s`,
  });
  assert.match(await until(() => box.opened()[0]), /^--app=http:\/\/127\.0\.0\.1:\d+\/\w+\/$/);
  await decide(await box.open(run), run, "Approve");
  assert.doesNotMatch(run.stdout + run.stderr, /noise/);
});

if (process.platform === "linux") {
  scenario("a desktop's own opener is used when BROWSER is unset", async (box) => {
    box.script("bin/xdg-open", `exec '${box.env.BROWSER}' "$1"`);
    const run = box.propose(CHANGE, {
      BROWSER: "",
      DISPLAY: "unused",
      PATH: `${box.root}/bin:${box.env.PATH}`,
    });
    const opened = new URL(await until(() => box.opened()[0]));
    assert.equal(opened.origin, new URL(await run.address()).origin);
  });
}

scenario("a fixed port waits with no display, and keeps its address", async (box) => {
  const env = { ...NO_DISPLAY, PI_REVIEW_PORT: String(await freePort()) };
  const first = box.propose(CHANGE, env);
  assert.equal(new URL(await first.address()).port, env.PI_REVIEW_PORT);
  await (await box.open(first)).close();
  await first.exit();

  const second = box.propose(OTHER, env);
  assert.equal(await second.address(), await first.address());
  assert.equal((await decide(await box.open(second), second, "Approve")).decision, "approved");
});

scenario("a fixed port that is taken is an error, and its token is retired", async (box) => {
  const port = await freePort();
  const env = { ...NO_DISPLAY, PI_REVIEW_PORT: String(port) };
  const first = box.propose(CHANGE, env);
  const address = await first.address();
  first.stop();
  await first.exit();

  const taker = createServer().listen(port, "127.0.0.1").unref();
  await once(taker, "listening");
  await assertCannotShow(box.propose(CHANGE, env), new RegExp(`on port ${port}`));
  await once(taker.close(), "close");
  assert.notEqual(await box.propose(CHANGE, env).address(), address);
});

scenario(
  "an agent's edit waits at the address that the gate's status gave beforehand",
  async (box) => {
    const env = { ...NO_DISPLAY, PI_REVIEW_PORT: String(await freePort()) };
    await box.start(box.binary, ["gate", "on"], env).exit();
    const address = await box.start(box.binary, ["gate", "status"], env).address();
    const gate = box.start(box.binary, ["gate"], env);
    const edit = { file_path: box.write("a.ts", CHANGE.before), content: CHANGE.after };
    gate.child.stdin.end(
      JSON.stringify({
        cwd: box.root,
        hook_event_name: "PreToolUse",
        tool_name: "Write",
        tool_input: edit,
      }),
    );
    await until(() => fetch(address).catch(() => null));
    const tab = await box.newTab();
    await tab.goto(address);
    assert.equal(
      (await decide(tab, gate, "Approve")).hookSpecificOutput.permissionDecision,
      "allow",
    );
  },
);
