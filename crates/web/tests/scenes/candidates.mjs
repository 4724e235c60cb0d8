// Two candidates of which the selector takes neither, and a finding that the author then disputes.

export async function play({ page, sees, presses, follows, types }) {
  await follows("New run");
  await types("Task", "Add double.sh");
  await page.getByText("Limits, candidates").click();
  await types("Candidates", "2");
  await presses("Start the run");

  await sees("#needs .candidate", /Candidate 2.*The way of 2.*double.sh/s);
  await sees('#needs [aria-label="Candidate 1"]', /test_add.py.*edits tests/s);
  await page.getByRole("article", { name: "Candidate 2" }).getByRole("link", { name: "Compare with 1" }).click();
  await sees(".line.removed", "# 1");
  await sees(".line.added", "# 2");
  await presses("Go on with candidate 2");
  await sees(".title", "passed");
  await sees("#doubts .topic", /Disputed findings.*Too slow.*It runs once/s);
  await follows("Candidates");
  await sees(".candidate.chosen", /Candidate 2.*You chose it/s);
  await follows("Read its change");
  await sees(".line.added", "# 1");
}
