// What the tests share: a sandbox for each, a sample change, and what a person does at the page.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium, Sandbox, until } from "./harness.mjs";

let browser;
after(() => browser?.close());

/** A test that also fails on any script error, policy violation or request to another host. */
export function scenario(name, body) {
  test(name, async (context) => {
    browser ??= await launchChromium();
    const sandbox = new Sandbox(browser);
    context.after(() => sandbox.close());
    await body(sandbox);
    assert.deepEqual(sandbox.faults, []);
  });
}

const constants = (first, last) =>
  Array.from(
    { length: last - first + 1 },
    (_, at) => `const line${first + at} = ${first + at};\n`,
  ).join("");

/** Old line 50 becomes new lines 50 and 51, among 100. */
export const CHANGE = {
  name: "src/total.ts",
  before: `${constants(1, 49)}let total = price + tax;\n${constants(51, 100)}`,
  after: `${constants(1, 49)}let total = price * tax;\nlog("total");\n${constants(51, 100)}`,
};

export const OTHER = {
  name: "lib/greet.py",
  before: "print('hello')\n",
  after: "print('goodbye')\n",
};

const store = (opening, ending) =>
  `def load(path):\n    file = ${opening}\n    return None\n\n\n` +
  `def save(path, data):\n    write(data)\n    return ${ending}\n`;

/** Lines 3 and 8 read the same. Lines 2 and 8 change. */
export const STORE = {
  name: "store.py",
  before: store("read(path)", "True"),
  after: store("open(path)", "None"),
};

export const NO_DISPLAY = { BROWSER: "", SSH_CONNECTION: "remote" };

export const number = (tab, side, line) => tab.locator(`.number.${side}[data-line="${line}"]`);
export const button = (within, name) => within.getByRole("button", { name });
export const card = (tab, text) => tab.locator(".card", { hasText: text });
export const under = (tab, line, side = "new") =>
  tab.locator(`.row:has(.${side}[data-line="${line}"]) + .under`);
export const editor = (tab) => tab.getByRole("textbox", { name: "Comment" });

export async function write(tab, text) {
  await editor(tab).fill(text);
  await button(tab, "Add comment").click();
}

export async function comment(tab, side, line, text) {
  await number(tab, side, line).click();
  await write(tab, text);
}

export async function press(tab, ...keys) {
  for (const key of keys) await tab.keyboard.press(key);
}

/** Presses keys of which the last opens a text field, and types in that. */
export async function typeAfter(tab, keys, text) {
  await press(tab, ...keys);
  await tab.locator(":is(textarea, input):focus").waitFor();
  await tab.keyboard.type(text);
}

/** Presses a decision's button, and returns the process's JSON. */
export async function decide(tab, run, name) {
  await button(tab, name).click();
  return run.json();
}

/** Waits for the elements' texts to be these. */
export async function shows(locator, expected) {
  const matches = async () =>
    JSON.stringify(await locator.allTextContents()) === JSON.stringify(expected);
  await until(matches).catch(async () =>
    assert.deepEqual(await locator.allTextContents(), expected),
  );
}

/** These fields of each finding. Those that are null are left out. */
export function fields({ findings }, ...names) {
  return findings.map((finding) =>
    Object.fromEntries(names.flatMap((name) => (finding[name] ? [[name, finding[name]]] : []))),
  );
}

/** The feedback's points as an agent reads them: each one's place, then its code and text. */
export function points({ feedback }) {
  const [, ...sections] = feedback.trim().split(/^## /m);
  return sections.map((section) => {
    const [heading, ...blocks] = section.trim().split("\n\n");
    const place = heading.replace(/ \(.*/, /before/.test(heading) ? " (old)" : "");
    return [place, ...blocks.map((block) => block.replace(/^```\n|\n```$/g, ""))];
  });
}
