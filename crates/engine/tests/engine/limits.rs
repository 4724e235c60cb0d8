//! Every loop ends, and an interruption loses nothing.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Action, Decision, Effect, Ending, Input, Outcome, Resume};

use crate::scene::*;
use crate::turn::*;

fn quota(resets_at: Option<i64>) -> Turn {
    ends(Ending::Quota { resets_at, message: "spent".into() })
}

#[test]
fn the_nth_rejection_pauses_and_only_rounds_adds_more() {
    let round = |n: u32| [writes(&[&format!("a={n}")]), objects(&format!("Fault {n}"))];
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play((1..=4).flat_map(round)), Paused);
    run.assert_reason("4 of 4 rounds");
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.then(rounds(0), []), Paused);
    assert_eq!(run.then(rounds(2), (5..=6).flat_map(round)), Paused);
    run.assert_reason("6 of 6 rounds");
}

#[test]
fn a_call_has_three_attempts_each_told_the_last_error() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play(["one", "two", "three"].map(|error| ends(Ending::Failed(error.into())))), Paused);
    assert_eq!(run.call(2).last_error.as_deref(), Some("two"));
    run.assert_reason("3 attempts. The last: three");
    assert_eq!(run.then(resume(), [writes(&["a"]), approves()]), Passed);
}

#[test]
fn a_refused_login_pauses_at_once() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([ends(Ending::Refused("Log in.".into()))]), Paused);
    run.assert_reason("Log in.");
}

#[test]
fn a_quota_is_waited_out_and_uses_no_attempt() {
    let mut run = scene(BUILD, &[]);
    let reset = run.world.now + 600;
    assert_eq!(run.play([quota(Some(reset)), writes(&["a"]), approves()]), Passed);
    assert_eq!((run.world.now, run.call(1).attempt), (reset, 1));
}

#[test]
fn a_fallback_takes_over_from_a_spent_quota() {
    let mut run = scene_with(BUILD, &[], |s| s.fallback = vec!["second".into()]);
    let now = run.world.now;
    assert_eq!(run.play([quota(None), writes(&["a"]), approves()]), Passed);
    assert_eq!((run.world.now, run.call(1).backend.as_str()), (now, "second"));
    assert_eq!(run.call(1).conversation, None);
}

#[test]
fn a_reset_past_max_wait_pauses_and_names_the_time() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([quota(Some(run.world.now + 86_400))]), Paused);
    run.assert_reason("2027-01-16 08:00:00 UTC");
}

#[test]
fn a_wait_that_was_cut_short_does_not_count_in_full() {
    let mut run = scene(BUILD, &[]);
    let reset = Some(run.world.now + 5 * 3600);
    run.play_until([quota(reset)], |effect| matches!(effect, Effect::Wait(_)));
    run.crash(resume(), &[]);
    assert_eq!(run.play([quota(reset), writes(&["a"]), approves()]), Passed);
}

#[test]
fn the_limit_on_calls_pauses_until_it_is_raised() {
    let mut run = scene_with(BUILD, &[], |s| s.limits.calls = 1);
    assert_eq!(run.play([writes(&["a"])]), Paused);
    assert_eq!(run.branch(), ["a"]);
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(
        run.then(Action::Resume(Resume { calls: Some(2), ..Resume::default() }), [approves()]),
        Passed
    );
}

#[test]
fn the_limit_on_money_pauses_and_reports_the_overshoot() {
    let mut run = scene_with(BUILD, &[], |s| s.limits.usd = Some(1.0));
    assert_eq!(run.play([writes(&["a"]).costing(1.25)]), Paused);
    run.assert_reason("$0.25 over");
    let more = Action::Resume(Resume { usd: Some(2.0), ..Resume::default() });
    assert_eq!(run.then(more, [approves().costing(0.5)]), Passed);
    assert_eq!((run.call(1).budget_usd, run.summary.usage().cost_usd), (Some(0.75), Some(1.75)));
}

#[test]
fn a_limit_on_money_pauses_if_the_backend_reports_no_cost() {
    let mut run = scene_with(BUILD, &[], |s| s.limits.usd = Some(1.0));
    assert_eq!(run.play([writes(&["a"])]), Paused);
    run.assert_reason("first reports no cost");
    assert_eq!(run.then(decide(Decision::Approve), [approves()]), Passed);
    assert_eq!(run.summary.usage().cost_usd, None);
}

#[test]
fn an_interrupted_call_finds_its_files_and_uses_no_attempt() {
    let mut run = scene(BUILD, &[]);
    run.crash(resume(), &["half"]);
    assert_eq!(run.play([writes(&["rest"]), approves()]), Passed);
    assert_eq!((run.call(1).interrupted, run.call(1).attempt), (true, 1));
    assert_eq!(run.branch(), ["half", "rest"]);
}

#[test]
fn a_call_that_could_not_start_is_made_on_the_backend_given_since() {
    let mut run = scene("{agent: planner}", &[]);
    let key = run.engine.outstanding().remove(0).0;
    run.feed(Input::Finished { key, outcome: Outcome::Broken("The disk is full.".into()) });
    run.assert_reason("The disk is full.");
    let other = Action::Resume(Resume { backend: Some("second".into()), ..Resume::default() });
    assert_eq!(run.then(other, [Turn::default()]), Passed);
    assert_eq!(run.call(1).backend, "second");
}

#[test]
fn an_interrupted_run_step_runs_again_only_when_approved() {
    let mut run = scene(&format!("{BUILD}, {{run: ship}}"), &[]);
    run.play_until([writes(&["a"]), approves()], |effect| matches!(effect, Effect::Shell(_)));
    run.crash(resume(), &[]);
    assert_eq!(run.play([]), Paused);
    assert_eq!(run.then(resume(), []), Paused);
    assert_eq!(run.then(revise("Rename it."), [writes(&["b"]), approves()]), Paused);
    assert_eq!(run.shells(), 1);
    assert_eq!(run.then(decide(Decision::Approve), []), Passed);
    assert_eq!(run.shells(), 2);
}

#[test]
fn waiving_a_run_step_leaves_the_check_of_that_name_in_force() {
    let mut run = scene("{id: test, run: ship}, {agent: coder, gates: [{check: all, rounds: 1}]}", &[]);
    run.crash(resume(), &[]);
    assert_eq!(run.play([]), Paused);
    assert_eq!(run.then(waive("test/run"), [writes(&["bad-test"])]), Paused);
}

#[test]
fn in_a_step_without_gates_the_limit_on_fixes_is_for_the_rules() {
    let junk = || Turn { junk: true, ..writes(&["a"]) };
    let mut run = scene("{agent: coder, fixes: 0}", &[]);
    assert_eq!(run.play([junk()]), Paused);
    assert_eq!(gatecrew_engine::CallBounds::of(&run.summary.start.plan).most, Some(3));
    assert_eq!(run.then(rounds(1), [writes(&["b"])]), Passed);
    let mut run = scene("{agent: coder, fixes: 0, gates: [{check: all}]}", &[]);
    assert_eq!(run.play([junk(), writes(&["b"])]), Passed);
}
