// The lists that say whether the work is good, and what it cost.

import { addressOf } from "./address.js";
import { card, el, firstOf, heading, item, outLink, panel, pill } from "./dom.js";
import { claimView, findingView, mutantView, placeLink, UNNOTICED } from "./remarks.js";
import { withCode } from "./texts.js";
import { hueOf } from "./timeline.js";
import { newTestView } from "./verdict.js";
import { compact, count, dotted, duration, money } from "./words.js";

const TASK_TONES = {
  waiting: "plain",
  running: "live",
  stuck: "warn",
  stopped: "plain",
  queued: "live",
  merged: "good",
  dropped: "plain",
};

/**
 * A card with an item for each of a list, and none for an empty list.
 * @template One
 * @param {string} title @param {(run: Run) => One[]} pick @param {(one: One, run: Run) => HTMLElement} draw
 */
function listPanel(title, pick, draw, few = 8) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  return panel(
    card(id),
    pick,
    (all, run) => all.length > 0 && [heading(title, all.length), firstOf(all, few, (one) => draw(one, run))],
  );
}

/** @param {Task} task */
const urgency = (task) => ["stuck", "running", "queued", "stopped", "waiting", "dropped", "merged"].indexOf(task.state);

export const tasksPanel = () =>
  listPanel(
    "Tasks",
    (run) => run.tasks.toSorted((a, b) => urgency(a) - urgency(b)),
    ({ id, agent, title, state, after, blocked_by }, { run }) => {
      const word = state === "waiting" ? (blocked_by.length ? "blocked" : "ready") : state;
      const order = blocked_by.length
        ? `waits for ${blocked_by.join(", ")}`
        : after.length > 0 && `after ${after.join(", ")}`;
      const link = el("a", { class: "place", href: addressOf(run, "", { change: `task/${id}`, file: "/" }) }, id);
      return item(pill(TASK_TONES[state], word), link, " ", title, el("p", "quiet", dotted(agent, order)));
    },
  );

export const fixedPanel = () =>
  listPanel(
    "Fixed findings",
    (run) => run.fixed,
    (finding) => findingView(finding),
  );

export const claimsPanel = () =>
  listPanel(
    "Claims",
    (run) => run.claims,
    (claim) => claimView(claim),
    20,
  );

export const newTestsPanel = () => listPanel("New tests", (run) => run.new_tests, newTestView);

export const mutantsPanel = () =>
  panel(
    card("mutants"),
    ({ mutants, unreached, unmutated }) => ({ mutants, unreached, unmutated }),
    ({ mutants, unreached, unmutated }) => {
      const having = Map.groupBy(mutants, (mutant) => /** @type {string} */ (mutant.outcome));
      const tally = [...having].map(([outcome, some]) => `${some.length} ${outcome}`);
      const unnoticed = Object.keys(UNNOTICED).flatMap((outcome) => having.get(outcome) ?? []);
      return (
        mutants.length + unreached + unmutated.length > 0 && [
          heading("Mutants", dotted(...tally, unreached > 0 && `${unreached} not reached`)),
          firstOf(unnoticed, 50, mutantView, "more mutants"),
          firstOf(unmutated, 8, (file) => item(pill("plain", "unmutated"), placeLink(file)), "more files"),
        ]
      );
    },
  );

export const pullRequestsPanel = () =>
  listPanel(
    "Pull requests",
    (run) => run.pull_requests,
    ({ number, url, branch }) => el("div", "entry", outLink(url, `#${number}`), " ", el("code", {}, branch)),
  );

export const escalationsPanel = () =>
  listPanel(
    "Escalations",
    (run) => run.escalations,
    ({ from, to, question }) =>
      el("div", "entry", `${from} → ${to ?? "you"}`, el("p", "quiet detail", withCode(question))),
  );

export const notesPanel = () =>
  listPanel(
    "Notes",
    (run) => run.notes,
    (note) => el("p", "entry detail quiet", withCode(note)),
    2,
  );

export const nextPanel = () =>
  panel(
    card("next"),
    (run) => run.next,
    (next) => [
      heading("In a terminal"),
      next.map(({ command, does }) => el("div", "entry", el("p", "quiet", does), el("code", "command", command))),
    ],
  );

export const costsPanel = () =>
  panel(
    card("cost"),
    (run) => run.costs,
    (costs, run) => {
      const priced = costs.some((cost) => cost.cost_usd !== null);
      const size = (/** @type {Run["costs"][0]} */ cost) => (priced ? (cost.cost_usd ?? 0) : cost.millis);
      const largest = Math.max(...costs.map(size)) || 1;
      const rows = costs.map((cost) => {
        const meter = el("div", `meter ${hueOf(run, cost.role)}`);
        meter.style.width = `${(100 * size(cost)) / largest}%`;
        const used = dotted(
          count(cost.calls, "call"),
          duration(cost.millis),
          cost.tokens !== null && `${compact(cost.tokens)} tokens`,
        );
        return el(
          "div",
          "entry",
          el(
            "p",
            "spread",
            el("span", {}, cost.role, " ", el("span", "quiet", used)),
            priced && el("strong", {}, money(cost.cost_usd)),
          ),
          meter,
        );
      });
      return costs.length > 0 && [heading("Cost by role", !priced && "by time; no price is known"), rows];
    },
  );
