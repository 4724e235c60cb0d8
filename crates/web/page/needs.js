// What the run needs from the person, and the ways to answer.

import { candidatesView } from "./candidates.js";
import { sendComments, unsent } from "./comments.js";
import { act, actionRow, discard, draft, submits } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { documentView } from "./documents.js";
import { button, el, field, firstOf, heading, panel } from "./dom.js";
import { findingLine, findingView } from "./remarks.js";
import { embedded } from "./source.js";
import { recall, remember } from "./store.js";
import { proseView, withCode } from "./texts.js";
import { count } from "./words.js";

/** @param {number} value */
function numberBox(value, step = "1") {
  return el("input", { type: "number", min: step, step, required: "", value: String(value) });
}

/** @param {Question} question */
function approvalOf({ wants_words, claims, options }) {
  if (wants_words) return ["Go ahead", ""];
  if (claims.length) return [claims.length > 1 ? "Accept these claims" : "Accept this claim", ""];
  return options.retry ? ["Go on as it is", ""] : ["Approve", "primary"];
}

/** Where what is typed for a question is kept. @param {Run} run @param {Question} question */
export const draftKeysOf = ({ run }, { key, document: blob }) => ({
  words: `${run} ${key}`,
  reason: `${run} ${key} reason`,
  plan: `${run} ${blob} edited`,
});

/** @param {Run} run @param {Question} question @param {HTMLElement} reading @param {Promise<string>} source */
function answerView(run, question, reading, source) {
  const { key, options, wants_words } = question;
  const keys = draftKeysOf(run, question);
  const hint = options.rounds ? "A hint for the author, or your reason for a waiver" : "Your comment";
  const text = draft(keys.words, wants_words ? "Your answer" : options.text ? hint : "Your reason (optional)");
  text.hidden = !options.text && !options.waive.length;
  const typed = () => text.value.trim();
  /** @param {object} answer @param {string} done */
  const say = async (answer, done) => {
    const sent = await act(
      { action: "answer", run: run.run, answer: { question: key, text: text.value, ...answer } },
      done,
      text.value,
    );
    if (sent) discard(text);
    return sent;
  };
  /** @param {object} change @param {string} done */
  const resume = async (change, done) => {
    if (typed() && !(await confirmed("You have typed something", "This doesn't send it.", "Go on without it"))) return;
    const sent = await act({ action: "resume", run: run.run, with: change }, done);
    if (sent) discard(text);
    return sent;
  };

  const boxes = options.waive.map((id) => el("input", { type: "checkbox", value: id }));
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const findingOf = (/** @type {string} */ id) => run.open.find((one) => one.id === id);
  // What is critical is never waived by one click.
  if (boxes.length === 1) for (const box of boxes) box.checked = findingOf(box.value)?.severity !== "S5";
  /** @param {string} id */
  const about = (id) => {
    const [finding, claim] = [findingOf(id), run.claims.find((one) => one.id === id)];
    return finding ? el("span", {}, findingLine(finding)) : el("span", "clipped", claim?.text);
  };
  // With nothing ticked, a reason alone would be taken for a comment.
  const waive = () => (ticked().length ? say({ waive: ticked() }, "Waived.") : boxes[0]?.focus());

  const editor = draft(keys.plan, "The plan, in Markdown");
  editor.className = "editor";
  const edit = button("", () => setEditing(Boolean(editor.hidden)));
  const [approval = "", look] = approvalOf(question);
  /** @type {HTMLElement | undefined} */
  let approveButton;
  /** @param {boolean} isOn */
  const setEditing = async (isOn, isByHand = true) => {
    if (isOn) editor.value = recall(`draft ${keys.plan}`, await source);
    else if (
      isByHand &&
      editor.value !== (await source) &&
      !(await confirmed("Discard your edits?", "The plan stays as it was written.", "Discard", "danger"))
    )
      return;
    else discard(editor);
    [editor.hidden, reading.hidden, edit.textContent] = [!isOn, isOn, isOn ? "Discard edits" : "Edit the plan"];
    if (approveButton) approveButton.textContent = isOn ? "Approve as edited" : approval;
    if (isOn && isByHand) editor.focus();
  };
  const edited = async () => (!editor.hidden && editor.value !== (await source) ? editor.value : null);
  const approve = async () => {
    const waiting = unsent(run.run).length;
    const words = `You have ${count(waiting, "comment")} that the author has not seen.`;
    if (waiting && !(await confirmed("Approve without your comments?", words, "Approve anyway"))) return;
    const sent = await say({ decision: "approve", document: await edited() }, "Approved.");
    if (sent) remember(`draft ${keys.plan}`, null);
    return sent;
  };
  const comment = async () => {
    const plan = await edited();
    const more = plan === null ? "" : `\n\nI have edited the plan. Keep my edits. It now reads:\n\n${plan}`;
    if (!typed() && !more && (wants_words || !unsent(run.run).length)) return text.focus();
    const sent = await (!wants_words && unsent(run.run).length
      ? sendComments(run, text, more)
      : say({ text: (text.value + more).trim() }, more ? "Sent, with your edits." : "Sent."));
    if (sent) remember(`draft ${keys.plan}`, null);
    return sent;
  };
  const reject = async () => {
    const reason = draft(keys.reason, "Your reason (optional)", text.value);
    const isSure = await confirmed(
      "Reject the whole run?",
      ["It ends as failed. Its branch keeps the work so far.", reason],
      "Reject the run",
      "danger",
    );
    const sent = isSure && (await say({ decision: "reject", text: reason.value }, "Rejected."));
    if (sent) discard(reason);
    return sent;
  };
  const drop = async () =>
    (await confirmed(
      "Drop this task?",
      "The run goes on without it, and without those that depend on it.",
      "Drop it",
      "danger",
    )) && say({ waive: [options.drop] }, "The task is dropped.");

  const rounds = numberBox(2);
  const moreRounds = () => {
    const [more, done] = [rounds.valueAsNumber, `It has ${count(rounds.valueAsNumber, "more round")}.`];
    return rounds.reportValidity() && (typed() ? say({ rounds: more }, done) : resume({ rounds: more }, done));
  };
  const limit =
    options.limit === "usd" ? numberBox(Math.ceil((run.cost_usd ?? 0) * 2) || 1, "0.01") : numberBox(run.calls + 20);
  const raise = () =>
    limit.reportValidity() && resume({ [options.limit ?? ""]: limit.valueAsNumber }, "The limit is raised.");

  const row = actionRow((busy) => {
    const send =
      options.text &&
      !options.rounds &&
      button(
        wants_words ? "Send answer" : "Request changes",
        busy(comment),
        wants_words || !(options.approve || options.retry || question.candidates.length) ? "primary" : "",
      );
    const more = options.rounds && button("Allow more rounds", busy(moreRounds), "primary");
    const main = send || more;
    if (main) submits(text, main);
    approveButton = options.approve ? button(approval, busy(approve), look) : undefined;
    return [
      wants_words ? [send, approveButton] : [approveButton, send],
      options.edit && edit,
      more && el("span", "joined", field("Rounds", rounds), more),
      options.limit &&
        el(
          "span",
          "joined",
          field(options.limit === "usd" ? "Dollars in all" : "Calls in all", limit),
          button("Raise the limit", busy(raise), "primary"),
        ),
      options.retry &&
        button(
          "Try again",
          busy(() => resume({}, "It tries again.")),
          more ? "" : "primary",
        ),
      boxes.length > 0 && button("Waive ticked", busy(waive)),
      options.drop && button("Drop task", busy(drop)),
      button("Reject", busy(reject), "danger"),
    ];
  }, source);
  editor.hidden = true;
  if (options.edit) setEditing(recall(`draft ${keys.plan}`, null) !== null, false);
  return [
    editor,
    boxes.length > 0 && el("p", "quiet waivable", "You can waive:"),
    boxes.map((box) => el("label", "tick", box, el("code", {}, box.value), about(box.value))),
    text,
    row,
  ];
}

