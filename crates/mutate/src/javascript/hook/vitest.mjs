// Vitest's runner of test files. After each file's own run, it collects and runs the file again with fresh modules.

import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";

/** @type {import("./switch.cjs").Switch} */
const { begin, serve } = Reflect.get(process, "__gatecrew");
const { GATECREW_RUNNER = "", GATECREW_ROOT = "" } = process.env;
const load = (/** @type {string} */ name) => import(pathToFileURL(join(GATECREW_RUNNER, "dist", name)).href);
const [{ vi, TestRunner }, { startTests }] = await Promise.all([load("index.js"), load("browser.js")]);
/** @type {any} */
const Usual = TestRunner ?? (await load("runners.js")).VitestTestRunner;

/** @type {(task: any) => boolean} */
const hasFailed = (task) => task.result?.state === "fail" || (task.tasks ?? []).some(hasFailed);

/**
 * Packages are loaded only once, so the hooks that they add as they load, as Testing Library does, are noted.
 * @returns {(() => void)[]} What adds each of them again.
 */
function noteHooks() {
  /** @type {(() => void)[]} */
  const noted = [];
  for (const name of ["beforeAll", "beforeEach", "afterEach", "afterAll"]) {
    const add = Reflect.get(globalThis, name);
    if (!add) continue;
    Reflect.set(globalThis, name, (/** @type {unknown[]} */ ...args) => {
      const [, , caller, loader] = new Error().stack?.split("\n") ?? [];
      if (caller?.includes("node_modules") && loader?.includes("node:internal")) noted.push(() => add(...args));
      return add(...args);
    });
  }
  return noted;
}

const hooks = noteHooks();

export default class Runner extends Usual {
  onBeforeCollect() {
    begin();
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files) {
    await super.onAfterRunFiles(files);
    // A run of nothing sends the reporters the results that are still waiting, which the next run would swallow.
    await startTests([], Object.assign(this.quiet(), { onTaskUpdate: this.onTaskUpdate }));
    const [{ filepath, projectName }] = files;
    const file = { path: relative(GATECREW_ROOT, filepath), project: projectName ?? "" };
    await serve(file, !files.some(hasFailed), () => this.runAgain(filepath));
  }

  /** Vitest has wrapped this runner's methods to tell its reporters, who are not to hear of mutants. */
  quiet() {
    const quiet = Object.create(this);
    for (const name of [...Object.keys(this), "onBeforeCollect", "onAfterRunFiles"]) {
      if (name.startsWith("on")) quiet[name] = Usual.prototype[name];
    }
    return quiet;
  }

  /** @param {string} path */
  async runAgain(path) {
    for (const undo of ["useRealTimers", "restoreAllMocks", "clearAllMocks", "unstubAllGlobals", "unstubAllEnvs"]) {
      vi[undo]();
    }
    vi.resetConfig();
    (this.moduleRunner ?? this.__vitest_executor).mocker?.reset?.();
    vi.resetModules();

    const quiet = this.quiet();
    const missing = [...hooks];
    quiet.importFile = (/** @type {unknown[]} */ ...args) => {
      for (const add of missing.splice(0)) add();
      return this.importFile(...args);
    };
    quiet.onAfterRunTask = (/** @type {any} */ test) => {
      quiet.cancelRun ||= hasFailed(test);
      return Usual.prototype.onAfterRunTask.call(quiet, test);
    };
    return !(await startTests([path], quiet)).some(hasFailed);
  }
}
