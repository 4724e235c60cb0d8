//! Whether the checks have run any of the project's tests, going by what they were seen to do.

use gatecrew_plan::Check;
use gatecrew_protocol::{CheckResult, Job, Place, Snapshot, Spoil, Target, TestsEnding};

use crate::lane::Lane;
use crate::run::{Flow, Run};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TestsRun {
    Some,
    None,
    /// A check is red or has yet to run.
    Unknown,
}

/// What `checks` have done on `at`, where they gave `results`.
pub(crate) async fn tests_run(
    run: &Run,
    place: &Place,
    (at, setup): (&Snapshot, Option<String>),
    checks: &[Check],
    results: &[CheckResult],
) -> TestsRun {
    let counts = |it: &CheckResult| it.tests.as_ref().is_some_and(|it| it.passed > 0 || it.failed > 0);
    if results.iter().any(counts) {
        return TestsRun::Some;
    }
    let (mut unread, mut empty) = (Vec::new(), Vec::new());
    // A linter or a compiler would notice unusable tests without running one.
    for check in checks.iter().filter(|check| !check.is_static()) {
        match results.iter().find(|result| result.name == check.name && result.passed) {
            None => return TestsRun::Unknown,
            Some(result) if result.ending() == Some(TestsEnding::Finished) => empty.push(check.clone()),
            Some(_) => unread.push(check.clone()),
        }
    }
    // A config's commands are the user's choice, unless their own runner says that they do nothing.
    if !run.plan().settings.checks_detected && !unread.is_empty() {
        return TestsRun::Some;
    }
    // So would a runner that skips every test. Its command may still go on to a script.
    let scripts = run.plan().detection.test_scripts.clone();
    empty.retain(|_| !scripts.is_empty());
    for (target, checks) in [(Target::Tests, unread), (Target::Files(scripts), empty)] {
        let spoil = Spoil { at: at.clone(), target, setup: setup.clone(), checks, before: Vec::new() };
        if !spoil.checks.is_empty() && is_noticed(run, place, spoil).await {
            return TestsRun::Some;
        }
    }
    TestsRun::None
}

async fn is_noticed(run: &Run, place: &Place, spoil: Spoil) -> bool {
    let known =
        run.inspections().test_spoils.iter().find(|(asked, _)| *asked == spoil).map(|it| it.1.clone());
    let work = known.unwrap_or_else(|| {
        let (place, request) = (place.clone(), spoil.clone());
        let work = run.spawn(async move |run| run.perform(&place, request).await);
        run.inspections().test_spoils.push((spoil, work.clone()));
        work
    });
    run.executor().join(work).await.unnoticed.is_empty()
}

/// The same for the run's own checks.
pub(super) async fn tests_run_at(lane: &Lane, at: &Snapshot) -> Flow<TestsRun> {
    let (setup, checks, results) = {
        let book = lane.run.checks();
        (book.setup(), book.all(), book.known(&at.tree))
    };
    let place = lane.place(Job::Checks).join(Job::Spoil);
    lane.run.join_on_course(tests_run(&lane.run, &place, (at, setup), &checks, &results)).await
}
