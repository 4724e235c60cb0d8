// The page of one run: how it stands and what can be done with it, and then its tabs.

import { addressOf, here } from "./address.js";
import { candidatesPanel } from "./candidates.js";
import { changesPanel } from "./changes.js";
import { commentBar } from "./comments.js";
import { documentsPanel, resultPanel } from "./documents.js";
import { card, el, fill, firstOf, heading, panel, pill } from "./dom.js";
import {
  claimsPanel,
  costsPanel,
  escalationsPanel,
  fixedPanel,
  mutantsPanel,
  newTestsPanel,
  nextPanel,
  notesPanel,
  pullRequestsPanel,
  tasksPanel,
} from "./evidence.js";
import { graphPanel } from "./graph.js";
import { leftoversPanel } from "./leftovers.js";
import { needsPanel } from "./needs.js";
import { embedded, load } from "./source.js";
import { movedPanel, steeringPanel } from "./steering.js";
import { timelinePanel } from "./timeline.js";
import { checksPanel, doubtsPanel, keptPanel, reviewsPanel, summaryPanel } from "./verdict.js";
import { compact, count, dotted, duration, moment, money, nameOf } from "./words.js";

const STATUS_TONES = { running: "live", paused: "warn", passed: "good", failed: "bad", cancelled: "plain" };
/** How often the branch that the run started from is looked at. */
const STANDING_MILLIS = 10_000;

/** A pass is not green once the branch holds something else. @param {Status} status @param {boolean} hasMoved */
export const statusPill = (status, hasMoved) =>
  pill(hasMoved && status === "passed" ? "plain" : STATUS_TONES[status], status);

export const movedPill = () => pill("warn", "branch has moved");

/** @param {Run} run @param {number} now */
const spentWords = (run, now) =>
  dotted(
    duration(now),
    count(run.calls, "call"),
    run.tokens !== null && `${compact(run.tokens)} tokens`,
    run.cost_usd === null ? "cost unknown" : money(run.cost_usd),
  );

/** @param {Run} run @param {number} now */
function nowView({ timeline }, now) {
  const busy = timeline.spans.filter((span) => span.end === null);
  const row = (/** @type {Span} */ span) =>
    el(
      "p",
      "busy",
      el("strong", {}, nameOf(span)),
      el("span", "clipped", span.note || "working"),
      el("span", "quiet", duration(now - span.start)),
    );
  return [heading("Now"), busy.length ? firstOf(busy, 6, row) : el("p", "quiet", "Between steps.")];
}

/** Says whether the branch that the run started from has moved, or has the work already. @returns {Panel} */
function standingPanel() {
  const element = el("span");
  let [asked, askedAt] = ["", 0];
  return {
    element,
    async update({ run, commit, from, offered }) {
      element.hidden = !offered.apply || Boolean(embedded);
      if (element.hidden || (asked === commit && Date.now() - askedAt < STANDING_MILLIS)) return;
      [asked, askedAt] = [commit, Date.now()];
      const { behind, is_merged } = await load(run, "standing").catch(() => ({ behind: 0, is_merged: false }));
      const moved =
        behind > 0 &&
        pill("warn behind", `${from} has ${behind >= 100 ? "many newer commits" : count(behind, "newer commit")}`);
      fill(element, is_merged ? pill("good", `merged into ${from}`) : moved);
    },
  };
}

/** @param {(Panel | HTMLElement)[]} wide @param {Panel[]} narrow */
function columns(wide, narrow) {
  const column = (/** @type {typeof wide} */ all) =>
    el(
      "div",
      "column",
      all.map((one) => ("update" in one ? one.element : one)),
    );
  return el("div", narrow.length ? "columns" : "", column(wide), column(narrow));
}

