// Candidates side by side: what each has changed, how it did, and why one was chosen.

import { addressOf } from "./address.js";
import { card, el, firstOf, heading, panel, pill } from "./dom.js";
import { countsView, marksOf } from "./file.js";
import { embedded, part } from "./source.js";
import { proseView } from "./texts.js";
import { dotted, money } from "./words.js";

const STANDINGS = {
  working: ["live", "working"],
  left: ["plain", "passes the checks"],
  out: ["bad", "out"],
  chosen: ["good", "chosen"],
};

/** @param {Run} run @param {number} index @param {(candidate: Candidate) => Child} [control] */
function candidateView(run, index, control) {
  const candidate = /** @type {Candidate} */ (run.candidates[index]);
  const { number, step, role, played_by, standing, reason, passed, failed, cost_usd } = candidate;
  const [[tone = "", word], [said = [], failures = []]] = [STANDINGS[standing], run.said.candidates[index] ?? []];
  /** @param {string} change @param {string} file @param {Child} words */
  const link = (change, file, words, look = "") =>
    el("a", { class: look, href: addressOf(run.run, "", { change, file }) }, words);
  const filesView = (/** @type {Change} */ { files, claims }) =>
    firstOf(files, 6, (file) => {
      const marks = marksOf(
        file,
        file.claims.flatMap((at) => claims[at] ?? []),
      );
      return [
        el("p", "spread", link(`candidate/${index}`, file.path, file.path, "place"), countsView(file)),
        marks.map(([look = "", words]) => el("p", look, words)),
      ];
    });
  const others = run.candidates.map(
    (other, at) =>
      !embedded &&
      at !== index &&
      other.step === step &&
      link(`candidate/${index}/${at}`, "/", `Compare with ${other.number}`),
  );
  return el(
    "article",
    { class: `candidate ${standing}`, "aria-label": `Candidate ${number}` },
    el("p", "spread", el("strong", {}, `Candidate ${number}`), pill(tone, word)),
    el("p", "quiet", dotted(role, played_by, cost_usd !== null && money(cost_usd))),
    reason && el("p", `detail ${tone}`, reason),
    proseView(said),
    passed + failed > 0 &&
      el("p", failed ? "bad" : "good", `The others' new tests: ${passed} passed, ${failed} failed.`),
    firstOf(failures, 3, (name) => el("p", "quiet", "Fails ", el("code", {}, name)), `more failures of ${number}`),
    part(run.run, `candidate/${index}`, filesView),
    el("p", "facts last", link(`candidate/${index}`, "/", "Read its change"), others),
    control?.(candidate),
  );
}

/** @param {Run} run @param {number[]} indices @param {(candidate: Candidate) => Child} [control] */
export const candidatesView = (run, indices, control) =>
  indices.length > 0 &&
  el(
    "div",
    "candidates",
    indices.map((index) => candidateView(run, index, control)),
  );

export const candidatesPanel = () =>
  panel(
    el("div", { class: "column", id: "candidates" }),
    (run) => run.candidates,
    (all, run) =>
      [...Map.groupBy(all.keys(), (index) => all[index]?.step)].map(([step, indices]) =>
        card("", heading("Candidates", step), candidatesView(run, indices)),
      ),
  );
