// A change with all that a diff can hide. It is played on the served page, and on a copy of it.

import assert from "node:assert/strict";

const MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>";

export async function play({ page, url, sees, uses, presses, follows }) {
  const isCopy = url.startsWith("file:");
  if (!isCopy) await follows("Tidy");
  const file = async (name) => {
    await uses(page.locator(`.tree a[title="${name}"]`));
    await page.locator(`.file[aria-label="${name}"] .part :is(.lines, .note)`).first().waitFor();
    return page.getByRole("region", { name, exact: true });
  };
  const changedWords = async (name) => (await file(name)).locator(".t-changed").allTextContents();

  await sees("h1", MARKUP);
  await sees("#summary", MARKUP);
  await sees("#summary li code", "caveat");
  await sees("#doubts .topic:has(a.place)", "Edited tests");
  await page.waitForFunction(() => document.querySelector("#kept img")?.naturalWidth === 1);
  assert.equal(await page.locator('b, img:not([src^="data:"]), a[href^="javascript"]').count(), 0);

  await sees(".totals", "13 files");
  assert.equal(await page.locator(".file").first().getAttribute("aria-label"), "test_sum.py");
  await sees(".file header", "edits tests: claim met");
  assert.deepEqual(await changedWords("test_sum.py").then((words) => words.includes("assertTrue")), true);
  await sees(".file .t-keyword", "def");
  assert.equal(await page.locator('.file:has(.pill:text("generated")) .toggle[aria-expanded="false"]').count(), 4);
  await (await file("Cargo.lock")).getByRole("button", { name: "Show more: 2,397 changed lines left" }).click();
  await sees(".line", "locked 1700");

  assert.deepEqual(await changedWords("long.txt"), ["old", "new"]);
  assert.deepEqual(await changedWords("latin.txt"), ["caf", "\\xE9", "caf", "\\xE8"]);
  assert.match(await (await file("ends.txt")).innerText(), /Only its line ends differ.*CRLF/s);
  assert.match(await (await file("mode.txt")).innerText(), /now executable/);
  assert.match(await (await file("link")).innerText(), /now a symbolic link.*A symbolic link to mode.txt/s);
  const moved = await file("moved/after.txt");
  assert.match(await moved.locator("header").innerText(), /before.txt → moved.after.txt.*\+1.*−1/s);
  assert.equal(await moved.locator(".line").count(), 8);

  await page.getByLabel("Which change to show").selectOption("diff/0");
  await sees(".rulings", "rejected");
  await file("double.sh");
  await sees(".line.added + .finding", MARKUP);
  await follows("Activity");
  await sees(".node.gate", "first time");
  await sees(".node.gate", "sent back once");
  const colourOf = (role) =>
    page
      .locator(`.bar.critical[title^="${role}"]`)
      .first()
      .evaluate((bar) => getComputedStyle(bar).backgroundColor);
  assert.notEqual(await colourOf("python-coder"), await colourOf("reviewer"));
  await page.locator('.bar[tabindex="0"]').focus();
  while (!(await page.locator(".inspector").textContent()).startsWith("reviewer"))
    await page.keyboard.press("ArrowRight");
  await presses("Whole message");
  await sees("dialog pre", MARKUP);
  await page.keyboard.press("Escape");
  await follows("Review");
  if (isCopy) return assert.equal(await page.locator(".steering button, textarea, .line > button").count(), 0);

  await (await file("moved/after.txt")).getByRole("button", { name: "↑ 20 more" }).click();
  await moved.getByRole("link", { name: "80", exact: true }).last().click();
  await moved.getByLabel("Comment on line 82").click({ modifiers: ["Shift"] });
  await page.keyboard.insertText("Why these?");
  await page.reload();
  await sees(".line.picked", "line 82");
  assert.equal(await page.getByLabel("Comment on moved/after.txt:80-82").inputValue(), "Why these?");
  await page.getByLabel("Side by side").check();
  await (await file("moved/after.txt")).locator(".pair:has(.removed):has(.added)").waitFor();
  await page.keyboard.press("v");
  await sees(".totals", "1 viewed");
  await page.keyboard.press("/");
  await page.keyboard.insertText("lock");
  assert.equal(await page.locator(".file").count(), 4);
}
