// The JSON of the runtime's views, as far as the page reads it.

type Status = "running" | "paused" | "passed" | "failed" | "cancelled";
type Child = Node | string | number | false | null | undefined | Child[];

type Piece = [text: string, looks: string];
type Prose = (string | { tag: keyof HTMLElementTagNameMap; line?: number; value?: string; children: Prose })[];

interface Address {
  id: string;
  tab: string;
  query: URLSearchParams;
}

interface Project {
  name: string;
  root: string;
}

interface RunList {
  runs: ListEntry[];
  has_older: boolean;
}

interface ListEntry {
  run: string;
  number: number;
  has_moved: boolean;
  title: string;
  project: Project;
  workflow: string;
  branch: string | null;
  status: Status;
  asks: string[];
  waived: number;
  note: string;
  updated: number;
  millis: number;
  calls: number;
  cost_usd: number | null;
}

interface Run {
  version: string;
  run: string;
  number: number;
  unjudged: string | null;
  moved: string | null;
  title: string;
  project: Project;
  workflow: string;
  status: Status;
  reason: string | null;
  interrupted: boolean;
  branch: string;
  from: string | null;
  base: string;
  commit: string;
  started: string;
  sandbox: string | null;
  calls: number;
  cost_usd: number | null;
  tokens: number | null;
  needs: { why: string; questions: Question[] };
  said: Said;
  documents: RunDocument[];
  open: Finding[];
  fixed: Finding[];
  claims: Claim[];
  waived: { id: string; what: string; reason: string }[];
  excused: (Finding | null)[];
  tasks: Task[];
  candidates: Candidate[];
  new_tests: NewTest[];
  escalations: { from: string; to: string | null; question: string }[];
  history: { role: string }[];
  mutants: Mutant[];
  unreached: number;
  unmutated: string[];
  pull_requests: { number: number; url: string; branch: string }[];
  unreviewed: string[];
  untested: string[];
  ignored: { path: string; rule: string }[];
  notes: string[];
  next: { command: string; does: string }[];
  offered: Offered;
  timeline: { now: number; spans: Span[]; pauses: { at: number; millis: number }[]; critical: number[] };
  graph: StepNode[];
  rounds: Round[];
  costs: { role: string; calls: number; millis: number; tokens: number | null; cost_usd: number | null }[];
}

interface Said {
  accounts: [who: string, said: Prose][];
  last_message: [role: string, blob: string] | null;
  reviews: {
    role: string;
    approves: boolean;
    is_stale: boolean;
    said: Prose;
    omitted: string | null;
    message: string | null;
  }[];
  disputes: { finding: Finding; is_open: boolean; by: string; why: Prose }[];
  candidates: [said: Prose, failures: string[]][];
  checks: Check[];
  are_checks_stale: boolean;
  kept: KeptFile[];
  attached: KeptFile[];
  mutation_skipped: string[];
}

interface Candidate {
  number: number;
  step: string;
  role: string;
  played_by: string;
  standing: "working" | "left" | "out" | "chosen";
  reason: string | null;
  passed: number;
  failed: number;
  cost_usd: number | null;
}

interface Check {
  name: string;
  command: string;
  passed: boolean;
  red_on_base: boolean;
  tests: string | null;
  telling: string[];
  log: string | null;
}

interface KeptFile {
  name: string;
  by: string | null;
  blob: string;
}

interface Kept {
  picture?: string;
  lines?: LogLine[];
  bytes?: number;
}

interface LogLine {
  pieces: Piece[];
  tells: boolean;
}

interface RunDocument {
  name: string;
  task: string | null;
  versions: { blob: string; by: string | null; is_approved: boolean }[];
}

interface DocumentText {
  prose: Prose;
  source: string;
}

interface NewTest {
  file: string;
  name: string;
  fails_on_base: boolean | null;
  never_ran: boolean;
}

interface Claim {
  id: string;
  text: string;
  state: "not_met" | "cannot_tell" | "open" | "noticed" | "waived" | "met" | "outdated";
  edited: string[];
  edits_tests: boolean;
  answers: { by: string; result: "met" | "not_met" | "cannot_tell"; evidence: string }[];
}

/** A comment of the person's that has yet to be sent. */
interface Note {
  id: string;
  text: string;
  /** `null` for a plan. */
  path: string | null;
  /** The version of the file or the plan that its lines are of. */
  anchor: string;
  /** Its first and its last line. A removed line has a negative number. */
  first: number;
  line: number;
  quote: string;
  /** Its file has changed, and no longer has those lines in one place. */
  is_outdated?: boolean;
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
  prose: Prose;
  is_late: boolean;
  is_yours: boolean;
  output: string;
  telling: string[];
  log: string | null;
}

interface Offered {
  resume: boolean;
  revise: boolean;
  pause: boolean;
  cancel: boolean;
  apply: boolean;
  update: boolean;
  propose: boolean;
  handoffs: string[];
}

interface Question {
  key: string;
  text: string;
  prose: Prose | null;
  wants_words: boolean;
  candidates: number[];
  document: string | null;
  disagreements: Finding[];
  claims: { id: string }[];
  task: string | null;
  options: {
    approve: boolean;
    text: boolean;
    edit: boolean;
    rounds: boolean;
    retry: boolean;
    waive: string[];
    drop: string | null;
    limit: "calls" | "usd" | null;
  };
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
  message: string | null;
  logs: [name: string, passed: boolean, blob: string][];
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
  gates: { label: string; state: StepState; note: string | null }[];
}

interface Round {
  task: string | null;
  number: number;
  by: string | null;
  previous: string | null;
  commit: string;
  rulings: [gate: string, ruling: "passed" | "advised" | "rejected" | "waived"][];
  findings: number;
  mutants: number;
}

interface Change {
  files: ChangedFile[];
  findings: Finding[];
  claims: Claim[];
  is_ahead: boolean;
}

interface ChangedFile {
  key: string;
  path: string;
  renamed_from: string | null;
  old: string | null;
  new: string | null;
  notes: string[];
  added: number;
  removed: number;
  is_generated: boolean;
  is_test: boolean;
  is_untested: boolean;
  is_unreviewed: boolean;
  findings: Finding[];
  claims: number[];
  mutants: Mutant[];
}

interface FileText {
  lines: Line[];
  notes: string[];
  pictures: (string | null)[];
  is_withheld: boolean;
}

interface Line {
  old: number | null;
  new: number | null;
  pieces: Piece[];
}

/** A part of the page that keeps what the person has typed, opened or scrolled to as the run moves on. */
interface Panel {
  element: HTMLElement;
  update(run: Run): void;
}
