// The agent gate for pi. It hands each edit and each turn to `pi-review gate`, which decides.
// `pi-review install --agent pi` writes this file, and `pi-review uninstall` deletes it.

import { type ExecFileException, execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { access, readFile, realpath } from "node:fs/promises";
import { createInterface } from "node:readline";
import type {
  EditToolInput,
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
  WriteToolInput,
} from "@earendil-works/pi-coding-agent";

// The installer puts the absolute path here.
const PROGRAM = "pi-review";

const NO = "No";
const YES = "Yes";

/** What a tool call would do to a file. `adapters/pi.rs` explains the fields. */
interface Proposal {
  path: string;
  before?: string;
  after?: string;
  input?: unknown;
  refusal?: string;
}

/** A proposal, and what its file held when it was worked out. */
interface Rehearsal {
  proposal: Proposal;
  onDisk?: string;
}

/** A call that may run, but that pi has not run yet. */
interface ClearedCall extends Rehearsal {
  input: object;
}

interface GateAnswer {
  decision?: "pass" | "allow" | "deny" | "ask" | "stale" | "send-back";
  text?: string | null;
  /** For the model. */
  notes?: string | null;
  /** For the user. */
  message?: string | null;
}

export default function gate(pi: ExtensionAPI): void {
  gateTurns(pi);

  const edits = new EditGate(pi);
  pi.on("turn_start", () => edits.startMessage());
  pi.on("tool_call", (event, ctx) => edits.review(event, ctx));
  pi.on("tool_result", (event) => edits.amendResult(event));
  pi.on("tool_execution_end", (event) => edits.forget(event.toolCallId));
  pi.on("agent_settled", () => edits.passOnLeftNotes());
}

function gateTurns(pi: ExtensionAPI): void {
  let isRunning = false;
  let feedback: string | undefined;

  async function start(prompt: string | undefined, ctx: ExtensionContext): Promise<void> {
    // Our own reviewer is a pi too, and loads this file like any other.
    if (pi.getAllTools().some((tool) => tool.name === "submit_review_decision")) return;
    isRunning = true;
    await consult({ event: "turn-start", prompt }, ctx);
  }

  pi.on("before_agent_start", (event, ctx) => {
    return start("prompt" in event ? event.prompt : undefined, ctx);
  });

  // A queued message or another extension can set the agent to work with no prompt.
  pi.on("agent_start", async (_event, ctx) => {
    if (!isRunning) await start(undefined, ctx);
  });

  // The review runs here, since this is the last event that Esc can cancel.
  pi.on("agent_end", async (event, ctx) => {
    feedback = undefined;
    const last = event.messages.findLast((message) => message.role === "assistant");
    const signal = ctx.signal;
    const hasFailed = last?.stopReason === "error" || signal?.aborted;
    if (!isRunning || hasFailed || last?.stopReason === "aborted") return;

    ctx.ui.setStatus("pi-review", "pi-review: reviewing this turn");
    const said = last?.content.flatMap((block) => (block.type === "text" ? [block.text] : []));
    const answer = await consult({ event: "turn-end", answer: said?.join("\n") }, ctx, signal);
    if (signal?.aborted) {
      tell("pi-review: the review was stopped, so this work is reviewed with the next turn.", ctx);
    } else if (answer.decision === "send-back") {
      feedback = answer.text ?? "";
    } else {
      if (answer.decision === "ask") tell(`pi-review: ${answer.text}`, ctx);
      isRunning = false;
    }
  });

  pi.on("agent_before_settle", (event) => {
    if (feedback === undefined) return;
    const entry = {
      type: "custom_message" as const,
      customType: "pi-review",
      content: feedback,
      display: true,
    };
    feedback = undefined;
    return { entries: [...event.entries, entry], continue: true };
  });

  pi.on("agent_settled", async (_event, ctx) => {
    if (!isRunning) return;
    isRunning = false;
    await consult({ event: "turn-interrupted" }, ctx);
  });
}

class EditGate {
  readonly #pi: ExtensionAPI;
  /** pi clears all calls of a message before it runs any, and each must build on the earlier. */
  readonly #cleared = new Map<string, ClearedCall>();
  /** What a person wrote when they approved a call. */
  readonly #notes = new Map<string, string[]>();
  /** The files of calls that were cleared and then withdrawn. */
  readonly #withdrawn = new Map<string, string>();
  #message = "";

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  startMessage(): void {
    this.#message = randomUUID();
  }

  async review(
    event: ToolCallEvent,
    ctx: ExtensionContext,
  ): Promise<ToolCallEventResult | undefined> {
    if (event.toolName !== "edit" && event.toolName !== "write") return undefined;
    const notes: string[] = [];
    for (let isRepeat = false; ; isRepeat = true) {
      await this.#withdrawOutdated();
      const rehearsal = await this.#rehearse(event, ctx.cwd);
      const answer = await consult(this.#request(rehearsal.proposal, isRepeat), ctx, ctx.signal);
      if (answer.notes) notes.push(answer.notes);
      if (answer.decision === "stale") continue;

      const refusal = await refusalOf(answer, rehearsal, ctx);
      // Nobody has seen what the edit does to content that changed meanwhile.
      if (!refusal && (await isOutdated(rehearsal))) continue;
      await this.#withdrawOutdated();
      if (refusal) return { block: true, reason: [refusal, ...notes].join("\n\n") };
      this.#cleared.set(event.toolCallId, { ...rehearsal, input: event.input });
      this.#notes.set(event.toolCallId, notes);
      return undefined;
    }
  }

  amendResult(event: ToolResultEvent): Pick<ToolResultEvent, "content"> | undefined {
    const notes = (this.#notes.get(event.toolCallId) ?? []).map(textBlock);
    this.#notes.delete(event.toolCallId);
    const path = this.#withdrawn.get(event.toolCallId);
    if (path !== undefined) {
      const cause = `This edit was not made: ${path} changed during the review.`;
      return { content: [textBlock(`${cause} Read it, and propose again.`), ...notes] };
    }
    return notes.length > 0 ? { content: [...event.content, ...notes] } : undefined;
  }

  forget(call: string): void {
    this.#cleared.delete(call);
    this.#withdrawn.delete(call);
  }

  /** After Esc pi runs none of a message's calls, so no result has taken their notes along. */
  passOnLeftNotes(): void {
    const notes = [...this.#notes.values()].flat();
    this.#notes.clear();
    this.#cleared.clear();
    if (notes.length === 0) return;
    const content = ["An approved edit was interrupted, and not made.", ...notes].join("\n\n");
    const message = { customType: "pi-review", content, display: true };
    this.#pi.sendMessage(message, { deliverAs: "nextTurn" });
  }

  #request(proposal: Proposal, isRepeat: boolean): object {
    const unwritten = [...this.#unwritten()];
    return { event: "edit", ...proposal, isRepeat, unwritten, message: this.#message };
  }

  /** The content that cleared calls are about to write, by file. */
  #unwritten(): Map<string, string> {
    const contents = new Map<string, string>();
    for (const { proposal } of this.#cleared.values()) {
      if (proposal.after !== undefined) contents.set(proposal.path, proposal.after);
    }
    return contents;
  }

  async #rehearse(event: ToolCallEvent, cwd: string): Promise<Rehearsal> {
    const tool = this.#pi.getAllTools().find(({ name }) => name === event.toolName);
    if (tool?.sourceInfo.source === "builtin") return rehearse(event, cwd, this.#unwritten());
    // Another extension's tool may do anything with its input, so the input is what is shown.
    const path = pathOf(event);
    return { proposal: { path, input: event.input }, onDisk: await contentOf(path) };
  }

  /**
   * A file can change while a later call is being reviewed. pi cannot block a call that it has
   * cleared, but a call with no path fails, and `amendResult` replaces its error.
   */
  async #withdrawOutdated(): Promise<void> {
    const outdated = new Set<string>();
    for (const call of this.#cleared.values()) {
      if (await isOutdated(call)) outdated.add(call.proposal.path);
    }
    for (const [id, call] of this.#cleared) {
      if (!outdated.has(call.proposal.path)) continue;
      Object.assign(call.input, { path: "" });
      this.#withdrawn.set(id, call.proposal.path);
      this.#cleared.delete(id);
    }
  }
}

/** Runs pi's own tool with nothing written, since only it knows what its loose matching will do. */
async function rehearse(
  event: ToolCallEvent,
  cwd: string,
  unwritten: Map<string, string>,
): Promise<Rehearsal> {
  // Imported late, so that a pi that never edits, such as our reviewer, does not wait for it.
  const { createEditTool, createWriteTool } = await import("@earendil-works/pi-coding-agent");
  let rehearsal: Rehearsal = { proposal: { path: pathOf(event), input: event.input } };
  const operations = {
    async mkdir(): Promise<void> {},
    async access(path: string): Promise<void> {
      if (!unwritten.has(await resolved(path))) await access(path);
    },
    async readFile(path: string): Promise<Buffer> {
      const content = unwritten.get(await resolved(path));
      return content === undefined ? readFile(path) : Buffer.from(content);
    },
    async writeFile(path: string, after: string): Promise<void> {
      const file = await resolved(path);
      const proposal = { path: file, before: unwritten.get(file), after };
      rehearsal = { proposal, onDisk: await contentOf(file) };
    },
  };
  try {
    if (event.toolName === "edit") {
      const tool = createEditTool(cwd, { operations });
      await tool.execute(event.toolCallId, event.input as EditToolInput);
    } else {
      const tool = createWriteTool(cwd, { operations });
      await tool.execute(event.toolCallId, event.input as WriteToolInput);
    }
    return rehearsal;
  } catch (error) {
    const path = pathOf(event);
    return { proposal: { path, refusal: (error as Error).message }, onDisk: await contentOf(path) };
  }
}

/** Why the edit must not be made, if it must not. */
async function refusalOf(
  answer: GateAnswer,
  rehearsal: Rehearsal,
  ctx: ExtensionContext,
): Promise<string | undefined> {
  if (answer.decision === "deny") return answer.text ?? "This edit was not made.";
  // An outdated edit is reviewed again, so there is nothing to ask yet.
  if (answer.decision !== "ask" || (await isOutdated(rehearsal))) return undefined;
  if (ctx.hasUI) {
    // pi's own confirmation has Yes selected, and a stray Enter must not apply an unseen edit.
    const question = `Apply this edit?\n${rehearsal.proposal.path}\n${answer.text}`;
    const choice = await ctx.ui.select(question, [NO, YES], { signal: ctx.signal });
    if (choice === YES) return undefined;
  }
  const cause = `This edit was not made: the user has not approved it. ${answer.text}`;
  return `${cause} Ask the user how to go on.`;
}

/** Runs the gate, and shows its message to the user. This never fails. */
async function consult(
  request: object,
  ctx: ExtensionContext,
  signal?: AbortSignal,
): Promise<GateAnswer> {
  const session = {
    cwd: ctx.cwd,
    session: ctx.sessionManager.getSessionId(),
    transcript: ctx.sessionManager.getSessionFile(),
    process: process.pid,
  };
  let answer: GateAnswer;
  try {
    answer = JSON.parse(await runGate(JSON.stringify({ ...session, ...request }), ctx, signal));
  } catch (error) {
    answer = answerAfterFailure(error as ExecFileException, signal);
  }
  ctx.ui.setStatus("pi-review", undefined);
  if (answer.message) tell(answer.message, ctx);
  return answer;
}

function runGate(payload: string, ctx: ExtensionContext, signal?: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(PROGRAM, ["gate", "--agent", "pi"], options, (error, stdout) => {
      signal?.removeEventListener("abort", stop);
      if (error || signal?.aborted) reject(error ?? signal?.reason);
      else resolve(stdout);
    });
    // We wait until a stopped gate has exited, or the next call would find it still reviewing.
    function stop(): void {
      child.kill();
    }
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();
    if (child.stderr) createInterface(child.stderr).on("line", (line) => showStatus(line, ctx));
    // The gate may exit before it has read everything.
    child.stdin?.on("error", () => {});
    child.stdin?.end(payload);
  });
}

function answerAfterFailure(error: ExecFileException, signal?: AbortSignal): GateAnswer {
  if (signal?.aborted) return { decision: "deny", text: "The review was interrupted." };
  // With the program uninstalled, there is no gate.
  if (error.code === "ENOENT") {
    return { message: `pi-review: the agent's work was not reviewed: ${error}` };
  }
  return { decision: "ask", text: "The review was stopped before it reached a decision." };
}

function pathOf({ input }: ToolCallEvent): string {
  return "path" in input ? String(input.path) : ".";
}

/** A file that is yet to be made has no real path. */
function resolved(path: string): Promise<string> {
  return realpath(path).catch(() => path);
}

function contentOf(path: string): Promise<string | undefined> {
  return readFile(path, "latin1").catch(() => undefined);
}

async function isOutdated({ proposal, onDisk }: Rehearsal): Promise<boolean> {
  return (await contentOf(proposal.path)) !== onDisk;
}

function textBlock(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

function showStatus(line: string, ctx: ExtensionContext): void {
  if (ctx.hasUI) ctx.ui.setStatus("pi-review", line);
  else console.error(line);
}

function tell(message: string, ctx: ExtensionContext): void {
  if (ctx.hasUI) ctx.ui.notify(message, "warning");
  else console.error(message);
}
