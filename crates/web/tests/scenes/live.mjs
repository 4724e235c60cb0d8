// An author at work on a run that had passed, while the person comments on a file that keeps changing.

import assert from "node:assert/strict";

export async function play({ page, hand, sees, uses, presses, follows, runs }) {
  await follows("Task");
  await sees("#checks", "The work has gone on since.");
  await sees("#reviews", "The work has gone on since.");
  assert.equal(await page.locator(":is(#checks, #reviews) .pill.good").count(), 0);
  await sees(".file:first-child header", /test_add.py.*edits tests: claim to confirm/s);
  await page.locator('.file[aria-label="Makefile"] .toggle[aria-expanded="false"]').waitFor();

  const file = (name) => page.getByRole("region", { name, exact: true });
  await file("hook").scrollIntoViewIfNeeded();
  await sees(".line.added", "echo sneaky #\\u{0}");
  await file("blob.bin").scrollIntoViewIfNeeded();
  await presses("Show it as text");
  await sees(".line.added", "\\u{0}\\u{0}z");

  await file("zzz.txt").scrollIntoViewIfNeeded();
  const plus = file("zzz.txt").getByLabel("Comment on line 2");
  await uses(plus);
  await page.keyboard.type("Please remove");
  if (hand === "finger") {
    const [box, bar] = await Promise.all([".comment textarea", ".pending"].map((it) => page.locator(it).boundingBox()));
    assert.ok(box.y + box.height <= bar.y && (await plus.boundingBox()).height >= 32);
  }
  runs('touch "$SPY/more"');
  await page.locator(".file.held").waitFor();
  await page.keyboard.type(" every line, never save");
  await presses("Done");
  const moved = page.getByLabel("Comment on zzz.txt:4", { exact: true });
  assert.equal(await moved.inputValue(), "Please remove every line, never save");
  assert.equal(await page.locator(".file input:checked").count(), 0);
  runs('touch "$SPY/less"');
  await sees(".comment", /outdated.*zzz.txt:4, in an earlier version/s);

  await presses("Pause");
  await sees("#needs", "You paused it.");
  await sees(".file:first-child header", "edits tests");
  assert.equal(await page.evaluate(() => document.activeElement === document.body), false);
}
