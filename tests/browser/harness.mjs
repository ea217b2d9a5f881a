// A throwaway home and repository, the binary under test, and real Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE_MS = 60_000;

export function required(variable) {
  if (!process.env[variable]) throw new Error(`${variable} is not set; scripts/test sets it`);
  return path.resolve(process.env[variable]);
}

export function findBrowser(name) {
  for (const folder of process.env.PATH.split(path.delimiter)) {
    const file = path.join(folder, name);
    if (fs.existsSync(file)) return file;
  }
  throw new Error(`${name} is not on PATH; run scripts/setup browser`);
}

export function launchChromium() {
  return chromium.launch({ executablePath: findBrowser("chromium") });
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, what = String(probe)) {
  for (const started = Date.now(); Date.now() - started < PATIENCE_MS; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A running program. */
class Run {
  stdout = "";
  stderr = "";

  constructor(program, args, options) {
    this.child = spawn(program, args, { ...options, detached: true });
    for (const name of ["stdout", "stderr"]) {
      this.child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text;
      });
    }
    this.child.on("close", (code, signal) => {
      this.status = code ?? signal;
    });
  }

  get isRunning() {
    return this.status === undefined;
  }

  address() {
    return until(() => {
      const [address] =
        (this.stdout + this.stderr).match(/http:\/\/127\.0\.0\.1:\d+\/\w{32}\//) ?? [];
      if (!address && !this.isRunning)
        throw new Error(`it ended with no address:\n${this.stdout}${this.stderr}`);
      return address;
    });
  }

  async exit() {
    await until(() => !this.isRunning, "the program's exit");
    return this.status;
  }

  async json() {
    await this.exit();
    return JSON.parse(this.stdout);
  }

  stop() {
    if (this.child.exitCode === null && this.child.signalCode === null)
      process.kill(-this.child.pid, "SIGKILL");
  }
}

export class Sandbox {
  root = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "pi-review-page-")));
  repo = path.join(this.root, "repo");
  /** Script errors, policy violations and requests to other hosts, from every tab. */
  faults = [];
  #runs = [];
  #contexts = [];

  constructor(browser) {
    this.browser = browser;
    this.binary = required("PI_REVIEW_BIN");
    this.env = {
      HOME: path.join(this.root, "home"),
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: "1",
      // Shared by all tests, so that pi is compiled once.
      NODE_COMPILE_CACHE: path.join(this.binary, "../../tmp/node-compile-cache"),
      NODE_OPTIONS: `--require "${path.join(import.meta.dirname, "../harness/quick-start.cjs")}"`,
      TMPDIR: this.root,
      BROWSER: this.script("browser", `echo "$1" >> '${this.root}/opened'`),
    };
    this.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
  }

  write(name, text) {
    const file = path.resolve(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  }

  script(name, body) {
    const file = this.write(name, `#!/bin/sh\n${body}\n`);
    fs.chmodSync(file, 0o755);
    return file;
  }

  /** The addresses that `$BROWSER` was started with. */
  opened() {
    return fs
      .readFileSync(path.join(this.root, "opened"), { encoding: "utf8", flag: "a+" })
      .split("\n")
      .slice(0, -1);
  }

  /** All that is stored of unsent comments. */
  drafts() {
    const folder = path.join(this.env.HOME, ".local/state/pi-review/page/drafts");
    const names = fs.existsSync(folder)
      ? fs.readdirSync(folder).filter((name) => name.endsWith(".json"))
      : [];
    return names.map((name) => fs.readFileSync(path.join(folder, name), "utf8")).join("");
  }

  start(program, args, env = {}) {
    const cwd = fs.existsSync(this.repo) ? this.repo : this.root;
    const run = new Run(program, args, { cwd, env: { ...this.env, ...env } });
    this.#runs.push(run);
    return run;
  }

  review(args, env) {
    return this.start(this.binary, ["review", "--json", ...args], env);
  }

  propose({ name, before, after }, env) {
    const [from, to] = [before, after].map((text, side) =>
      this.write(`proposals/${this.#runs.length}-${side}`, text),
    );
    return this.review(
      ["--reviewer", "human", "--proposed", "--path", name, "--before", from, "--after", to],
      env,
    );
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.repo, env: this.env, encoding: "utf8" }).trim();
  }

  /** Makes a repository with these changes staged. A side that is left out does not exist. */
  stage(...changes) {
    fs.mkdirSync(this.repo);
    this.git("init", "--quiet", "--initial-branch=main");
    for (const side of ["before", "after"]) {
      for (const change of changes) {
        if (change[side] === undefined)
          fs.rmSync(path.join(this.repo, change.name), { force: true });
        else this.write(path.join(this.repo, change.name), change[side]);
      }
      this.git("add", "--all");
      if (side === "before") this.git("commit", "--quiet", "--allow-empty", "--message=Start");
    }
  }

  /** Stages a change, with the hooks in place that review it and write its note. */
  stageWithHooks(reviewer, ...changes) {
    this.stage(...changes);
    this.script("repo/.git/hooks/pre-commit", `exec '${this.binary}' --reviewer ${reviewer}`);
    this.script("repo/.git/hooks/post-commit", `exec '${this.binary}' notes`);
  }

  commit() {
    return this.start("git", ["commit", "--all", "--message=Total"]);
  }

  /** Has pi answer with these decisions in turn, from a scripted model. The last one repeats. */
  async scriptModel(...decisions) {
    const script = decisions.map((decision) => JSON.stringify(decision));
    const folder = path.join(this.env.HOME, ".pi/agent");
    const model = this.start(required("SCRIPTED_MODEL_BIN"), [folder, ...script]);
    await until(() => model.stdout);
  }

  async newTab(options) {
    const context = await this.browser.newContext({
      viewport: { width: 1280, height: 800 },
      ...options,
    });
    this.#contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    const tab = await context.newPage();
    tab.on("pageerror", (error) => this.faults.push(error.stack));
    tab.on(
      "console",
      (message) =>
        /Content.Security.Policy/i.test(message.text()) && this.faults.push(message.text()),
    );
    tab.on(
      "request",
      (request) =>
        /^(data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || this.faults.push(request.url()),
    );
    return tab;
  }

  async open(run, options) {
    const tab = await this.newTab(options);
    await tab.goto(await run.address());
    await tab.locator(".bar").waitFor();
    return tab;
  }

  async close() {
    for (const context of this.#contexts) await context.close();
    for (const run of this.#runs) run.stop();
    for (const run of this.#runs) await run.exit();
    fs.rmSync(this.root, { recursive: true, force: true });
  }
}
