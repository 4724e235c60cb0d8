// What comes in front of the page: notices, and dialogs.

import { button, el } from "./dom.js";

const NOTICE_MILLIS = 6000;

export const notices = el("div", "notices");

/** A refusal stays until it is dismissed, or something else is done. @param {"good" | "bad"} tone @param {Child} words */
export function notice(tone, words) {
  const element = el(
    "div",
    { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" },
    el("div", {}, words),
  );
  if (tone === "bad") element.append(button("Dismiss", () => element.remove(), "small"));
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
  element.addEventListener("close", () => element.remove());
  addEventListener("hashchange", () => element.close(), { once: true });
  document.body.append(element);
  element.showModal();
  return element;
}

/** Whether the person says yes. @param {string} title @param {Child} body @param {string} yes @returns {Promise<boolean>} */
export function confirmed(title, body, yes, style = "primary") {
  const buttons = el("div", "buttons", single(button(yes, () => element.close("yes"), style)));
  const element = dialog(title, [el("div", "column", body), buttons]);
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
