// Has Vitest or Jest run only the test files that `wanted.json` lists, in its order. With none listed, it runs all.

const { readFileSync } = require("node:fs");
const { join, relative } = require("node:path");

module.exports = class Sequencer {
  /** @param {any[]} files */
  sort(files) {
    /** @type {string[]} */
    const wanted = JSON.parse(readFileSync(join(__dirname, "wanted.json"), "utf8"));
    const pathOf = (/** @type {any} */ file) => relative(process.cwd(), file.path ?? file.moduleId ?? file[1]);
    return wanted.length ? wanted.flatMap((path) => files.filter((file) => pathOf(file) === path)) : files;
  }

  cacheResults() {}
};
