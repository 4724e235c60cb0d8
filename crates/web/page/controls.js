// The controls that act on a run, and the boxes that keep what is typed for them.

import { notice, single } from "./dialogs.js";
import { el } from "./dom.js";
import { messageOf, post } from "./source.js";
import { recall, remember } from "./store.js";

/** How long new buttons stay off, so that no click that was meant for the old ones reaches them. */
const SETTLING_MILLIS = 700;

/**
 * Has the server carry out an action, and says how that went. `typed` is shown with a refusal, since its box may go.
 * @param {object} action @param {string} done
 */
export async function act(action, done, typed = "") {
  try {
    const run = await post("/action", {}, action);
    notice("good", done);
    return run;
  } catch (error) {
    const words = typed.trim() && el("p", "quiet", "You had written: ", el("span", "command", typed));
    notice("bad", [el("strong", {}, "That was not done."), el("p", {}, messageOf(error)), words]);
    return null;
  }
}

/**
 * A row of buttons that is off until `ready`, and while what one of them has begun is under way.
 * @param {(busy: (work: () => unknown) => () => void) => Child} controls @param {Promise<unknown>} [ready]
 */
export function actionRow(controls, ready) {
  const row = single(el("div", { class: "buttons", role: "group" }));
  /** @param {unknown} work */
  const offUntil = async (work) => {
    row.setAttribute("aria-disabled", "true");
    if (await work) await new Promise((wake) => setTimeout(wake, SETTLING_MILLIS));
    row.removeAttribute("aria-disabled");
  };
  if (ready) offUntil(ready.then(() => true));
  // Work that comes to nothing, such as a dialog that was closed, needs no time to settle.
  row.append(
    ...el(
      "div",
      {},
      controls((work) => () => offUntil(work())),
    ).childNodes,
  );
  return row;
}

/**
 * Has a box's text outlast a reload.
 * @template {HTMLInputElement | HTMLTextAreaElement} Box
 * @param {Box} box @param {string} key
 */
export function drafted(box, key, first = "") {
  box.dataset.key = key;
  box.value = recall(`draft ${key}`, first);
  box.addEventListener("input", () => remember(`draft ${key}`, box.value));
  return box;
}

/** @param {string} key @param {string} label */
export const draft = (key, label, first = "") =>
  drafted(el("textarea", { rows: "2", placeholder: label, "aria-label": label }), key, first);

/** @param {HTMLInputElement | HTMLTextAreaElement} box */
export function discard(box) {
  remember(`draft ${box.dataset.key}`, null);
  box.value = "";
}

/** Control or Command with Enter presses `control`. @param {HTMLElement} within @param {HTMLElement} control */
export function submits(within, control) {
  within.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) control.click();
  });
  return control;
}
