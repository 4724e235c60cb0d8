// The person's comments on lines and on plans. They wait in the browser, and are sent together, each as a claim.

import { act, actionRow, discard, draft, submits } from "./controls.js";
import { dialog } from "./dialogs.js";
import { button, el } from "./dom.js";
import { embedded } from "./source.js";
import { recall, remember } from "./store.js";
import { count } from "./words.js";

const QUOTED_LINES = 8;
const QUOTED_CHARS = 600;

/** @param {string} run @returns {Note[]} */
export const commentsOf = (run) => recall(`comments ${run}`, []);

/** Those that say something. @param {string} run */
export const unsent = (run) => commentsOf(run).filter((comment) => comment.text.trim());

/** @param {Run} run */
export const mayComment = ({ offered, needs }) =>
  !embedded && (offered.revise || needs.questions.some(({ document, options }) => document && options.text));

/** @param {string} run @param {Note[]} comments */
function keep(run, comments) {
  remember(`comments ${run}`, comments.length ? comments : null);
  // One comment may have a box on the page and another in a dialog.
  for (const box of document.querySelectorAll(".comment")) {
    const comment = comments.find(({ id }) => id === box.getAttribute("data-id"));
    const text = box.querySelector("textarea");
    if (!comment) box.remove();
    else if (text && text.value !== comment.text) text.value = comment.text;
  }
  dispatchEvent(new Event("commented"));
}

/** @param {Note} comment */
function whereIs({ path, first, line }) {
  if (!path) return "the plan";
  const lines = first === line ? Math.abs(line) : `${Math.abs(first)}-${Math.abs(line)}`;
  return `${path}:${lines}${line < 0 ? ", as it was before the change" : ""}`;
}

/** @param {string} run @param {Note} comment @param {HTMLElement} [back] What gets the focus when it is done. */
export function commentBox(run, comment, back) {
  const label = `Comment on ${whereIs(comment)}`;
  const text = el(
    "textarea",
    { rows: "2", "aria-label": label, placeholder: "What should change here?" },
    comment.text,
  );
  const others = () => commentsOf(run).filter(({ id }) => id !== comment.id);
  text.addEventListener("input", () => {
    const all = commentsOf(run);
    const at = all.findIndex(({ id }) => id === comment.id);
    keep(run, all.toSpliced(at < 0 ? all.length : at, 1, { ...comment, text: text.value }));
  });
  const remove = () => {
    keep(run, others());
    back?.focus({ preventScroll: true });
  };
  const leave = () => (text.value.trim() ? back?.focus({ preventScroll: true }) : remove());
  if (back) text.addEventListener("keydown", ({ key }) => key === "Escape" && leave());
  return el(
    "div",
    { class: "comment", "data-id": comment.id },
    el("p", "quiet", label),
    !back && el("pre", "output", comment.quote),
    text,
    el("div", "buttons", back && submits(text, button("Done", leave, "small")), button("Delete", remove, "small")),
  );
}

/**
 * Opens a box for a new comment after `element`.
 * @param {string} run @param {Omit<Note, "id" | "text">} place @param {Element} element @param {HTMLElement} back
 */
export function startComment(run, place, element, back) {
  const lines = place.quote.trimEnd().split("\n");
  const quote = lines.slice(0, QUOTED_LINES).join("\n").slice(0, QUOTED_CHARS).toWellFormed();
  const comment = { ...place, quote, id: `${Date.now()}-${Math.random()}`, text: "" };
  keep(run, [...commentsOf(run), comment]);
  const box = commentBox(run, comment, back);
  element.after(box);
  box.querySelector("textarea")?.focus();
}

/** Sends the waiting comments, and what `general` holds as one more. @param {Run} run @param {HTMLTextAreaElement} general */
export async function sendComments({ run, rounds }, general) {
  const comments = unsent(run);
  const point = (/** @type {Note} */ comment) =>
    `${comment.text.trim()}\n\nThis is about ${whereIs(comment)}:\n${comment.quote.replace(/^/gm, "> ")}`;
  const points = [general.value.trim(), ...comments.map(point)].filter(Boolean);
  if (!points.length) return general.focus();
  const sent = await act({ action: "revise", run, points }, `Sent to the author, as ${count(points.length, "claim")}.`);
  if (!sent) return;
  discard(general);
  remember(
    `reviewed ${run}`,
    rounds.findLastIndex((round) => !round.task),
  );
  keep(
    run,
    commentsOf(run).filter(({ id }) => !comments.some((one) => one.id === id)),
  );
  return sent;
}

/** @param {Run} run */
export function reviewDialog(run) {
  const isLive = run.status === "running";
  const general = draft(
    `${run.run} message`,
    unsent(run.run).length ? "Anything else (optional)" : "What should change?",
  );
  general.autofocus = true;
  const send = actionRow((busy) => {
    const go = busy(() => {
      if (!general.value.trim() && !unsent(run.run).length) return general.focus();
      element.close();
      return sendComments(run, general);
    });
    return submits(general, button("Send to the author", go, "primary"));
  });
  const element = dialog(isLive ? "Message the author" : "Request changes", [
    el(
      "p",
      "quiet",
      isLive && "The author hears you at once. ",
      "Each comment is a claim that a reviewer has to confirm.",
    ),
    unsent(run.run).map((comment) => commentBox(run.run, comment)),
    general,
    send,
  ]);
}

/** Stays in sight while comments are waiting. @returns {Panel} */
export function commentBar() {
  /** @type {Run | undefined} */
  let current;
  const words = el("span");
  const element = el(
    "div",
    "pending",
    words,
    button("Review and send", () => current && reviewDialog(current), "primary"),
  );
  const show = () => {
    const waiting = current && mayComment(current) ? unsent(current.run).length : 0;
    element.hidden = !waiting;
    words.textContent = `${count(waiting, "comment")}, not sent yet`;
  };
  addEventListener("commented", show);
  return {
    element,
    update(run) {
      current = run;
      show();
    },
  };
}
