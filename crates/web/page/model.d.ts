// The JSON of the runtime's views, as far as the page reads it.

type Status = "running" | "paused" | "passed" | "failed" | "cancelled";
type Child = Node | string | number | false | null | undefined | Child[];

interface ListEntry {
  run: string;
  title: string;
  project: string;
  workflow: string;
  status: Status;
  note: string;
  updated: number;
  millis: number;
  calls: number;
  cost_usd: number | null;
}

interface Run {
  version: string;
  run: string;
  title: string;
  workflow: string;
  status: Status;
  reason: string | null;
  interrupted: boolean;
  branch: string;
  base: string;
  commit: string;
  started: string;
  sandbox: string | null;
  calls: number;
  cost_usd: number | null;
  tokens: number | null;
  checks: { name: string; passed: boolean; command: string; red_on_base: boolean }[];
  findings: Finding[];
  fixed: Finding[];
  claims: { id: string; text: string; by: string; result: "met" | "not_met" | "cannot_tell"; evidence: string }[];
  waived: { id: string; what: string; reason: string }[];
  tasks: Task[];
  new_tests: { file: string; name: string; fails_on_base: boolean | null; never_ran: boolean }[];
  escalations: { from: string; to: string | null; question: string }[];
  mutants: Mutant[];
  unreached: number;
  pull_requests: { number: number; url: string; branch: string }[];
  unreviewed: string[];
  notes: string[];
  next: { command: string; does: string }[];
  offered: Offered;
  timeline: { now: number; spans: Span[]; pauses: { at: number; millis: number }[]; critical: number[] };
  graph: StepNode[];
  rounds: Round[];
  costs: { role: string; calls: number; millis: number; tokens: number | null; cost_usd: number | null }[];
}

interface Mutant {
  file: string;
  line: number;
  function: string;
  original: string;
  replacement: string;
  outcome: "survived" | "uncovered" | "equivalent" | "killed" | "timeout" | "unviable";
  reason?: string;
}

interface Task {
  id: string;
  agent: string;
  title: string;
  state: "waiting" | "running" | "stuck" | "queued" | "stopped" | "merged" | "dropped";
  after: string[];
  blocked_by: string[];
}

interface Finding {
  id: string;
  source: string;
  severity: string;
  confidence: string | null;
  file: string | null;
  line: number | null;
  title: string;
  detail: string;
}

interface Offered {
  questions: Question[];
  resume: boolean;
  rounds: boolean;
  limit: "calls" | "usd" | null;
  revise: boolean;
  pause: boolean;
  cancel: boolean;
}

interface Question {
  key: string;
  text: string;
  document: string | null;
  disagreements: Finding[];
  task: string | null;
  options: { approve: boolean; text: boolean; waive: string[]; drop: string | null };
}

interface Span {
  key: string;
  kind: "work" | "review" | "check" | "merge" | "other";
  label: string;
  task: string | null;
  start: number;
  end: number | null;
  mark: "done" | "good" | "bad" | null;
  note: string;
  said: string;
  facts: string[];
  cost_usd: number | null;
  texts: [name: string, blob: string][];
}

type StepState =
  "waiting" | "skipped" | "passed" | "advised" | "waived" | "stopped" | "rejected" | "running" | "asking";

interface StepNode {
  label: string;
  when: string | null;
  state: StepState;
  done: number;
  loops: boolean;
  inner: StepNode[];
  gates: { label: string; state: StepState; rounds: string | null; rejections: number }[];
}

interface Round {
  task: string | null;
  number: number;
  by: string | null;
  previous: string | null;
  commit: string;
  rulings: [gate: string, ruling: "passed" | "advised" | "rejected" | "waived"][];
  findings: number;
}

interface Diff {
  files: FileDiff[];
  more_files: number;
  findings: Finding[];
}

interface FileDiff {
  path: string;
  notes: string[];
  added: number;
  removed: number;
  lines: { old: number | null; new: number | null; text: string; after_gap: boolean; findings: Finding[] }[];
  findings: Finding[];
}

/** A part of the page that keeps what the person has typed, opened or scrolled to as the run moves on. */
interface Panel {
  element: HTMLElement;
  update(run: Run): void;
}
