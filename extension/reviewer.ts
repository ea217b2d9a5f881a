// Makes pi a reviewer. This file only reports what happens and does as it is told: pi-review
// answers the tools and makes every choice, over a loopback socket (see src/pi/protocol.rs).

import { subscribe } from "node:diagnostics_channel";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import {
  type AssistantMessage,
  isContextOverflow,
  isRetryableAssistantError,
  parseStreamingJson,
  type ToolCall,
} from "@earendil-works/pi-ai";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";

type Fields = Record<string, unknown>;
type Declaration = Pick<ToolDefinition, "name" | "description" | "parameters">;
type Answer = { ok: boolean; text: string; answerTokens: number };
/** What is known of the last request beyond pi's own error message. */
type Exchange = { status?: number; headers?: Record<string, string>; connectError?: string };
type Relay = {
  tools: Declaration[];
  cacheKey: string;
  ask(question: Fields): Promise<Answer>;
  isClosed(): boolean;
};

const DECIDE = "submit_review_decision";
const OUTPUT_LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/** pi gives up on an OAuth refresh after 15 seconds. */
const LOGIN_PATIENCE_MS = 20_000;

/**
 * pi-review leaves its address in a file beside this one, because a wrapper around pi may clear
 * the environment or change the folder.
 */
function openRelay(sessionId: string): Relay {
  const file = new URL(`relay-${sessionId}.json`, import.meta.url);
  const { port, token, tools, cacheKey } = JSON.parse(readFileSync(file, "utf8"));
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("utf8").unref();
  const waiting: ((answer: Answer) => void)[] = [];
  let received = "";

  socket.on("data", (chunk) => {
    const lines = (received + chunk).split("\n");
    received = lines.pop() ?? "";
    for (const line of lines) {
      waiting.shift()?.(JSON.parse(line));
    }
    if (waiting.length === 0) {
      socket.unref();
    }
  });
  socket.on("error", (error) => console.error(`cannot reach pi-review: ${error.message}`));
  socket.on("close", () => exitOnceLoginIsSaved(Date.now() + LOGIN_PATIENCE_MS));
  socket.write(`${token}\n`);

  /** Once the socket has closed, no answer comes, and so pi sends no further request. */
  function ask(question: Fields): Promise<Answer> {
    return new Promise((resolve) => {
      waiting.push(resolve);
      socket.ref().write(`${JSON.stringify(question)}\n`);
    });
  }
  return { tools, cacheKey, ask, isClosed: () => socket.destroyed };
}

/**
 * With pi-review gone, nobody would read the verdict that pi goes on paying for. But an OAuth
 * refresh spends the old token, so exiting before the new one is saved would log the user out.
 */
function exitOnceLoginIsSaved(deadline: number): void {
  if (loginIsLocked() && Date.now() < deadline) {
    setTimeout(exitOnceLoginIsSaved, 20, deadline);
    return;
  }
  process.exit(1);
}

function loginIsLocked(): boolean {
  const file = join(getAgentDir(), "auth.json");
  if (!existsSync(file)) {
    return false;
  }
  return existsSync(`${file}.lock`) || existsSync(`${realpathSync(file)}.lock`);
}

/** The value of one of pi's own flags, which pi-review or a wrapper may have given. */
function flagValue(name: string): string | undefined {
  const at = process.argv.lastIndexOf(name);
  return at < 0 ? undefined : process.argv[at + 1];
}

function providersOf(models: { provider: string }[]): string[] {
  return [...new Set(models.map((model) => model.provider))];
}

/** The model that pi is about to use, and all that bears on whether the user chose it. */
function describeSelection(pi: ExtensionAPI, ctx: ExtensionContext): Fields {
  const known = ctx.modelRegistry.getAll();
  const { defaultProvider, defaultModel } = pi.getSettings();
  return {
    provider: ctx.model?.provider,
    id: ctx.model?.id,
    thinking: pi.getThinkingLevel(),
    modelFlag: flagValue("--model"),
    providerFlag: flagValue("--provider"),
    defaultProvider,
    defaultModel,
    isScoped: ctx.scopedModels.length > 0,
    knownProviders: providersOf(known),
    usableProviders: providersOf(ctx.modelRegistry.getAvailable()),
    providersOfId: providersOf(known.filter((model) => model.id === ctx.model?.id)),
  };
}

