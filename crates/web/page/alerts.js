// The browser's notifications, for a run that has ended or needs the person.

import { addressOf } from "./address.js";
import { notice } from "./dialogs.js";
import { button } from "./dom.js";
import { needsYou } from "./list.js";
import { recall, remember } from "./store.js";
import { capital } from "./words.js";

const isAlerting = () => "Notification" in window && Notification.permission === "granted" && recall("alerts", false);

export function alertsButton() {
  const show = () => element.setAttribute("aria-pressed", String(isAlerting()));
  const toggle = async () => {
    const isWanted = !isAlerting();
    if (isWanted && (await Notification.requestPermission()) !== "granted") {
      notice("bad", "This browser blocks notifications from here. Allow them in its site settings.");
    }
    remember("alerts", isWanted);
    show();
  };
  const element = button("Notify me", toggle, "small");
  element.hidden = !("Notification" in window);
  show();
  return element;
}

/** @type {Map<string, ListEntry> | undefined} */
let runsBefore;

/** Tells of what has happened since the last list. @param {ListEntry[]} runs */
export function alertOf(runs) {
  const [before, since] = [runsBefore, Math.max(0, ...[...(runsBefore?.values() ?? [])].map((run) => run.updated))];
  runsBefore = new Map(runs.map((run) => [run.run, run]));
  if (!before || !isAlerting()) return;
  for (const run of runs) {
    const was = before.get(run.run);
    const asksMore = needsYou(run) && run.asks.some((key) => !was?.asks.includes(key));
    // A run may have gone on and stopped again between two lists.
    const hasStopped =
      run.status !== "running" && (was?.status !== run.status || (run.status !== "paused" && was.calls !== run.calls));
    if (!(asksMore || hasStopped) || run.status === "cancelled" || (!was && run.updated < since)) continue;
    const title = `${needsYou(run) ? "Needs you" : capital(run.status)}: ${run.title || run.workflow}`;
    // With the same tag, several tabs show one notification.
    const shown = new Notification(title, {
      body: `${run.project.name}\n${run.note}`.trim(),
      tag: `${run.run} ${run.updated}`,
    });
    shown.addEventListener("click", () => {
      location.hash = addressOf(run.run);
      window.focus();
    });
  }
}