export function runPage() {
  /** @type {Run | undefined} */
  let current;
  let receivedAt = 0;
  const isLive = () => current?.status === "running" && !embedded;
  const clock = () => (current?.timeline.now ?? 0) + (isLive() ? Date.now() - receivedAt : 0);

  const title = panel(
    el("div", { class: "title", role: "status" }),
    (run) => [run.status, run.waived.length, run.moved],
    (_, run) => [
      el("h1", {}, run.title || run.workflow),
      statusPill(run.status, Boolean(run.moved)),
      run.moved && movedPill(),
      run.waived.length > 0 && pill("warn", `${run.waived.length} waived`),
    ],
  );
  const [spent, standing] = [el("span"), standingPanel()];
  const about = panel(
    el("p", "about quiet facts"),
    (run) => run.run,
    (_, { number, project, branch, from, workflow, started }) => [
      el("strong", { title: project.root }, project.name),
      el("span", {}, `Run ${number}`),
      branch && el("span", {}, el("code", {}, branch), from && [" from ", el("code", {}, from)]),
      el("span", {}, dotted(workflow, moment(started))),
      spent,
      standing.element,
    ],
  );
  const outcome = panel(
    card("outcome"),
    (run) => run.status !== "paused" && run.reason,
    (reason, run) =>
      reason && [heading(run.status === "failed" ? "Why it failed" : "Why it ended"), el("p", "asked", reason)],
  );
  const [now, timeline, changes] = [card("now"), timelinePanel(clock), changesPanel()];
  const [steering, pending, leftovers] = [steeringPanel(), commentBar(), leftoversPanel()];

  /**
   * @param {string} id @param {string} label @param {(run: Run) => unknown} isThere
   * @param {Panel[]} wide @param {Panel[]} narrow @param {Panel[]} below
   */
  const tab = (id, label, isThere, wide, narrow = [], below = []) => {
    const top = columns(id ? wide : [...wide.slice(0, 1), now, ...wide.slice(1)], narrow);
    const element = el(
      "div",
      "tab",
      top,
      below.map((one) => one.element),
    );
    return { id, isThere, element, panels: [...wide, ...narrow, ...below], link: el("a", {}, label) };
  };
  const tabs = [
    tab(
      "",
      "Review",
      () => true,
      [movedPanel(), needsPanel(), leftovers, outcome, summaryPanel(), doubtsPanel(), resultPanel()],
      [pullRequestsPanel(), checksPanel(), keptPanel(), reviewsPanel(), tasksPanel(), notesPanel()],
      [changes],
    ),
    tab("candidates", "Candidates", (run) => run.candidates.length, [candidatesPanel()]),
    tab("documents", "Documents", (run) => run.documents.length, [documentsPanel()]),
    tab(
      "evidence",
      "Evidence",
      (run) =>
        [run.claims, run.mutants, run.fixed, run.new_tests, run.unmutated].some((all) => all.length) || run.unreached,
      [claimsPanel(), mutantsPanel(), fixedPanel()],
      [newTestsPanel()],
    ),
    tab("activity", "Activity", () => true, [timeline, costsPanel(), escalationsPanel(), nextPanel()], [graphPanel()]),
  ];
  const toChanges = el("a", "end", "Changes ↓");
  const shownTab = () => tabs.find(({ id, isThere }) => id === here().tab && current && isThere(current)) ?? tabs[0];

  const tick = () => {
    if (!current) return;
    spent.textContent = spentWords(current, clock());
    now.hidden = current.status !== "running";
    fill(now, !now.hidden && nowView(current, clock()));
    if (isLive()) timeline.tick();
    standing.update(current);
    if (shownTab() === tabs[0]) for (const one of [leftovers, changes]) one.update(current);
  };
  /** Only the tab that is showing is kept up with the run. */
  const draw = () => {
    if (!current) return;
    const shown = shownTab();
    for (const one of tabs) {
      one.link.href = addressOf(current.run, one.id);
      one.link.hidden = !one.isThere(current);
      one.link.ariaCurrent = one === shown ? "page" : null;
      one.element.hidden = one !== shown;
    }
    toChanges.href = addressOf(current.run, "", { file: "/" });
    toChanges.hidden = current.commit === current.base;
    tabs[0]?.link.classList.toggle("wanted", current.status === "paused" || current.needs.questions.length > 0);
    for (const one of [title, about, steering, pending, ...(shown?.panels ?? [])]) one.update(current);
    tick();
  };
  return {
    element: el(
      "div",
      {},
      el("div", "top", el("div", {}, title.element, about.element), steering.element),
      el(
        "nav",
        { class: "tabs", "aria-label": "This run" },
        tabs.map(({ link }) => link),
        toChanges,
      ),
      tabs.map(({ element }) => element),
      pending.element,
    ),
    /** @param {Run} run */
    update(run) {
      [current, receivedAt] = [run, Date.now()];
      const state = run.status === "paused" || run.needs.questions.length ? "Needs you" : run.status;
      document.title = `${state}: ${run.title || run.workflow} – ${run.project.name} – gatecrew`;
      draw();
    },
    tick,
    show() {
      draw();
      changes.show();
    },
  };
}
