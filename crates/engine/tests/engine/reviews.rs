//! Reviews fail closed, and a verdict belongs to what was judged.

mod briefs;
mod claims;
mod findings;

use gatecrew_engine::Refusal;
use gatecrew_protocol::Status::{Failed, Passed, Paused};
use gatecrew_protocol::{Decision, Effect, Input};
use gatecrew_report::ClaimResult::{CannotTell, NotMet};
use gatecrew_report::Severity::{S2, S3};
use gatecrew_report::{Status, Verdict};

use crate::rig::{Rig, settings};
use crate::scene::*;
use crate::turn::*;
use crate::world::World;

#[test]
fn an_approval_with_a_finding_of_s3_is_a_rejection_and_one_of_s2_is_not() {
    let mut run = scene(BUILD, &[]);
    let turns =
        [writes(&["a"]), approves().finding(S3, "Tangled"), writes(&["b"]), approves().finding(S2, "Terse")];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.claims(3), ["Finding f1 is fixed: Tangled."]);
    assert_eq!(run.summary.open_findings().map(|f| f.id.to_string()).collect::<Vec<_>>(), ["f2"]);
}

#[test]
fn revise_without_findings_is_a_rejection() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), rules(Verdict::Revise), writes(&["b"]), approves()]), Passed);
    assert_eq!(run.told(2), ["f1"]);
}

#[test]
fn a_missing_verdict_or_claim_is_a_failed_attempt() {
    let mut run = scene(BUILD, &["tests/old=1"]);
    let silent = Turn { claims: None, ..approves() };
    assert_eq!(run.play([writes(&["tests/old=2"]), Turn::default(), silent, approves()]), Passed);
    assert!(run.call(2).last_error.as_ref().unwrap().contains("`verdict`"));
    assert_eq!(run.call(3).last_error.as_deref(), Some("The report lacks an answer to claim c1."));
    assert_eq!(run.call(3).attempt, 3);
}

#[test]
fn not_met_is_a_rejection() {
    let mut run = scene(BUILD, &["tests/old=1"]);
    let turns =
        [writes(&["a", "tests/old=2"]), approves().claims(NotMet), writes(&["tests/old=1"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.told(2), ["c1"]);
    assert!(run.claims(3).is_empty());
}

#[test]
fn cannot_tell_goes_to_the_person_and_a_waiver_costs_no_review() {
    let mut run = scene(BUILD, &["tests/old=1"]);
    assert_eq!(run.play([writes(&["tests/old=2"]), approves().claims(CannotTell)]), Paused);
    assert_eq!(run.engine.accepts(&waive("test")), Err(Refusal::NotWaivable("test".into())));
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.then(waive("c1"), []), Passed);
    assert_eq!(run.waived(), ["c1"]);
}

#[test]
fn a_fix_that_could_not_be_confirmed_is_asked_about_again() {
    let mut run = scene(BUILD, &[]);
    let unsure = objects("Slow").claims(CannotTell);
    let turns = [writes(&["a"]), objects("Racy"), writes(&["b"]), unsure, writes(&["c"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.claims(5), ["Finding f2 is fixed: Slow.", "Finding f1 is fixed: Racy."]);
}

#[test]
fn one_reviewers_met_does_not_outweigh_anothers_not_met() {
    let steps = "{agent: coder, gates: [{review: [critic, reviewer], rounds: 1, exhausted: continue}]}";
    let mut run = scene(steps, &["tests/old=1"]);
    assert_eq!(run.play([writes(&["tests/old=2"]), approves().claims(NotMet), approves()]), Paused);
    run.assert_reason("c1: tests/old");
}

#[test]
fn a_finding_keeps_its_id_and_only_the_person_waives_it() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 2}]}", &[]);
    assert_eq!(
        run.play([writes(&["a"]), objects("Racy read"), writes(&["b"]), objects("racy read!")]),
        Paused
    );
    assert_eq!(run.waivable(), ["f1"]);
    assert_eq!(run.engine.accepts(&decide(Decision::Approve)), Err(Refusal::WrongAnswer));
    assert_eq!(run.then(waive("f1"), []), Passed);
    assert_eq!(run.waived(), ["f1"]);
}

#[test]
fn work_that_comes_back_as_something_rejected_stops_the_loop_without_a_review() {
    let mut run = scene(BUILD, &[]);
    let turns = [writes(&["a=1"]), objects("Racy"), writes(&["a=2"]), objects("Slow"), writes(&["a=1"])];
    assert_eq!(run.play(turns), Paused);
    run.assert_reason("came back the same");
}

#[test]
fn a_change_runs_an_earlier_gate_again_and_work_that_passed_is_not_paid_for_twice() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer}, {review: critic}]}", &[]);
    let turns =
        [writes(&["a=1"]), approves(), objects("Racy"), writes(&["a=2"]), objects("Slow"), writes(&["a=1"])];
    assert_eq!(run.play(turns), Paused);
    assert_eq!(run.call(4).role, "reviewer");
    assert_eq!(run.then(waive("f1"), []), Passed);
}

#[test]
fn an_answer_runs_the_gates_of_an_open_step_again() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer}, {review: critic}]}", &[]);
    assert_eq!(run.play([writes(&["a"]), approves(), says(Status::Question, "Which flag?")]), Paused);
    assert_eq!(run.then(comment("-q"), [approves(), approves()]), Passed);
    assert_eq!(run.call(3).answers.len(), 1);
}

#[test]
fn a_crash_between_two_reviewers_keeps_the_first_answer() {
    let mut run = scene("{agent: coder, gates: [{review: [critic, reviewer]}]}", &[]);
    let second = |effect: &Effect| matches!(effect, Effect::Call(call) if call.role == "reviewer");
    run.play_until([writes(&["a"]), objects("Racy")], second);
    run.crash(resume(), &[]);
    assert_eq!(run.play([objects("Slow"), writes(&["b"]), approves(), approves()]), Passed);
    assert_eq!(run.told(4), ["f2", "f1"]);
}

#[test]
fn a_gate_with_no_author_or_a_person_who_rejects_fails_the_run() {
    assert_eq!(scene("{review: reviewer}", &[]).play([objects("Racy")]), Failed);
    let mut run = scene("{agent: planner, gates: [{ask: Build it}]}", &[]);
    assert_eq!(run.play([Turn::default()]), Paused);
    assert_eq!(run.then(decide(Decision::Reject), []), Failed);
    assert_eq!(run.then(resume(), []), Failed);
    run.feed(Input::Noted("late".into()));
    assert_eq!(run.summary.status, Failed);
}

#[test]
fn yes_answers_an_ask_only_when_the_gates_before_it_passed() {
    let steps =
        "{agent: planner, gates: [{review: critic, rounds: 1, exhausted: continue}, {ask: Build it}]}";
    let with_yes = || Rig::new(steps, settings(), World::new(&[]), true);
    assert_eq!(with_yes().play([Turn::default(), approves()]), Passed);

    let mut run = with_yes();
    assert_eq!(run.play([Turn::default(), objects("Vague")]), Paused);
    assert_eq!(run.then(decide(Decision::Approve), []), Passed);
    assert_eq!(run.waived(), ["planner/review-1"]);
}

#[test]
fn yes_never_answers_a_claim() {
    let mut run = Rig::new(BUILD, settings(), World::new(&["tests/old=1"]), true);
    assert_eq!(run.play([writes(&["tests/old=2"]), approves().claims(CannotTell)]), Paused);
}
