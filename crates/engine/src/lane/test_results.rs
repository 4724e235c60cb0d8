//! Holds a commit's tests against the base's before anyone acts on them. A runner that left early or reported
//! failures is red, a failure is tried again before it blames or excuses, and nobody is blamed for what a new clone doesn't show.

use gatecrew_plan::Check;
use gatecrew_protocol::{CheckResult, Place, Snapshot, SortedFailures, TestsEnding};

use crate::lane::Lane;
use crate::lane::checking::{check, check_as_base, each};
use crate::lane::failures::{KnownFailures, readable};
use crate::lane::recalling::recall;
use crate::run::check_book::Results;

/// The results of `checks` at a commit that was made from `base`.
pub(crate) async fn check_against(
    lane: &Lane,
    place: &Place,
    (base, at): (&Snapshot, &Snapshot),
    checks: &[Check],
) -> Results {
    let results = compare_with_base(lane, place, (base, at), checks).await;
    let is_held_against_it = |result: &CheckResult| match result.passed {
        true => result.ending() == Some(TestsEnding::Cached),
        false => !lane.red.waived().cover(result),
    };
    if each(&results).any(|result| result.is_provisional && is_held_against_it(result)) {
        lane.run.checks().confirm(&at.tree);
        return compare_with_base(lane, place, (base, at), checks).await;
    }
    results
}

async fn compare_with_base(
    lane: &Lane,
    place: &Place,
    (base, at): (&Snapshot, &Snapshot),
    checks: &[Check],
) -> Results {
    let run = &lane.run;
    let mut results = check(run, place, at, checks).await?;
    if base.tree == at.tree || results.iter().all(|result| result.tests.is_none()) {
        return Ok(results);
    }
    // A linter's run on the base isn't worth starting for this.
    let is_telling = |(check, result): &(&Check, &CheckResult)| {
        may_run_tests(check) || !result.passed || result.ending() != Some(TestsEnding::Unseen)
    };
    let telling: Vec<Check> =
        checks.iter().zip(&results).filter(is_telling).map(|(it, _)| it.clone()).collect();
    // The machine may have changed since an earlier run found the base green.
    if results.iter().any(|result| !result.passed || !result.failures.is_empty()) {
        run.checks().require_own(&base.tree);
    }
    if !run.checks().awaits_detection() {
        let _ = check_as_base(lane, base, &telling).await;
        try_base_again(lane, base, checks, &results).await;
    }
    let on_base = run.checks().known(&base.tree);
    let before = |check: &Check| on_base.iter().find(|old| old.name == check.name);
    let settle = |results: &mut [CheckResult]| {
        for (check, result) in checks.iter().zip(results) {
            if let Some(why) = has_hidden_failures(result, before(check)) {
                (result.passed, result.excerpt) = (false, format!("{}\n{why}", result.excerpt));
                run.checks().amend(check, result);
            }
        }
    };
    settle(&mut results);

    let mut again = Vec::new();
    for (check, result) in checks.iter().zip(&results) {
        let is_old = |test: &String| {
            before(check)
                .into_iter()
                .chain(lane.red.waived().of(&check.name))
                .any(|old| old.failures.contains(test))
        };
        // A clean pass runs beside other jobs, which may have taken a port that it needs.
        let is_new = !result.failing_tests().iter().all(is_old)
            || !result.passed && run.checks().is_overturned(&at.tree, check);
        if is_new && run.checks().doubted(&at.tree, check).is_none() {
            again.push(check.clone());
        }
    }
    if !again.is_empty() {
        run.checks().doubt(&at.tree, &again);
        results = check(run, place, at, checks).await?;
        settle(&mut results);
    }

    for (check, result) in checks.iter().zip(&mut results) {
        if let Some(why) = has_left_early(result, before(check)) {
            (result.passed, result.failures) = (false, vec![CheckResult::CUT_SHORT.into()]);
            result.excerpt = format!("{}\n{why}", result.excerpt).trim_start().to_owned();
        }
        let first = run.checks().doubted(&at.tree, check);
        result.sorted = sorted(result, before(check), first.as_ref());
        run.checks().amend(check, result);
    }
    Ok(results)
}

