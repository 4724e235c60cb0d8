//! Checks, setup, and the rules that all work passes.

mod failures;
pub mod named_tests;
mod red;
mod remembered_waivers;
mod rules;
mod second_tries;

use gatecrew_protocol::Status::{Failed, Passed, Paused};
use gatecrew_protocol::{Decision, Ruling};
use gatecrew_report::Status::Done;

use crate::rig::check;
use crate::scene::*;
use crate::turn::*;

#[test]
fn a_first_time_success_costs_two_calls_and_checks_the_base_meanwhile() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.engine.outstanding().len(), 2);
    assert_eq!(run.play([writes(&["a", "tests/new"]), approves()]), Passed);
    assert_eq!(run.checked(), ["test@t0", "test@t1"]);
    assert_eq!(run.branch(), ["a", "tests/new"]);
    assert_eq!(run.summary.new_tests[0].fails_on_base, Some(true));
    assert!(run.summary.checks()[0].passed && run.waived().is_empty() && run.summary.unreviewed.is_empty());
}

#[test]
fn a_red_check_goes_to_the_author_before_any_review_and_rounds_leave_one_commit() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a", "bad-test"]), writes(&["-bad-test"]), approves()]), Passed);
    assert_eq!(run.told(1), ["test"]);
    assert!(run.call(1).conversation.is_some());
    assert_eq!(run.world.parents(&run.world.branch.commit), ["k0"]);
}

#[test]
fn a_check_that_was_red_on_the_base_goes_back_once_then_waits_for_a_waiver() {
    let mut run = scene(BUILD, &["bad-test"]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), approves()]), Paused);
    let detail = &run.call(1).findings[0].remark.detail;
    assert!(detail.contains("test at t0") && detail.contains("test at t1"), "{detail}");
    run.assert_reason("red on the base");
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.then(waive("test"), []), Passed);
    assert_eq!(run.waived(), ["test"]);
    assert_eq!(run.summary.waived()[0].reason, "known");
    assert_eq!(
        run.ruling("coder/check-1"),
        &Ruling::Excused(vec![gatecrew_protocol::Id::Check("test".into())])
    );
    assert_eq!(run.ruling("coder/review-2"), &Ruling::Passed);
}

#[test]
fn a_run_step_waits_for_a_check_that_stayed_red() {
    let mut run = scene(&format!("{BUILD}, {{run: ship}}"), &["bad-test"]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), approves()]), Paused);
    assert_eq!(run.shells(), 0);
    assert_eq!(run.then(waive("test"), []), Passed);
    assert_eq!(run.shells(), 1);
}

#[test]
fn a_failed_setup_goes_to_the_author_or_pauses_if_it_fails_on_the_base() {
    let with_setup = |base| scene_with(BUILD, base, |s| s.workspace.setup = Some("install".into()));
    let mut run = with_setup(&[]);
    assert_eq!(run.play([writes(&["a", "bad-setup"]), writes(&["-bad-setup"]), approves()]), Passed);
    assert_eq!(run.told(1), ["setup"]);

    let mut run = with_setup(&["bad-setup"]);
    assert_eq!(run.play([writes(&["a"])]), Paused);
    run.assert_reason("fails on the base too");
}

#[test]
fn having_no_checks_is_listed_as_waived() {
    let mut run = scene_with(BUILD, &[], |s| (s.checks, s.checks_detected) = (vec![], true));
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!((run.waived(), run.claims(1)), (vec!["checks".into()], vec![]));

    let mut run = scene_with("{check: all}", &[], |s| s.checks.clear());
    assert_eq!(run.play([]), Passed);
    assert_eq!(run.waived(), ["checks"]);
}

