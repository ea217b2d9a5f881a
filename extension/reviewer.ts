// Makes pi a reviewer. The tools are answered by pi-review, from the reviewed tree, over a loopback socket.

import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";

type Fields = Record<string, unknown>;
type Answer = { ok: boolean; text: string };
type Lookup = Pick<ToolDefinition, "name" | "description" | "parameters">;
type Relay = { maxTurns: number; tools: Lookup[]; ask(name: string, args: unknown): Promise<Answer> };

const DECIDE = "submit_review_decision";
const SEVERITIES = ["critical", "major", "minor"];

const text = { type: "string" };
const object = (properties: Fields, ...required: string[]): ToolDefinition["parameters"] =>
  ({ type: "object", properties, required }) as ToolDefinition["parameters"];

const DECISION = object(
  {
    decision: { ...text, enum: ["go", "no-go"] },
    summary: { ...text, description: "One or two sentences." },
    issues: {
      type: "array",
      items: object(
        {
          severity: { ...text, enum: SEVERITIES },
          description: text,
          file: text,
          line: { type: "integer", description: "In the new file." },
          quote: { ...text, description: "The faulty line, verbatim." },
          id: { ...text, description: "Of the open or dismissed finding that this is, if any." },
        },
        "description",
      ),
    },
    fixed: { type: "array", items: text, description: "Ids of open findings that the change fixes." },
    suggestions: { type: "array", items: text },
  },
  "decision",
);

/** pi-review leaves the address in a file, since a sandbox around pi may clear the environment. */
function openRelay(sessionId: string): Relay | undefined {
  const file = `tmp/relay-${sessionId}.json`;
  if (!existsSync(file)) return undefined;
  const { port, token, maxTurns, tools } = JSON.parse(readFileSync(file, "utf8"));
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("utf8").unref();
  const waiting: ((answer: Answer) => void)[] = [];
  let received = "";
  socket.on("data", (chunk) => {
    const lines = (received + chunk).split("\n");
    received = lines.pop() ?? "";
    for (const line of lines) waiting.shift()?.(JSON.parse(line));
    if (waiting.length === 0) socket.unref();
  });
  // With pi-review gone, nobody would read the verdict that pi goes on paying for.
  socket.on("error", (error) => console.error(`cannot reach pi-review: ${error.message}`));
  socket.on("close", () => process.exit(1));
  socket.write(`${token}\n`);
  const ask = (name: string, args: unknown): Promise<Answer> =>
    new Promise((resolve) => {
      waiting.push(resolve);
      socket.ref().write(`${JSON.stringify({ name, args })}\n`);
    });
  return { maxTurns, tools, ask };
}

const fieldsOf = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {});
const prose = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
const present = (fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null));

function listOf(value: unknown): unknown[] {
  if (typeof value !== "string") return value == null ? [] : [value].flat().filter((item) => item != null);
  try {
    return value.trim() === "" ? [] : [JSON.parse(value)].flat();
  } catch {
    return [value];
  }
}

function severityOf(word: string): string {
  if (["critical", "blocker", "fatal"].includes(word)) return "critical";
  return ["minor", "low", "nit", "info", "warning"].includes(word) ? "minor" : "major";
}

function repairIssue(raw: unknown): Fields {
  const { severity, description, file, line, quote, id } = fieldsOf(raw);
  const firstLine = /\d{1,9}/.exec(String(line))?.[0];
  return present({
    severity: severityOf(String(severity).trim().toLowerCase()),
    id: id == null ? undefined : String(id),
    description: prose(description ?? raw),
    file: typeof file === "string" ? file : undefined,
    line: firstLine && Number(firstLine),
    quote: typeof quote === "string" ? quote : undefined,
  });
}

/** Mends the slips that models make, each of which would otherwise cost a request. */
function repairDecision(raw: unknown): Fields {
  const { decision, summary, issues, fixed, suggestions } = fieldsOf(raw);
  return present({
    decision:
      typeof decision === "string"
        ? decision
            .trim()
            .toLowerCase()
            .replace(/^no[ _]?go$/, "no-go")
        : decision,
    summary: summary == null ? undefined : prose(summary),
    issues: listOf(issues).map(repairIssue),
    fixed: listOf(fixed).map(String),
    suggestions: listOf(suggestions).map(prose),
  });
}

function batchDecides(ctx: ExtensionContext): boolean {
  const entry = ctx.sessionManager
    .getBranch()
    .findLast((at) => at.type === "message" && at.message.role === "assistant");
  if (entry?.type !== "message" || entry.message.role !== "assistant") return false;
  return entry.message.content.some((block) => block.type === "toolCall" && block.name === DECIDE);
}

export default function reviewer(pi: ExtensionAPI): void {
  let relay: Relay | undefined;
  let decided = false;
  let reminded = false;
  let turns = 0;

  // Registered this late, the tools replace a user's own overrides instead of clashing with them.
  pi.on("session_start", (_event, ctx) => {
    relay = openRelay(ctx.sessionManager.getSessionId());
    for (const { name, description, parameters } of relay?.tools ?? []) {
      pi.registerTool({
        name,
        label: name,
        description,
        parameters,
        async execute(_id, args) {
          const answer = await relay?.ask(name, args);
          if (!answer?.ok) throw new Error(answer?.text ?? "pi-review is not running");
          return { content: [{ type: "text", text: answer.text }], details: {} };
        },
      });
    }
    pi.registerTool({
      name: DECIDE,
      label: "decision",
      description: "Submit your decision with all findings. This ends the review.",
      parameters: DECISION,
      prepareArguments: repairDecision,
      async execute(_id, args) {
        decided = true;
        return { content: [{ type: "text", text: "Recorded." }], details: args, terminate: true };
      },
    });
  });

  // pi would send a prompt that does not fit, so pi-review checks it against the real window first.
  pi.on("input", async (_event, ctx) => {
    const room = { window: ctx.model?.contextWindow, used: ctx.getContextUsage()?.tokens };
    return (await relay?.ask("admit", room))?.ok === false ? { action: "handled" } : { action: "continue" };
  });

  // pi would add the name of its folder, which is no part of the reviewed tree.
  pi.on("before_agent_start", (event) => ({
    systemPrompt: event.systemPromptOptions.customPrompt ?? event.systemPrompt,
  }));

  // The run ends without another request only if every call beside the decision ends it too.
  pi.on("tool_call", (event, ctx) =>
    event.toolName !== DECIDE && batchDecides(ctx)
      ? { block: true, reason: "Already decided.", terminate: true }
      : undefined,
  );

  pi.on("turn_end", (_event, ctx) => {
    turns += 1;
    if (!decided && relay && turns >= relay.maxTurns) ctx.abort();
  });

  pi.on("agent_before_settle", (event) => {
    if (decided || reminded || event.outcome !== "completed") return undefined;
    reminded = true;
    const content = `That is not a decision yet. Call ${DECIDE} now.`;
    return {
      entries: [...event.entries, { type: "custom_message", customType: "reminder", content, display: false }],
      continue: true,
    };
  });

  // Compaction would cost a request, and leave the reviewer with a summary in place of the change.
  pi.on("session_before_compact", () => ({ cancel: true }));
}
