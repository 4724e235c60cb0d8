// A live run in which one task has a question while another is at work.

export async function play({ page, sees, uses, presses, types, runs }) {
  await uses(page.locator("#needs .glance"));
  await sees(".title", "running");
  await sees("#needs", /Task stuck.*Which port/s);
  await types("Your answer", "Port 8080.");
  await uses(page.locator("#tasks").getByRole("link", { name: "slow" }));
  await sees(".file .line.added", "slow early");
  await presses("Send answer");
  await sees("#tasks", /merged.*stuck/s);
  runs('touch "$SPY/go"');
  await sees(".title", "passed");
  await sees(".file .line.added", "slow late");
}
