// A change to read: the whole, a task's or a round's, as a tree of files beside their lines.

import { addressOf, here } from "./address.js";
import { mayComment } from "./comments.js";
import { button, el, fill, firstOf, heading, keepFocusNear, panel, pill } from "./dom.js";
import { countsView, fileView, marksOf, viewedOf, whenInSight } from "./file.js";
import { findingView } from "./remarks.js";
import { embedded, load, messageOf } from "./source.js";
import { recall, remember } from "./store.js";
import { treeView } from "./tree.js";
import { count, dotted } from "./words.js";

const RULINGS = { passed: "good", advised: "warn", rejected: "bad", waived: "warn" };
/** How many files are drawn at a time, as the person scrolls. */
const FILES_AT_ONCE = 40;
/** How often the files that authors are writing are looked at. */
const LIVE_MILLIS = 4000;
const WIDE = matchMedia("(min-width: 1000px)");

const changeAskedFor = () => here().query.get("change") ?? "diff";

/** @param {Run} run */
function choicesOf({ run, rounds, tasks, candidates, moved }) {
  /** @param {string} value @param {string} words */
  const option = (value, words) => el("option", { value }, words);
  /** @param {string} label @param {HTMLElement[]} options */
  const group = (label, options) => options.length > 0 && el("optgroup", { label }, options);
  const named = rounds
    .map((round, index) => ({ ...round, index, name: dotted(round.task, `Round ${round.number}`) }))
    .sort((a, b) => (a.task ?? "").localeCompare(b.task ?? ""));
  const reviewed = recall(`reviewed ${run}`, -1);
  return [
    option("diff", "Whole change"),
    moved && option("unjudged", "On the branch, and not judged"),
    !embedded && rounds[reviewed] && option(`since/${reviewed}`, "Since your last comments"),
    !embedded &&
      group(
        "Tasks",
        tasks.map(({ id }) => option(`task/${id}`, id)),
      ),
    group(
      "Candidates",
      candidates.flatMap(({ number, step }, index) => [
        option(`candidate/${index}`, `Candidate ${number}`),
        ...candidates.flatMap((other, at) =>
          !embedded && at !== index && other.step === step
            ? option(`candidate/${index}/${at}`, `From candidate ${other.number} to ${number}`)
            : [],
        ),
      ]),
    ),
    group(
      "As it was judged",
      named.map(({ index, name, by, findings, mutants }) =>
        option(
          `diff/${index}`,
          dotted(
            name,
            by,
            findings > 0 && count(findings, "finding"),
            mutants > 0 && count(mutants, "unnoticed mutant"),
          ),
        ),
      ),
    ),
    group(
      "One round's own edits",
      named.flatMap(({ index, name, previous }) => (previous ? option(`fix/${index}`, `${name} alone`) : [])),
    ),
  ];
}

