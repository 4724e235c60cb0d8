//! Where the detected checks won't do, a role proposes others. They count only once they have been proven on the base.

use gatecrew_plan::{Access, Check, Role};
use gatecrew_protocol::{
    Call, CheckResult, Checked, Event, FoundChecks, Job, Options, Place, RunChecks, Segment, Text,
};
use gatecrew_report::{Report, Status};

use crate::calls::attempts::Attempts;
use crate::gates::idle_tests::{TestsRun, tests_run};
use crate::run::questions::{Ask, Reply};
use crate::run::{Flow, Redirected, Run};
use crate::words::{bullets, commands};

/// How many proposals the role may make.
const ROUNDS: u32 = 2;

const FORM: &str = r#"Add them to your report, in the order in which they are to run, as:
"status": "done", "setup": "<one command, or null>", "checks": [{"name": "test", "run": "<command>"}]"#;

/// Has checks proposed, once in a run. `red` are the detected ones that fail on the base, if that is the reason.
/// True if the run now has other checks than when this was called.
pub(crate) async fn find_checks(run: &Run, red: &[CheckResult]) -> Flow<bool> {
    let before = run.checks().found().cloned();
    let Some(role) = run.plan().detection.finder.clone() else { return Ok(false) };
    // It goes on beside the lane that asked, which may be dropped while others wait for it.
    if run.checks().search().is_none() && !run.checks().has_searched() {
        let red = red.to_vec();
        let search = run.spawn(async move |run| {
            let searched = propose(&run, &role, &red).await;
            run.checks().end_search(searched.is_ok());
        });
        run.checks().begin_search(search);
    }
    let search = run.checks().search();
    if let Some(search) = search {
        run.executor().join(search).await;
    }
    if run.checks().has_searched() { Ok(run.checks().found() != before.as_ref()) } else { Err(Redirected) }
}

async fn propose(run: &Run, role: &Role, red: &[CheckResult]) -> Flow<()> {
    let (base, place) = (&run.start().base, Place::from(Job::Base).join(Segment::Role(role.name.clone())));
    let mut prompt = brief(run, red);
    for round in 1..=ROUNDS {
        let call = Call {
            role: role.name.clone(),
            participant: place.clone(),
            access: Access::Read,
            start: base.clone(),
            base: base.commit.clone(),
            round,
            prompt: Text::value(&prompt),
            ..Call::default()
        };
        let Some(reported) = Attempts::new(call, true).report(run).await? else { return Ok(()) };
        let Some(found) = proposal(role, reported.report) else { break };
        match prove(run, &place.join(Job::Proposed), &found).await {
            Ok(proof) if is_allowed(run, &place, &found, red).await? => {
                run.checks().replace(found.clone());
                run.checks().doubt(&base.tree, &found.checks);
                run.checks().finish(&proof.0, proof.1);
                run.emit(Event::ChecksFound(Some(found)));
                return Ok(());
            }
            Ok(_) => break,
            Err(why) => {
                prompt += &format!("\n\nThis proposal of yours did not hold:\n{}\n{why}", commands(&found))
            }
        }
    }
    run.emit(Event::ChecksFound(None));
    Ok(())
}

fn brief(run: &Run, red: &[CheckResult]) -> String {
    let failures = red.iter().map(|red| format!("\n\n$ {}\n{}", red.command, red.excerpt));
    let why = match failures.collect::<String>() {
        none if none.is_empty() => {
            let idle = run.checks().all().into_iter().filter(|check| !check.is_static());
            let idle: String = idle.map(|check| format!(" `{}` runs none of them.", check.run)).collect();
            format!("This project has tests, and no command that runs them was detected.{idle}")
        }
        failures => {
            format!("These commands were detected for this project, and fail before any change:{failures}")
        }
    };
    let guides = bullets(run.plan().detection.guides.iter().cloned());
    let guides = if guides.is_empty() { guides } else { format!("\n\nThese files may tell:\n{guides}") };
    format!("Propose the setup command and all of the checks. {why}{guides}\n\n{FORM}")
}

fn proposal(role: &Role, report: Report) -> Option<FoundChecks> {
    let checks = report.checks.into_iter().map(|(name, run)| Check::new(name, run)).collect::<Vec<_>>();
    let found = FoundChecks { by: role.name.clone(), setup: report.setup.unwrap_or_default(), checks };
    (report.status == Status::Done && !found.checks.is_empty()).then_some(found)
}

/// They have to pass on the base, and the tests have to notice when their own files are unusable.
async fn prove(run: &Run, place: &Place, found: &FoundChecks) -> Result<(RunChecks, Checked), String> {
    let checks = &found.checks;
    let is_plain =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let is_unique =
        |name: &str| name != "setup" && checks.iter().filter(|check| check.name == name).count() == 1;
    if !checks
        .iter()
        .all(|check| is_plain(&check.name) && is_unique(&check.name) && !check.run.trim().is_empty())
    {
        return Err(
            "Each check needs a command, and a name of its own made of letters, digits and dashes.".into()
        );
    }
    let tests: Vec<Check> = checks.iter().filter(|check| check.runs_tests()).cloned().collect();
    let needs_tests = run.plan().detection.has_tests || run.checks().all().iter().any(Check::runs_tests);
    if tests.is_empty() && needs_tests {
        return Err("None of the checks is named `test`.".into());
    }
    let setup = run.checks().setup_with(found);
    let request = RunChecks {
        at: run.start().base.clone(),
        setup: setup.clone(),
        checks: checks.clone(),
        is_clean: true,
        after: Vec::new(),
        may_be_remembered: false,
    };
    let checked = run.perform(place, request.clone()).await;
    if let Some(red) = checked.results().iter().find(|result| !result.passed) {
        return Err(format!("`{}` fails on the unchanged project:\n{}", red.command, red.excerpt));
    }
    if needs_tests
        && tests_run(run, place, (&request.at, setup), &tests, checked.results()).await != TestsRun::Some
    {
        return Err("Its tests report that none has passed, or still pass with every test file made unusable, so they run none.".into());
    }
    Ok((request, checked))
}

/// Tests that really fail could be left out by new commands, and only a person can let that happen.
async fn is_allowed(run: &Run, place: &Place, found: &FoundChecks, red: &[CheckResult]) -> Flow<bool> {
    let detected = run.checks().all();
    let is_test =
        |red: &&CheckResult| detected.iter().any(|check| check.name == red.name && check.runs_tests());
    let Some(test) = red.iter().find(is_test) else { return Ok(true) };
    let text = format!(
        "`{}` was detected as this project's tests, and fails before any change. {} proposes these instead, which \
         pass there:\n{}\nApprove to use them in this repository from now on, or resume to keep what was detected.",
        test.command,
        found.by,
        commands(found)
    );
    let ask = Ask::new(text, Options { approve: true, retry: true, ..Options::default() });
    Ok(matches!(run.ask(place, ask).await?, Reply::Approved { .. }))
}