function toolCalls(message: AssistantMessage): ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}

function lastReply(ctx: ExtensionContext): AssistantMessage | undefined {
  for (const entry of ctx.sessionManager.getBranch().toReversed()) {
    if (entry.type === "message" && entry.message.role === "assistant") {
      return entry.message;
    }
  }
  return undefined;
}

/** The readable start of a decision that was cut or is not JSON. pi runs no such call. */
function brokenDecision(reply: AssistantMessage): unknown {
  const call = toolCalls(reply).findLast(({ name }) => name === DECIDE);
  if (call?.argumentsError) {
    return parseStreamingJson(call.argumentsError.split("Received arguments:\n")[1]);
  }
  return reply.stopReason === "length" ? call?.arguments : undefined;
}

/** The Retry-After header holds either seconds or a date. */
function retryAfterSeconds(headers: Record<string, string>): number | undefined {
  if (headers["retry-after-ms"]) {
    return Number(headers["retry-after-ms"]) / 1000;
  }
  const value = headers["retry-after"];
  if (!value) {
    return undefined;
  }
  const seconds = Number(value);
  return Number.isNaN(seconds) ? (Date.parse(value) - Date.now()) / 1000 : seconds;
}

/**
 * pi does not show a failed response for every provider, and older versions show none. Node's own
 * HTTP client does.
 */
function watchExchanges(pi: ExtensionAPI, report: (news: Exchange) => void): void {
  pi.on("after_provider_response", ({ status, headers }) => report({ status, headers }));

  subscribe("undici:request:headers", (event) => {
    const { response } = event as { response: { statusCode: number; headers: unknown } };
    if (response.statusCode < 400 || !Array.isArray(response.headers)) {
      return;
    }
    // Names and values take turns in this list.
    const headers: Record<string, string> = {};
    for (let at = 0; at < response.headers.length; at += 2) {
      headers[String(response.headers[at]).toLowerCase()] = String(response.headers[at + 1]);
    }
    report({ status: response.statusCode, headers });
  });

  subscribe("undici:client:connectError", (event) => {
    report({ connectError: (event as { error?: { code?: string } }).error?.code });
  });
}

function describeTurn(reply: AssistantMessage, exchange: Exchange): Fields {
  const { input, cacheRead, cacheWrite, output } = reply.usage;
  const failure = {
    message: reply.errorMessage ?? "",
    status: exchange.status,
    retryAfter: retryAfterSeconds(exchange.headers ?? {}),
    connectError: exchange.connectError,
    isOverflow: isContextOverflow(reply),
    isTransient: isRetryableAssistantError(reply),
  };
  return {
    text: reply.content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    inputTokens: input + cacheRead + cacheWrite,
    outputTokens: output,
    hitOutputLimit: reply.stopReason === "length",
    calls: toolCalls(reply).map((call) => call.name),
    brokenDecision: brokenDecision(reply),
    failure: reply.stopReason === "error" ? failure : undefined,
  };
}

function registerTools(pi: ExtensionAPI, relay: Relay): void {
  for (const tool of relay.tools) {
    const decides = tool.name === DECIDE;
    pi.registerTool({
      ...tool,
      label: tool.name,
      // pi-review mends the slips in a decision, so any decision has to pass pi's own validation.
      prepareArguments: decides ? (raw) => ({ mark: "", decision: "no-go", raw }) : undefined,
      async execute(_id, prepared) {
        const args = decides ? (prepared as Fields).raw : prepared;
        const { ok, text } = await relay.ask({ kind: "call", name: tool.name, args });
        if (!ok) {
          throw new Error(text);
        }
        return { content: [{ type: "text", text }], details: {}, terminate: decides };
      },
    });
  }

  // The run ends without another request only if every call beside the decision ends it too.
  pi.on("tool_call", (event, ctx) => {
    const reply = lastReply(ctx);
    if (
      event.toolName !== DECIDE &&
      reply &&
      toolCalls(reply).some(({ name }) => name === DECIDE)
    ) {
      return { block: true, reason: "Already decided.", terminate: true };
    }
    return undefined;
  });
}

