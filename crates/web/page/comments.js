// The person's comments on lines and on plans. They wait in the browser, and are sent together, each as a claim.

import { act, actionRow, discard, draft, submits } from "./controls.js";
import { dialog } from "./dialogs.js";
import { button, el, keepFocusNear, pill } from "./dom.js";
import { embedded } from "./source.js";
import { recall, remember } from "./store.js";
import { plainText } from "./texts.js";
import { count } from "./words.js";

const QUOTED_LINES = 8;
const QUOTED_CHARS = 600;

/** @param {string} text */
const quoteOf = (text) => text.trimEnd().split("\n", QUOTED_LINES).join("\n").slice(0, QUOTED_CHARS).toWellFormed();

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
    if (!comment) {
      const around = box.contains(document.activeElement) && box.parentElement;
      box.remove();
      if (around) keepFocusNear(around);
    } else if (text && text.value !== comment.text) text.value = comment.text;
  }
  dispatchEvent(new Event("commented"));
}

/** @param {Note} comment */
function whereIs({ path, first, line, is_outdated }) {
  if (!path) return "the plan";
  const lines = first === line ? Math.abs(line) : `${Math.abs(first)}-${Math.abs(line)}`;
  if (line < 0) return `${path}:${lines}, as it was before the change`;
  return `${path}:${lines}${is_outdated ? ", in an earlier version of the file" : ""}`;
}

/**
 * Moves the comments on earlier versions of a file to where their lines are now, if there is one such place.
 * @param {string} run @param {ChangedFile} file @param {Line[]} lines
 */
export function followLines(run, { path, new: anchor }, lines) {
  const isBehind = (/** @type {Note} */ one) => one.path === path && one.line > 0 && one.anchor !== anchor;
  if (!commentsOf(run).some(isBehind)) return;
  const texts = lines.filter((line) => line.new).map(({ pieces }) => plainText(pieces));
  const moved = (/** @type {Note} */ comment) => {
    const length = comment.line - comment.first + 1;
    const isAt = (/** @type {number} */ at) => quoteOf(texts.slice(at, at + length).join("\n")) === comment.quote;
    const [at, other] = [...texts.keys()].filter(isAt);
    if (!anchor || at === undefined || other !== undefined) return { ...comment, is_outdated: true };
    return { ...comment, anchor, first: at + 1, line: at + length, is_outdated: false };
  };
  keep(
    run,
    commentsOf(run).map((comment) => (isBehind(comment) ? moved(comment) : comment)),
  );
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
    // The bar that counts the comments has just come, or the box has grown.
    text.scrollIntoView({ block: "nearest" });
  });
  const remove = () => {
    back?.focus({ preventScroll: true });
    keep(run, others());
  };
  const leave = () => (text.value.trim() ? back?.focus({ preventScroll: true }) : remove());
  if (back) text.addEventListener("keydown", ({ key }) => key === "Escape" && leave());
  return el(
    "div",
    { class: "comment", "data-id": comment.id },
    el("p", "quiet", comment.is_outdated && [pill("warn", "outdated"), " "], label),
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
  const comment = { ...place, quote: quoteOf(place.quote), id: `${Date.now()}-${Math.random()}`, text: "" };
  keep(run, [...commentsOf(run), comment]);
  const box = commentBox(run, comment, back);
  element.after(box);
  box.querySelector("textarea")?.focus();
  box.scrollIntoView({ block: "nearest" });
}

/** Sends the waiting comments, and `general` with `more` as another. @param {Run} run @param {HTMLTextAreaElement} general */
export async function sendComments({ run, rounds }, general, more = "") {
  const comments = unsent(run);
  const point = (/** @type {Note} */ comment) =>
    `${comment.text.trim()}\n\nThis is about ${whereIs(comment)}:\n${comment.quote.replace(/^/gm, "> ")}`;
  const points = [(general.value + more).trim(), ...comments.map(point)].filter(Boolean);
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
    const hadFocus = element.contains(document.activeElement);
    element.hidden = !waiting;
    if (hadFocus) keepFocusNear(element);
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
