// One file of a change, with what has been said about it. Its lines are loaded when it comes into sight.

import { placeOf } from "./address.js";
import { commentBox, commentsOf, followLines, mayComment, startComment } from "./comments.js";
import { button, el, fill, keepFocusNear, pill } from "./dom.js";
import { linesView, numberOf } from "./lines.js";
import { CLAIM_STATES, claimView, findingView, mutantView, toneOf } from "./remarks.js";
import { part } from "./source.js";
import { recall, remember } from "./store.js";
import { plainText } from "./texts.js";
import { count } from "./words.js";

/** A file with more changed lines starts folded, unless something is said about it. */
const LARGE = 1500;
const LINE_PIXELS = 20;

/** @param {string} run @returns {string[]} The keys of the files that the person has ticked off. */
export const viewedOf = (run) => recall(`viewed ${run}`, []);

/** @param {{added: number, removed: number}} file */
export const countsView = ({ added, removed }) =>
  el(
    "span",
    "counts",
    added > 0 && el("span", "good", `+${added.toLocaleString("en")}`),
    removed > 0 && el("span", "bad", `−${removed.toLocaleString("en")}`),
  );

/** @param {Claim} claim @param {boolean} isTest */
function claimMark({ state, edited, edits_tests }, isTest) {
  const [tone, word] = CLAIM_STATES[state];
  if (!edited.length) return [tone, `claim ${word}`];
  // That a reviewer has allowed such an edit is no reason to pass it by.
  return [
    tone === "bad" ? tone : "warn",
    `${isTest || edits_tests ? "edits tests" : "steers the checks"}: claim ${word}`,
  ];
}

/** Why the file needs a look, the gravest first. @param {ChangedFile} file @param {Claim[]} claims */
export function marksOf({ findings, mutants, is_test, is_untested }, claims) {
  const marks = claims.map((claim) => claimMark(claim, is_test));
  if (is_untested) marks.push(["warn", "untested"]);
  if (findings.length)
    marks.push([findings.map(toneOf).includes("bad") ? "bad" : "warn", count(findings.length, "finding")]);
  if (mutants.length) marks.push(["warn", count(mutants.length, "unnoticed mutant")]);
  const gravity = (/** @type {string[]} */ [tone = ""]) => ["bad", "warn", "good"].indexOf(tone);
  return [...new Map(marks.map((mark) => [mark[1], mark])).values()].sort((a, b) => gravity(a) - gravity(b));
}

/** @param {Run} run @param {ChangedFile} file @param {FileText} text @param {boolean} isSplit */
function textView(run, file, { lines, notes, pictures }, isSplit) {
  const isAt = (/** @type {Note} */ { anchor, line }) => anchor === (line < 0 ? file.old : file.new);
  const comments = () => commentsOf(run.run).filter(({ path }) => path === file.path);
  const pinned = new Set(
    [...file.findings, ...file.mutants, ...comments().filter(isAt)].flatMap(({ line }) => line ?? []),
  );
  const numbers = new Set(lines.map(numberOf));
  /** @param {(line: number | null) => boolean} isHere */
  const said = (isHere) => [
    file.findings.filter(({ line }) => isHere(line)).map((finding) => findingView(finding, false)),
    file.mutants
      .filter(({ line }) => isHere(line))
      .map((mutant) => el("div", "remark warn", mutantView(mutant, false))),
  ];
  /** @type {HTMLElement} */
  const back = el("div", { tabindex: "-1" });
  const view = linesView(lines, {
    isSplit: isSplit && Boolean(file.old && file.new),
    pinned,
    link: (line) => placeOf(file.path, numberOf(line)),
    below: (line) =>
      pinned.has(numberOf(line)) && [
        said((number) => number === line.new && number !== null),
        comments()
          .filter((comment) => isAt(comment) && comment.line === numberOf(line))
          .map((comment) => commentBox(run.run, comment, back)),
      ],
    comment:
      mayComment(run) &&
      ((picked, after, list) => {
        const kept = picked.some((line) => line.new) ? picked.filter((line) => line.new) : picked;
        const [first = 0, line = first] = [kept[0], kept.at(-1)].map((one) => one && numberOf(one));
        const quote = kept.map(({ pieces }) => plainText(pieces)).join("\n");
        const place = { path: file.path, anchor: (line < 0 ? file.old : file.new) ?? "", first, line, quote };
        pinned.add(line);
        startComment(run.run, place, after, list);
      }),
  });
  const figures = pictures.map(
    (src, side) =>
      src && el("figure", {}, el("img", { src, alt: "" }), el("figcaption", "quiet", side ? "After" : "Before")),
  );
  fill(
    back,
    said((line) => !line || !numbers.has(line)),
    comments()
      .filter((comment) => !isAt(comment))
      .map((comment) => commentBox(run.run, comment)),
    notes.length > 0 && el("p", "note quiet", notes.join(" ")),
    figures.some(Boolean) && el("div", "pictures", figures),
    lines.length > 0 && view.element,
  );
  return { ...view, element: back };
}

