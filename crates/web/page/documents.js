// Plans and other documents: to read, to comment on, and to compare with the version before.

import { commentBox, commentsOf, mayComment, startComment } from "./comments.js";
import { button, card, el, fill, heading, panel } from "./dom.js";
import { linesView } from "./lines.js";
import { part } from "./source.js";
import { proseView } from "./texts.js";
import { capital, dotted } from "./words.js";

/** Gives each paragraph, item and heading a button for a comment. @param {string} run @param {string} blob @param {HTMLElement} view */
function allowComments(run, blob, view) {
  const comments = commentsOf(run).filter(({ anchor }) => anchor === blob);
  const blocks = /** @type {HTMLElement[]} */ ([...view.querySelectorAll("[data-line]")]);
  for (const block of blocks) {
    const line = Number(block.dataset.line);
    const start = () => {
      const own = /** @type {HTMLElement} */ (block.cloneNode(true));
      for (const other of own.querySelectorAll("ul, ol, .comment, .plus")) other.remove();
      for (const gap of own.querySelectorAll("br, td, th")) gap.after(" ");
      startComment(run, { path: null, anchor: blob, first: line, line, quote: own.textContent }, block, plus);
    };
    const plus = button("+", start, "plus");
    plus.ariaLabel = `Comment on line ${line} of the plan`;
    plus.tabIndex = block === blocks[0] ? 0 : -1;
    if (block.matches("table, pre")) block.before(el("div", "anchor", plus));
    else block.prepend(plus);
    block.after(...comments.filter((one) => one.line === line).map((one) => commentBox(run, one, plus)));
  }
  view.classList.add("commentable");
  view.addEventListener("keydown", (event) => {
    const all = /** @type {HTMLElement[]} */ ([...view.querySelectorAll(".plus")]);
    const [at, step] = [
      all.indexOf(/** @type {HTMLElement} */ (event.target)),
      { ArrowDown: 1, ArrowUp: -1 }[event.key],
    ];
    if (at < 0 || !step) return;
    event.preventDefault();
    all[at + step]?.focus();
  });
}

/**
 * One version of a document. `onLoad` gets its source once it is showing.
 * @param {Run} run @param {string} blob @param {(source: string) => void} [onLoad]
 */
export function documentView(run, blob, onLoad) {
  const versions = run.documents.find((one) => one.versions.some((version) => version.blob === blob))?.versions ?? [];
  const index = versions.findLastIndex((version) => version.blob === blob);
  const before = versions[index - 1];
  const text = part(run.run, `document/${blob}`, (/** @type {DocumentText} */ { prose, source }) => {
    const view = proseView(prose);
    if (mayComment(run)) allowComments(run.run, blob, view);
    onLoad?.(source);
    return view;
  });
  if (!before) return el("div", "document", text);
  const revision = part(
    run.run,
    `revision/${before.blob}/${blob}`,
    (/** @type {Line[]} */ lines) => linesView(lines, {}).element,
  );
  const tabs = [text, revision].map((own, at) => {
    return button(at ? `What changed since version ${index}` : `Version ${index + 1}`, () => choose(own));
  });
  /** @param {HTMLElement} chosen */
  const choose = (chosen) =>
    [text, revision].forEach((own, at) => {
      own.hidden = own !== chosen;
      tabs[at]?.setAttribute("aria-pressed", String(own === chosen));
    });
  choose(text);
  return el("div", "document", el("div", "switch", tabs), text, revision);
}

/** @param {Run} run @param {RunDocument} one */
function versionsView(run, { name, task, versions }) {
  const options = versions.map(({ by, is_approved }, index) =>
    el("option", {}, dotted(`Version ${index + 1}`, by ?? "edited by you", is_approved && "approved")),
  );
  const [select, body] = [el("select", { "aria-label": `Version of ${name}` }, options), el("div")];
  const draw = () => fill(body, documentView(run, versions[select.selectedIndex]?.blob ?? ""));
  select.selectedIndex = versions.length - 1;
  select.addEventListener("change", draw);
  draw();
  return card("", heading(dotted(task, capital(name)), select), body);
}

export const documentsPanel = () =>
  panel(
    el("div", { class: "column reading", id: "documents" }),
    (run) => [run.documents, mayComment(run)],
    (_, run) => run.documents.map((one) => versionsView(run, one)),
  );

/** The last document of a run that is over and has changed nothing. It is what the run was for. */
export const resultPanel = () =>
  panel(
    el("div", { id: "result" }),
    (run) => ["passed", "failed"].includes(run.status) && run.commit === run.base && (run.documents.at(-1) ?? null),
    (last, run) => last && versionsView(run, last),
  );
