// A tab on a fixed port, as over SSH, where nothing can open another.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, until } from "./harness.mjs";
import { CHANGE, decide, NO_DISPLAY, OTHER, scenario, shows } from "./scenario.mjs";

async function fixedPort() {
  return { ...NO_DISPLAY, PI_REVIEW_PORT: String(await freePort()) };
}

/** Forwards a free port to `target`, and can be cut. */
async function startTunnel(target) {
  const sockets = [];
  const tunnel = { isCut: false, requests: "", cut };
  const server = createServer((near) => {
    if (tunnel.isCut) return near.destroy();
    const far = connect(target, "127.0.0.1");
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
    near.on("data", (bytes) => {
      tunnel.requests += bytes;
    });
    sockets.push(near, far);
  });
  function cut() {
    tunnel.isCut = true;
    for (const socket of sockets) socket.destroy();
  }
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  tunnel.port = server.address().port;
  return tunnel;
}

scenario("the waiting tab outlasts a reload, and a time when the port is taken", async (box) => {
  const env = await fixedPort();
  const first = box.propose(CHANGE, env);
  const tab = await box.open(first);
  await tab.evaluate(() => navigator.serviceWorker.ready);
  await decide(tab, first, "Approve");
  await assert.rejects(tab.reload(), /ERR_ABORTED/);
  await shows(tab.locator("h1"), ["Approved"]);

  const taker = createServer((socket) => socket.destroy());
  await once(taker.listen(env.PI_REVIEW_PORT, "127.0.0.1"), "listening");
  assert.equal(await box.propose(OTHER, env).exit(), 2);
  await once(taker.close(), "close");

  const second = box.propose(OTHER, env);
  await shows(tab.locator(".file h2"), [OTHER.name]);
  await tab.reload();
  assert.equal((await decide(tab, second, "Approve")).decision, "approved");
});

scenario("a short cut of the tunnel is no close, and a closed tab says goodbye", async (box) => {
  const env = await fixedPort();
  const run = box.propose(CHANGE, env);
  const tunnel = await startTunnel(env.PI_REVIEW_PORT);
  const address = new URL(await run.address());
  address.port = tunnel.port;
  const tab = await box.newTab();
  await tab.goto(address.href);
  await tab.locator(".bar").waitFor();
  tunnel.cut();
  await sleep(4000);
  tunnel.isCut = false;
  assert.equal((await decide(tab, run, "Approve")).decision, "approved");

  const next = box.propose(OTHER, env);
  await shows(tab.locator(".file h2"), [OTHER.name]);
  await tab.close();
  await until(() => tunnel.requests.includes("/goodbye"));
  assert.equal((await next.json()).decision, "dismissed");
});
