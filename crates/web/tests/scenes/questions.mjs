// Questions that follow one another, one that is settled elsewhere, and an address that is out of date.

import assert from "node:assert/strict";

export async function play({ page, url, sees, presses, follows, types, runs }) {
  await follows("Task");
  await sees("#needs", "First?");
  const approve = page.getByRole("button", { name: "Approve" });
  await approve.hover({ trial: true });
  await page.locator('#needs [role="group"]:not([aria-disabled])').waitFor();
  // A second click, the moment that the next question's button is there.
  await page.evaluate(() => {
    const needs = document.querySelector("#needs");
    const observer = new MutationObserver(() => {
      if (!needs.textContent.includes("Second?")) return;
      observer.disconnect();
      needs.querySelector(".primary").click();
    });
    observer.observe(needs, { childList: true });
  });
  await approve.click();
  await sees("#needs", "Second?");
  await page.locator('#needs [role="group"]:not([aria-disabled])').waitFor();
  await approve.dispatchEvent("click", { detail: 2 });
  await follows("Activity");
  await sees(".node", "only if coder has run");
  await follows("Review");
  assert.match(runs('"$0" show --json || true'), /"reason": ?"Second\?"/);

  await approve.click();
  await sees("#needs", "Third?");
  await types("Your comment", "A draft.");
  await page.reload();
  assert.equal(await page.getByLabel("Your comment").inputValue(), "A draft.");
  await page.route("**/run?*", (route) => route.fulfill({ json: null }));
  runs('"$0" answer --approve || true');
  await presses("Request changes");
  await page.unroute("**/run?*");
  await sees("#needs", "Fourth?");
  await sees(".notice.bad", /no longer open.*A draft\./s);

  await presses("Reject");
  await types("Your reason", "No.");
  await presses("Reject the run");
  await sees("#outcome", "No.");

  await page.goto(url.replace(/token=./, "token=x"));
  await sees("main p", "Open the whole address that it printed last.");
}
