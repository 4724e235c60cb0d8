// What can be done with a run as a whole.

import { addressOf } from "./address.js";
import { mayComment, reviewDialog, unsent } from "./comments.js";
import { act, actionRow } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { button, card, el, firstOf, heading, outLink, panel } from "./dom.js";
import { findingLine } from "./remarks.js";
import { embedded } from "./source.js";
import { withCode } from "./texts.js";
import { capital, count } from "./words.js";

/** What the person should know before they take the work. @param {Run} run */
function warningsOf({ run, status, waived, excused }) {
  const [warning, waiting] = [(/** @type {Child} */ words) => el("p", "warn", words), unsent(run).length];
  const gravest = [...waived.keys()].sort((a, b) =>
    (excused[b]?.severity ?? "").localeCompare(excused[a]?.severity ?? ""),
  );
  const waiverView = (/** @type {number} */ at) =>
    el("p", "detail", excused[at] ? findingLine(excused[at]) : withCode(waived[at]?.what ?? ""));
  return [
    status !== "passed" &&
      warning(
        `This run has not passed: it is ${status}. Its work is unverified, and only what its branch holds is taken.`,
      ),
    waived.length > 0 && [
      warning(`It went on without ${count(waived.length, "thing")}:`),
      firstOf(gravest, 4, waiverView),
    ],
    waiting > 0 && warning(`You have ${count(waiting, "comment")} that the author has not seen.`),
  ];
}

/** @param {Run} shown @param {(work: () => unknown) => () => void} busy @param {AbortSignal} outdated */
function steeringButtons(shown, busy, outdated) {
  const { run, commit, offered, project, from, status } = shown;
  const apply = async () => {
    const words = el(
      "p",
      {},
      "The change is written to ",
      el("code", {}, project.root),
      ". Nothing is staged or committed.",
    );
    const isSure = await confirmed(
      "Apply to your working tree?",
      [words, warningsOf(shown)],
      "Apply the change",
      "primary",
      outdated,
    );
    return isSure && act({ action: "apply", run, commit }, "Your working tree has the change.");
  };
  const propose = async () => {
    const follow = el("input", { type: "checkbox" });
    const body = [
      el(
        "p",
        {},
        "This pushes ",
        el("code", {}, shown.branch),
        ". If its target has moved, that is merged in and the gates run again.",
      ),
      warningsOf(shown),
      el("label", "tick", follow, "Wait for its CI, and have the author mend what fails"),
    ];
    const isSure = await confirmed("Open a pull request?", body, "Push and open it", "primary", outdated);
    return isSure && act({ action: "propose", run, commit, follow: follow.checked }, "It is on its way.");
  };
  const update = () => act({ action: "update", run }, `${from} is being merged in.`);
  const cancel = async () =>
    (await confirmed("End this run?", "Its branch keeps the work so far.", "End the run", "danger")) &&
    act({ action: "cancel", run }, "Cancelled.");
  /** @param {number} number */
  const handOff = async (number) => {
    const next = await act({ action: "handoff", run, number }, "The next run has started.");
    if (next) location.hash = addressOf(next.run);
    return next;
  };
  const main = offered.handoffs.length ? "" : "primary";
  return [
    mayComment(shown) &&
      offered.revise &&
      button(status === "running" ? "Message the author" : "Request changes…", () => reviewDialog(shown)),
    offered.pause &&
      button(
        "Pause",
        busy(() => act({ action: "pause", run }, "Paused.")),
      ),
    offered.update && button(`Update from ${from}`, busy(update), "update"),
    offered.propose && button("Open a pull request", busy(propose)),
    shown.pull_requests.slice(0, 1).map(({ number, url }) => outLink(url, `Pull request #${number}`)),
    offered.apply && button("Apply", busy(apply), status === "passed" ? main : ""),
    offered.handoffs.map((words, index) =>
      button(
        capital(words),
        busy(() => handOff(index + 1)),
        index ? "" : "primary",
      ),
    ),
    offered.cancel && button("Cancel run", busy(cancel)),
  ];
}

export function steeringPanel() {
  /** @type {Run | undefined} */
  let current;
  let drawn = new AbortController();
  return panel(
    el("div", "steering"),
    (run) => {
      // A dialog that opens later speaks of the run as it is then.
      current = Object.assign(current ?? {}, run);
      return [run.status, run.commit, { ...run.offered, questions: null }, run.pull_requests];
    },
    () => {
      drawn.abort();
      drawn = new AbortController();
      return !embedded && actionRow((busy) => current && steeringButtons(current, busy, drawn.signal));
    },
  );
}

/** Says that the branch has commits that the run has not judged. */
export const movedPanel = () =>
  panel(
    card("moved"),
    (run) => run.moved && [run.moved, run.offered.resume],
    (_, { run, number, moved, offered }) => {
      const resume = () => act({ action: "resume", run, with: {} }, "The branch is being judged.");
      return (
        moved && [
          heading("Its branch has moved"),
          el(
            "p",
            {},
            moved,
            " ",
            el("a", { href: addressOf(run, "", { change: "unjudged", file: "/" }) }, "Read what is new"),
          ),
          el("p", "quiet", withCode(`To take only what was judged, use \`gatecrew apply ${number}\` in a terminal.`)),
          !embedded &&
            offered.resume &&
            actionRow((busy) => button("Resume, and judge it", busy(resume), "primary"), Promise.resolve()),
        ]
      );
    },
  );
