// A waived critical finding, a branch that the person has committed on, and a dialog that the run overtakes.

import assert from "node:assert/strict";

export async function play({ page, sees, presses, follows, runs }) {
  await follows("Task");
  await sees("#needs .tick", /f1.*S5 Deletes the data double.sh:1/s);
  const box = page.locator('#needs input[value="f1"]');
  assert.equal(await box.isChecked(), false);
  for (const one of await page.locator("#needs .tick input").all()) await one.check();
  await presses("Waive ticked");
  await sees("#doubts .topic", /Waived.*S5.*Deletes the data.*All of it.*double.sh:1/s);
  await sees(".title", "passed");
  await sees(".about", "Run 1");

  await presses("Apply");
  await sees("dialog", /S5 Deletes the data double.sh:1/);
  runs("git switch -q gatecrew/task && echo mine >mine && git add mine && git commit -qm Mine && git switch -q main");
  await sees(".notice.bad", "The run changed while you were deciding");
  await sees("#moved", 'has 1 commit that this run has not judged: "Mine"');
  await sees(".title", "branch has moved");
  await sees("#checks", "The work has gone on since.");
  assert.equal(await page.getByRole("button", { name: /^(Apply|Open a pull)/ }).count(), 0);
  await follows("Read what is new");
  await sees(".line.added", "mine");
  await follows("Runs");
  await sees(".glance", /branch has moved.*Run 1/s);

  await follows("Task");
  await presses("Resume, and judge it");
  await presses("Apply");
  await page.locator("#moved").waitFor({ state: "hidden" });
}
