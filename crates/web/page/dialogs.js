// What comes in front of the page: notices, and dialogs.

import { button, el, keepFocusNear } from "./dom.js";

const NOTICE_MILLIS = 6000;

export const notices = el("div", "notices");

/** A refusal stays until it is dismissed, or something else is done. @param {"good" | "bad"} tone @param {Child} words */
export function notice(tone, words) {
  const element = el(
    "div",
    { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" },
    el("div", {}, words),
  );
  const dismiss = () => {
    element.remove();
    keepFocusNear(document.querySelector("main") ?? notices);
  };
  if (tone === "bad") element.append(button("Dismiss", dismiss, "small"));
  else setTimeout(() => element.remove(), NOTICE_MILLIS);
  notices.replaceChildren(element);
}

/** @param {string} title @param {Child} body */
export function dialog(title, body, style = "") {
  const close = button("Close", () => element.close(), "small");
  const element = el(
    "dialog",
    { class: style, "aria-label": title },
    el("header", {}, el("h2", {}, title), close),
    body,
  );
  // What opened it may have been drawn afresh meanwhile.
  const around = document.activeElement?.closest(".steering, .card, main");
  element.addEventListener("close", () => {
    element.remove();
    if (around instanceof HTMLElement) keepFocusNear(around);
  });
  addEventListener("hashchange", () => element.close(), { once: true });
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Whether the person says yes.
 * @param {string} title @param {Child} body @param {string} yes
 * @param {AbortSignal} [outdated] Takes the question back.
 * @returns {Promise<boolean>}
 */
export function confirmed(title, body, yes, style = "primary", outdated = undefined) {
  const buttons = el("div", "buttons", single(button(yes, () => element.close("yes"), style)));
  const element = dialog(title, [el("div", "column", body), buttons]);
  outdated?.addEventListener("abort", () => {
    if (element.open) notice("bad", "The run changed while you were deciding, so nothing was done. Read it again.");
    element.close();
  });
  return new Promise((answer) => element.addEventListener("close", () => answer(element.returnValue === "yes")));
}

/**
 * The second half of a double click, or a key that is held down, was meant for whatever stood there before.
 * @template {HTMLElement} Control
 * @param {Control} element
 */
export function single(element) {
  element.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), true);
  element.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
  });
  return element;
}
