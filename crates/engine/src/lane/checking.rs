//! Has checks run beside the lane that asks, which may be dropped while others wait for the same results.

use gatecrew_plan::Check;
use gatecrew_protocol::{CheckResult, Job, Place, Probe, Probed, Snapshot};

use crate::lane::Lane;
use crate::run::Run;
use crate::run::check_book::Results;
use crate::run::executor::Background;

/// Checks that take less than this many milliseconds are cheaper to wait for than another call.
pub(crate) const QUICK: u64 = 10_000;

/// Checks the base while the first agent works, which warms the caches and shows what was red already.
pub(crate) fn check_base_meanwhile(lane: &Lane) {
    let checks = with_untried(&lane.run);
    start_missing(&lane.run, &on_base(lane), lane.base(), &checks);
}

/// Finds out which of the tentative checks count.
pub(crate) async fn try_tentative(run: &Run) {
    if !run.checks().untried().is_empty() {
        let (place, checks) = (Place::from(Job::Base).join(Job::Checks), with_untried(run));
        let _ = any_results(run, &place, &run.start().base, &checks).await;
    }
}

fn with_untried(run: &Run) -> Vec<Check> {
    let book = run.checks();
    [book.usual(), book.untried()].concat()
}

pub(crate) async fn check_base(lane: &Lane, checks: &[Check]) -> Results {
    lane.run.checks().require_own(&lane.base().tree);
    check_as_base(lane, lane.base(), checks).await
}

/// The results may be an earlier run's.
pub(crate) async fn check_as_base(lane: &Lane, base: &Snapshot, checks: &[Check]) -> Results {
    // A task's base is other tasks' work. Only if it is red, and so excuses something, is it worth a clean pass.
    if lane.task().is_none() && base == lane.base() {
        lane.run.checks().confirm(&base.tree);
    }
    let results = any_results(&lane.run, &on_base(lane), base, checks).await;
    if each(&results).any(|it| it.is_provisional && !it.passed) {
        lane.run.checks().confirm(&base.tree);
        return check(&lane.run, &on_base(lane), base, checks).await;
    }
    results
}

/// The checks' results, or else that of the setup.
pub(crate) fn each(results: &Results) -> impl Iterator<Item = &CheckResult> {
    results.as_deref().unwrap_or_else(|setup| std::slice::from_ref(setup)).iter()
}

/// Starts the clean pass that the hand-over would have to wait for. A task's work is confirmed once it has merged.
pub(crate) fn confirm_meanwhile(lane: &Lane) {
    let (mut book, head) = (lane.run.checks(), lane.head());
    let provisional = book.known(&head.tree).into_iter().filter(|result| result.is_provisional);
    let checks = book.named(&provisional.map(|result| result.name).collect::<Vec<_>>());
    if lane.task().is_none() && !checks.is_empty() && book.running(&head.tree).is_none() {
        book.confirm(&head.tree);
        drop(book);
        start_missing(&lane.run, &lane.place(Job::Checks), head, &checks);
    }
}

fn on_base(lane: &Lane) -> Place {
    lane.place(Job::Base).join(Job::Checks)
}

/// The results of `checks` at a commit, running only those that its tree has not had.
pub(crate) async fn check(run: &Run, place: &Place, at: &Snapshot, checks: &[Check]) -> Results {
    run.checks().require_own(&at.tree);
    any_results(run, place, at, checks).await
}

async fn any_results(run: &Run, place: &Place, at: &Snapshot, checks: &[Check]) -> Results {
    let running = || run.checks().running(&at.tree);
    while let Some(work) = running() {
        run.executor().join(work).await;
    }
    let setup = run.checks().setup();
    start_missing(run, place, at, checks);
    if let Some(work) = running() {
        run.executor().join(work).await;
    }
    if run.checks().setup() != setup {
        return Box::pin(any_results(run, place, at, checks)).await;
    }
    run.checks().results(&at.tree, checks)
}

fn start_missing(run: &Run, place: &Place, at: &Snapshot, checks: &[Check]) {
    let (place, Some(request)) = (place.clone(), run.checks().request(at, checks)) else { return };
    let work = run.spawn(async move |run| {
        let checked = run.perform(&place, request.clone()).await;
        run.checks().stop(&request.at.tree);
        run.checks().finish(&request, checked);
    });
    run.checks().start(&at.tree, work);
}

/// Has red checks run once more: the person may have mended something outside the repository.
pub(crate) fn doubt_red_checks(lane: &Lane) {
    let (mut book, tree) = (lane.run.checks(), &lane.head().tree);
    let (mut checks, known) = (book.all(), book.known(tree));
    checks.retain(|check| {
        !known.iter().any(|result| result.name == check.name && lane.red.waived().cover(result))
    });
    book.doubt(tree, &checks);
}

/// Starts finding out which of the change's new tests fail without it, unless that has begun.
pub(crate) async fn probe(lane: &Lane) -> Option<Background<Probed>> {
    let adds_tests = lane.task().is_none() && lane.inspect().await.adds_tests;
    let change = (lane.base().tree.clone(), lane.head().tree.clone());
    if let Some(probe) = lane.run.inspections().probes.get(&change) {
        return Some(probe.clone());
    }
    let checks = lane.run.checks().usual();
    if !adds_tests || checks.is_empty() {
        return None;
    }
    let (place, setup) = (lane.place(Job::Probe), lane.run.checks().setup());
    let probe = Probe { base: lane.base().clone(), at: lane.head().clone(), onto: None, setup, checks };
    let probe = lane.run.spawn(async move |run| run.perform(&place, probe).await);
    lane.run.inspections().probes.insert(change, probe.clone());
    Some(probe)
}
