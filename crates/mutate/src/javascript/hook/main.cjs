// Starts the project's own Vitest or Jest with its own arguments, one test file at a time and without coverage.

const { createRequire } = require("node:module");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const Sequencer = require("./sequencer.cjs");

require("./switch.cjs");
const [runner, ...args] = process.argv.slice(2);
const home = dirname(createRequire(join(process.cwd(), "package.json")).resolve(`${runner}/package.json`));
process.env.GATECREW_RUNNER = home;
process.env.GATECREW_ROOT = process.cwd();
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(join(__dirname, "switch.cjs"))}`;

function jest() {
  process.env.NODE_ENV ??= "test";
  const isWorkers = (/** @type {string | undefined} */ word) => word === "-w" || word === "--maxWorkers";
  const isOurs = /^(-i|-w.*|--(runInBand|maxWorkers|(no-)?coverage|collectCoverage|bail)(=.*)?)$/;
  const theirs = args.filter((word, index) => !isOurs.test(word) && !isWorkers(args[index - 1]));
  const ours = [`--testRunner=${join(__dirname, "jest.cjs")}`, `--testSequencer=${join(__dirname, "sequencer.cjs")}`];
  return createRequire(join(home, "package.json"))("jest").run([
    ...["--runInBand", "--coverage=false", "--bail=0", "--forceExit", "--silent", ...ours],
    ...theirs,
  ]);
}

async function vitest() {
  const { parseCLI, startVitest } = await import(pathToFileURL(join(home, "dist/node.js")).href);
  const { filter, options } = parseCLI(["vitest", ...args]);
  const reporter = {
    /** @param {any} vitest */
    onInit(vitest) {
      // With these, what fails a run can't be told from inside it.
      const { dangerouslyIgnoreUnhandledErrors, onUnhandledError } = vitest.config;
      if (dangerouslyIgnoreUnhandledErrors || onUnhandledError) process.exit(1);
      vitest.config.sequence.sequencer = Sequencer;
      for (const { config } of vitest.projects) {
        if (config.typecheck?.enabled) process.exit(1);
        config.runner ??= join(__dirname, "vitest.mjs");
      }
    },
  };
  const ours = { run: true, watch: false, fileParallelism: false, bail: 0, coverage: { enabled: false } };
  await startVitest("test", filter, { ...options, ...ours, reporter: undefined, reporters: [reporter] });
  process.exit();
}

runner === "jest" ? jest() : vitest();