#[test]
fn a_skipped_check_is_listed_as_waived() {
    let mut run = scene_with(BUILD, &[], |s| s.skipped_checks = vec!["lint".into()]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(run.waived(), ["lint"]);
    assert!(run.summary.waived()[0].reason.contains("--skip-check"));
}

#[test]
fn checks_that_the_work_brings_are_run_and_become_one_claim() {
    let mut run = scene_with(BUILD, &[], |s| (s.checks, s.checks_detected) = (vec![], true));
    let turns = [writes(&["Makefile=one", "bad-test"]), writes(&["Makefile=two", "-bad-test"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.claims(2).len(), 1);
    assert!(run.claims(2)[0].contains("`make two`") && run.waived().is_empty());
}

#[test]
fn work_that_changes_nothing_pauses_with_the_explanation() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([says(Done, "It is there already.")]), Paused);
    run.assert_reason("It is there already.");
    assert_eq!(run.then(comment("Look again."), [writes(&["a"]), approves()]), Passed);
    assert_eq!(run.titles(1), ["Look again."]);
}

#[test]
fn red_work_that_comes_back_the_same_is_checked_once_more_and_stops_the_loop() {
    let mut run = scene_with(BUILD, &[], |s| s.checks.push(check("lint")));
    assert_eq!(run.play([writes(&["bad-test"]), writes(&[])]), Paused);
    run.assert_reason("came back the same");
    assert_eq!(run.checked()[2..], ["test@t1", "lint@t1", "test@t1"]);
}

#[test]
fn a_check_that_is_then_green_is_flaky_which_is_a_claim() {
    let mut run = scene(BUILD, &[]);
    run.world.flakes.insert("test".into());
    assert_eq!(run.play([writes(&["a"]), writes(&[]), approves()]), Passed);
    assert!(run.claims(2)[0].starts_with("Check test is flaky"));
}

#[test]
fn resuming_runs_a_red_check_again_whichever_gate_has_it() {
    let steps = "{agent: coder, gates: [{check: lint}, {check: test, rounds: 1}, {review: reviewer}]}";
    let mut run = scene_with(steps, &[], |s| s.checks.push(check("lint")));
    run.world.flakes.insert("test".into());
    assert_eq!(run.play([writes(&["a"])]), Paused);
    assert_eq!(run.then(resume(), [approves()]), Passed);
    assert!(run.claims(1)[0].starts_with("Check test is flaky"));
}

#[test]
fn a_final_check_runs_before_the_hand_over_and_its_fix_is_reviewed() {
    let mut run = scene_with(BUILD, &[], |s| s.checks.push(check("e2e")));
    assert_eq!(run.play([writes(&["a", "bad-e2e"]), approves(), writes(&["-bad-e2e"]), approves()]), Passed);
    assert_eq!(run.checked(), ["test@t0", "test@t1", "e2e@t1", "test@t0", "e2e@t0", "test@t2", "e2e@t2"]);
    assert!(run.summary.unreviewed.is_empty());
}

#[test]
fn what_a_later_step_changes_is_checked_and_named_as_unreviewed() {
    let mut run = scene(&format!("{BUILD}, {{run: generate}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(run.checked().last().unwrap(), "test@t2");
    assert_eq!(run.summary.unreviewed, ["generated"]);
}

#[test]
fn a_red_check_with_no_loop_fails_the_run() {
    assert_eq!(scene("{agent: coder}", &[]).play([writes(&["bad-test"])]), Failed);
    assert_eq!(scene("{check: all}", &["bad-test"]).play([]), Failed);
}

#[test]
fn junk_goes_back_to_the_author() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([Turn { junk: true, ..writes(&["a"]) }, writes(&[]), approves()]), Passed);
    assert_eq!(run.call(1).findings[0].remark.file.as_deref(), Some(".env"));
    assert!(run.call(1).findings[0].remark.detail.contains(".gitignore"));
}

#[test]
fn with_no_reviewer_an_edited_test_goes_to_the_person() {
    let mut run = scene("{agent: coder, gates: [{check: all}]}", &["tests/old=1"]);
    assert_eq!(run.play([writes(&["tests/old=2"])]), Paused);
    assert!(run.summary.questions[0].text.ends_with(r#"c1: tests/old has to be Some("2")"#));
    assert_eq!(run.summary.questions[0].key.to_string(), "hand-over/leftovers/ask");
    assert_eq!(run.then(decide(Decision::Approve), []), Passed);
    assert_eq!(run.waived(), ["c1"]);
}

#[test]
fn a_finding_never_has_the_id_of_a_check() {
    let steps = "{agent: coder, gates: [{review: reviewer, rounds: 1}]}";
    let mut run = scene_with(steps, &[], |s| s.checks = vec![check("f1")]);
    assert_eq!(run.play([writes(&["a"]), objects("Racy")]), Paused);
    assert_eq!(run.waivable(), ["f2"]);
}

#[test]
fn a_claim_from_a_check_reaches_a_review_that_comes_before_it() {
    let steps = "{agent: coder, gates: [{review: reviewer}, {check: all}]}";
    let mut run = scene(steps, &[]);
    run.world.flakes.insert("test".into());
    assert_eq!(run.play([writes(&["a"]), approves(), writes(&[]), approves()]), Passed);
    assert!(run.claims(3)[0].starts_with("Check test is flaky"));

    let mut run = scene_with(steps, &[], |s| (s.checks, s.checks_detected) = (vec![], true));
    assert_eq!(run.play([writes(&["Makefile"]), approves()]), Passed);
    assert!(run.claims(1)[0].starts_with("The base had no checks"));
}
