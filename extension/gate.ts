// The edit gate for pi. `pi-review install --agent pi` writes this file, and `pi-review uninstall` deletes it.

import { execFile } from "node:child_process";
import { access, readFile, realpath } from "node:fs/promises";
import { createInterface } from "node:readline";
import type {
  EditToolInput,
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  WriteToolInput,
} from "@earendil-works/pi-coding-agent";

// The installer puts the absolute path here.
const PROGRAM = "pi-review";

interface Proposal {
  path: string;
  before?: string;
  after?: string;
  input?: unknown;
  refusal?: string;
}

/** A call that was cleared, and what its file held then. */
interface Cleared {
  proposal: Proposal;
  input: object;
  onDisk?: string;
}

interface Answer {
  decision?: "pass" | "allow" | "deny" | "ask" | "stale";
  text?: string | null;
  message?: string | null;
}

export default function gate(pi: ExtensionAPI): void {
  // pi clears every call of a message before it runs any, so a later call must see what earlier ones will write.
  const unwritten = new Map<string, Cleared>();
  const notes = new Map<string, string>();

  pi.on("tool_call", async (event, ctx) => {
    if (event.toolName !== "edit" && event.toolName !== "write") return;
    const isPisOwn = pi
      .getAllTools()
      .some((tool) => tool.name === event.toolName && tool.sourceInfo.source === "builtin");
    for (;;) {
      const earlier = [...unwritten.values()].map((call) => call.proposal);
      const proposal = isPisOwn ? await rehearse(event, ctx.cwd, earlier) : describe(event);
      const answer = await consult(proposal, ctx);
      if (answer.message) tell(answer.message, ctx);
      if (answer.decision === "stale") continue;

      const reason = await refusal(answer, proposal.path, ctx);
      if (!reason) unwritten.set(event.toolCallId, { proposal, input: event.input, onDisk: await contentOf(proposal) });
      if (answer.decision === "allow" && answer.text) notes.set(event.toolCallId, answer.text);
      await withdrawStale();
      return reason ? { block: true, reason } : undefined;
    }
  });

  /** A file can change while a later call is reviewed. pi cannot block a cleared call, but one with no path fails. */
  async function withdrawStale(): Promise<void> {
    const stale = new Set<string>();
    for (const { proposal, onDisk } of unwritten.values()) {
      if ((await contentOf(proposal)) !== onDisk) stale.add(proposal.path);
    }
    for (const [id, { proposal, input }] of unwritten) {
      if (!stale.has(proposal.path)) continue;
      Object.assign(input, { path: "" });
      notes.set(id, `This edit was not made: ${proposal.path} changed during the review. Read it, and propose again.`);
      unwritten.delete(id);
    }
  }

  pi.on("tool_result", (event) => {
    const text = notes.get(event.toolCallId);
    return text ? { content: [...event.content, { type: "text", text }] } : undefined;
  });

  pi.on("tool_execution_end", (event) => {
    unwritten.delete(event.toolCallId);
    notes.delete(event.toolCallId);
  });
}

/** Runs pi's own tool with nothing written, since only it knows what its loose matching will do. */
async function rehearse(event: ToolCallEvent, cwd: string, unwritten: Proposal[]): Promise<Proposal> {
  // Imported late, so that a pi that never edits, such as our reviewer, does not wait for it.
  const { createEditTool, createWriteTool } = await import("@earendil-works/pi-coding-agent");
  const real = (path: string): Promise<string> => realpath(path).catch(() => path);
  const pending = async (path: string): Promise<string | undefined> => {
    const file = await real(path);
    return unwritten.findLast((earlier) => earlier.path === file)?.after;
  };
  let proposal = describe(event);
  const operations = {
    mkdir: async (): Promise<void> => {},
    access: async (path: string): Promise<void> => ((await pending(path)) === undefined ? access(path) : undefined),
    readFile: async (path: string): Promise<Buffer> => {
      const content = await pending(path);
      return content === undefined ? readFile(path) : Buffer.from(content);
    },
    writeFile: async (path: string, after: string): Promise<void> => {
      proposal = { path: await real(path), before: await pending(path), after };
    },
  };
  const run =
    event.toolName === "edit"
      ? createEditTool(cwd, { operations }).execute(event.toolCallId, event.input as EditToolInput)
      : createWriteTool(cwd, { operations }).execute(event.toolCallId, event.input as WriteToolInput);
  return run.then(
    () => proposal,
    (error: Error) => ({ path: proposal.path, refusal: error.message }),
  );
}

function contentOf({ path }: Proposal): Promise<string | undefined> {
  return readFile(path, "latin1").catch(() => undefined);
}

/** Another extension's tool may do anything with its input, so the input is what is shown. */
function describe({ input }: ToolCallEvent): Proposal {
  return { path: "path" in input ? String(input.path) : ".", input };
}

/** Never fails: a gate that cannot run lets the edit through and says so. */
function consult(proposal: Proposal, ctx: ExtensionContext): Promise<Answer> {
  return new Promise<Answer>((resolve) => {
    const options = { signal: ctx.signal, maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(PROGRAM, ["gate", "--agent", "pi"], options, (error, stdout) => {
      try {
        if (error) throw error;
        resolve(stdout ? JSON.parse(stdout) : {});
      } catch (failure) {
        const unreviewed = { message: `pi-review: this edit was not reviewed: ${failure}` };
        resolve(ctx.signal?.aborted ? { decision: "deny", text: "The review was interrupted." } : unreviewed);
      }
    });
    const show = (line: string): void => (ctx.hasUI ? ctx.ui.setStatus("pi-review", line) : tell(line, ctx));
    if (child.stderr) createInterface(child.stderr).on("line", show);
    // The gate may exit before it has read everything.
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify({ cwd: ctx.cwd, ...proposal }));
  }).finally(() => ctx.ui.setStatus("pi-review", undefined));
}

async function refusal(answer: Answer, path: string, ctx: ExtensionContext): Promise<string | undefined> {
  if (answer.decision === "deny") return answer.text ?? "This edit was not made.";
  if (answer.decision !== "ask") return undefined;
  if (ctx.hasUI && (await ctx.ui.confirm("Apply this edit?", `${path}\n${answer.text}`, { signal: ctx.signal })))
    return undefined;
  return `This edit was not made: the user has not approved it. ${answer.text} Ask the user how to go on.`;
}

function tell(message: string, ctx: ExtensionContext): void {
  if (ctx.hasUI) ctx.ui.notify(message, "warning");
  else console.error(message);
}