/** @returns {Panel & {show(): void}} */
export function changesPanel() {
  /** @type {Run | undefined} */
  let current;
  /** @type {Change | undefined} */
  let listed;
  /** @type {ChangedFile[]} */
  let files = [];
  /** Each file's view, kept while nothing about it changes. @type {Map<string, ReturnType<typeof fileView>>} */
  let views = new Map();
  let [name, stamp, loadedAt, drawn, most, isLoading, isPlaceDue] = ["", "", 0, "", FILES_AT_ONCE, false, false];
  /** A file has changed, and waits to be drawn again. */
  let isHolding = false;

  const select = el("select", { "aria-label": "Which change to show" });
  const split = el("input", { type: "checkbox" });
  split.checked = recall("split", false);
  const filter = el("input", { type: "search", placeholder: "Filter files", "aria-label": "Filter files" });
  const [totals, tree, above, list] = [el("span", "totals"), el("div", "tree"), el("div"), el("div", "files")];
  const side = el("details", "side", el("summary", {}, "Files"), filter, el("nav", { "aria-label": "Files" }, tree));
  side.open = WIDE.matches;
  WIDE.addEventListener("change", () => {
    side.open = WIDE.matches;
    drawFiles();
  });
  const choices = panel(
    select,
    (run) => [
      run.rounds.map((round) => [round.findings, round.mutants]),
      run.moved,
      run.tasks.length,
      run.candidates.length,
      recall(`reviewed ${run.run}`, -1),
    ],
    (_, run) => choicesOf(run),
  );
  const roundOf = (/** @type {Run} */ run) => run.rounds[Number(/^(?:diff|fix)\/(\d+)$/.exec(name)?.[1])];
  const rulings = panel(
    el("p", "rulings"),
    (run) => roundOf(run)?.rulings ?? [],
    (all) => all.map(([gate, ruling]) => pill(RULINGS[ruling], `${gate}: ${ruling}`)),
  );
  const head = heading("Changes", el("label", "tick wide-only", split, "Side by side"), select);
  head.firstChild?.after(totals);
  const element = el(
    "section",
    { id: "changes" },
    head,
    rulings.element,
    el("div", "change", side, el("div", {}, above, list)),
  );

  /** @param {ChangedFile} file */
  const claimsOf = (file) => file.claims.flatMap((index) => listed?.claims[index] ?? []);

  const drawTree = () => {
    if (!current || !listed) return;
    const [viewed, all] = [new Set(viewedOf(current.run)), listed.files];
    const sum = (/** @type {"added" | "removed"} */ which) => all.reduce((total, file) => total + file[which], 0);
    const ticked = all.filter((file) => viewed.has(file.key)).length;
    fill(
      totals,
      count(all.filter((file) => !file.notes.includes("unchanged")).length, "file"),
      countsView({ added: sum("added"), removed: sum("removed") }),
      ticked > 0 && el("span", {}, `${ticked} viewed`),
      listed.is_ahead && pill("live", "with work in hand"),
    );
    fill(
      tree,
      treeView(files, (file) => marksOf(file, claimsOf(file)), viewed),
    );
  };

  const drawFiles = () => {
    const [run, isSplit, kept] = [current, split.checked && WIDE.matches, views];
    if (!run || !listed) return;
    const [oldKey = "", inHand] = [...kept].find(([, view]) => view.element.contains(document.activeElement)) ?? [];
    // A file stays as it is while the person writes a comment in it.
    const held = document.activeElement?.closest(".comment") && oldKey.startsWith(`["${name}",`) ? inHand : undefined;
    /** @param {ChangedFile} file */
    const keyOf = (file) => JSON.stringify([name, isSplit, mayComment(run), { ...file, claims: claimsOf(file) }]);
    const shown = files.slice(0, most);
    views = new Map(
      shown.map((file) => {
        const key = file.path === held?.path ? oldKey : keyOf(file);
        return [key, kept.get(key) ?? fileView(run, name, file, claimsOf(file), { isSplit, onViewed: drawTree })];
      }),
    );
    if (held) views.set(oldKey, held);
    isHolding = Boolean(held) && !shown.some((file) => keyOf(file) === oldKey);
    held?.element.classList.toggle("held", isHolding);
    // Those that stay are not moved, so the page keeps its place and the person their cursor.
    const wanted = [...views.values()].map((view) => /** @type {Element} */ (view.element));
    const stays = new Set(wanted);
    for (const old of [...list.children]) if (!stays.has(old)) old.remove();
    wanted.forEach((one, index) => {
      while (one === inHand?.element && list.children[index] !== one) list.children[index]?.remove();
      if (list.children[index] !== one) list.insertBefore(one, list.children[index] ?? null);
    });
    if (inHand && !stays.has(inHand.element)) {
      [...views.values()].find(({ path }) => path === inHand.path)?.focus();
      keepFocusNear(list);
    }
    if (files.length > most) {
      const drawMore = () => {
        most += FILES_AT_ONCE;
        drawFiles();
      };
      const more = button(count(files.length - most, "more file"), drawMore);
      whenInSight(more, drawMore);
      list.append(more);
    }
    if (!files.length) list.append(el("p", "quiet", listed.files.length ? "No file matches." : "Nothing has changed."));
  };

  const draw = () => {
    const words = filter.value.trim().toLowerCase();
    files = listed?.files.filter(({ path }) => path.toLowerCase().includes(words)) ?? [];
    drawTree();
    drawFiles();
  };

  const goToPlace = () => {
    const [path, line] = ["file", "line"].map((key) => here().query.get(key));
    if (!listed || !isPlaceDue) return;
    isPlaceDue = false;
    if (!path) return;
    const isIt = (/** @type {ChangedFile} */ file) => file.path === path || file.renamed_from === path;
    if (!files.some(isIt)) {
      filter.value = "";
      draw();
    }
    const index = files.findIndex(isIt);
    most = Math.max(most, index + FILES_AT_ONCE / 4);
    drawFiles();
    if (index < 0) element.scrollIntoView();
    [...views.values()][index]?.reveal(Number(line));
  };

  const refresh = async () => {
    if (!current || isLoading || element.parentElement?.hidden) return;
    const run = current;
    const wanted = changeAskedFor();
    const now = JSON.stringify([
      wanted,
      run.status,
      run.commit,
      run.unjudged,
      run.open,
      run.claims,
      run.mutants,
      run.rounds.length,
      run.candidates,
      run.untested,
      run.unreviewed,
      mayComment(run),
    ]);
    if (now === stamp && (run.status !== "running" || embedded || Date.now() - loadedAt < LIVE_MILLIS))
      return goToPlace();
    isLoading = true;
    const loaded = await load(run.run, wanted).catch(messageOf);
    [isLoading, stamp, loadedAt] = [false, now, Date.now()];
    if (typeof loaded === "string" && !embedded) stamp = "";
    // What is being read stays while the server can't be reached.
    if (typeof loaded === "string" && wanted === name && listed) return;
    if (wanted !== name) most = FILES_AT_ONCE;
    name = wanted;
    rulings.update(run);
    const shown = JSON.stringify([name, loaded, mayComment(run)]);
    if (typeof loaded === "string") {
      [listed, files, drawn, views] = [undefined, [], "", new Map()];
      for (const one of [tree, list, totals]) fill(one);
      fill(above, el("p", "quiet", loaded));
      element.hidden = false;
      return;
    }
    if (shown !== drawn) {
      [listed, drawn] = [/** @type {Change} */ (loaded), shown];
      // Those of the whole change are above already.
      fill(above, name !== "diff" && firstOf(listed.findings, 8, findingView));
      element.hidden = name === "diff" && listed.files.length + run.rounds.length === 0;
      draw();
    }
    await refresh();
  };

  select.addEventListener("change", () => {
    location.hash = addressOf(here().id, "", { change: select.value === "diff" ? null : select.value });
  });
  split.addEventListener("change", () => {
    remember("split", split.checked);
    drawFiles();
  });
  filter.addEventListener("input", draw);
  element.hidden = true;
  return {
    element,
    update(run) {
      current = run;
      choices.update(run);
      if (select.value !== changeAskedFor()) select.value = changeAskedFor();
      if (isHolding) drawFiles();
      refresh();
    },
    show() {
      isPlaceDue = true;
      refresh();
    },
  };
}
