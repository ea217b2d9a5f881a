import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { until } from "./harness.mjs";
import { CHANGE, comment, decide, fields, OTHER, scenario, shows } from "./scenario.mjs";

async function send(url, { method = "GET", headers, body } = {}) {
  const [response] = await once(request(url, { method, headers }).end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const approval = (headers) => ({ method: "POST", headers, body: '{"decision": "go"}' });

scenario("a request without the token, or from another site, is refused", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  const [page, { origin }] = [tab.url(), new URL(tab.url())];
  const wrong = `${origin}/${"0".repeat(32)}/`;
  for (const [url, options] of [
    [`${origin}/`],
    [`${origin}/review`],
    [`${wrong}review`],
    [`${wrong}decision`, approval({ origin })],
    [await run.address(), { headers: { host: "example.test" } }],
    [`${page}review`, { headers: { host: "example.test" } }],
    [`${page}review`, { headers: { origin: "http://example.test" } }],
    [`${page}decision`, approval({ origin: "http://example.test" })],
    [`${page}decision`, approval({ origin: "null" })],
    [`${page}decision`, approval({})],
  ]) {
    assert.equal((await send(url, options)).status, 403, `${url} ${JSON.stringify(options)}`);
  }
  assert.equal((await decide(tab, run, "Request changes")).decision, "annotated");
});

scenario("a malformed or oversized decision is refused and the review goes on", async (box) => {
  const run = box.propose(CHANGE);
  const tab = await box.open(run);
  const post = (body) =>
    send(`${tab.url()}decision`, { ...approval({ origin: new URL(tab.url()).origin }), body });
  const commented = (place) =>
    JSON.stringify({ decision: "go", comments: [{ text: "Hm.", ...place }] });
  for (const body of [
    "",
    "{}",
    '{"decision": "maybe"}',
    commented({ file: 9 }),
    commented({ file: 0, lines: [900, 900] }),
  ]) {
    assert.equal((await post(body)).status, 400, body);
  }
  assert.equal((await post(" ".repeat(8_000_001))).status, 413);
  assert.equal((await send(`${tab.url()}files/9/text`)).status, 404);
  assert.equal((await decide(tab, run, "Request changes")).decision, "annotated");
});

scenario("the policy header allows nothing inline and nothing from elsewhere", async (box) => {
  const tab = await box.open(box.propose(CHANGE));
  const policy = (await send(tab.url())).headers["content-security-policy"];
  assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|http/);
});

scenario("file names, code and comments stay text, and hidden characters show", async (box) => {
  const markup = "<img src=x onerror=alert(1)>";
  const name = `${markup} é.html`;
  const run = box.propose({
    name,
    before: "same\r\nend\r\n",
    after: `same\r\nend\n</script>${markup}\nif \u202e ev\u200bil\n`,
  });
  const tab = await box.open(run);
  await tab.locator(".syntax-tag").first().waitFor();
  await comment(tab, "new", 3, `${markup} \`${markup}\``);
  await shows(tab.locator(".file h2"), [name]);
  await shows(tab.locator(".row .code.add"), [
    "end",
    `</script>${markup}`,
    "if \\u{202e} evU+200Bil",
  ]);
  await shows(tab.locator(".invisible"), ["U+200B"]);
  await shows(tab.locator(".card .prose"), [`${markup} ${markup}`]);
  assert.equal(await tab.locator("body img, body script").count(), 0);
  assert.deepEqual(fields(await decide(tab, run, "Request changes"), "file"), [{ file: name }]);
});

scenario(
  "a server that takes the freed port learns nothing that opens the next review",
  async (box) => {
    const first = box.propose(CHANGE);
    const tab = await box.open(first);
    const { port, origin, pathname } = new URL(await first.address());
    const [token, oldPage] = [pathname.replaceAll("/", ""), tab.url()];
    await decide(tab, first, "Approve");

    const heard = [];
    const stranger = createServer((request, response) => {
      heard.push(`${request.url} ${request.rawHeaders}`);
      response
        .setHeader("connection", "close")
        .end(request.url.startsWith("/hello/") ? '{"salt": "0", "proof": "0"}' : "");
    });
    stranger.listen(port, "127.0.0.1").unref();
    await until(() => heard.length >= 3);
    assert.deepEqual(
      heard.filter((line) => !line.startsWith("/hello/")),
      [],
    );
    // After a reload the stranger's page runs in the tab, and can read all that the tab stored.
    await tab.reload();
    const readable = await tab.evaluate(() =>
      JSON.stringify([location, history.state, localStorage, sessionStorage, document.cookie]),
    );
    assert.ok(!`${heard}${readable}`.includes(token));
    stranger.closeAllConnections();
    await once(stranger.close(), "close");

    const second = box.propose(OTHER, { PI_REVIEW_PORT: port });
    await second.address();
    assert.equal((await send(`${oldPage}decision`, approval({ origin }))).status, 403);
  },
);

scenario("the token and the drafts are readable by their owner alone", async (box) => {
  const tab = await box.open(box.propose(CHANGE));
  await comment(tab, "new", 50, "Private.");
  await until(() => box.drafts().includes('"saved":{'));
  const folder = `${box.env.HOME}/.local/state/pi-review/page`;
  for (const name of [".", ...fs.readdirSync(folder, { recursive: true })]) {
    assert.equal(fs.statSync(`${folder}/${name}`).mode & 0o077, 0, name);
  }
});

scenario("the browser's command line holds only a ticket, which works once", async (box) => {
  const run = box.propose(CHANGE);
  const ticket = await until(() => box.opened()[0]);
  assert.equal((await send(`${ticket}review`)).status, 403);
  const tab = await box.newTab();
  await tab.goto(ticket);
  await shows(tab.locator(".file h2"), [CHANGE.name]);
  assert.equal(new Set([ticket, tab.url(), await run.address()]).size, 3);
  assert.equal((await send(ticket)).status, 403);
  assert.equal((await decide(tab, run, "Approve")).decision, "approved");
});
