// The calls, checks and merges along the run's working time, with the critical path picked out.
//
// Bars are placed by CSS from `--start`, `--end` and `--total`, so a live run's clock moves them with one variable.

import { button, card, el, fill, heading, panel } from "./dom.js";
import { logButton, messageButton, tellingView } from "./texts.js";
import { dotted, duration, money, nameOf } from "./words.js";

const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400].map((s) => s * 1000);
const TICK_PIXELS = 80;
/** A narrower bar has no room for words. */
const LABEL_PIXELS = 44;
const MOST_ZOOM = 64;
const HUES = 9;

/** The class that gives a role its colour. Roles get them in the order of their first calls. @param {Run} run @param {string} role */
export function hueOf({ history }, role) {
  const roles = new Set(history.map((call) => call.role));
  return `hue-${[...roles].indexOf(role) % HUES}`;
}

/** @param {Run} run @returns {(span: Span) => string} */
function colours(run) {
  // After the roles, each other kind of span gets a colour, but for the usual checks and the merges.
  const others = run.timeline.spans.flatMap(({ kind, label }) => (kind === "merge" || label === "checks" ? [] : label));
  const labels = [...new Set([...run.history.map((call) => call.role), ...others])];
  const hues = new Map(labels.map((label, at) => [label, `hue-${at % HUES}`]));
  return ({ kind, label }) => hues.get(label) ?? kind;
}

/** @param {HTMLElement} element @param {number} start @param {number | null} end */
function placed(element, start, end) {
  element.style.setProperty("--start", String(start));
  element.style.setProperty("--end", end === null ? "var(--total)" : String(end));
  return element;
}

/** A row for each task, and for each role outside tasks, split where spans overlap. @param {Span[]} spans */
function lanesOf(spans) {
  /** @type {Map<string, {name: string, isTask: boolean, rows: Span[][]}>} */
  const lanes = new Map();
  for (const span of spans) {
    const id = span.task ? `task ${span.task}` : span.label;
    const lane = lanes.get(id) ?? { name: span.task ?? span.label, isTask: Boolean(span.task), rows: [] };
    lanes.set(id, lane);
    const free = lane.rows.find((row) => (row.at(-1)?.end ?? Infinity) <= span.start);
    if (free) free.push(span);
    else lane.rows.push([span]);
  }
  return [...lanes.values()];
}

/** The time that each span of the path added to the run. @param {Run["timeline"]} timeline @param {number} now */
function stretches({ spans, critical }, now) {
  let reached = 0;
  return critical
    .flatMap((index) => spans[index] ?? [])
    .map((span) => {
      const start = Math.max(span.start, reached);
      reached = span.end ?? now;
      return { span, start, millis: reached - start };
    });
}

/** @param {Run} run @param {number} now */
function sharesView(run, now) {
  const [{ timeline }, colour] = [run, colours(run)];
  /** @type {Map<string, {kind: string, millis: number}>} */
  const shares = new Map();
  for (const { span, millis } of stretches(timeline, now)) {
    shares.set(span.label, { kind: colour(span), millis: millis + (shares.get(span.label)?.millis ?? 0) });
  }
  const largest = [...shares].filter(([, { millis }]) => millis >= now / 100).sort((a, b) => b[1].millis - a[1].millis);
  return [
    el("span", {}, "The run waited for"),
    largest
      .slice(0, 6)
      .map(([label, { kind, millis }]) => el("span", `share ${kind}`, `${label} ${Math.round((100 * millis) / now)}%`)),
  ];
}

/** @param {Span} span @param {Run} run */
function inspectorView(span, run) {
  const took = span.end !== null && duration(span.end - span.start);
  return [
    el("p", {}, el("strong", {}, nameOf(span)), " ", span.note || (span.end === null && "unfinished")),
    el(
      "p",
      "quiet",
      dotted(
        `at ${duration(span.start)}`,
        took && `took ${took}`,
        span.cost_usd !== null && money(span.cost_usd),
        ...span.facts,
      ),
    ),
    span.said && (span.logs.length ? tellingView([span.said]) : el("p", "detail", span.said)),
    el(
      "p",
      "facts",
      span.message && messageButton(run.run, span.label, span.message),
      span.logs.map(([name, passed, blob]) => logButton(run.run, name, blob, !passed)),
    ),
  ];
}

