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
 * Skips the tests after one that fails, and keeps each run from adding its handlers to those of the last.
 * @param {any} environment
 * @param {any} runtime
 * @returns {() => void} What readies the next run.
 */
function takeOver(environment, runtime) {
  /** @type {unknown} */
  let failed;
  const bail = (/** @type {any} */ { name, test }) => {
    if (name === "test_done" && test.errors.length > 0) failed = test;
    if (name === "run_start" || (name === "test_retry" && test === failed)) failed = undefined;
    if (name === "test_start" && failed) test.mode = "skip";
  };
  runtime.enterTestCode?.();
  const { resetState } = runtime.requireInternalModule(circus);
  const handlers = environment.global[Symbol.for("EVENT_HANDLERS")] ?? [];
  const count = handlers.push(bail);
  // Before Jest 30, the handlers are private to this module.
  const old = join(dirname(circus), "state.js");
  if (existsSync(old)) {
    const state = runtime.requireInternalModule(old);
    state.addEventHandler(bail);
    state.addEventHandler = () => {};
  }
  environment.handleTestEvent = undefined;
  return () => {
    handlers.length = count;
    runtime.enterTestCode?.();
    environment.fakeTimers?.useRealTimers();
    environment.fakeTimersModern?.useRealTimers();
    runtime.restoreAllMocks();
    runtime.resetModules();
    resetState();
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
  begin();
  const result = await run();
  const project = [config.displayName?.name, relative(GATECREW_ROOT, config.testEnvironment)].join(" ");
  /** @type {(() => void) | undefined} */
  let ready;
  await serve({ path: relative(GATECREW_ROOT, path), project }, hasPassed(result), async () => {
    ready ??= takeOver(environment, runtime);
    ready();
    return hasPassed(await run());
  });
  return result;
};
