//! `--pr --follow` and `revise --from-ci`.

use std::process::Command;

use serde_json::{Value, json};

use super::service::Service;
use super::{assert_refused, project};
use crate::world::{TASK, World, assert_has, report, text};

const FOLLOW: [&str; 4] = ["run", TASK, "--pr", "--follow"];
/// Green has to last for half of it.
const BRIEF: &str = "[limits]\nmax_wait = '1s'";

fn job(name: &str, passes: bool) -> Value {
    let conclusion = if passes { "success" } else { "failure" };
    json!({"id": 1, "name": name, "status": "completed", "conclusion": conclusion, "app": {"slug": "github-actions"}})
}

/// The job `old` fails everywhere, and `windows` on the author's work until its call number `mended`.
fn with_ci(mended: u32) -> (World, Service) {
    let (world, service) = project("github", &[], BRIEF);
    world.role("coder", r#"good $n; report '"summary": "Done."'"#);
    let remote = world.root.join("acme/shop.git");
    service.data().ci = Some(Box::new(move |commit| {
        let shown =
            Command::new("git").current_dir(&remote).args(["show", &format!("{commit}:double.sh")]).output();
        let file = String::from_utf8(shown.unwrap().stdout).unwrap();
        vec![job("old", false), job("windows", file.is_empty() || file.contains(&format!("# {mended}")))]
    }));
    (world, service)
}

#[test]
fn a_failed_job_goes_to_the_author_and_one_that_the_target_fails_is_only_named() {
    let (world, service) = with_ci(2);
    let run = world.run(&FOLLOW, "passed");
    assert_eq!(world.roles(), ["coder", "reviewer"].repeat(2));
    let prompt = &world.calls("coder")[1].prompt;
    assert_has(prompt, "FAILED: zebras on Windows");
    assert!(!prompt.contains("Tidying up") && !prompt.contains("job old"), "{prompt}");
    assert!(
        !prompt.contains("From the user") && !text(&service.data().pulls[0]["body"]).contains("feedback")
    );
    assert_has(&run["waived"].to_string(), "CI fails: old");
    assert_has(&report(&run), "The CI job old fails, as it does on main.");
    assert_has(&world.git(&["ls-remote", "origin"]), text(&run["commit"]));
    assert_eq!(service.data().pulls.len(), 1);
}

#[test]
fn it_pauses_after_three_tries() {
    let (world, _service) = with_ci(5);
    assert_has(text(&world.run(&FOLLOW, "paused")["reason"]), "CI fails: windows");
    assert_eq!(world.calls("coder").len(), 4);
    world.run(&["resume", "--rounds", "1"], "passed");
    assert_eq!(world.calls("coder").len(), 5);
}

#[test]
fn revise_takes_one_round_from_ci() {
    let (world, _service) = with_ci(2);
    world.run(&FOLLOW[..3], "passed");
    world.run(&["revise", "--from-ci"], "passed");
    assert_has(&world.calls("coder")[1].prompt, "FAILED: zebras on Windows");
    assert_refused(&world, &["revise", "--from-ci"], "no CI job fails because of this work");
}

#[test]
fn ci_that_never_reports_is_no_pass() {
    let (world, service) = project("github", &[], BRIEF);
    assert_has(text(&world.run(&FOLLOW, "paused")["reason"]), "no CI job has started");
    service.data().ci =
        Some(Box::new(|_| vec![job("all", true), json!({"name": "slow", "status": "queued"})]));
    assert_has(text(&world.run(&["resume"], "paused")["reason"]), "CI is still running");
    assert_has(&world.run(&["resume", "--pr"], "passed")["waived"].to_string(), "CI has not passed");
}

#[test]
fn red_ci_that_is_no_longer_followed_is_listed_as_waived() {
    let (world, service) = with_ci(9);
    world.run(&FOLLOW, "paused");
    world.run(&["resume", "--pr"], "passed");
    assert_has(text(&service.data().pulls[0]["body"]), "passed, with 1 waived");
}

/// How a run pauses whose target and pull request have these jobs.
fn pause_over(workflow: &str, on_target: Vec<Value>, own: Vec<Value>) -> String {
    let (world, service) = project("github", &[], BRIEF);
    world.role("coder", "good $n; report");
    world.commit(".github/workflows/ci.yml", workflow);
    world.git(&["push", "-q", "origin", "main"]);
    let target = world.git(&["rev-parse", "HEAD"]);
    service.data().ci =
        Some(Box::new(move |commit| if commit == target.trim() { &on_target } else { &own }.clone()));
    text(&world.run(&FOLLOW, "paused")["reason"]).to_owned()
}

fn changed(mut job: Value, key: &str, value: impl Into<Value>) -> Value {
    job[key] = value.into();
    job
}

#[test]
fn only_the_same_job_failing_on_the_target_excuses_one() {
    let (red, green) = (|| job("build", false), || job("lint", true));
    for (on_target, own) in [
        (vec![changed(red(), "conclusion", "cancelled")], vec![red(), green()]),
        (vec![red(), job("build", true)], vec![red(), red(), green()]),
        (vec![changed(red(), "id", 2)], vec![red(), green()]),
    ] {
        assert_has(&pause_over("", on_target, own), "CI fails: build");
    }
}

#[test]
fn green_takes_a_job_of_the_projects_own_that_ran() {
    let bot = changed(job("cla", true), "app", json!({"slug": "cla"}));
    for (workflow, own) in [
        ("", changed(job("build", true), "conclusion", "skipped")),
        ("", job("old", false)),
        ("on: [push, pull_request]\n", bot),
    ] {
        assert_has(&pause_over(workflow, vec![job("old", false)], vec![own]), "has run and passed");
    }
}

#[test]
fn a_job_that_appears_after_the_first_green_counts() {
    let (world, service) = project("github", &[], "");
    let (target, mut looks) = (world.git(&["rev-parse", "HEAD"]), 0);
    service.data().ci = Some(Box::new(move |commit| {
        looks += 1;
        let late = (looks > 2 && commit != target.trim()).then(|| job("build", false));
        late.into_iter().chain([job("cla", true)]).collect()
    }));
    assert_has(text(&world.run(&FOLLOW, "paused")["reason"]), "CI fails: build");
}
