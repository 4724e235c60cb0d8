// A plan's edits that go with a request for changes or are overtaken, a form that is reloaded, and an older run.

import assert from "node:assert/strict";

export async function play({ page, sees, presses, follows, types, runs }) {
  const edits = async (words) => {
    await presses("Edit the plan");
    await page.waitForFunction(() => document.activeElement.matches(".editor"));
    await page.keyboard.insertText(words);
  };
  await sees(".glance .clipped", /^Build it on port 80\?$/);
  await follows("Task");
  await edits("By hand. ");
  await presses("Request changes");
  await sees("#needs .prose", "Version 2");
  assert.equal(await page.locator("#leftovers").isVisible(), false);
  await edits("Too late. ");
  runs('"$0" answer --approve');
  await sees("#leftovers", /Your edit of a plan.*Too late\./s);
  await presses("Discard");
  await page.locator("#leftovers").waitFor({ state: "hidden" });

  await follows("New run");
  await types("Task", "Newer");
  await page.getByText("Limits, candidates").click();
  await types("Most calls", "1");
  await page.locator("[type=file]").setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  await page.reload();
  await presses("Start the run");
  await sees(".refusal", "Attach again, or remove: a.txt");
  await presses("Remove a.txt");
  await presses("Start the run");
  await sees("#needs", "Calls in all");

  await page.route("**/runs?latest=100&*", (route) =>
    route.continue({ url: route.request().url().replace("latest=100", "latest=1") }),
  );
  await follows("Runs");
  await sees(".older", "Older runs");
  await types("Filter runs", "planned");
  await sees("#over .glance", "Run 1");
}
