//! A check must be able to fail. Changed code that can be made unusable without a test failing has not been tested.

use gatecrew_plan::is_code;
use gatecrew_protocol::{CheckResult, Claim, Job, Spoil, Spoiled, Target, Unspoiled};
use gatecrew_report::headline;

use crate::lane::Lane;
use crate::lane::checking::QUICK;
use crate::lane::test_results::may_run_tests;
use crate::run::Flow;
use crate::run::executor::Background;
use crate::run::ledger::About;

/// A guess at how many changes there are to each one with untested files, which costs another call unless it is waited for.
const CHANGES_PER_CLAIM: u64 = 10;
/// Checks that take fewer milliseconds are waited for, however short the calls are.
const INSTANT: u64 = 2_000;

/// What the checks have said of the head. Empty if the work has broken one, since then nothing more can be seen.
fn unspoiled(lane: &Lane) -> Vec<Unspoiled> {
    let known = lane.run.checks().known(&lane.head().tree);
    let is_settled =
        |it: &CheckResult| it.passed || it.sorted.new.is_empty() || lane.red.waived().resemble(it);
    let unspoiled = |result: CheckResult| {
        let check = lane.run.checks().named(std::slice::from_ref(&result.name)).pop();
        let passed_tests = result.tests.as_ref().map_or(0, |tests| tests.passed);
        let runs_tests = passed_tests > 0 || check.is_some_and(|it| it.runs_tests() || may_run_tests(&it));
        let CheckResult { name: check, passed: is_green, failures, millis, .. } = result;
        Unspoiled { check, runs_tests, is_green, failures, passed_tests, millis }
    };
    if known.iter().all(is_settled) { known.into_iter().map(unspoiled).collect() } else { Vec::new() }
}

/// Starts finding out, unless that has begun. `None` if no code has changed, or no check can tell.
async fn start(lane: &Lane) -> Option<(Background<Spoiled>, bool)> {
    let has_code = lane.task().is_none() && lane.inspect().await.changed.iter().any(|file| is_code(file));
    let before = unspoiled(lane);
    if !has_code || before.is_empty() {
        return None;
    }
    let names: Vec<String> = before.iter().map(|it| it.check.clone()).collect();
    let worth_waiting = (lane.run.spending().longest_call_millis() / CHANGES_PER_CLAIM).clamp(INSTANT, QUICK);
    let is_quick = before.iter().map(|it| it.millis).sum::<u64>() < worth_waiting;
    let asked = ((lane.base().tree.clone(), lane.head().tree.clone()), names);
    let known = lane.run.inspections().spoils.get(&asked).cloned();
    let work = known.unwrap_or_else(|| {
        let (place, setup) = (lane.place(Job::Spoil), lane.run.checks().setup());
        let (at, target) = (lane.head().clone(), Target::ChangedSince(lane.base().commit.clone()));
        let spoil = Spoil { at, target, setup, checks: lane.run.checks().named(&asked.1), before };
        lane.run.spawn(async move |run| run.perform(&place, spoil).await)
    });
    lane.run.inspections().spoils.insert(asked, work.clone());
    Some((work, is_quick))
}

/// The changed source files that no test runs.
pub(crate) async fn files(lane: &Lane) -> Flow<Vec<String>> {
    let join =
        async |work: Background<Spoiled>| lane.run.join_on_course(lane.run.executor().join(work)).await;
    // More checks can only notice more, unless the first that runs tests is among them.
    let tests: Vec<String> =
        unspoiled(lane).into_iter().filter(|it| it.runs_tests).map(|it| it.check).collect();
    let change = (lane.base().tree.clone(), lane.head().tree.clone());
    let earlier: Vec<_> = lane
        .run
        .inspections()
        .spoils
        .iter()
        .filter(|(it, _)| {
            it.0 == change && (tests.is_empty() || it.1.iter().any(|name| tests.contains(name)))
        })
        .map(|(_, it)| it.clone())
        .collect();
    for work in earlier {
        if join(work).await?.unnoticed.is_empty() {
            return Ok(Vec::new());
        }
    }
    let Some((work, _)) = start(lane).await else { return Ok(Vec::new()) };
    Ok(join(work).await?.unnoticed)
}

/// The claim about those files. Quick checks are waited for, so that the review needs no second call. Unless `waits`,
/// slow ones go on beside it, and give none until they end.
pub(crate) async fn claim(lane: &Lane, waits: bool) -> Flow<Option<Claim>> {
    let Some((work, is_quick)) = start(lane).await else { return Ok(None) };
    let files = if waits || is_quick || work.peek().is_some() { files(lane).await? } else { Vec::new() };
    let text = format!(
        "The changes to {} are right, although no test runs them: none failed with these files made unusable.",
        headline(&files.join(", "), 2000)
    );
    Ok((!files.is_empty()).then(|| lane.run.ledger().claim(About::Untested(files), text)))
}