/// The base's checks ran while an author worked, who may have had a port that they need. So they run once more before
/// they excuse a failure among `results`, unless the person has let that one be.
async fn try_base_again(lane: &Lane, base: &Snapshot, checks: &[Check], results: &[CheckResult]) {
    let (on_base, mut again) = (lane.run.checks().known(&base.tree), Vec::new());
    for (check, result) in checks.iter().zip(results) {
        let Some(old) = on_base.iter().find(|old| old.name == check.name && old.obstacles.is_empty()) else {
            continue;
        };
        let mut shared = Vec::from_iter(result.failures.iter().filter(|it| old.failures.contains(it)));
        shared.retain(|it| !lane.red.waived().of(&check.name).any(|waived| waived.failures.contains(it)));
        if !shared.is_empty() {
            let remembered = recall(lane).await.waived;
            shared.retain(|it| {
                !remembered.iter().any(|(_, of)| of.check == check.name && of.tests.contains(it))
            });
        }
        let is_silent = |it: &CheckResult| !it.passed && it.failures.is_empty();
        if !shared.is_empty() || is_silent(old) && is_silent(result) {
            again.push(check.clone());
        }
    }
    if !again.is_empty() {
        lane.run.checks().try_again(&base.tree, &again);
        let _ = check_as_base(lane, base, &again).await;
    }
}

/// Whether a check is for tests, as far as that can be told without running it.
pub(crate) fn may_run_tests(check: &Check) -> bool {
    check.junit.is_some()
        || ["test", "spec", "e2e", "unit", "integration"].iter().any(|word| check.name.contains(word))
}

/// Why a command whose runner reported failures has not passed with its exit code of 0, unless the base does the same.
fn has_hidden_failures(result: &CheckResult, before: Option<&CheckResult>) -> Option<&'static str> {
    let is_usual = |failure: &String| before.is_some_and(|old| old.passed && old.failures.contains(failure));
    (result.passed && !result.failures.iter().all(is_usual))
        .then_some("It exited with status 0, but its runner reported failures.")
}

/// Why a command that exited with 0 has not passed. What the base does too is the project's own way.
fn has_left_early(result: &CheckResult, before: Option<&CheckResult>) -> Option<String> {
    // A base that crashed on the way to its tests excuses nothing.
    let is_usual = |old: &CheckResult| {
        old.ending() == Some(TestsEnding::CutShort) && (old.passed || !old.failing_tests().is_empty())
    };
    let ran = before
        .and_then(|old| old.tests.as_ref())
        .map_or(0, |tests| tests.passed.saturating_add(tests.failed));
    let what = match result.ending().filter(|_| result.passed)? {
        _ if before.is_some_and(is_usual) => return None,
        TestsEnding::CutShort => "its tests ended before their summary".to_owned(),
        TestsEnding::Unseen if ran > 0 => format!("no test was seen to run, where the base ran {ran}"),
        _ => return None,
    };
    Some(format!(
        "It exited with status 0, but {what}. Something may end the process early, such as a call to exit."
    ))
}

/// `first` is the red result of an earlier try on the same files.
fn sorted(result: &CheckResult, before: Option<&CheckResult>, first: Option<&CheckResult>) -> SortedFailures {
    let is_shared = |failure: &String| before.is_some_and(|old| old.failures.contains(failure));
    let (mut shared, mut new): (Vec<_>, Vec<_>) = result.failures.iter().cloned().partition(is_shared);
    if result.failing_tests().is_empty() {
        (shared, new) = (readable(&shared), readable(&new));
    } else if new.is_empty() && !result.passed && before.is_some_and(|old| !old.passed) {
        let mut known = KnownFailures::default();
        known.add(before.cloned());
        new.extend(known.news(result).into_iter().map(|news| format!("{news}, which the base doesn't show")));
    }
    let has_finished = result.ending() == Some(TestsEnding::Finished);
    let tried = first.filter(|_| has_finished).map_or(&[][..], CheckResult::failing_tests);
    let flaky = tried.iter().filter(|test| !result.failures.contains(test)).cloned().collect();
    SortedFailures { new, shared, flaky, fixed: result.sorted.fixed.clone() }
}
