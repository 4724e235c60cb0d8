// A day's loop: from a new run with an attachment, by way of its plan, to a pull request.

import assert from "node:assert/strict";

export async function play({ page, hand, sees, uses, presses, follows, types, tabTo, runs }) {
  const keepsTheFocus = () => page.waitForFunction(() => document.activeElement !== document.body);
  await page.context().grantPermissions(["notifications"]);
  await page.evaluate(() => {
    window.told = [];
    window.Notification = class extends Notification {
      constructor(title, options) {
        super(title, options);
        window.told.push(title);
      }
    };
  });
  await sees("#none", "No runs yet");
  await presses("Notify me");

  await follows("New run");
  await types("Task", "Add double.sh");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), presses("Attach files")]);
  await chooser.setFiles({ name: "wish.txt", mimeType: "text/plain", buffer: Buffer.from("Twice as much.") });
  await page.getByRole("combobox", { name: "Workflow" }).selectOption("planned");
  await presses("Start the run");
  await sees(".about", "repo");

  await sees("#needs .prose h3", "The plan");
  if (hand === "keyboard") {
    await tabTo(page.getByLabel("Comment on line 1 of the plan"));
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  } else await uses(page.getByLabel("Comment on line 3 of the plan"));
  await page.keyboard.insertText("Name the file.");
  await presses("Request changes");
  await presses("What changed since version 1");
  await sees(".line.added .t-changed", "2");
  await presses("Edit the plan");
  await page.waitForFunction(() => document.activeElement.matches(".editor"));
  await page.keyboard.insertText("By hand. ");
  await presses("Approve as edited");
  await sees("#result", "By hand.");
  await presses("Go on with the workflow built");

  await sees("#now", "coder");
  await sees(".totals", "with work in hand");
  await presses("Message the author");
  await types("What should change?", "Keep it short.");
  await presses("Send to the author");
  await sees(".notice", "Sent to the author");
  await keepsTheFocus();
  await presses("Pause");
  await sees("#needs", "You paused it.");
  await keepsTheFocus();
  runs('touch "$SPY/go"');
  await presses("Resume");
  await sees("#needs", "Which port?");
  await keepsTheFocus();
  assert.deepEqual(await page.locator("#needs .primary").allTextContents(), ["Send answer"]);
  await types("Your answer", "Port 8080.");
  await presses("Send answer");
  await sees(".title", "passed");
  await page.waitForFunction(() => window.told.includes("Passed: Add double.sh"));

  await sees("#summary strong", "doubles");
  const file = page.getByRole("region", { name: "double.sh" });
  await file.scrollIntoViewIfNeeded();
  if (hand === "keyboard") {
    await tabTo(file.locator(".lines"));
    for (const key of ["ArrowDown", "c"]) await page.keyboard.press(key);
  } else await uses(file.getByLabel("Comment on line 1"));
  await page.keyboard.insertText("Say why.");
  await presses("Done");
  await presses("Review and send");
  await types("Anything else", "Thank you.");
  await presses("Send to the author");
  await sees(".file .remark:has(.pill.good)", "Say why.");
  await keepsTheFocus();
  await sees(".title", "passed");
  await page.getByLabel("Which change to show").selectOption({ label: "Since your last comments" });
  await sees(".totals", "−1");
  await file.scrollIntoViewIfNeeded();
  await sees(".line.removed", "# first");

  runs("echo news >news && git add news && git commit -qm News && git push -q origin main");
  await page.reload();
  await sees(".about", "main has 1 newer commit");
  await presses("Update from main");
  await sees(".notice", "main is being merged in.");
  await page.getByText("newer commit").waitFor({ state: "hidden" });
  await sees(".title", "passed");
  await presses("Open a pull request");
  await presses("Push and open it");
  await sees(".steering a", "Pull request #");
  await sees(".title", "passed");
  await presses("Apply");
  await presses("Apply the change");
  await sees(".notice", "Your working tree has the change.");

  await follows("Runs");
  await page.locator(".glance").nth(1).waitFor();
  await types("Filter runs", "repo planned");
  assert.equal(await page.locator(".glance").count(), 1);
}
