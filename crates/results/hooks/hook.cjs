// Has Jest, Vitest and Mocha report each result, and notices a file of `node --test` that leaves early.
"use strict";

const { appendFileSync, realpathSync } = require("fs");
const path = require("path");

/** Makes this run's file, and keeps the hook from the tests' own subprocesses. */
function begin(ending, text) {
  const name = `${process.pid}-${process.hrtime().join("-")}.${ending}`;
  const file = path.join(__dirname, "..", "reports", name);
  appendFileSync(file, text);
  const others = (process.env.NODE_OPTIONS || "").replace(/--require "[^"]*gatecrew-results[^"]*" ?/, "");
  if (others) process.env.NODE_OPTIONS = others;
  else delete process.env.NODE_OPTIONS;
  return file;
}

function lines(runner) {
  const { stringify } = JSON;
  const file = begin("lines", `${stringify(runner)}\n`);
  return (value) => {
    try {
      appendFileSync(file, `${stringify(value)}\n`);
    } catch (_) {
      // A test has taken the folder away, or replaced the file system.
    }
  };
}

function addOptions(options) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

function watchMocha(folder) {
  const { prototype } = require(path.join(folder, "lib", "runner.js"));
  const { emit } = prototype;
  let first;
  let write;
  prototype.emit = function (event, test) {
    if (event === "start" && !first) [first, write] = [this, lines("mocha")];
    if (this === first && event === "end") write("end");
    if (this === first && (event === "pass" || event === "fail")) {
      const file = test.file || (test.parent && test.parent.file);
      write([event === "pass" ? "passed" : "failed", [file || [], test.titlePath()].flat().join(" > ")]);
    }
    if (this === first && event === "fail" && (test.type === "hook" || (test.parent && test.parent.bail()))) {
      write("stopped");
    }
    return emit.apply(this, arguments);
  };
}

function watch() {
  const has = (pattern) => process.argv.slice(2).some((argument) => pattern.test(argument));
  if (process.env.NODE_TEST_CONTEXT) {
    if (process.execArgv.includes("--test-force-exit")) return;
    const write = lines("node");
    // process.exit() skips this event.
    process.once("beforeExit", () => write("end"));
    return;
  }
  const script = realpathSync(process.argv[1]);
  const mocha = /^(.*\/mocha)\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/.exec(script);
  if (mocha) return watchMocha(mocha[1]);
  if (has(/^(--(json|output-?file|help|version|list-?tests|show-?config|clear-?cache|init)\b|-[hv]$)/i)) return;
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(script)) {
    addOptions(["--json", `--outputFile=${begin("json", "")}`]);
  } else if (/\/vitest\/vitest\.mjs$/.test(script) && !has(/^(bench|list|init|typecheck)$/)) {
    const usual = has(/^--reporter/) ? [] : ["--reporter=default"];
    addOptions([...usual, "--reporter=json", `--outputFile.json=${begin("json", "")}`]);
  }
}

try {
  if (require("worker_threads").isMainThread) watch();
} catch (_) {
  // It is no script, or no runner that this file knows.
}
