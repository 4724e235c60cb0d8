// Markdown, logs and kept files, as the server has cut them up.

import { dialog } from "./dialogs.js";
import { button, el, outLink } from "./dom.js";
import { part } from "./source.js";
import { count } from "./words.js";

/** An unchanged stretch of a line that is longer has its middle folded. */
const LONGEST_PIECE = 600;

/** @param {Prose[number]} node @returns {Child} */
function proseNode(node) {
  if (typeof node === "string") return node;
  const children = node.children.map(proseNode);
  if (node.tag === "a") return outLink(node.value ?? "", children);
  const element = el(node.tag, node.value ? { start: node.value } : {}, children);
  if (node.line) element.dataset.line = String(node.line);
  return element;
}

/** @param {Prose} prose */
export const proseView = (prose) => el("div", "prose", prose.map(proseNode));

/** Plain words, in which only code in backticks stands out. @param {string} words */
export const withCode = (words) =>
  words.split(/`([^`\n]+)`/).map((one, at) => (at % 2 ? el("code", "span", one) : one));

/** @param {Piece[]} pieces */
export const plainText = (pieces) => pieces.flatMap(([text, looks]) => (/\bend\b/.test(looks) ? [] : text)).join("");

/** @param {Piece[]} pieces @returns {Child} */
export function piecesView(pieces) {
  const hasChange = pieces.some(([, looks]) => looks.includes("changed"));
  return pieces.map(([text, looks]) => {
    if (looks) return el("span", looks.replace(/\S+/g, "t-$&"), text);
    if (!hasChange || text.length <= LONGEST_PIECE) return text;
    const middle = text.slice(120, -120);
    const folded = button(`${count(middle.length, "character")} unchanged`, () => folded.replaceWith(middle), "small");
    return [text.slice(0, 120), folded, text.slice(-120)];
  });
}

/** It opens at the first line that tells of a failure. @param {LogLine[]} lines @param {boolean} isRed */
function logView(lines, isRed) {
  const rows = lines.map(({ pieces, tells }) => el("div", isRed && tells ? "tells" : "", piecesView(pieces)));
  const element = el("pre", { class: "log", tabindex: "0" }, rows.length ? rows : "It printed nothing.");
  requestAnimationFrame(() => element.querySelector(".tells")?.scrollIntoView({ block: "center" }));
  return element;
}

/** @param {string} run @param {string} name @param {string} blob @param {boolean} isRed */
export function logButton(run, name, blob, isRed) {
  const view = () => part(run, `log/${blob}`, (/** @type {LogLine[]} */ lines) => logView(lines, isRed));
  return button(`Log of ${name}`, () => dialog(`Log of ${name}`, view(), "wide"), "link");
}

/** @param {string} run @param {string} role @param {string} blob */
export const messageButton = (run, role, blob) =>
  button("Whole message", () => dialog(`From ${role}`, part(run, `message/${blob}`, proseView), "wide"), "link");

/** @param {string[]} lines */
export const tellingView = (lines) => lines.length > 0 && el("pre", "telling", lines.join("\n"));

/** A picture as a tile, and any other file by its name. @param {string} run @param {KeptFile} file */
export function keptView(run, { name, by, blob }) {
  /** @param {Kept} kept */
  const draw = ({ picture, lines, bytes }) => {
    if (picture) return el("img", { src: picture, alt: name });
    return lines ? logView(lines, false) : el("p", "quiet", `It has ${count(bytes ?? 0, "byte")}, and is no text.`);
  };
  const tile = button("", () => dialog(name, part(run, `kept/${blob}`, draw), "wide"), "tile");
  if (/\.(png|jpe?g|gif|webp)$/i.test(name)) {
    tile.append(
      part(run, `kept/${blob}`, (/** @type {Kept} */ { picture }) => picture && el("img", { src: picture, alt: "" })),
    );
  }
  tile.append(el("span", "clipped", name), el("span", "quiet clipped", by));
  return tile;
}
