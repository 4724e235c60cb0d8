// Two versions of a text, line by line. What is far from a change is folded, and can be unfolded.

import { button, el } from "./dom.js";
import { piecesView } from "./texts.js";
import { count } from "./words.js";

const CONTEXT = 3;
/** How many lines one click unfolds. */
const STEP = 20;
/** How many lines of a long change are drawn at a time. */
const BATCH = 600;

/** @param {Line} line */
const isChanged = (line) => line.old === null || line.new === null;

/** Its new number, or the negative of its old one if it was removed. @param {Line} line */
export const numberOf = (line) => line.new ?? -(line.old ?? 0);

/** @param {Line[]} lines @param {Set<number>} pinned */
function firstShown(lines, pinned) {
  const shown = lines.map(() => false);
  let room = BATCH;
  lines.forEach((line, at) => {
    if (pinned.has(numberOf(line)) || (isChanged(line) && room-- > 0)) {
      shown.fill(true, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
    }
  });
  // A fold would take as much room as so few lines.
  for (let at = shown.indexOf(false); at >= 0; at = shown.indexOf(false, at + 1)) {
    const end = at > 0 && shown[at - 1] ? shown.slice(at, at + CONTEXT + 2).indexOf(true) : -1;
    if (end > 0) shown.fill(true, at, at + end);
  }
  return shown;
}

/**
 * @param {Line[]} lines
 * @param {object} options
 * @param {boolean} [options.isSplit] Old and new side by side.
 * @param {Set<number>} [options.pinned] The numbers of lines that are never folded.
 * @param {(line: Line) => Child} [options.below]
 * @param {(line: Line) => string} [options.link]
 * @param {false | ((picked: Line[], after: Element, back: HTMLElement) => void)} [options.comment]
 */
export function linesView(lines, { isSplit, pinned = new Set(), below, link, comment }) {
  const shown = firstShown(lines, pinned);
  const element = el("div", { class: `lines${isSplit ? " split" : ""}`, tabindex: "0", role: "group" });
  element.ariaLabel = `Lines. The arrow keys pick one${comment ? ", and C comments on it" : ""}.`;
  element.style.setProperty("--digits", String(String(lines.length).length));
  /** The indices of the first and the last line that were picked. */
  let [anchor, cursor] = [-1, -1];

  /** @param {number} at @param {("old" | "new")[]} sides */
  const lineView = (at, sides) => {
    const line = lines[at];
    if (!line) return el("div", "line blank");
    const [look, sign] = line.old === null ? ["added", "+"] : line.new === null ? ["removed", "−"] : ["", ""];
    const numbers = sides.map((side) => el("a", link ? { href: link(line), tabindex: "-1" } : {}, line[side]));
    const label = `Comment on ${line.new ? "line" : "removed line"} ${Math.abs(numberOf(line))}`;
    const mark = comment
      ? el("button", { type: "button", tabindex: "-1", "aria-label": label }, sign)
      : el("i", {}, sign);
    return el(
      "div",
      { class: `line ${look}`, "data-at": String(at) },
      numbers,
      mark,
      el("code", {}, piecesView(line.pieces)),
    );
  };
  const under = (/** @type {number} */ at) => lines[at] && below?.(lines[at]);

  /** @param {number} from @param {number} to */
  const gapView = (from, to) => {
    const changed = lines.slice(from, to).filter(isChanged).length;
    /** @param {string} label @param {number} start @param {number} end */
    const unfolds = (label, start, end) =>
      button(label, () => {
        shown.fill(true, start, end);
        gap.replaceWith(...el("div", {}, stretch(from, to)).childNodes);
        element.focus({ preventScroll: true });
      });
    const isLong = to - from > 2 * STEP;
    const gap = el(
      "div",
      changed ? "gap more" : "gap",
      changed
        ? unfolds(`Show more: ${count(changed, "changed line")} left`, from, Math.min(to, from + 2 * BATCH))
        : [
            isLong && from > 0 && unfolds(`↓ ${STEP} more`, from, from + STEP),
            unfolds(`Show ${count(to - from, "unchanged line")}`, from, to),
            isLong && to < lines.length && unfolds(`↑ ${STEP} more`, to - STEP, to),
          ],
    );
    return gap;
  };

  /** @param {number} from @param {number} to @returns {Child} */
  const stretch = (from, to) => {
    /** @type {Child[]} */
    const rows = [];
    /** @param {number} start @param {(line: Line, at: number) => boolean} holds */
    const endOf = (start, holds) => {
      let end = start;
      while (end < to && holds(/** @type {Line} */ (lines[end]), end)) end++;
      return end;
    };
    for (let at = from; at < to; ) {
      const [line, before] = [/** @type {Line} */ (lines[at]), lines[at - 1]];
      // A copy of the page has only the lines near a change.
      if (line.new && before?.new && line.new > before.new + 1) rows.push(el("div", "gap", "⋯"));
      if (!shown[at]) {
        const end = endOf(at, (_, index) => !shown[index]);
        rows.push(gapView(at, end));
        at = end;
      } else if (isSplit && isChanged(line)) {
        const middle = endOf(at, (one, index) => Boolean(shown[index]) && one.new === null);
        const end = endOf(middle, (one, index) => Boolean(shown[index]) && one.old === null);
        for (let step = 0; step < Math.max(middle - at, end - middle); step++) {
          const [left, right] = [at + step < middle ? at + step : -1, middle + step < end ? middle + step : -1];
          rows.push(el("div", "pair", lineView(left, ["old"]), lineView(right, ["new"])), under(left), under(right));
        }
        at = end;
      } else {
        const both = isSplit && el("div", "pair", lineView(at, ["old"]), lineView(at, ["new"]));
        rows.push(both || lineView(at, ["old", "new"]), under(at));
        at++;
      }
    }
    return rows;
  };
  const draw = () => element.replaceChildren(...el("div", {}, stretch(0, lines.length)).childNodes);
  const rowAt = (/** @type {number} */ at) => element.querySelector(`[data-at="${at}"]`);
  const isPicked = (/** @type {number} */ at) => at >= Math.min(anchor, cursor) && at <= Math.max(anchor, cursor);

  /** @param {number} at */
  const pick = (at, extend = false) => {
    [anchor, cursor] = [extend && anchor >= 0 ? anchor : at, at];
    for (const old of document.querySelectorAll(".picked")) old.classList.remove("picked");
    for (const row of element.querySelectorAll("[data-at]")) {
      if (isPicked(Number(row.getAttribute("data-at")))) row.classList.add("picked");
    }
    if (link && lines[at]) history.replaceState(null, "", link(lines[at]));
  };
  const commentOnPicked = () => {
    const last = rowAt(Math.max(anchor, cursor));
    const picked = lines.filter((_, at) => isPicked(at));
    if (comment && last) comment(picked, last.closest(".pair") ?? last, element);
  };

  element.addEventListener("click", (event) => {
    const control = event.target instanceof Element && event.target.closest(".line > a, .line > button");
    if (!control || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [at, isLink] = [Number(control.parentElement?.dataset.at), control.tagName === "A"];
    if (isLink || event.shiftKey || !isPicked(at)) pick(at, event.shiftKey);
    element.focus({ preventScroll: true });
    if (!isLink) commentOnPicked();
  });
  element.addEventListener("keydown", (event) => {
    if (event.target !== element || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const first = lines.findIndex((line, at) => shown[at] && isChanged(line));
      const next =
        event.key === "ArrowDown" ? shown.indexOf(true, cursor + 1) : shown.lastIndexOf(true, Math.max(0, cursor - 1));
      const at = cursor < 0 && first >= 0 ? first : next;
      if (at < 0) return;
      pick(at, event.shiftKey);
      rowAt(at)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "c" || event.key === "Enter") commentOnPicked();
    else return;
    event.preventDefault();
  });

  draw();
  return {
    element,
    /** Unfolds and picks the line with this number. @param {number} number */
    reveal(number) {
      const at = lines.findIndex((line) => numberOf(line) === number);
      if (at < 0) return;
      if (!shown[at]) {
        shown.fill(true, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
        draw();
      }
      pick(at);
      element.focus({ preventScroll: true });
      rowAt(at)?.scrollIntoView({ block: "center" });
    },
  };
}
