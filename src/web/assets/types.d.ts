// The shapes that the page's modules share. `Review` and its parts come from view.rs.

export interface Review {
  version: string;
  tab_secret: string;
  has_fixed_port: boolean;
  title: string;
  subject: string;
  files: FileDiff[];
  unreviewed: { file: string; reason: string }[];
  verdict: Verdict | null;
  answers: Finding[];
  notices: string[];
  read_only: boolean;
  preferences: Preferences | null;
}

export interface FileDiff {
  path: string;
  old_path: string | null;
  status: "added" | "deleted" | "modified" | "renamed";
  remarks: string[];
  hunks: { old_start: number; new_start: number; body: string }[];
  marks: Record<number, Span[]>[];
}

export interface Verdict {
  decision: Decision;
  summary: string;
  suggestions: string[];
  findings: Finding[];
}

export interface Finding {
  id: string;
  author: "model" | "person" | "scanner";
  severity: "critical" | "major" | "minor";
  description: string;
  file: string | null;
  line: number | null;
  end_line: number | null;
  old_side: boolean;
  quote: string | null;
  replacement: string | null;
  dismissed: string | null;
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

export type Decision = "go" | "no-go";
export type Side = "old" | "new";
export type Span = [start: number, end: number];
export type ColourRun = [length: number, kind: string];

export interface Line {
  sign: string;
  text: string;
  /** Its number on each side, or 0 on the side that lacks it. */
  old: number;
  new: number;
  marks?: Span[];
  /** Where it stands in the present layout. */
  row?: import("./rows.js").Row;
  /** Holds the cards under it, whatever the layout. */
  thread?: HTMLElement;
}

/** A range of lines, a file (no lines) or the whole change (no file). */
export interface Place {
  file: number | null;
  lines: [first: number, last: number] | null;
  oldSide: boolean;
}

export interface Wording {
  text: string;
  replacement: string | null;
}

export interface Comment extends Place {
  /** The lines that a suggestion would replace; null where none can be made. */
  code: string | null;
  saved: Wording | null;
  /** What its open editor holds. */
  editing: Wording | null;
}

export interface DraftData {
  comments: Comment[];
  /** Reasons, by finding. */
  dismissed: Record<string, string>;
  viewed: number[];
}
