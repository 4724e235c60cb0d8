// The workflow, from top to bottom: boxes for work, capsules for gates, and a dashed way back for a rejection.

import { card, el, heading, panel } from "./dom.js";
import { dotted } from "./words.js";

/** A sign and a word for each state, so that colour is never the only cue. @type {Record<StepState, string[]>} */
const SIGNS = {
  waiting: ["○", "not reached"],
  skipped: ["–", "skipped"],
  passed: ["✓", "passed"],
  advised: ["!", "has advice"],
  waived: ["!", "waived"],
  stopped: ["‖", "stopped"],
  rejected: ["✕", "rejected"],
  running: ["●", "running"],
  asking: ["?", "needs you"],
};

/** @param {string} shape @param {StepState} state @param {string} label @param {string} note */
function nodeView(shape, state, label, note) {
  const [sign, word = ""] = SIGNS[state];
  const mark = el("span", { class: "sign", role: "img", "aria-label": word, title: word }, sign);
  return el("div", `node ${shape} ${state}`, mark, el("span", {}, label, note && el("small", {}, note)));
}

/** @param {StepNode[]} steps @returns {HTMLElement} */
function flowView(steps) {
  const items = steps.map(({ label, when, state, done, loops, inner, gates }) => {
    const work = nodeView("work", state, label, dotted(when && `only if ${when}`, done > 1 && `done ${done} times`));
    const judges = gates.map((gate) => nodeView("gate", gate.state, gate.label, gate.note ?? ""));
    return el("li", loops ? "loops" : "", inner.length ? el("div", "group", work, flowView(inner)) : work, judges);
  });
  return el("ol", "flow", items);
}

export const graphPanel = () =>
  panel(
    card("workflow"),
    (run) => run.graph,
    (graph, run) => [heading("Workflow", run.workflow), flowView(graph)],
  );
