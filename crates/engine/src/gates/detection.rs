//! Which checks a run has, where no config gives them, and what it means to have none.

use gatecrew_plan::Check;
use gatecrew_protocol::{Id, Job, Options, Waiver};

use crate::calls::finder::find_checks;
use crate::lane::Lane;
use crate::run::Flow;
use crate::run::ledger::About;
use crate::run::questions::{Ask, Reply};
use crate::words::{bullets, commands};

/// Sees that the run has the best checks to be had, and makes a claim of any that are not the base's own.
pub(super) async fn detect_checks(lane: &mut Lane) -> Flow<()> {
    // The project's own tests come first, or a new one that detection knows would pass for them all.
    if lacks_tests(lane) {
        find_checks(&lane.run, &[]).await?;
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

/// Whether the project has tests that no check runs, and that the person hasn't chosen to skip.
fn lacks_tests(lane: &Lane) -> bool {
    let plan = lane.run.plan();
    let are_skipped =
        plan.settings.skipped_checks.iter().any(|name| Check::new(name.clone(), String::new()).runs_tests());
    plan.detection.has_tests && !are_skipped && !lane.run.checks().all().iter().any(Check::runs_tests)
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

/// Lists the checks that didn't run. Only the person can let a project's tests go unrun.
pub(crate) async fn list_missing_checks(lane: &mut Lane) -> Flow<()> {
    if lacks_tests(lane) && !lane.red.goes_without_tests() {
        let what = "The project has tests, and no check runs them";
        let text = format!(
            "{what}. Give their command under [checks] in .gatecrew/config.toml and start a new run, or waive \
             {} to take the work untested.",
            Id::AllChecks
        );
        let ask = Ask::new(text, Options::default()).waiving([(Id::AllChecks, what.into())]);
        while !matches!(lane.ask(&lane.place(Job::Checks), ask.clone()).await?, Reply::Waived(_)) {}
        lane.red.go_without_tests();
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
