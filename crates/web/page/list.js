// The list of runs, those that need a person first.

import { addressOf, here } from "./address.js";
import { button, card, el, fill, heading, pill } from "./dom.js";
import { movedPill, statusPill } from "./run.js";
import { messageOf } from "./source.js";
import { count, dotted, duration, moment, money } from "./words.js";

/** How many more runs are listed at a time. */
export const RUNS_AT_ONCE = 100;

/** A live run needs the person too, if one of its tasks has a question. @param {ListEntry} run */
export const needsYou = ({ status, asks }) => status === "paused" || (status === "running" && asks.length > 0);

/** @param {ListEntry} run */
function glanceView(run) {
  return el(
    "a",
    { class: "glance", href: addressOf(run.run), "data-key": run.run },
    el("div", {}, statusPill(run.status, run.has_moved)),
    el(
      "div",
      {},
      el("strong", {}, run.title || run.workflow),
      run.has_moved && [" ", movedPill()],
      run.waived > 0 && [" ", pill("warn", `${run.waived} waived`)],
      run.note && el("p", "clipped", run.note),
      el("p", "quiet", dotted(`Run ${run.number}`, run.project.name, run.workflow, moment(run.updated))),
    ),
    el(
      "div",
      "spent quiet",
      el("span", {}, count(run.calls, "call")),
      el("span", {}, duration(run.millis)),
      el("span", {}, run.cost_usd !== null && money(run.cost_usd)),
    ),
  );
}

/** @param {ListEntry[]} runs */
function groupsView(runs) {
  const groups = Map.groupBy(runs, (run) => (needsYou(run) ? "needs" : run.status === "running" ? "live" : "over"));
  const titles = { needs: "Needs you", live: "Running", over: "Finished" };
  return [...groups].map(([id, members]) => card(id, heading(titles[id], members.length), members.map(glanceView)));
}

/** @param {() => void} showOlder @param {() => Promise<RunList>} readAll */
export function listPage(showOlder, readAll) {
  /** Every run, read once a filter needs the older ones. Until then, words on why they are missing. @type {ListEntry[] | string} */
  let everyRun = "";
  /** @type {RunList} */
  let list = { runs: [], has_older: false };
  let shown = "";
  const search = el("input", {
    type: "search",
    placeholder: "Filter runs",
    "aria-label": "Filter runs",
  });
  const statuses = ["paused", "running", "passed", "failed", "cancelled"].map((word) => el("option", {}, word));
  const status = el("select", { "aria-label": "Status" }, el("option", { value: "" }, "Any status"), statuses);
  const [groups, older] = [el("div", "column"), el("p", "older quiet")];

  const draw = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = (/** @type {ListEntry} */ run) => {
      const known = [run.run, run.title, run.project.name, run.workflow, run.branch, run.note].join(" ").toLowerCase();
      const hasWords = words.every((word) => known.includes(word)) || search.value.trim() === String(run.number);
      return hasWords && [run.status, ""].includes(status.value);
    };
    const isSearching = list.has_older && Boolean(search.value.trim() || status.value);
    if (isSearching && !everyRun) {
      everyRun = "Looking through older runs…";
      const read = readAll().then((all) => all.runs, messageOf);
      read.then((all) => {
        everyRun = all;
        draw();
      });
    }
    if (!isSearching && typeof everyRun !== "string") everyRun = "";
    const [listed, unread] = [
      new Set(list.runs.map(({ run }) => run)),
      isSearching && typeof everyRun === "string" && everyRun,
    ];
    const rest = isSearching && typeof everyRun !== "string" ? everyRun.filter(({ run }) => !listed.has(run)) : [];
    const found = rest.filter(matches);
    const runs = [...list.runs.filter(matches), ...found.slice(0, RUNS_AT_ONCE)];
    const now = JSON.stringify([runs, list.runs.length, list.has_older, isSearching, unread, found.length]);
    if (now === shown) return;
    shown = now;
    const first = el(
      "p",
      {},
      el("a", { href: "#new" }, "Start one"),
      ", or in a terminal: ",
      el("code", "command", 'gatecrew run "add a --quiet flag"'),
    );
    const none = list.runs.length ? card("none", "No run matches.") : card("none", heading("No runs yet"), first);
    fill(groups, runs.length ? groupsView(runs) : !unread && none);
    fill(
      older,
      unread,
      found.length > RUNS_AT_ONCE && `${count(found.length - RUNS_AT_ONCE, "older run")} match too. Add a word. `,
      list.has_older &&
        !isSearching && [
          "Older runs that are over are left out. ",
          button(`Add ${RUNS_AT_ONCE} older runs`, showOlder),
        ],
    );
  };
  for (const control of [search, status]) {
    control.addEventListener("input", () => {
      history.replaceState(null, "", addressOf("", "", { filter: search.value, status: status.value }));
      draw();
    });
  }
  return {
    element: el(
      "div",
      "list",
      el("div", "top", el("h1", {}, "Runs"), el("div", "filters", search, status)),
      groups,
      older,
    ),
    show() {
      [search.value, status.value] = [here().query.get("filter") ?? "", here().query.get("status") ?? ""];
      draw();
    },
    /** @param {RunList} latest */
    update(latest) {
      list = latest;
      const waiting = list.runs.filter(needsYou).length;
      document.title = `${waiting ? `(${waiting}) ` : ""}Runs – gatecrew`;
      draw();
    },
  };
}
