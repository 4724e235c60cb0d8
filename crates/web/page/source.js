// Where the data comes from: the server, or the file that the page is in.

import { el, fill } from "./dom.js";

/** @type {{run: Run, parts: Record<string, unknown>} | null} */
export const embedded = JSON.parse(document.getElementById("embedded")?.textContent ?? "null");

const token = new URLSearchParams(location.search).get("token") ?? "";

/** @param {string} path @param {Record<string, string>} query @param {RequestInit} [options] */
export async function ask(path, query, options) {
  const response = await fetch(`${path}?${new URLSearchParams({ ...query, token })}`, options).catch(() => {
    throw new Error("gatecrew serve can't be reached. Runs go on without it; a new one prints a new address.");
  });
  return accepted(await response.json());
}

/** @param {unknown} answer */
function accepted(answer) {
  if (answer instanceof Object && "error" in answer) throw new Error(String(answer.error));
  return answer;
}

/** @param {object} action */
export async function perform(action) {
  // With the page's own policy of no referrer, some browsers would send no origin either.
  await ask("/action", {}, { method: "POST", body: JSON.stringify(action), referrerPolicy: "strict-origin" });
  dispatchEvent(new Event("acted"));
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} id @param {string} name */
async function load(id, name) {
  if (!embedded) return ask("/part", { id, name });
  return accepted(embedded.parts[name] ?? { error: "This is left out to keep the file small. gatecrew serve has it." });
}

/**
 * An element that fills itself with one of the run's long parts.
 * @template Part
 * @param {string} id @param {string} name @param {(part: Part) => Child} draw
 */
export function part(id, name, draw) {
  const element = el("div", "part", el("p", "quiet", "Loading…"));
  load(id, name).then(
    (loaded) => fill(element, draw(/** @type {Part} */ (loaded))),
    (error) => fill(element, el("p", "quiet", messageOf(error))),
  );
  return element;
}

/** @param {string} id @param {string} name */
export const textPart = (id, name) =>
  part(id, name, (/** @type {string} */ text) => el("pre", { class: "text", tabindex: "0" }, text));

/** A text that is loaded when it is first unfolded. @param {string} title @param {string} id @param {string} name */
export function foldedText(title, id, name) {
  const element = el("details", { "data-key": name }, el("summary", {}, title));
  element.addEventListener("toggle", () => element.append(textPart(id, name)), { once: true });
  return element;
}