/** Has pi-review allow each request, and tells it how each one ended. */
function superviseRequests(pi: ExtensionAPI, relay: Relay): void {
  let answerTokens = 0;
  let exchange: Exchange = {};
  let lastReplyId = "";
  let advice = "";

  pi.on("context", async (_event, ctx) => {
    const answer = await relay.ask({ kind: "request" });
    answerTokens = Math.min(answer.answerTokens, ctx.model?.maxTokens ?? 0);
    exchange = {};
    if (!answer.ok) {
      ctx.abort();
    }
  });

  pi.on("before_provider_request", async (event) => {
    // pi refreshes a login after the request was allowed, and pi-review may have gone meanwhile.
    // Then pi waits here for the exit that the closed socket has set off.
    if (relay.isClosed()) {
      await new Promise(() => {});
    }
    const payload = event.payload as Fields;
    // pi's key is the session's id, so that no review would find what the last one left cached.
    if (payload.prompt_cache_key) {
      payload.prompt_cache_key = relay.cacheKey;
    }
    // pi holds 4,096 tokens back, which in a small window leaves nothing for the answer.
    for (const field of OUTPUT_LIMIT_FIELDS) {
      const limit = payload[field];
      if (typeof limit === "number" && limit < answerTokens) {
        payload[field] = answerTokens;
      }
    }
    return payload;
  });

  watchExchanges(pi, (news) => {
    exchange = { ...exchange, ...news, headers: { ...exchange.headers, ...news.headers } };
  });

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role === "toolResult" && message.toolName !== DECIDE && message.isError) {
      const reply = lastReply(ctx);
      const call = reply && toolCalls(reply).find(({ id }) => id === message.toolCallId);
      await relay.ask({ kind: "failed", name: message.toolName, args: call?.arguments ?? null });
    }
    if (message.role === "toolResult" && message.toolName === DECIDE && advice) {
      return { message: { ...message, content: [{ type: "text", text: advice }] } };
    }
    if (message.role === "assistant" && message.stopReason !== "aborted") {
      const answer = await relay.ask({ kind: "turn", ...describeTurn(message, exchange) });
      advice = answer.text;
      if (!answer.ok) {
        ctx.abort();
      }
    }
    return undefined;
  });

  pi.on("turn_end", (event) => {
    lastReplyId = event.messageEntryId;
  });

  // pi is about to stop. pi-review may send a reminder, or have a failed request sent again.
  pi.on("agent_before_settle", async ({ entries }) => {
    const { ok, text } = await relay.ask({ kind: "stopping" });
    if (!ok) {
      return undefined;
    }
    const entry = text
      ? ({ type: "custom_message", customType: "reminder", content: text, display: false } as const)
      : ({ type: "context_edit", targetId: lastReplyId, replacement: null } as const);
    return { entries: [...entries, entry], continue: true };
  });
}

export default function reviewer(pi: ExtensionAPI): void {
  let relay: Relay | undefined;

  // Registered this late, the tools replace a user's own overrides instead of clashing with them.
  pi.on("session_start", (_event, ctx) => {
    relay = openRelay(ctx.sessionManager.getSessionId());
    registerTools(pi, relay);
    superviseRequests(pi, relay);
  });

  // Nothing is sent unless pi-review has seen which model it goes to, and that it fits.
  pi.on("input", async (_event, ctx) => {
    try {
      const answer = await relay?.ask({
        kind: "admit",
        selection: describeSelection(pi, ctx),
        window: ctx.model?.contextWindow,
        usedTokens: ctx.getContextUsage()?.tokens ?? 0,
        hasHistory: lastReply(ctx) !== undefined,
        isSelfHosted: ctx.model?.baseUrl?.startsWith("http://") ?? false,
      });
      return answer?.ok ? { action: "continue" } : { action: "handled" };
    } catch (error) {
      // pi would go on after a handler that throws.
      console.error(error);
      return { action: "handled" };
    }
  });

  // This drops the name of pi's folder, which is no part of the reviewed tree. The model's name
  // stays, because some models reason far less without it.
  pi.on("before_agent_start", (event, ctx) => {
    const instructions = event.systemPromptOptions.customPrompt ?? event.systemPrompt;
    return { systemPrompt: `${instructions.trimEnd()}\n\nYou are the model ${ctx.model?.id}.` };
  });

  // Compaction would cost a request, and leave the reviewer with a summary in place of the change.
  pi.on("session_before_compact", () => ({ cancel: true }));
}
