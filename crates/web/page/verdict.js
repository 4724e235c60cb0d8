// What decides a merge: what the author says, what is doubtful, and what the checks and reviewers found.

import { addressOf } from "./address.js";
import { card, el, firstOf, fold, heading, item, panel, pill } from "./dom.js";
import { claimView, findingView, placeLink } from "./remarks.js";
import { part } from "./source.js";
import { keptView, logButton, messageButton, proseView, tellingView, withCode } from "./texts.js";
import { count, dotted } from "./words.js";

export const summaryPanel = () =>
  panel(
    card("summary"),
    ({ said }) => [said.accounts, said.last_message],
    (_, { run, title, said: { accounts, last_message, attached } }) => {
      const [role = "", blob = ""] = last_message ?? [];
      const account = (/** @type {[string, Prose]} */ [who, prose]) =>
        el("div", "account", accounts.length > 1 && el("p", "quiet", who), proseView(prose));
      const request = () => [
        part(run, "request", proseView),
        el(
          "div",
          "tiles",
          attached.map((file) => keptView(run, file)),
        ),
      ];
      return [
        blob &&
          heading(accounts.length > 1 ? "What the authors say" : `What ${role} says`, messageButton(run, role, blob)),
        accounts.length ? firstOf(accounts, 4, account) : blob && part(run, `message/${blob}`, proseView),
        (title || attached.length > 0) &&
          fold(`Your request${attached.length ? `, with ${count(attached.length, "file")}` : ""}`, request),
      ];
    },
  );

/** @param {string} title @param {string} why @param {string[]} files */
const filesTopic = (title, why, files) =>
  files.length > 0 &&
  topic(title, el("p", "quiet", why), el("div", "facts", firstOf(files, 10, placeLink, `more of: ${title}`)));

/** @param {string} title @param {Child[]} body */
const topic = (title, ...body) => el("div", "topic", el("h3", {}, title), body);

/** @template One @param {string} title @param {One[]} all @param {(one: One) => Child} draw */
const listTopic = (title, all, draw) => all.length > 0 && topic(title, firstOf(all, 4, draw, `more of: ${title}`));

/** @param {Run} run */
function doubtsOf(run) {
  const claims = run.claims.filter(({ state }) => state !== "outdated");
  const isSettled = (/** @type {Claim} */ { state }) => state === "met" || state === "waived";
  const unnoticed = run.mutants.filter(({ outcome }) => outcome === "survived" || outcome === "uncovered").length;
  const isOver = run.status !== "running" && run.commit !== run.base;
  return {
    waived: run.waived.map((waiver, at) => ({ ...waiver, finding: run.excused[at] })),
    edits: claims.filter(({ edited }) => edited.length),
    claims: claims.filter((claim) => !claim.edited.length && !isSettled(claim)),
    findings: run.open
      .filter(({ id, source }) => !claims.some((claim) => claim.id === id) && !(unnoticed && source === "mutation"))
      .filter(({ id }) => !run.needs.questions.some((question) => question.disagreements.some((one) => one.id === id)))
      .toSorted((a, b) => b.severity.localeCompare(a.severity)),
    disputes: run.said.disputes,
    untested: run.untested,
    unreviewed: run.unreviewed,
    unmutated: run.unmutated,
    weak: run.new_tests.filter((test) => test.never_ran || test.fails_on_base === false),
    mutation: [
      unnoticed > 0 && `No test noticed ${count(unnoticed, "deliberate break")} of the code.`,
      run.unreached > 0 && `The time ran out before ${count(run.unreached, "more mutant")}.`,
      ...run.said.mutation_skipped,
    ].filter(Boolean),
    others: [
      isOver && !run.said.checks.length && "No check has run on this commit.",
      !run.sandbox && "This run has no sandbox.",
      ...run.ignored.map(({ path, rule }) => `${path} is not in the commit: it is ignored by ${rule}.`),
    ].filter(Boolean),
  };
}

/** @param {NewTest} test */
export function newTestView({ name, file, fails_on_base, never_ran }) {
  const outcomes = {
    true: ["plain", "needs it", "It fails without the change, if only for want of what it imports."],
    false: ["warn", "no proof", "It passes without the change too."],
    null: ["plain", "not known", "The runner doesn't say how it does without the change."],
  };
  const [tone = "", word, why] = never_ran ? ["warn", "never ran", "No check runs it."] : outcomes[`${fails_on_base}`];
  return item(pill(tone, word), el("code", {}, name), el("p", "quiet facts", placeLink(file), why));
}

