// A finding, a claim or a mutant, wherever it is shown.

import { here, placeOf } from "./address.js";
import { el, firstOf, fold, item, pill } from "./dom.js";
import { logButton, proseView, tellingView, withCode } from "./texts.js";
import { dotted } from "./words.js";

/** @type {Record<Claim["state"], [tone: string, word: string]>} */
export const CLAIM_STATES = {
  not_met: ["bad", "not met"],
  cannot_tell: ["warn", "can't tell"],
  open: ["warn", "unanswered"],
  noticed: ["warn", "to confirm"],
  waived: ["warn", "waived"],
  met: ["good", "met"],
  outdated: ["plain", "outdated"],
};
/** Those that no test noticed, the worst first. @type {Partial<Record<Mutant["outcome"], string>>} */
export const UNNOTICED = { survived: "bad", uncovered: "warn", equivalent: "plain" };

/** A link into the whole change. @param {string} file @param {number | null} [line] */
export const placeLink = (file, line) =>
  el("a", { class: "place", href: placeOf(file, line, null) }, line ? `${file}:${line}` : file);

/** @param {Finding} finding */
export function toneOf({ severity, is_yours }) {
  if (is_yours) return "live";
  return severity >= "S4" ? "bad" : severity === "S3" ? "warn" : "plain";
}

/** @param {Finding} finding */
export const severityPill = (finding) => pill(toneOf(finding), finding.is_yours ? "you asked" : finding.severity);

/** A finding on one line, with no link. @param {Finding} finding */
export const findingLine = (finding) => [
  severityPill(finding),
  " ",
  withCode(finding.title),
  finding.file && el("span", "quiet", ` ${finding.file}${finding.line ? `:${finding.line}` : ""}`),
];

/** @param {Finding} finding */
export function findingView(finding, withPlace = true) {
  const { id, source, confidence, file, line, title, prose, output, telling, log, is_late, is_yours } = finding;
  const whole = () => el("pre", "output", output);
  return el(
    "article",
    `remark finding ${toneOf(finding)}`,
    el("p", {}, severityPill(finding), " ", el("strong", {}, withCode(title))),
    prose.length > 0 && proseView(prose),
    tellingView(telling),
    output && (log ? fold(`What the author was told of ${id}`, whole) : whole()),
    el(
      "p",
      "quiet facts",
      el(
        "span",
        {},
        dotted(
          id,
          source !== id && !is_yours && source,
          confidence && `${confidence} confidence`,
          is_late && "on lines that it had already passed",
        ),
      ),
      withPlace && file && placeLink(file, line),
      log && logButton(here().id, id, log, true),
    ),
  );
}

/** @param {Claim} claim */
export function claimView({ id, text, state, edited, answers }, withFiles = true) {
  const [tone, word] = CLAIM_STATES[state];
  const said = answers.map(({ by, result, evidence }) =>
    el(
      "p",
      "quiet detail",
      el("strong", {}, by),
      answers.length > 1 && ` (${CLAIM_STATES[result][1]})`,
      withCode(`: ${evidence}`),
    ),
  );
  return item(
    pill(tone, word),
    withFiles && edited.length > 0 && el("div", "facts", firstOf(edited, 6, placeLink, `more files of ${id}`)),
    el("p", "detail", id && [el("code", "quiet", id), " "], withCode(text)),
    said,
  );
}

/** @param {Mutant} mutant */
export function mutantView({ file, line, function: within, original, replacement, outcome, reason }, withPlace = true) {
  const why = reason ?? (outcome === "uncovered" ? "No test runs this." : "No test fails with this break.");
  return item(
    pill(UNNOTICED[outcome] ?? "plain", outcome),
    el("p", {}, el("code", "removed", original), " → ", el("code", "added", replacement || "nothing")),
    el("p", "quiet facts", withPlace && placeLink(file, line), el("span", {}, dotted(within, why))),
  );
}
