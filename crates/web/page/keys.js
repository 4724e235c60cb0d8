// The keys that work anywhere on the page. None of them changes a run.

import { dialog } from "./dialogs.js";
import { el } from "./dom.js";

/** Keys that follow one another faster than this are one stretch of typing. */
const TYPING_MILLIS = 1500;

const KEYS = [
  ["j, k", "the next file, the one before"],
  ["v", "tick the file off as viewed"],
  ["↓, ↑", "pick a line, or a part of a plan. With Shift, several lines"],
  ["c", "comment on the picked lines"],
  ["Ctrl+Enter", "send what you are typing. In a comment, leave it for later"],
  ["/", "filter the files or the runs"],
  ["?", "this list"],
];

export const showKeys = () =>
  dialog(
    "Keys",
    el(
      "table",
      "keys",
      KEYS.map(([key, does]) => el("tr", {}, el("th", {}, el("kbd", {}, key)), el("td", {}, does))),
    ),
  );

const shownFiles = () => [...document.querySelectorAll(".file")].filter((file) => file.checkVisibility());

/** The file that has the focus, or else the first in sight. */
const fileInHand = () =>
  document.activeElement?.closest(".file") ?? shownFiles().find((file) => file.getBoundingClientRect().bottom > 0);

/** @param {number} step */
function stepThroughFiles(step) {
  const [all, from] = [shownFiles(), fileInHand()];
  const to = from?.contains(document.activeElement) ? all[all.indexOf(from) + step] : from;
  to?.scrollIntoView();
  /** @type {HTMLElement | null | undefined} */ (
    to?.querySelector(".body:not([hidden]) .lines") ?? to?.querySelector(".toggle")
  )?.focus({ preventScroll: true });
}

function focusFilter() {
  const filter = /** @type {HTMLElement | null} */ (document.querySelector("[type=search]"));
  filter?.closest("details")?.setAttribute("open", "");
  filter?.focus();
}

function tickOff() {
  const file = fileInHand();
  const [toggle, box] = [".toggle", "header input"].map(
    (part) => /** @type {HTMLElement | null} */ (file?.querySelector(part)),
  );
  toggle?.focus({ preventScroll: true });
  box?.click();
}

export function listenForKeys() {
  /** @type {Record<string, () => unknown>} */
  const actions = {
    j: () => stepThroughFiles(1),
    k: () => stepThroughFiles(-1),
    v: tickOff,
    "/": focusFilter,
    "?": showKeys,
  };
  /** @type {{box: Element, at: number} | undefined} */
  let typing;
  addEventListener("keydown", (event) => {
    const box =
      event.target instanceof Element && event.target.closest("textarea, select, dialog, input:not([type=checkbox])");
    // A box may go in mid-sentence, as when its question is settled elsewhere. The rest of that is no command.
    const lost = typing && !typing.box.checkVisibility() && event.timeStamp - typing.at < TYPING_MILLIS && typing.box;
    const within = box || lost;
    typing =
      within && !["Escape", "Enter", "Tab"].includes(event.key) ? { box: within, at: event.timeStamp } : undefined;
    if (within || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  });
}
