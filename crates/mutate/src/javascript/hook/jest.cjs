// Jest's runner of test files. After each file's own run, it runs the file again in its environment with fresh modules.

const { existsSync, readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname, join, relative } = require("node:path");
const { ask, begin, serve } = require("./switch.cjs");

const { GATECREW_RUNNER = "", GATECREW_ROOT = "", GATECREW_MODE } = process.env;
/** Finds a package from the one that depends on it, since not every package manager puts it at the top. */
const find = (/** @type {string[]} */ ...names) =>
  names.reduce((from, name) => createRequire(from).resolve(name), join(GATECREW_RUNNER, "package.json"));
const circus = find("jest-cli", "jest-config", "jest-circus");
const exported = require(find("jest-cli", "jest-config", "jest-circus/runner"));
const runFile = exported.default ?? exported;

const hasPassed = (/** @type {any} */ result) => result.numFailingTests === 0 && !result.testExecError;

/**
 * Call it before the file's first run. From then on, the tests after one that fails are skipped.
 * @param {any} environment
 * @param {any} runtime
 * @returns {() => void} What readies the next run.
 */
function takeOver(environment, runtime) {
  const usual = environment.handleTestEvent?.bind(environment);
  /** @type {unknown} */
  let failed;
  let state = {};
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {object} */ current) => {
    const { name, test } = event;
    state = current;
    if (name === "test_done" && test.errors.length > 0) failed = test;
    if (name === "run_start" || (name === "test_retry" && test === failed)) failed = undefined;
    if (name === "test_start" && failed) test.mode = "skip";
    return usual?.(event, current);
  };
  /** @type {number | undefined} */
  let count;
  return () => {
    runtime.enterTestCode?.();
    // Each run would add its handlers to those of the last. Before Jest 30, they are private to `state.js`.
    environment.handleTestEvent = undefined;
    const [handlers, old] = [environment.global[Symbol.for("EVENT_HANDLERS")] ?? [], join(dirname(circus), "state.js")];
    count ??= handlers.length;
    handlers.length = count;
    if (existsSync(old)) runtime.requireInternalModule(old).addEventHandler = () => {};

    environment.fakeTimers?.useRealTimers();
    environment.fakeTimersModern?.useRealTimers();
    runtime.restoreAllMocks();
    runtime.resetModules();
    // In Jest 30 this is another copy of the module than the one that runs the tests, with a state of its own.
    const { getState, resetState } = runtime.requireInternalModule(circus);
    resetState();
    Object.assign(state, getState());
  };
}

/**
 * Says of each text whether the project's transformer finds a type error in it, as ts-jest may.
 * @param {any} config
 */
async function compile(config) {
  const { createScriptTransformer } = require(find("jest-cli", "@jest/core", "@jest/transform"));
  const transformer = await createScriptTransformer(config);
  let [last, count] = ["", 0];
  // The comment keeps Jest's cache from answering, so that the transformer always knows the current text.
  const transform = (/** @type {string} */ path, text = readFileSync(path, "utf8")) =>
    transformer.transformSource(path, `${text}\n// ${process.pid} ${count++}\n`, { instrument: false });
  for (let ending = "passed"; ; ) {
    const request = ask({ ending });
    if (request === "leave" || !("compile" in request)) process.exit();
    const { path, text } = request.compile;
    // These throw, and so end the conversation, if the file doesn't compile without a mutant.
    for (const other of path === last ? [] : [last, path].filter(Boolean)) transform(other);
    [last, ending] = [path, "passed"];
    try {
      transform(path, text);
    } catch (error) {
      if (!/\bTS\d{4,5}\b/.test(String(error))) throw error;
      ending = "failed";
    }
  }
}

/** @type {(...args: [object, any, object, object, string]) => Promise<unknown>} */
module.exports = async (globalConfig, config, environment, runtime, path) => {
  if (GATECREW_MODE === "compile") return compile(config);
  const run = () => runFile(globalConfig, config, environment, runtime, path);
  const ready = takeOver(environment, runtime);
  begin();
  const result = await run();
  const project = [config.displayName?.name, relative(GATECREW_ROOT, config.testEnvironment)].join(" ");
  await serve({ path: relative(GATECREW_ROOT, path), project }, hasPassed(result), async () => {
    ready();
    return hasPassed(await run());
  });
  return result;
};