export const doubtsPanel = () =>
  panel(
    card("doubts"),
    (run) => ({ ...doubtsOf(run), isReady: run.status === "passed" && !run.moved && run.commit !== run.base }),
    (doubts, run) => {
      const topics = [
        listTopic("Waived", doubts.waived, ({ what, reason, finding }) =>
          item(
            pill("warn", "waived"),
            finding ? findingView(finding) : el("p", "detail", withCode(what)),
            el("p", "quiet", reason),
          ),
        ),
        listTopic("Edited tests, checks and instructions", doubts.edits, claimView),
        listTopic("Open findings", doubts.findings, findingView),
        listTopic("Disputed findings", doubts.disputes, ({ finding, is_open, by, why }) =>
          item(
            pill("warn", is_open ? "open" : "closed"),
            el(
              "p",
              "facts",
              el("strong", {}, withCode(finding.title)),
              finding.file && placeLink(finding.file, finding.line),
            ),
            el("p", "quiet", `${finding.source} found this, and ${by} answered:`),
            proseView(why),
          ),
        ),
        listTopic("Open claims", doubts.claims, claimView),
        filesTopic("Untested code", "No test failed with these files made unusable.", doubts.untested),
        listTopic("New tests that prove nothing", doubts.weak, newTestView),
        doubts.mutation.length > 0 &&
          topic(
            "Mutants",
            el(
              "p",
              "detail",
              doubts.mutation.join(" "),
              " ",
              el("a", { href: addressOf(run.run, "evidence") }, "See them all"),
            ),
          ),
        filesTopic("Not mutated", "No grammar reads these files.", doubts.unmutated),
        filesTopic("Not reviewed", "No reviewer saw the last change to these files.", doubts.unreviewed),
        listTopic("Also", doubts.others, (words) => el("p", {}, words)),
      ].filter(Boolean);
      const clear = "Nothing was waived, no finding is open, and no edit to an existing test was found.";
      const title = heading(doubts.isReady ? "Before you merge" : "Worth a look");
      return topics.length ? [title, topics] : doubts.isReady && [title, el("p", "good", clear)];
    },
  );

export const keptPanel = () =>
  panel(
    card("kept"),
    (run) => run.said.kept,
    (files, { run }) =>
      files.length > 0 && [
        heading("What the agents saw", files.length),
        el(
          "div",
          "tiles",
          firstOf(files, 4, (file) => keptView(run, file)),
        ),
      ],
  );

const staleView = () => el("p", "warn", "The work has gone on since.");

export const checksPanel = () =>
  panel(
    card("checks"),
    ({ said, moved }) => ({ checks: said.checks, isStale: said.are_checks_stale || Boolean(moved) }),
    ({ checks, isStale }, { run }) =>
      checks.length > 0 && [
        heading("Checks"),
        isStale && staleView(),
        checks.map(({ name, passed, command, red_on_base, tests, telling, log }) =>
          el(
            "div",
            "entry",
            el(
              "p",
              "spread",
              el(
                "span",
                {},
                pill(!passed ? "bad" : isStale ? "plain" : "good", passed ? "passed" : "red"),
                " ",
                el("strong", {}, name),
              ),
              log && logButton(run, name, log, !passed),
            ),
            el("code", { class: "clipped quiet", title: command }, command),
            el("p", "quiet", dotted(tests, red_on_base && "red on the base too")),
            tellingView(telling),
          ),
        ),
      ],
  );

export const reviewsPanel = () =>
  panel(
    card("reviews"),
    ({ said, moved }) => said.reviews.map((review) => ({ ...review, is_stale: review.is_stale || Boolean(moved) })),
    (reviews, { run }) =>
      reviews.length > 0 && [
        heading("Reviews"),
        firstOf(reviews.toReversed(), 3, ({ role, approves, is_stale, said, omitted, message }) =>
          el(
            "div",
            "entry",
            el(
              "p",
              "spread",
              el(
                "span",
                {},
                pill(is_stale ? "plain" : approves ? "good" : "bad", approves ? "approves" : "objects"),
                " ",
                el("strong", {}, role),
              ),
              message && messageButton(run, role, message),
            ),
            is_stale && staleView(),
            el("div", "said", proseView(said)),
            omitted && el("p", "warn", `Left out: ${omitted}`),
          ),
        ),
      ],
  );