/** @param {() => number} clock @returns {Panel & {tick(): void}} */
export function timelinePanel(clock) {
  /** @type {Run | undefined} */
  let current;
  /** @type {string | undefined} */
  let chosen;
  let zoom = 1;
  let width = 0;
  const [axis, shares] = [el("div", "track"), el("p", "shares quiet")];
  const inspector = panel(
    el("div", { class: "inspector", "aria-live": "polite" }),
    (run) => run.timeline.spans.find((span) => span.key === chosen) ?? null,
    (span, run) => span && inspectorView(span, run),
  );

  /** @param {Span} span @param {boolean} critical @param {boolean} live @param {string} colour */
  const bar = (span, critical, live, colour) => {
    const state = span.mark ?? (live ? "live" : "unfinished");
    const words = dotted(nameOf(span), span.end !== null && span.note, critical && "on the critical path");
    const attributes = { type: "button", tabindex: "-1", title: words, "aria-label": words, "data-key": span.key };
    const look = `bar ${colour} is-${state}${critical ? " critical" : ""}`;
    const label = span.task ? span.label : span.end !== null && span.note;
    const fits = width * ((span.end ?? clock()) - span.start) >= LABEL_PIXELS * clock();
    return placed(el("button", { ...attributes, class: look }, fits && el("span", {}, label)), span.start, span.end);
  };
  // What an agent is doing changes every second, and moves no bar.
  const lanes = panel(
    el("div", { role: "group", "aria-label": "Calls, checks and merges. The arrow keys move among them." }),
    ({ timeline, status }) => [
      width,
      status,
      timeline.critical,
      timeline.pauses,
      timeline.spans.map((span) => span.end),
    ],
    (_, run) => {
      const [{ timeline, status }, colour] = [run, colours(run)];
      const path = stretches(timeline, timeline.now);
      const critical = new Set(path.map(({ span }) => span));
      const pieces = path.map(({ span, start }) => placed(el("span", `piece ${colour(span)}`), start, span.end));
      const pauses = timeline.pauses.map(({ at, millis }) =>
        placed(el("span", { class: "pause", title: `Paused for ${duration(millis)}` }), at, at),
      );
      return [
        el("div", "lane path", el("div", "name", "critical path"), el("div", "track", pieces, pauses)),
        lanesOf(timeline.spans).map(({ name, isTask, rows }) => {
          const tracks = rows.map((row) =>
            el(
              "div",
              "track",
              row.map((span) => bar(span, critical.has(span), status === "running", colour(span))),
            ),
          );
          return el(
            "div",
            "lane",
            el("div", { class: "name", title: name }, isTask ? el("code", {}, name) : name),
            el("div", {}, tracks),
          );
        }),
      ];
    },
  );
  const chart = el(
    "div",
    "chart",
    el("div", { class: "lane axis", "aria-hidden": "true" }, el("div", "name"), axis),
    lanes.element,
  );
  const bars = () => [...lanes.element.querySelectorAll("button")];

  const markChosen = () => {
    const all = bars();
    const marked = all.find((one) => one.dataset.key === chosen);
    for (const old of lanes.element.querySelectorAll('[tabindex="0"]')) {
      old.setAttribute("tabindex", "-1");
      old.removeAttribute("aria-current");
    }
    (marked ?? all[0])?.setAttribute("tabindex", "0");
    marked?.setAttribute("aria-current", "true");
    if (current) inspector.update(current);
  };
  /** @param {HTMLElement | null | undefined} one */
  const choose = (one) => {
    if (!one) return;
    chosen = one.dataset.key;
    markChosen();
    one.focus();
  };
  lanes.element.addEventListener(
    "click",
    ({ target }) => target instanceof Element && choose(target.closest("button")),
  );
  lanes.element.addEventListener("keydown", (event) => {
    const [all, from] = [bars(), event.target];
    if (!(from instanceof HTMLButtonElement)) return;
    const lane = from.closest(".lane");
    const moves = new Map([
      ["ArrowLeft", all[all.indexOf(from) - 1]],
      ["ArrowRight", all[all.indexOf(from) + 1]],
      ["ArrowUp", lane?.previousElementSibling?.querySelector("button")],
      ["ArrowDown", lane?.nextElementSibling?.querySelector("button")],
    ]);
    if (moves.has(event.key)) event.preventDefault();
    choose(moves.get(event.key));
  });

  const tick = () => {
    if (!current) return;
    const now = Math.max(clock(), 1);
    chart.style.setProperty("--total", String(now));
    const room = Math.max(width, 2 * TICK_PIXELS) / TICK_PIXELS;
    const step = TICKS.find((one) => now / one <= room) ?? now;
    const times = Array.from({ length: Math.max(1, Math.ceil(now / step - 0.5)) }, (_, index) => index * step);
    fill(
      axis,
      times.map((at) => placed(el("span", "time", at ? duration(at).replace(/ 00.|\.0/, "") : "0"), at, at)),
    );
    fill(shares, sharesView(current, now));
  };
  /** @param {number} factor */
  const zoomBy = (factor) => {
    zoom = Math.min(MOST_ZOOM, Math.max(1, zoom * factor));
    chart.style.width = `${zoom * 100}%`;
  };
  const draw = () => {
    if (!current || !width) return;
    lanes.update(current);
    markChosen();
    tick();
  };
  new ResizeObserver(() => {
    width = axis.clientWidth;
    requestAnimationFrame(draw);
  }).observe(axis);

  const zoomers = [button("Zoom out", () => zoomBy(0.5), "small"), button("Zoom in", () => zoomBy(2), "small")];
  const element = card(
    "timeline",
    heading("Timeline", zoomers),
    el("div", "scroller", chart),
    shares,
    inspector.element,
  );
  return {
    element,
    tick,
    update(run) {
      current = run;
      element.hidden = run.timeline.spans.length === 0;
      draw();
    },
  };
}