/** What to do when each element first comes near the screen. @type {WeakMap<Element, () => void>} */
const onSight = new WeakMap();
const sights = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      sights.unobserve(target);
      onSight.get(target)?.();
    }
  },
  { rootMargin: "800px" },
);

/** @param {Element} element @param {() => void} act */
export function whenInSight(element, act) {
  onSight.set(element, act);
  sights.observe(element);
}

/**
 * @param {Run} run @param {string} change @param {ChangedFile} file @param {Claim[]} claims
 * @param {{isSplit: boolean, onViewed: () => void}} options
 */
export function fileView(run, change, file, claims, { isSplit, onViewed }) {
  const marks = marksOf(file, claims);
  const changed = file.added + file.removed;
  const aside = file.is_generated ? "generated" : changed > LARGE && "large";
  // That a file is gone is mostly all there is to know.
  const matters = file.new
    ? marks.length > 0 || !aside
    : file.findings.length > 0 || claims.some((one) => one.edits_tests);
  const body = el("div", "body");
  /** @type {Promise<{reveal(line: number): void}> | undefined} */
  let loading;
  const loadLines = () => {
    loading ??= new Promise((loaded) => {
      /** @param {FileText} text @returns {Child} */
      const draw = (text) => {
        if (change === "diff" && !text.is_withheld) followLines(run.run, file, text.lines);
        const view = textView(run, file, text, isSplit);
        body.style.minHeight = "";
        loaded(view);
        const asText = () => {
          fill(body, views, part(run.run, `${change}#!${file.key}`, draw));
          keepFocusNear(body);
        };
        return [view.element, text.is_withheld && el("p", "note", button("Show it as text", asText, "small"))];
      };
      const views = claims.map((claim) =>
        el("div", `remark ${claimMark(claim, file.is_test)[0]}`, claimView(claim, false)),
      );
      fill(body, views, part(run.run, `${change}#${file.key}`, draw));
    });
    return loading;
  };
  body.style.minHeight = `${Math.min(changed + 2, 40) * LINE_PIXELS}px`;
  whenInSight(body, loadLines);

  const toggle = button("", () => setOpen(Boolean(body.hidden)), "toggle");
  fill(toggle, file.renamed_from && el("span", "quiet", `${file.renamed_from} → `), file.path);
  /** @param {boolean} isOpen */
  const setOpen = (isOpen) => {
    body.hidden = !isOpen;
    toggle.ariaExpanded = String(isOpen);
    if (!isOpen && element.isConnected && element.getBoundingClientRect().top < 0) element.scrollIntoView();
  };
  const viewed = el("input", { type: "checkbox" });
  viewed.checked = viewedOf(run.run).includes(file.key);
  viewed.addEventListener("change", () => {
    const others = viewedOf(run.run).filter((key) => key !== file.key);
    remember(`viewed ${run.run}`, viewed.checked ? [...others, file.key] : others);
    setOpen(!viewed.checked);
    onViewed();
  });
  const element = el(
    "section",
    { class: "file", "aria-label": file.path },
    el(
      "header",
      {},
      toggle,
      [...file.notes, aside, file.is_unreviewed && "not reviewed"].map((note) => note && pill("plain", note)),
      marks.map(([tone = "", words]) => pill(tone, words)),
      el("span", "end", countsView(file), el("label", "tick quiet", viewed, "Viewed")),
    ),
    body,
  );
  setOpen(!viewed.checked && matters);
  return {
    element,
    path: file.path,
    focus: () => toggle.focus({ preventScroll: true }),
    /** @param {number} [line] */
    async reveal(line) {
      setOpen(true);
      element.scrollIntoView();
      toggle.focus({ preventScroll: true });
      const view = await loadLines();
      if (line) view.reveal(line);
      else if (document.activeElement === toggle) element.scrollIntoView();
    },
  };
}
