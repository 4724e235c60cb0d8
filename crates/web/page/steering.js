// What the run needs from the person, and the actions that it offers.

import { button, el, firstOf, fold, heading, panel } from "./dom.js";
import { findingView } from "./findings.js";
import { embedded, messageOf, perform, textPart } from "./source.js";
import { count } from "./words.js";

/** What has been typed for each question, which outlasts drawing it again. @type {Map<string, string>} */
const drafts = new Map();

/**
 * Controls that are off while their action is under way, and that show its refusal.
 * @param {(send: (action: object) => void) => Child} controls
 */
function actionForm(controls) {
  if (embedded) return null;
  const refusal = el("p", { class: "refusal", role: "alert" });
  /** @param {object} action */
  const send = async (action) => {
    const focused = document.activeElement;
    form.disabled = true;
    refusal.textContent = await perform(action).then(() => "", messageOf);
    form.disabled = false;
    if (focused instanceof HTMLElement) focused.focus();
  };
  const form = el("fieldset", {}, controls(send), refusal);
  return form;
}

/** @param {string} key @param {string} label */
function draft(key, label) {
  const box = el("textarea", { rows: "2", placeholder: label, "aria-label": label, "data-key": key });
  box.value = drafts.get(key) ?? "";
  box.addEventListener("input", () => drafts.set(key, box.value));
  return box;
}

/** @param {Run} run @param {Question} question @param {(action: object) => void} send */
function answerControls(run, { key, options }, send) {
  const text = draft(`${run.run} ${key}`, options.text ? "Your comment, answer or reason" : "Your reason (optional)");
  /** @param {object} answer */
  const say = (answer) =>
    send({ action: "answer", run: run.run, answer: { question: key, text: text.value, ...answer } });
  const boxes = options.waive.map((id) => el("input", { type: "checkbox", value: id }));
  if (boxes.length === 1) for (const box of boxes) box.checked = true;
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  /** @param {string} id */
  const about = (id) =>
    run.findings.find((one) => one.id === id)?.title ?? run.claims.find((one) => one.id === id)?.text;
  // With nothing ticked, a reason alone would be taken for a comment.
  const waive = () => (ticked().length ? say({ waive: ticked() }) : boxes[0]?.focus());
  return [
    boxes.map((box) => el("label", "tick", box, el("code", {}, box.value), about(box.value))),
    text,
    el(
      "div",
      "buttons",
      options.approve && button("Approve", () => say({ decision: "approve" }), "primary"),
      options.text &&
        button("Send comment", () => (text.value.trim() ? say({}) : text.focus()), options.approve ? "" : "primary"),
      boxes.length > 0 && button("Waive ticked", waive),
      options.drop &&
        button(
          "Drop task",
          () => confirm("Go on without this task and those after it?") && say({ waive: [options.drop] }),
        ),
      button("Reject", () => confirm("End the whole run as failed?") && say({ decision: "reject" }), "danger"),
    ),
  ];
}

/** @param {Run} run @param {Question} question */
function questionView(run, question) {
  return el(
    "div",
    "question",
    question.task && el("p", "quiet", "Task ", el("code", {}, question.task)),
    el("p", "asked", question.text),
    question.document && textPart(run.run, `text/${question.document}`),
    question.disagreements.map(findingView),
    actionForm((send) => answerControls(run, question, send)),
  );
}

/** @param {Run} run @param {(action: object) => void} send */
function resumeControls({ run, offered, calls, cost_usd }, send) {
  /** @param {object} change */
  const resume = (change) => send({ action: "resume", run, with: change });
  /** @param {string} label @param {string} name @param {number} value */
  const withNumber = (label, name, value) => {
    const step = name === "usd" ? "0.01" : "1";
    const input = el("input", { type: "number", min: step, step, required: "", value: String(value) });
    const go = () => input.reportValidity() && resume({ [name]: input.valueAsNumber });
    return el("div", "buttons", el("label", {}, label, " ", input), button("Resume", go));
  };
  return [
    offered.resume &&
      el(
        "div",
        "buttons",
        button("Resume", () => resume({}), offered.questions.length ? "" : "primary"),
      ),
    offered.rounds && withNumber("More rounds", "rounds", 2),
    offered.limit === "calls" && withNumber("Calls in all", "calls", calls + 20),
    offered.limit === "usd" && withNumber("Dollars in all", "usd", Math.ceil((cost_usd ?? 0) * 2) || 1),
  ];
}

export const needsPanel = () =>
  panel(
    el("section", { class: "card needs", id: "needs" }),
    (run) => (run.status === "paused" || run.offered.questions.length > 0) && [run.reason, run.offered],
    (needs, run) => {
      const { questions, resume, rounds, limit } = run.offered;
      const told = questions.some((question) => run.reason?.includes(question.text));
      return (
        needs && [
          heading("Needs you", questions.length > 1 && count(questions.length, "question")),
          run.reason &&
            (!told || run.interrupted) &&
            el("p", "asked", told ? run.reason?.split("\n\n")[0] : run.reason),
          firstOf(
            questions.map((question) => questionView(run, question)),
            3,
          ),
          (resume || rounds || limit) && actionForm((send) => resumeControls(run, send)),
        ]
      );
    },
  );

export const cancelPanel = () =>
  panel(
    el("div", "cancel"),
    (run) => [run.offered.cancel, run.offered.pause],
    ([mayCancel, mayPause], { run }) =>
      mayCancel &&
      actionForm((send) => {
        const sure = () => confirm("End this run? Its branch keeps the work so far.");
        return el(
          "div",
          "buttons",
          mayPause && button("Pause", () => send({ action: "pause", run })),
          button("Cancel run", () => sure() && send({ action: "cancel", run })),
        );
      }),
  );

export const revisePanel = () =>
  panel(
    el("div", "revise"),
    (run) => run.offered.revise && !embedded,
    (offered, { run, version }) =>
      offered &&
      fold(
        "Ask for changes",
        actionForm((send) => {
          const text = draft(`${run} ${version}`, "What should change? A reviewer has to confirm it.");
          const revise = () =>
            text.value.trim() ? send({ action: "revise", run, points: [text.value] }) : text.focus();
          return [text, el("div", "buttons", button("Revise", revise))];
        }),
      ),
  );
