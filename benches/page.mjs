// The review page beside difit's, on the same staged changes.
// docs/figures.md has the method and the figures.
//
//     PI_REVIEW_BIN=target/release/pi-review node benches/page.mjs PATH_TO_DIFIT [ROUNDS]

import { once } from "node:events";
import fs from "node:fs";
import { get } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, launchChromium, Sandbox } from "../tests/browser/harness.mjs";

const [difit, rounds = "7"] = process.argv.slice(2);
if (!difit) throw new Error("usage: node benches/page.mjs PATH_TO_DIFIT [ROUNDS]");

/** One edited line in each five. */
function source(functions, operator) {
  const one = (at) => `/** Step ${at} of the sum. */
export function step${at}(items: Item[], rate = 0.2): number {
  return items.reduce((sum, item) => sum ${operator} item.price * rate, ${at}); // mark${at}x
}

`;
  return Array.from({ length: functions }, (_, at) => one(at)).join("");
}

const change = (functions) => ({
  name: "sum.ts",
  before: source(functions, "+"),
  after: source(functions, "-"),
  functions,
});
const CHANGES = { "A 60-line diff": change(10), "A 10,000-line diff": change(1667) };

const TOOLS = {
  "pi-review": {
    start: (box) => box.start(box.binary, ["review", "--reviewer", "human"]),
    coloured: ".syntax-keyword",
  },
  difit: {
    // Away from a terminal difit takes only a ready diff, so git's work counts against
    // pi-review alone.
    start: (box, port, diff) => {
      const program = difit.includes("/") ? path.resolve(difit) : difit;
      const run = box.start(program, ["-", "--no-open", "--host", "127.0.0.1", "--port", port]);
      run.child.stdin.end(diff);
      return run;
    },
    coloured: ".token.keyword",
  },
};

async function announced(run) {
  for (;;) {
    const [address] = (run.stdout + run.stderr).match(/http:\/\/[\w.]+:\d+[\w/]*(?=\s)/) ?? [];
    if (address) return address;
    if (!run.isRunning) throw new Error(`no page was served:\n${run.stdout}${run.stderr}`);
    await Promise.race([
      once(run.child.stdout, "data"),
      once(run.child.stderr, "data"),
      sleep(1000),
    ]);
  }
}

async function download(address) {
  const [response] = await once(get(address), "response");
  await buffer(response);
  if (response.headers.location) return download(new URL(response.headers.location, address));
  if (response.statusCode !== 200) throw new Error(`${address} gave ${response.statusCode}`);
}

/** Runs in the tab. Gives the time since navigation of the frame after each milestone. */
async function milestones([coloured, lastMark]) {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const reached = async (test) => {
    while (!test()) await frame();
    await frame();
    return performance.now();
  };
  const readable = await reached(() => document.body.textContent.includes("mark0x"));
  const isColoured = () =>
    [...document.querySelectorAll(coloured)].at(-1)?.getBoundingClientRect().top > 0;
  const scrollers = [...document.querySelectorAll("html, main, main > div")];
  const scrolled = await reached(() => {
    for (const element of scrollers) element.scrollTop = element.scrollHeight;
    return document.body.textContent.includes(lastMark);
  });
  return { readable, scrolled, colour: await reached(isColoured) };
}

async function measure(browser, tool, change) {
  const box = new Sandbox(browser);
  try {
    box.stage(change);
    const diff = `${box.git("diff", "--cached")}\n`;
    const [tab, port] = [await box.newTab(), String(await freePort())];
    // The new tab is still starting, and would compete for the processor.
    await sleep(1000);
    const started = performance.now();
    const run = tool.start(box, port, diff);
    const address = (await announced(run)).replace("localhost", "127.0.0.1");
    await download(address);
    const served = performance.now() - started;

    await tab.goto(address, { waitUntil: "commit" });
    await tab.waitForSelector("body", { state: "attached" });
    const times = await tab.evaluate(milestones, [tool.coloured, `mark${change.functions - 1}x`]);
    await sleep(2000);
    const bytes = await tab.evaluate(() => {
      const isPart = ({ entryType, name }) =>
        entryType === "navigation" || /\.(js|css)$/.test(name);
      const parts = performance.getEntries().filter(isPart);
      return parts.reduce((sum, entry) => sum + entry.decodedBodySize, 0);
    });
    const [, peak] = fs
      .readFileSync(`/proc/${run.child.pid}/status`, "utf8")
      .match(/VmHWM:\s*(\d+)/);
    return {
      "Start to page served (ms)": served,
      "HTML, script and style (KB)": bytes / 1000,
      "Server's peak memory (MiB)": peak / 1024,
      "Navigation to readable (ms)": times.readable,
      "Navigation to scrolled to the end (ms)": times.scrolled,
      "Navigation to colour at the end (ms)": times.colour,
    };
  } finally {
    await box.close();
  }
}

function summary(samples, figure) {
  const values = samples.map((sample) => sample[figure]).sort((a, b) => a - b);
  const median = values[Math.floor(values.length / 2)];
  return {
    median,
    text: `${median.toFixed(0)} (${values[0].toFixed(0)}–${values.at(-1).toFixed(0)})`,
  };
}

const browser = await launchChromium();
try {
  for (const [title, change] of Object.entries(CHANGES)) {
    const samples = { "pi-review": [], difit: [] };
    // The tools take turns, so that load on the machine falls on both.
    for (let round = 0; round < Number(rounds); round++) {
      for (const [name, tool] of Object.entries(TOOLS))
        samples[name].push(await measure(browser, tool, change));
    }
    console.log(`\n| ${title} | pi-review | difit | Ratio |\n|---|--:|--:|--:|`);
    for (const figure of Object.keys(samples.difit[0])) {
      const [ours, theirs] = Object.values(samples).map((list) => summary(list, figure));
      console.log(
        `| ${figure} | ${ours.text} | ${theirs.text} | ${(theirs.median / ours.median).toFixed(1)} |`,
      );
    }
  }
} finally {
  await browser.close();
}
