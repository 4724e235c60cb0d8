// Uses the page as a person would, in headless Chromium. The CLI's `page` tests prepare the runs and start this.
//
// Its stdin is JSON: `scene`, `url`, `chromium`, `tools` (the folder of the pinned tools) and `go`, a file that
// lets the scripted coder finish.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const { scene, url, chromium, tools, go } = JSON.parse(readFileSync(0, "utf8"));
const playwright = createRequire(`${tools}/`)("playwright-core");
const MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>";

const quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const browser = await playwright.chromium.launch({ executablePath: chromium, args: [...quiet, "--disable-sync"] });
const page = await browser.newPage();
page.setDefaultTimeout(90_000);
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
page.on("dialog", (dialog) => (dialog.type() === "confirm" ? dialog.accept() : problems.push(dialog.message())));
page.on("request", (request) => {
  if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`fetched ${request.url()}`);
});

const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const press = (name) => page.getByRole("button", { name, exact: true }).press("Enter");

async function readsTheEvidence() {
  await sees("h1", MARKUP);
  await page.getByLabel("Which change to show").selectOption("0");
  await sees(".line.added + .finding", MARKUP);
  await sees(".line.added", MARKUP);
  await sees(".rulings", "rejected");
  await sees("#claims", "Looked.");
  await page.locator('.bar[tabindex="0"]').focus();
  while (!(await page.locator(".inspector").textContent()).startsWith("reviewer")) {
    await page.keyboard.press("ArrowRight");
  }
  await page.getByText("Whole message").press("Enter");
  await sees(".inspector pre", MARKUP);
  assert.equal(await page.locator("img, b").count(), 0);
  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}

const scenes = {
  async approval() {
    await page.locator("#needs a").press("Enter");
    await sees("#needs pre", "Notes from architect, call 1");
    await sees(".node.asking", "Build it?");
    await page.getByLabel("Your comment").fill("--reject, in more detail");
    await press("Send comment");
    await sees("#needs pre", "Notes from architect, call 2");
    await press("Approve");
    await sees("#now", "coder");
    await sees(".node.running", "coder");
    writeFileSync(go, "");
    await sees(".title", "passed");
    await readsTheEvidence();
    assert.deepEqual(await page.context().cookies(), []);
  },
  async file() {
    await readsTheEvidence();
    assert.equal(await page.locator("fieldset, textarea").count(), 0);
  },
  async steering() {
    await page.locator("#needs a").click();
    await page.getByLabel("Calls in all").fill("9");
    await press("Resume");
    await page.getByRole("checkbox", { name: "test" }).check();
    await page.getByRole("textbox").first().fill("It was red before.");
    await press("Waive ticked");
    await sees(".title", "passed");
    await sees(".node.waived", "check: all");
    await sees("#waived", "It was red before.");
    await page.getByText("Ask for changes", { exact: true }).click();
    await page.getByLabel("What should change").fill("Take your time.");
    await press("Revise");
    await sees("#now", "coder");
    await press("Cancel run");
    await sees(".title", "cancelled");
  },
};

try {
  await page.goto(url);
  await scenes[scene]();
  assert.deepEqual(problems, []);
} catch (error) {
  console.error(problems, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
