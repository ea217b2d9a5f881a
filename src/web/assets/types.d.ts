// The shapes that the page's modules share. `Review` and its parts come from view.rs, and
// `DraftData` from draft.rs.

export interface Review {
  version: string;
  tab_secret: string;
  has_fixed_port: boolean;
  title: string;
  /** Shown beside the title, such as the project and the agent. */
  context: string;
  subject: string;
  /** The person gives a verdict, answers open findings one by one, or only reads. */
  mode: "decide" | "respond" | "read";
  files: FileDiff[];
  verdict: Verdict | null;
  /** The threads: findings, and the comments of earlier rounds. */
  findings: Finding[];
  notices: string[];
  preferences: Preferences | null;
}

export interface FileDiff {
  path: string;
  old_path: string | null;
  status: "added" | "deleted" | "modified" | "renamed";
  remarks: string[];
  hunks: Hunk[];
  /** Why a model is not shown this file. Such a file starts folded. */
  left_out: string | null;
  /** False for an excluded file, whose lines must not travel in a comment. */
  may_quote: boolean;
  /** False for a file that is listed without its lines. */
  has_text: boolean;
  /** The change does not touch it, and it is here for the threads that stand in it. */
  is_untouched: boolean;
  /** Changed lines that hold no new code. */
  labels: LineLabel[];
}

export interface Hunk {
  old_start: number;
  new_start: number;
  body: string;
  /** The changed words, by the line's position in the hunk. */
  marks: Record<number, Span[]>;
  definition: Definition | null;
}

export interface LineLabel {
  kind: "moved" | "whitespace";
  side: Side;
  lines: LineRange;
  /** Where moved lines start on the other side. */
  other_end: [path: string, line: number] | null;
}

export interface Verdict {
  author: Author;
  decision: Decision;
  summary: string;
  suggestions: string[];
  /** Short facts, such as the model and the number of rounds. */
  details: string[];
}

export interface Finding {
  id: string;
  author: Author;
  author_name?: string;
  severity: "critical" | "major" | "minor";
  description: string;
  file: string | null;
  line: number | null;
  end_line: number | null;
  old_side: boolean;
  /** Its line numbers count in this change. Otherwise they are those that it last had. */
  has_lines: boolean;
  /** Its lines have been edited or removed since it was written. */
  has_changed: boolean;
  /** The code that it was written on. */
  first_quote: string | null;
  replacement: string | null;
  /** A note is a comment that went with an approval. */
  state: "open" | "note" | "fixed" | "resolved" | "withdrawn" | "dismissed" | "overruled";
  closed_in: string | null;
  /** Oldest first. */
  statements: Statement[];
}

export interface Statement {
  act: "dismissed" | "reopened" | "replied" | "answered" | "withdrew";
  by: string;
  text: string;
}

export interface News {
  waiting: number;
  draftRevision: number;
  draftAuthor: string;
}

export interface Preferences {
  view?: "split" | "unified";
  theme?: "light" | "dark";
}

export type Author = "model" | "person" | "scanner";
export type Decision = "go" | "no-go";
export type Side = "old" | "new";
export type Direction = 1 | -1;
export type Span = [start: number, end: number];
export type LineRange = [first: number, last: number];
export type Definition = [name: string, firstLine: number];
export type ColourRun = [length: number, kind: string];

export interface Line {
  sign: string;
  text: string;
  /** Its number on each side, or 0 on the side that lacks it. */
  old: number;
  new: number;
  marks?: Span[];
  label?: LineLabel;
  /** Where it stands in the present layout. */
  row?: import("./rows.js").Row;
  /** Holds the cards under it, whatever the layout. */
  thread?: HTMLElement;
}

/** What a card is about: a range of lines, a file (no lines) or the whole change (no file). */
export interface Anchor {
  file: number | null;
  lines: LineRange | null;
  oldSide: boolean;
}

export interface Wording {
  text: string;
  replacement: string | null;
}

/** A comment as it would be sent, and why that differs from what was typed. */
export interface Preview extends Wording {
  remarks: string[];
}

export interface Comment extends Anchor {
  /** The lines that a suggestion would replace; null where none can be made. */
  code: string | null;
  saved: Wording | null;
  /** What its open editor holds. */
  editing: Wording | null;
}

export interface FindingResponse {
  action: "dismiss" | "reply";
  text: string;
  /** How many statements the thread had when this was begun. */
  after?: number;
}

export interface DraftData {
  /** Says which review the draft belongs to. Only the process reads it. */
  owner: unknown;
  /** The draft was begun on an earlier version of the change. */
  carried: boolean;
  comments: Comment[];
  /** The reasons for dismissals, by finding. */
  dismissed: Record<string, string>;
  /** The findings whose earlier dismissal is undone. */
  reopened: string[];
  /** The earlier comments that are taken as answered. */
  resolved: string[];
  /** Replies and reasons that are still being written, by finding. */
  responses: Record<string, FindingResponse>;
  viewed: number[];
}
