// Uses the page as a person would, in headless Chromium. The CLI's `page` tests prepare the runs and start this.
//
// Its stdin is JSON: `scene`, a module of `scenes/`; `hand`, which is `mouse`, `keyboard` or `finger`; `url`;
// `chromium`; `tools`, the folder of the pinned tools; and `gatecrew`, the binary.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { launch } from "./chromium.mjs";

const { scene, hand, url, chromium, tools, gatecrew } = JSON.parse(readFileSync(0, "utf8"));
const PHONE = { viewport: { width: 360, height: 720 }, hasTouch: true, isMobile: true };
const MOST_TABS = 200;

const browser = await launch(tools, chromium);
const page = await browser.newPage(hand === "finger" ? PHONE : {});
page.setDefaultTimeout(Number(process.env.GATECREW_TEST_PATIENCE ?? 90) * 1000);
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
page.on("dialog", (dialog) => problems.push(dialog.message()));
page.on("request", (request) => {
  if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`fetched ${request.url()}`);
});

/** Gets there with the Tab key alone. */
async function tabTo(control) {
  await control.waitFor();
  for (let presses = 0; presses < MOST_TABS; presses++) {
    const key = await control.evaluate((element) => {
      const from = document.activeElement;
      if (element === from) return null;
      return element.compareDocumentPosition(from) & Node.DOCUMENT_POSITION_FOLLOWING ? "Shift+Tab" : "Tab";
    });
    if (!key) return;
    await page.keyboard.press(key);
  }
  assert.fail(`the Tab key doesn't reach ${control}`);
}

const person = {
  page,
  hand,
  url,
  sees: (selector, hasText) => page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor(),
  /** Clicks it, taps it, or tabs to it and presses Enter. */
  async uses(control) {
    if (hand === "mouse") return control.click();
    if (hand === "finger") {
      await control.waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
      return control.tap();
    }
    await control.and(page.locator(':not([aria-disabled="true"] *)')).waitFor();
    await tabTo(control);
    await page.keyboard.press("Enter");
  },
  presses: (name) => person.uses(page.getByRole("button", { name, exact: true })),
  follows: (name) => person.uses(page.getByRole("link", { name }).first()),
  async types(label, text) {
    const box = page.getByLabel(label).filter({ visible: true }).last();
    await (hand === "keyboard" ? tabTo(box) : person.uses(box));
    await page.keyboard.insertText(text);
  },
  tabTo,
  /** What they do in a terminal meanwhile. `$0` is gatecrew. */
  runs: (script) => execFileSync("sh", ["-c", script, gatecrew], { encoding: "utf8", stdio: "pipe" }),
};

try {
  const { play } = await import(`./scenes/${scene}.mjs`);
  await page.goto(url);
  await play(person);
  assert.deepEqual(problems, []);
  assert.deepEqual(await page.context().cookies(), []);
} catch (error) {
  console.error(problems, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
