//! `--pr --follow` and `revise --from-ci`.

use std::process::Command;

use serde_json::{Value, json};

use super::service::Service;
use super::{assert_refused, project};
use crate::world::{TASK, World, assert_has, report, text};

const FOLLOW: [&str; 4] = ["run", TASK, "--pr", "--follow"];

fn job(name: &str, passes: bool) -> Value {
    let conclusion = if passes { "success" } else { "failure" };
    json!({"id": 1, "name": name, "status": "completed", "conclusion": conclusion, "app": {"slug": "github-actions"}})
}

/// The job `old` fails everywhere, and `windows` on the author's work until its call number `mended`.
fn with_ci(mended: u32) -> (World, Service) {
    let (world, service) = project("github", &[], "");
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
    let (world, service) = project("github", &[], "[limits]\nmax_wait = '1s'");
    assert_has(text(&world.run(&FOLLOW, "paused")["reason"]), "no CI job has started");
    service.data().ci =
        Some(Box::new(|_| vec![job("all", true), json!({"name": "slow", "status": "queued"})]));
    assert_has(text(&world.run(&["resume"], "paused")["reason"]), "CI is still running");
    world.run(&["resume", "--pr"], "passed");
}
