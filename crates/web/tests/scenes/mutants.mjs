// More survivors than a gate makes findings of, and a file that could not be mutated.

import assert from "node:assert/strict";

export async function play({ page, sees, uses, follows }) {
  await uses(page.locator(".glance"));
  await sees("#doubts", /No test noticed 25 deliberate breaks.*Not mutated.*add.sh/s);
  await follows("See them all");
  await sees("#mutants", /25 survived.*unmutated.*add.sh/s);
  await follows("ages.py:50");
  await sees(".line.picked + .remark", "age > 25");
  assert.equal(await page.locator(".lines .remark").count(), 25);
  assert.equal(await page.locator(".steering button, .line > button").count(), 0);
}
