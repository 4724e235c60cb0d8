//! Which checks a run has, where no config gives them, and what it means to have none.

use gatecrew_plan::Check;
use gatecrew_protocol::{Id, Job, Options, Waiver};

use crate::calls::finder::find_checks;
use crate::gates::idle_tests::{TestsRun, tests_run_at};
use crate::lane::Lane;
use crate::lane::checking::try_tentative;
use crate::run::Flow;
use crate::run::ledger::About;
use crate::run::questions::{Ask, Reply};
use crate::words::{bullets, commands};

/// Sees that the run has the best checks to be had, and makes a claim of any that are not the base's own.
pub(super) async fn detect_checks(lane: &mut Lane) -> Flow<()> {
    lane.run.join_on_course(try_tentative(&lane.run)).await?;
    // The project's own tests come first, or a new one that detection knows would pass for them all.
    if lacks_test_check(lane) && find_checks(&lane.run, &[]).await? {
        lane.run.join_on_course(try_tentative(&lane.run)).await?;
    }
    if lane.run.checks().awaits_detection() {
        detect_in_work(lane).await;
    }
    let found = lane.run.checks().found().map(|found| (found.by.clone(), commands(found)));
    if let Some((role, list)) = found {
        let text = format!(
            "{role} proposed these commands, and they check the project as its own CI or docs do:\n{list}"
        );
        let claim = lane.run.ledger().claim(About::Detected(list), text);
        lane.evidence.claim_detection(claim);
    }
    Ok(())
}

/// Whether the project has tests, and the person hasn't chosen to go without them.
fn needs_tests(lane: &Lane) -> bool {
    let plan = lane.run.plan();
    let are_skipped =
        plan.settings.skipped_checks.iter().any(|name| Check::new(name.clone(), String::new()).runs_tests());
    // A config of nothing but linters and builds is such a choice.
    let are_left_out = !plan.settings.checks_detected && plan.settings.checks.iter().all(Check::is_static);
    plan.detection.has_tests && !are_skipped && !are_left_out && !lane.red.goes_without_tests()
}

/// Whether it is plain without running them that no check runs those tests.
fn lacks_test_check(lane: &Lane) -> bool {
    needs_tests(lane) && lane.run.checks().all().iter().all(Check::is_static)
}

/// Whether the checks were seen to run none of the tests that the project had before the work.
async fn runs_no_old_test(lane: &Lane) -> Flow<bool> {
    if !needs_tests(lane) {
        return Ok(false);
    }
    Ok(match tests_run_at(lane, &lane.run.start().base).await? {
        TestsRun::Unknown => tests_run_at(lane, lane.head()).await? == TestsRun::None,
        on_base => on_base == TestsRun::None,
    })
}

/// Has checks proposed in the place of those that have run no test. True if the run now has others.
pub(super) async fn seek_tests(lane: &mut Lane) -> Flow<bool> {
    if !runs_no_old_test(lane).await? {
        return Ok(false);
    }
    if find_checks(&lane.run, &[]).await? {
        return Ok(true);
    }
    if tests_run_at(lane, lane.head()).await? == TestsRun::Some {
        let text = "The checks ran none of the project's tests before this change. They now run those too, and not \
                    only new ones.";
        let claim = lane.run.ledger().claim(About::Detected(text.into()), text.into());
        lane.evidence.add_claim(claim);
    }
    Ok(false)
}

/// Asks the person if the checks have run, and no test has.
pub(crate) async fn require_tests(lane: &mut Lane) -> Flow<()> {
    if runs_no_old_test(lane).await? && tests_run_at(lane, lane.head()).await? == TestsRun::None {
        ask_to_go_untested(lane).await?;
    }
    Ok(())
}

/// Only the person can let a project's tests go unrun.
async fn ask_to_go_untested(lane: &mut Lane) -> Flow<()> {
    let what = "The project has tests, and no check runs them";
    let idle = lane.run.checks().all().into_iter().filter(|check| !check.is_static());
    let idle: String = idle.map(|check| format!(" `{}` passes without running one.", check.run)).collect();
    let text = format!(
        "{what}.{idle} Give their command under [checks] in .gatecrew/config.toml and start a new run, or waive {} to \
         take the work untested.",
        Id::AllChecks
    );
    let ask = Ask::new(text, Options::default()).waiving([(Id::AllChecks, what.into())]);
    while !matches!(lane.ask(&lane.place(Job::Checks), ask.clone()).await?, Reply::Waived(_)) {}
    lane.red.go_without_tests();
    Ok(())
}

/// Takes up checks that the work has brought to a project that had none.
async fn detect_in_work(lane: &mut Lane) {
    let inspected = lane.inspect().await;
    lane.run.checks().adopt(&inspected);
    let list =
        bullets(lane.run.checks().all().iter().map(|check| format!("{}: `{}`", check.name, check.run)));
    if !list.is_empty() {
        let old = if lane.run.plan().detection.has_tests {
            ", with the tests that the project had before"
        } else {
            ""
        };
        let text =
            format!("The base had no checks. These were detected in the work, and do test it{old}:\n{list}");
        let claim = lane.run.ledger().claim(About::Detected(list), text);
        lane.evidence.claim_detection(claim);
    }
}

/// Lists the checks that didn't run.
pub(crate) async fn list_missing_checks(lane: &mut Lane) -> Flow<()> {
    if lacks_test_check(lane) {
        ask_to_go_untested(lane).await?;
    }
    let (skipped, mut ledger) = (&lane.run.plan().settings.skipped_checks, lane.run.ledger());
    for name in skipped {
        ledger.waive(Waiver::new(
            Id::Check(name.clone()),
            format!("Check {name}"),
            "You skipped it with --skip-check.",
        ));
    }
    if lane.run.checks().all().is_empty() && skipped.is_empty() && !lane.red.goes_without_tests() {
        let reason = "The project has no checks: none is configured or detected, so nothing ran.";
        ledger.waive(Waiver::new(Id::AllChecks, "All checks", reason));
    }
    Ok(())
}
