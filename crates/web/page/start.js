// The form that starts a run.

import { addressOf } from "./address.js";
import { actionRow, discard, draft, drafted, submits } from "./controls.js";
import { button, card, el, field, fill, keepFocusNear } from "./dom.js";
import { ask, messageOf, post } from "./source.js";
import { recall, remember } from "./store.js";

const MOST_BYTES = 100 << 20;

/** @param {File} file @returns {Promise<{name: string, base64: string}>} */
const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ name: file.name, base64: String(reader.result).replace(/^data:(.*;base64,)?/, "") });
    reader.onerror = () => reject(new Error(`${file.name} can't be read. A folder can't be attached.`));
    reader.readAsDataURL(file);
  });

/** @param {string} lines */
function inputsOf(lines) {
  const pairs = lines.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    pairs.map((line) => {
      const [, name, value] = /^\s*([^=\s]+)\s*=(.*)$/.exec(line) ?? [];
      if (!name) throw new Error(`Write each input as NAME=VALUE. This isn't: ${line}`);
      return [name, value?.trim()];
    }),
  );
}

/** Files can be picked, dropped or pasted. @param {HTMLElement} form */
function attachments(form) {
  /** @type {File[]} */
  let files = [];
  /** The names of those that were attached before a reload. A page can't keep the files. @type {string[]} */
  let lost = recall("attached", []);
  const [picker, chips] = [el("input", { type: "file", multiple: "", hidden: "" }), el("span", "facts")];
  /** @param {File[]} now */
  const set = (now, stillLost = lost) => {
    const names = now.map((file) => file.name);
    [files, lost] = [now, stillLost.filter((name) => !names.includes(name))];
    remember("attached", [...names, ...lost]);
    /** @param {string} name @param {string} note @param {() => void} drop */
    const chip = (name, note, drop) => {
      const remove = () => {
        drop();
        keepFocusNear(chips);
      };
      return Object.assign(button(`${name}${note} ✕`, remove, "small"), { ariaLabel: `Remove ${name}` });
    };
    fill(
      chips,
      files.map((file) => chip(file.name, "", () => set(files.filter((other) => other !== file)))),
      lost.map((name) =>
        chip(name, ": attach it again", () =>
          set(
            files,
            lost.filter((other) => other !== name),
          ),
        ),
      ),
      files.length + lost.length === 0 && el("span", "quiet", "or drop or paste them here"),
    );
  };
  /** @param {Event} event @param {FileList | null | undefined} more */
  const add = (event, more) => {
    if (!more?.length) return;
    event.preventDefault();
    set([...files, ...more]);
  };
  picker.addEventListener("change", (event) => {
    add(event, picker.files);
    picker.value = "";
  });
  form.addEventListener(
    "paste",
    (event) => event.clipboardData?.getData("text") || add(event, event.clipboardData?.files),
  );
  form.addEventListener("drop", (event) => add(event, event.dataTransfer?.files));
  form.addEventListener("dragover", (event) => event.preventDefault());
  set([]);
  return {
    element: el(
      "div",
      "buttons",
      picker,
      button("Attach files", () => picker.click()),
      chips,
    ),
    files: () => files,
    lost: () => lost,
    clear: () => set([], []),
  };
}

/** @param {Project[]} projects */
export function startPage(projects) {
  document.title = "New run – gatecrew";
  const form = card("start");
  const element = el("div", "list", el("div", "top", el("h1", {}, "New run")), form);
  if (!projects.length) {
    fill(form, "No repository is known yet. Run ", el("code", {}, "gatecrew serve"), " in one.");
    return element;
  }
  const project = el(
    "select",
    {},
    projects.map(({ name, root }) => el("option", { value: root }, `${name} (${root})`)),
  );
  const [workflow, about, refusal] = [el("select"), el("p", "quiet"), el("p", { class: "refusal", role: "alert" })];
  const refuse = (/** @type {unknown} */ error) => fill(refusal, messageOf(error));
  const describe = () => fill(about, workflow.selectedOptions[0]?.title);
  const listWorkflows = async () => {
    const all = /** @type {[string, string][]} */ (await ask("/workflows", { project: project.value }));
    fill(
      workflow,
      all.map(([name, title]) => el("option", { title }, name)),
    );
    workflow.value = all.some(([name]) => name === recall("workflow", "")) ? recall("workflow", "") : "build";
    describe();
  };
  const last = projects.find(({ root }) => root === recall("project", ""));
  if (last) project.value = last.root;
  project.addEventListener("change", () => {
    remember("project", project.value);
    listWorkflows().catch(refuse);
  });
  workflow.addEventListener("change", () => {
    remember("workflow", workflow.value);
    describe();
  });

  const task = draft("task", "What should the agents do? They see this and the repository.");
  task.classList.add("task");
  task.ariaLabel = "Task";
  const inputs = draft("inputs", "NAME=VALUE, one on each line");
  const base = drafted(el("input", { type: "text", placeholder: "HEAD, with your uncommitted changes" }), "base");
  /** @param {string} name @param {string} step */
  const limit = (name, step) => drafted(el("input", { type: "number", min: step, step }), name);
  const [calls, usd, candidates] = [limit("calls", "1"), limit("usd", "0.01"), limit("candidates", "1")];
  const [options, attached] = [[calls, usd, candidates, base, inputs], attachments(form)];
  const given = (/** @type {HTMLInputElement} */ box) => (box.value ? box.valueAsNumber : null);
  const begin = async () => {
    if (![calls, usd, candidates].every((box) => box.reportValidity())) return;
    if (attached.lost().length)
      throw new Error(`A browser can't keep attached files. Attach again, or remove: ${attached.lost().join(", ")}`);
    if (attached.files().reduce((sum, file) => sum + file.size, 0) > MOST_BYTES)
      throw new Error("A run takes at most 100 MiB of attachments.");
    const start = {
      task: task.value,
      workflow: workflow.value,
      set: inputsOf(inputs.value),
      base: base.value.trim() || null,
      candidates: given(candidates),
      max_calls: given(calls),
      max_usd: given(usd),
    };
    fill(refusal);
    const { run } = await post(
      "/start",
      { project: project.value },
      { start, files: await Promise.all(attached.files().map(encoded)) },
    );
    for (const box of [task, ...options]) discard(box);
    attached.clear();
    // This is the address of a new run from now on, so going back doesn't offer to start it again.
    location.replace(addressOf(run));
    return run;
  };
  const more = el(
    "details",
    {},
    el("summary", {}, "Limits, candidates, base and inputs"),
    el(
      "div",
      "fields",
      field("Most calls", calls),
      field("Most dollars", usd),
      field("Candidates", candidates),
      field("Start from", base),
    ),
    field("Workflow inputs", inputs),
  );
  more.open = options.some((box) => box.value);
  const row = actionRow(
    (busy) =>
      submits(
        form,
        button(
          "Start the run",
          busy(() => begin().catch(refuse)),
          "primary",
        ),
      ),
    listWorkflows().catch(refuse),
  );
  fill(
    form,
    task,
    attached.element,
    el("div", "fields", field("Repository", project), field("Workflow", workflow)),
    about,
    more,
    refusal,
    row,
  );
  return element;
}
