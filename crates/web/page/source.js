// Where the data comes from: the server, or the file that the page is in.

import { button, el, fill } from "./dom.js";

/** @type {{run: Run, parts: Record<string, unknown>} | null} */
export const embedded = JSON.parse(document.getElementById("embedded")?.textContent ?? "null");

const token = new URLSearchParams(location.search).get("token") ?? "";

/** @param {string} path @param {Record<string, string>} query @param {RequestInit} [options] */
export async function ask(path, query, options) {
  const response = await fetch(`${path}?${new URLSearchParams({ ...query, token })}`, options).catch(() => {
    const again = `To keep what you have typed, start it again with --port ${location.port || 80}`;
    throw new Error(`gatecrew serve can't be reached. Runs go on without it. ${again}, and open its new address.`);
  });
  return accepted(await response.json());
}

/** @param {unknown} answer */
function accepted(answer) {
  if (answer instanceof Object && "error" in answer) throw new Error(String(answer.error));
  return answer;
}

let postsUnderWay = 0;
export const isPosting = () => postsUnderWay > 0;

/** @param {string} path @param {Record<string, string>} query @param {object} body */
export async function post(path, query, body) {
  // With the page's own policy of no referrer, some browsers would send no origin either.
  const sent = ask(path, query, { method: "POST", body: JSON.stringify(body), referrerPolicy: "strict-origin" });
  postsUnderWay++;
  const done = () => {
    postsUnderWay--;
    dispatchEvent(new Event("acted"));
  };
  return /** @type {{run: string}} */ (await sent.finally(done));
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** One of the run's long parts. @template Part @param {string} id @param {string} name @returns {Promise<Part>} */
export async function load(id, name) {
  const missing = { error: "This is left out to keep the file small. gatecrew serve has it." };
  const stored = embedded && (embedded.parts[name.replace(/^[^#]*#/, "#")] ?? missing);
  return /** @type {Part} */ (stored ? accepted(stored) : await ask("/part", { id, name }));
}

/**
 * An element that fills itself with such a part.
 * @template Part
 * @param {string} id @param {string} name @param {(part: Part) => Child} draw
 */
export function part(id, name, draw) {
  const element = el("div", "part", el("p", "quiet", "Loading…"));
  const fetchIt = () =>
    load(id, name).then(
      (loaded) => fill(element, draw(/** @type {Part} */ (loaded))),
      (error) => fill(element, el("p", "quiet", messageOf(error), " ", !embedded && button("Retry", fetchIt, "small"))),
    );
  fetchIt();
  return element;
}
