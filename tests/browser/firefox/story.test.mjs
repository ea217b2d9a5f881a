// The main scenario in Firefox. Every other test runs in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Sandbox, until } from "../harness.mjs";
import { CHANGE } from "../scenario.mjs";
import { launchFirefox } from "./launch.mjs";

const number = (side, line) => `.number.${side}[data-line="${line}"]`;
const click = (tab, name) => tab.locator(`button::-p-text(${name})`).click();

function shows(tab, selector, expected) {
  return until(async () => {
    const texts = await tab.$$eval(selector, (all) => all.map((element) => element.textContent));
    return JSON.stringify(texts) === JSON.stringify(expected);
  }, `${selector} to show ${expected}`);
}

async function type(tab, text) {
  await tab.waitForSelector("textarea:focus");
  await tab.keyboard.type(text);
}

test("in Firefox, a commit is sent back with comments and then approved", async (context) => {
  const box = new Sandbox();
  const browser = await launchFirefox(box.env.HOME);
  context.after(async () => {
    await browser.close();
    await box.close();
  });
  const tab = await browser.newPage();
  tab.setDefaultTimeout(60_000);
  tab.on("pageerror", (error) => box.faults.push(error.message));

  box.stageWithHooks("human", CHANGE);
  const first = box.commit();
  await tab.goto(await until(() => box.opened()[0]));
  await shows(tab, "mark", ["+", "*"]);
  await tab.waitForSelector(".code.add .syntax-keyword");

  await tab.click(number("old", 50));
  await type(tab, "This was right.");
  await click(tab, "Add comment");
  await tab.hover(number("new", 51));
  await tab.mouse.down();
  await tab.hover(number("new", 52));
  await tab.mouse.up();
  await type(tab, "Say why.");
  await click(tab, "Suggest code");
  await type(tab, " // why");
  await click(tab, "Add comment");
  await until(() => box.drafts().includes('"saved":{"text":"Say why.'));
  await tab.reload();
  await shows(tab, ".card .prose", ["This was right.", "Say why."]);
  await shows(tab, ".card .code.add", ['log("total");', "const line51 = 51; // why"]);
  await tab.keyboard.type("R");
  await tab.keyboard.press("Enter");
  assert.equal(await first.exit(), 1);
  assert.match(first.stdout + first.stderr, /src\/total\.ts:51-52.*Say why\./s);

  box.write(`repo/${CHANGE.name}`, CHANGE.after.replace("*", "+"));
  const second = box.commit();
  await tab.waitForSelector(".finding .prose ::-p-text(Say why.)");
  await click(tab, "Approve");
  assert.equal(await second.exit(), 0);
  assert.equal(box.git("log", "-1", "--format=%s"), "Total");
  assert.deepEqual([box.opened().length, box.faults], [1, []]);
});
