// A stand-in for GitHub with one pull request, from the branch `topic` to `main` of the repository
// in which it runs. It checks each request against GitHub's published schemas.
//
// Usage: node github.mjs SCHEMAS STATE. It prints its port, and ends when its input does. STATE is
// a JSON file that a test may read and change between requests; tests/commands/github.rs has its
// fields.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const [schemas, stateFile] = process.argv.slice(2);
const require = createRequire(`${schemas}/`);
const { buildClientSchema, graphql } = require("graphql");
const Ajv = require("ajv");

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const schema = buildClientSchema(
  readJson(`${schemas}/node_modules/@octokit/graphql-schema/schema.json`),
);
const operations = readJson(`${schemas}/rest.json`);
const git = (...args) => execFileSync("git", args, { encoding: "utf8" }).trimEnd();

// So few that a small conversation has several pages.
const GRAPHQL_PAGE = 2;
let state;

// An answer that GitHub itself could give. Any other error is a fault in the request.
class Refusal extends Error {
  constructor(status, message, headers = {}) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

function check(condition, fault) {
  if (!condition) throw new Error(fault);
}

function write(name) {
  if (state.isReadOnly) throw new Refusal(403, "Resource not accessible by integration");
  state.writes.push(name);
}

function checkedBody(body) {
  check(body.length <= 65536, "the body is too long");
  return body;
}

function newComment(body) {
  state.clock += 1;
  return { id: `C${state.clock}`, at: state.clock, by: state.viewer, body: checkedBody(body) };
}

function changedFiles() {
  const diffs = git("diff", "main...topic")
    .split(/^diff --git a\//m)
    .slice(1);
  return diffs.map((diff) => ({
    filename: diff.split(" ")[0],
    patch: diff.slice(diff.indexOf("\n@@") + 1),
  }));
}

function isInDiff({ path, line, side }) {
  const patch = changedFiles().find((file) => file.filename === path)?.patch ?? "";
  const [sign, otherSign] = side === "LEFT" ? ["-", "+"] : ["+", "-"];
  let next = 0;
  return patch.split("\n").some((row) => {
    if (!row.startsWith("@@")) return row !== "" && row[0] !== otherSign && next++ === line;
    next = Number.parseInt(row.split(` ${sign}`)[1], 10);
    return false;
  });
}

const rest = {
  "pulls/get": ({ pull_number }) => {
    if (pull_number !== 7) throw new Refusal(404, "Not Found");
    const sha = state.heads.shift() ?? git("rev-parse", "topic");
    return { number: 7, node_id: "PR", head: { sha }, base: { ref: "main" } };
  },
  "pulls/list-files": ({ page = 1, per_page = 30 }) =>
    changedFiles().slice((page - 1) * per_page, page * per_page),
  "pulls/create-review": (_, review) => {
    check(review.event === "COMMENT" && review.body, "a review must be a comment with a body");
    check(review.commit_id === git("rev-parse", "topic"), "the review is not of the head");
    check(review.comments.every(isInDiff), "a line is outside the diff");
    write("review");
    for (const { path, line, body } of review.comments) {
      const first = newComment(body);
      state.threads.push({ id: `T${first.id}`, path, line, comments: [first] });
    }
    return {};
  },
  "repos/get-collaborator-permission-level": ({ username }) => {
    if (!state.access[username]) throw new Refusal(500, "Server Error");
    return { permission: state.access[username] };
  },
  "repos/create-commit-status": ({ sha }, status) => {
    state.statuses[sha] = `${status.context}: ${status.state}`;
    return {};
  },
};

function validate(shape, value, coerceTypes) {
  const options = { strict: false, meta: false, validateSchema: false, validateFormats: false };
  const ajv = new Ajv({ ...options, coerceTypes });
  check(ajv.validate({ ...shape, additionalProperties: false }, value), ajv.errorsText());
}

function answerRest(method, url, body) {
  for (const operation of operations.filter((it) => it.method === method.toLowerCase())) {
    const pattern = operation.path.replace(/{(\w+)}/g, "(?<$1>[^/]+)");
    const match = url.pathname.match(`^${pattern}$`);
    if (!match) continue;
    const parameters = { ...match.groups, ...Object.fromEntries(url.searchParams) };
    const properties = Object.fromEntries(operation.parameters.map((it) => [it.name, it.schema]));
    validate({ properties }, parameters, true);
    check(`${parameters.owner}/${parameters.repo}` === "acme/stats", "another repository");
    if (operation.requestBody) {
      validate(operation.requestBody.content["application/json"].schema, body, false);
    }
    return rest[operation.operationId](parameters, body);
  }
  throw new Error("no such operation");
}

function connection(items, view) {
  return ({ first, after }) => {
    check(first >= 1 && first <= 100, "a page has 1 to 100 items");
    const start = Number(after ?? 0);
    const end = start + Math.min(first, GRAPHQL_PAGE);
    return {
      totalCount: items.length,
      pageInfo: { hasNextPage: end < items.length, endCursor: String(end) },
      nodes: items.slice(start, end).map(view),
    };
  };
}

function actor(name) {
  if (!name) return null;
  return { __typename: name.endsWith("[bot]") ? "Bot" : "User", login: name.replace("[bot]", "") };
}

const commentNode = (comment) => ({
  ...comment,
  createdAt: new Date(Date.UTC(2026, 0, 1, 0, comment.at)).toISOString(),
  viewerDidAuthor: comment.by === state.viewer,
  author: actor(comment.by),
  editor: actor(comment.editedBy),
});

const threadNode = (thread) => ({
  __typename: "PullRequestReviewThread",
  id: thread.id,
  isResolved: Boolean(thread.resolvedBy),
  resolvedBy: thread.resolvedBy && { login: thread.resolvedBy },
  viewerCanResolve: state.mayResolve && !thread.resolvedBy,
  viewerCanUnresolve: state.mayResolve && Boolean(thread.resolvedBy),
  comments: connection(thread.comments, commentNode),
});

const findThread = (id) => state.threads.find((thread) => thread.id === id);

function edit(comments, id, body) {
  const comment = comments.find((it) => it.id === id);
  check(comment.by === state.viewer, "the comment is somebody else's");
  Object.assign(comment, { body: checkedBody(body), editedBy: state.viewer });
}

function resolve(id, resolvedBy) {
  check(state.mayResolve, "the token may not resolve threads");
  findThread(id).resolvedBy = resolvedBy;
}

const mutations = {
  addComment: ({ subjectId, body }) => {
    check(subjectId === "PR", "no such subject");
    state.comments.push(newComment(body));
  },
  updateIssueComment: ({ id, body }) => edit(state.comments, id, body),
  updatePullRequestReviewComment: ({ pullRequestReviewCommentId, body }) => {
    const comments = state.threads.flatMap((thread) => thread.comments);
    edit(comments, pullRequestReviewCommentId, body);
  },
  addPullRequestReviewThreadReply: ({ pullRequestReviewThreadId, body }) =>
    findThread(pullRequestReviewThreadId).comments.push(newComment(body)),
  resolveReviewThread: ({ threadId }) => resolve(threadId, state.viewer),
  unresolveReviewThread: ({ threadId }) => resolve(threadId, null),
};

const rootValue = {
  node: ({ id }) => {
    if (id !== "PR") return threadNode(findThread(id));
    return {
      __typename: "PullRequest",
      reviewThreads: connection(state.threads, threadNode),
      comments: connection(state.comments, commentNode),
    };
  },
};
for (const [name, mutate] of Object.entries(mutations)) {
  rootValue[name] = ({ input }) => {
    write(name);
    mutate(input);
    return {};
  };
}

async function answerGraphql({ query, variables }) {
  const result = await graphql({ schema, source: query, rootValue, variableValues: variables });
  for (const error of result.errors ?? []) {
    if (!(error.originalError instanceof Refusal)) throw error;
  }
  return result;
}

function answer(request, body) {
  if (Date.now() < state.limitedUntil) throw new Error("sent before the rate limit was over");
  if (state.isLimitedOnce) {
    Object.assign(state, { isLimitedOnce: false, limitedUntil: Date.now() + 1000 });
    throw new Refusal(403, "You have exceeded a secondary rate limit.", { "retry-after": "1" });
  }
  const url = new URL(request.url);
  return url.pathname === "/graphql" ? answerGraphql(body) : answerRest(request.method, url, body);
}

const server = createServer(async (request, response) => {
  const body = await text(request);
  state = readJson(stateFile);
  let reply;
  try {
    reply = { status: 200, body: await answer(request, body && JSON.parse(body)) };
  } catch (error) {
    if (!(error instanceof Refusal)) state.faults.push(`${request.url}: ${error.message}`);
    const { status = 422, headers, message } = error;
    reply = { status, headers, body: { message } };
  }
  writeFileSync(stateFile, JSON.stringify(state));
  response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
  response.end(JSON.stringify(reply.body));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();
