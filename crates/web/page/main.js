// Shows the page that the address names, and keeps it current.

import { here } from "./address.js";
import { alertOf, alertsButton } from "./alerts.js";
import { notices } from "./dialogs.js";
import { button, el, fill, pill } from "./dom.js";
import { listenForKeys, showKeys } from "./keys.js";
import { listPage, needsYou, RUNS_AT_ONCE } from "./list.js";
import { runPage } from "./run.js";
import { ask, embedded, messageOf } from "./source.js";
import { startPage } from "./start.js";
import { forgetTheOld } from "./store.js";

const POLL_MILLIS = 1000;
/** How often the list is read while another page is showing. */
const LIST_MILLIS = 3000;

const trouble = el("p", { class: "trouble", role: "alert" });
const main = el("main", { tabindex: "-1" });
const waitingRuns = el("span");
const ownLinks = () => [
  el("a", { href: "#" }, "Runs", waitingRuns),
  el("a", { href: "#new" }, "New run"),
  el("span", "end", alertsButton(), button("Keys", showKeys, "small wide-only")),
];
document.body.append(
  el(
    "nav",
    { class: "site", "aria-label": "gatecrew" },
    el("strong", {}, "gatecrew"),
    embedded ? el("span", "quiet clipped", `A copy of run ${embedded.run.run}`) : ownLinks(),
  ),
  trouble,
  main,
  notices,
);

let [listedRuns, listedAt] = [RUNS_AT_ONCE, 0];

async function readList() {
  listedAt = Date.now();
  const list = /** @type {RunList} */ (await ask("/runs", { latest: String(listedRuns) }));
  const waiting = list.runs.filter(needsYou).length;
  fill(waitingRuns, waiting > 0 && pill("warn", `${waiting} need${waiting === 1 ? "s" : ""} you`));
  alertOf(list.runs);
  return list;
}

/** @param {string} id @returns {{element: HTMLElement, refresh(): Promise<void>, show(): void}} */
function pageFor(id) {
  if (!id) {
    const showOlder = () => {
      listedRuns += RUNS_AT_ONCE;
      dispatchEvent(new Event("acted"));
    };
    const list = listPage(showOlder, async () => /** @type {RunList} */ (await ask("/runs", { latest: "all" })));
    return { ...list, refresh: async () => list.update(await readList()) };
  }
  if (id === "new") {
    const element = el("div");
    const refresh = async () => {
      if (!element.hasChildNodes()) fill(element, startPage(/** @type {Project[]} */ (await ask("/projects", {}))));
    };
    return { element, refresh, show: () => element.querySelector("textarea")?.focus() };
  }
  const page = runPage();
  let seen = "";
  const refresh = async () => {
    const run = /** @type {Run | null} */ (await ask("/run", { id, seen }));
    if (here().id !== id) return;
    if (!run) return page.tick();
    seen = run.version;
    page.update(run);
  };
  return { ...page, refresh };
}

/** Until the next poll is due, or something makes it due. */
function nextPoll() {
  const over = new AbortController();
  return new Promise((wake) => {
    setTimeout(wake, document.hidden ? 5 * POLL_MILLIS : POLL_MILLIS);
    for (const name of ["hashchange", "acted", "visibilitychange"])
      addEventListener(name, wake, { signal: over.signal });
  }).then(() => over.abort());
}

async function follow() {
  for (;;) {
    const [{ id }, left] = [here(), new AbortController()];
    const { element, refresh, show } = pageFor(id);
    addEventListener("hashchange", () => here().id === id && show(), { signal: left.signal });
    main.replaceChildren();
    while (id === here().id) {
      const problem = await refresh().then(() => "", messageOf);
      if (trouble.textContent !== problem) trouble.textContent = problem;
      if (!problem && !element.isConnected && id === here().id) {
        main.append(element);
        main.focus({ preventScroll: true });
        show();
      }
      // A failure shows with the page's own next request.
      if (Date.now() - listedAt > LIST_MILLIS) readList().catch(() => {});
      if (id === here().id) await nextPoll();
    }
    left.abort();
  }
}

forgetTheOld();
listenForKeys();
// A link to where the address is already changes nothing, and should still lead there.
addEventListener("click", ({ target, defaultPrevented }) => {
  const link = target instanceof Element && target.closest("a");
  if (link && link.href === location.href && !defaultPrevented) dispatchEvent(new Event("hashchange"));
});
if (embedded) {
  const page = runPage();
  main.append(page.element);
  page.update(embedded.run);
  addEventListener("hashchange", page.show);
  page.show();
} else {
  await follow();
}
