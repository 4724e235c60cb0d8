// Loaded by every Node process of the tests. Each mutant is a fork in the code, which asks here whether it is chosen.
// A process that runs a test file then runs it again for each request. Requests and replies are lines of JSON on two FIFOs.

const { appendFileSync, openSync, readSync, writeSync } = require("node:fs");
const { join } = require("node:path");

/** @typedef {{ run: { fork: number, cpu: number } } | { compile: { path: string, text: string } } | "leave"} Request */
/** @typedef {{ at: typeof at, begin: typeof begin, serve: typeof serve, ask: typeof ask }} Switch */

// Tests replace these, and may leave them so.
const { setImmediate } = require("node:timers");
const { cpuUsage } = process;
const { parse, stringify } = JSON;

/** The processor time is looked at once in so many forks. */
const STRIDE = 4096;

/** @type {Set<number> | undefined} The forks that this run of a test file has reached. */
let hits;
/** @type {Set<number>} */
const outside = new Set();
/** @type {{ requests: number, replies: number } | undefined} */
let ends;
let [chosen, passes, began, allowed, isLate] = [0, 0, 0, Infinity, false];

function seconds() {
  const { user, system } = cpuUsage();
  return (user + system) / 1e6;
}

/** @param {number} fork */
function at(fork) {
  if (!hits) {
    if (!outside.has(fork)) appendFileSync(join(__dirname, "outside"), `${fork}\n`);
    outside.add(fork);
    return false;
  }
  hits.add(fork);
  isLate ||= ++passes % STRIDE === 0 && seconds() - began > allowed;
  if (isLate) throw new Error("This run has used up its time.");
  return fork === chosen;
}

function begin(fork = 0, cpu = Infinity) {
  [hits, chosen, began, allowed, isLate] = [new Set(), fork, seconds(), cpu, false];
}

/**
 * Sends a reply, and waits for the next request.
 * @param {object} reply
 * @returns {Request}
 */
function ask(reply) {
  ends ??= { requests: openSync(join(__dirname, "requests"), "r"), replies: openSync(join(__dirname, "replies"), "w") };
  const line = Buffer.from(`gatecrew ${stringify(reply)}\n`);
  for (let done = 0; done < line.length; ) done += writeSync(ends.replies, line, done);
  const chunks = [];
  do {
    const chunk = Buffer.allocUnsafe(4000);
    const length = readSync(ends.requests, chunk);
    if (length === 0) return "leave";
    chunks.push(chunk.subarray(0, length));
  } while (chunks.at(-1)?.at(-1) !== 10);
  return parse(Buffer.concat(chunks).toString());
}

/**
 * Tells how the run since `begin` went, and runs the file again until it is told to leave.
 * @param {{ path: string, project: string }} file
 * @param {boolean} passed
 * @param {() => Promise<boolean>} runAgain
 */
async function serve(file, passed, runAgain) {
  for (;;) {
    const ending = isLate ? "timeout" : passed ? "passed" : "failed";
    const reached = chosen ? [chosen].filter((fork) => hits?.has(fork)) : [...(hits ?? [])];
    const request = ask({ file, ending, hits: reached, cpu: seconds() - began });
    if (request === "leave" || !("run" in request)) break;
    begin(request.run.fork, request.run.cpu);
    let hasStrayError = false;
    const stray = () => {
      hasStrayError = true;
    };
    process.on("unhandledRejection", stray).on("uncaughtException", stray);
    passed = await runAgain().catch(() => false);
    await new Promise((resolve) => setImmediate(resolve));
    process.off("unhandledRejection", stray).off("uncaughtException", stray);
    passed &&= !hasStrayError;
  }
  hits = undefined;
}

// Jest gives each test file a copy of `process`, which shares its functions.
Object.assign(process, { __gatecrew: { at, begin, serve, ask } });
module.exports = { at, begin, serve, ask };
