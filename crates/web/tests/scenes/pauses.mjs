// A limit, a check that stays red, a branch that is checked out, and the end.

import assert from "node:assert/strict";

export async function play({ page, sees, presses, follows, types, runs }) {
  await follows("Task");
  await page.getByLabel("Calls in all").fill("20");
  await presses("Raise the limit");

  await sees("#needs", "2 of 2 rounds");
  await sees("#checks .telling", "FAILED: the sum is wrong");
  await page.locator("#checks").getByRole("button", { name: "Log of test" }).click();
  await sees("dialog .tells .t-red", "FAILED");
  assert.doesNotMatch(await page.locator("dialog").innerText(), /\[31m|\uFFFD/);
  await presses("Close");
  await page.getByLabel("Which change to show").selectOption("diff/1");
  await sees("#changes .finding", "the sum is wrong");

  await types("A hint", "Mind the sum.");
  await page.getByLabel("Rounds").fill("3");
  await presses("Allow more rounds");
  await sees("#needs", "5 of 5 rounds");
  await types("A hint", "It is known.");
  await presses("Waive ticked");
  await sees(".title", "passed");
  await sees("#doubts", "It is known.");

  runs("echo mine >double.sh");
  await presses("Apply");
  await sees("dialog", "It went on without 1 thing");
  await presses("Apply the change");
  await sees(".notice.bad", /nothing was applied.*double.sh/s);

  runs("rm double.sh && git checkout -q gatecrew/task");
  await presses("Request changes…");
  await types("What should change?", "Once more.");
  await presses("Send to the author");
  await sees("#needs", "checked out");
  await presses("Cancel run");
  await presses("End the run");
  await sees(".title", "cancelled");
}
