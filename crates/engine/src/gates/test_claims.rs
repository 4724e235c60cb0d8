//! The claims that follow from each test's result: that tests which no longer run, and new ones that never did, are
//! meant to be so, and that none was skipped for want of a withheld variable.

use gatecrew_plan::Check;
use gatecrew_protocol::{
    CheckResult, Compare, Compared, Job, Obstacle, TestChanges, TestLists, TestsEnding, first_of,
};

use crate::lane::Lane;
use crate::lane::evidence::{SomeTests, Unseen};
use crate::lane::test_results::may_run_tests;
use crate::run::ledger::About;
use crate::words::bullets;

/// How many tests one claim names.
const NAMED: usize = 40;

/// Brings those claims up to date with `results`, and adds to them the tests that have been fixed.
pub(super) async fn claim_unseen_tests(lane: &mut Lane, checks: &[Check], results: &mut [CheckResult]) {
    // A new failure explains any number of tests that didn't run, and goes back to the author anyway.
    let is_settled = |lane: &Lane, result: &CheckResult| {
        result.sorted.new.is_empty() || lane.red.waived().resemble(result)
    };
    let compared = compare(lane).await;
    for (check, result) in checks.iter().zip(results.iter_mut()) {
        let changes = compared.checks.iter().find(|changes| changes.check == check.name);
        let TestChanges { lost, lost_names, fixed, .. } = changes.cloned().unwrap_or_default();
        result.sorted.fixed = fixed;
        lane.run.checks().amend(check, result);
        let lost = if is_settled(lane, result) { (lost_names, lost) } else { Default::default() };
        claim_lost(lane, &check.name, lost);
        claim_skipped(lane, result);
    }
    let are_settled = results.iter().all(|result| is_settled(lane, result));
    let idle = compared.never_ran.iter().filter(|_| are_settled);
    let names: Vec<String> = idle.map(|test| format!("{} in {}", test.name, test.file)).collect();
    let count = names.len() as u64;
    claim(lane, Unseen::NeverRan, (names, count), |count| {
        format!(
            "The change adds tests that no check ran ({count} in all). They are meant not to run, and the change is \
             tested without them."
        )
    });
}

fn claim_lost(lane: &mut Lane, check: &str, tests: SomeTests) {
    claim(lane, Unseen::Lost(check.to_owned()), tests, |count| {
        format!(
            "Tests that ran on the base were not seen to run in check {check} ({count} in all). The task calls \
             for that, and nothing that still holds has lost its test."
        )
    });
}

/// `say` words the claim for some number of tests.
fn claim(lane: &mut Lane, kind: Unseen, tests: SomeTests, say: impl Fn(u64) -> String) {
    let (names, count) = lane.evidence.beyond_merged(&kind, tests);
    let text = match names.is_empty() {
        true => format!("{} The runner doesn't name them.", say(count)),
        false => format!("{} They are: {}.", say(count), first_of(&names, count, NAMED)),
    };
    let claim =
        (count > 0).then(|| lane.run.ledger().claim(About::Unseen(names.clone(), text.clone()), text));
    lane.evidence.claim_unseen(kind, claim.map(|claim| (claim, (names, count))));
}

/// The base skips such a test too, so no comparison shows it.
fn claim_skipped(lane: &mut Lane, CheckResult { name, skipped_without, .. }: &CheckResult) {
    let list = bullets(skipped_without.iter().map(|Obstacle { cause, cure }| format!("{cause}; {cure}")));
    let text = format!(
        "Check {name} skipped tests. None that bears on this change was skipped for want of a variable below. Only \
         the user can pass one, so if such a test was skipped, the answer is cannot_tell.\n{list}"
    );
    let applies = !skipped_without.is_empty() && lane.work.has_changed();
    let claim = applies.then(|| lane.run.ledger().claim(About::Unseen(Vec::new(), text.clone()), text));
    lane.evidence
        .claim_unseen(Unseen::Skipped(name.clone()), claim.map(|claim| (claim, SomeTests::default())));
}

/// The head's tests beside the base's, for every check that has run on the head.
pub(crate) async fn compare(lane: &Lane) -> Compared {
    let (base, at) = (lane.base().clone(), lane.head().clone());
    let (all, before, now) = {
        let book = lane.run.checks();
        (book.all(), book.known(&base.tree), book.known(&at.tree))
    };
    let list = |result: &CheckResult| result.tests.as_ref()?.list.clone();
    let lists = now.iter().map(|result| TestLists {
        check: result.name.clone(),
        before: before.iter().find(|old| old.name == result.name).and_then(list),
        now: list(result),
        is_green: result.passed,
    });
    let checks: Vec<TestLists> =
        lists.filter(|lists| lists.before.is_some() || lists.now.is_some()).collect();
    if checks.is_empty() || base.tree == at.tree {
        return Compared::default();
    }
    let has_spoken = |check: &Check| {
        let ending = now.iter().find(|result| result.name == check.name).map(CheckResult::ending);
        ending.is_some_and(|ending| ending == Some(TestsEnding::Finished) || !may_run_tests(check))
    };
    let request = Compare { base, at, checks, are_all: all.iter().all(has_spoken) };
    let change = (request.base.tree.clone(), request.at.tree.clone());
    let is_the_same = |asked: &Compare| (&asked.checks, asked.are_all) == (&request.checks, request.are_all);
    if let Some((_, known)) =
        lane.run.inspections().comparisons.get(&change).filter(|(asked, _)| is_the_same(asked))
    {
        return known.clone();
    }
    let compared = lane.run.perform(&lane.place(Job::Compare), request.clone()).await;
    lane.run.inspections().comparisons.insert(change, (request, compared.clone()));
    compared
}