/** @param {Run} run @param {Question} question */
function questionView(run, question) {
  const choice = (/** @type {Candidate} */ { number }) => {
    const answer = { question: question.key, text: String(number) };
    const choose = () => act({ action: "answer", run: run.run, answer }, `It goes on with candidate ${number}.`);
    return !embedded && actionRow((busy) => button(`Go on with candidate ${number}`, busy(choose)), source);
  };
  const { promise: source, resolve } = /** @type {PromiseWithResolvers<string>} */ (Promise.withResolvers());
  // Nothing can be approved before it is on the screen.
  const reading = question.document ? documentView(run, question.document, resolve) : el("div");
  if (!question.document) resolve("");
  return el(
    "div",
    "question",
    question.task && el("p", "quiet", "Task ", el("code", {}, question.task)),
    el("div", "asked", question.prose ? proseView(question.prose) : withCode(question.text)),
    question.disagreements.length > 0 && el("p", "quiet", "Its reviewers still object:"),
    question.disagreements.map((finding) => findingView(finding)),
    candidatesView(run, question.candidates, choice),
    reading,
    !embedded && answerView(run, question, reading, source),
  );
}

export function needsPanel() {
  /** A question's view stays as it is while others come and go. @type {Map<string, HTMLElement>} */
  let views = new Map();
  const element = el("section", { class: "card needs", id: "needs", tabindex: "-1" });
  return panel(
    element,
    (run) => (run.status === "paused" || run.needs.questions.length > 0) && [run.needs, run.interrupted],
    (needs, run) => {
      const [{ why, questions }, kept] = [run.needs, views];
      // The keyboard goes on from the top of the next question, and not from its buttons.
      const isKept = (/** @type {Question} */ one) => kept.get(JSON.stringify(one))?.contains(document.activeElement);
      if (element.contains(document.activeElement) && !questions.some(isKept)) element.focus({ preventScroll: true });
      views = new Map();
      const view = (/** @type {Question} */ one) => {
        const made = kept.get(JSON.stringify(one)) ?? questionView(run, one);
        views.set(JSON.stringify(one), made);
        return made;
      };
      const resume = () => act({ action: "resume", run: run.run, with: {} }, "Resumed.");
      return (
        needs && [
          heading("Needs you", questions.length > 1 && count(questions.length, "question")),
          why && el("p", "asked why", why),
          run.interrupted &&
            !embedded &&
            actionRow((busy) => button("Resume", busy(resume), questions.length ? "" : "primary"), Promise.resolve()),
          firstOf(questions, 3, view),
        ]
      );
    },
  );
}
