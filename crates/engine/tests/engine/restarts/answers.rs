//! What the person and the roles have said before a restart counts once, and for the question that it answered.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::ClaimResult::CannotTell;
use gatecrew_report::Status::{Blocked, Question};

use crate::restarts::{document, is_call_of};
use crate::scene::*;
use crate::turn::*;

#[test]
fn an_edit_of_a_document_holds_even_if_nothing_came_between_the_two() {
    let steps = "{id: plan, agent: planner, gates: [{ask: Use it}]}, {agent: auditor, prompt: '{{ plan }}'}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("plan")]), Paused);
    let (decision, mine) = (Some(Decision::Approve), Blob("mine".into()));
    run.go_on(Action::Answer(Answer { decision, document: Some(mine.clone()), ..Answer::default() }));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([Turn::default()]), &run.call(2).prompt), (Passed, &mine.into()));
}

#[test]
fn more_rounds_reach_a_loop_and_answer_no_question() {
    let steps = "{repeat: 1, until: not plan.tasks, steps: [{id: plan, agent: planner, expects: tasks}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([plans(&["a"])]), Paused);
    assert_eq!(
        (run.upgrade_then(rounds(0), []), run.upgrade_then(rounds(1), [plans(&[])])),
        (Paused, Passed)
    );

    let mut run = scene(BUILD, &[]);
    assert_eq!(
        (run.play([says(Question, "Which name?")]), run.upgrade_then(rounds(1), [])),
        (Paused, Paused)
    );
}

#[test]
fn an_approval_waits_while_other_questions_are_settled() {
    let unsure = || approves().claims(CannotTell);
    let mut run =
        scene("{agent: coder, gates: [{review: reviewer, claims: [It counts]}]}, {ask: Ship it}", &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    assert_eq!(run.upgrade_then(decide(Decision::Approve), [unsure()]), Paused);
    assert_eq!(run.upgrade_then(comment("Does it count?"), [unsure(), writes(&[])]), Paused);
    assert_eq!(run.upgrade_then(resume(), [approves()]), Passed);
}

#[test]
fn a_comment_that_has_reached_the_author_is_not_given_again() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    run.go_on(comment("Is it blue?"));
    run.play_until([writes(&[])], is_call_of("reviewer"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([approves()]), Paused);
    run.assert_reason("Ship it");
}

#[test]
fn feedback_that_is_given_before_the_workflow_begins_again_is_one_claim() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(
        (run.upgrade_then(revise("Add b"), [writes(&["b"]), approves()]), run.claims(3).len()),
        (Passed, 1)
    );
}

#[test]
fn a_roles_answer_is_kept_for_later_calls_even_after_a_blind_one() {
    let steps = "escalate: {blocked: planner}\n\
                 {agent: coder, gates: [{review: auditor, hides: [./secret]}, {review: reviewer}]}";
    let mut run = scene(steps, &[]);
    run.play_until([says(Blocked, "How?"), document("So"), writes(&["a"])], is_call_of("auditor"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([approves(), approves()]), run.call(5).answers.len()), (Passed, 1));
}

#[test]
fn a_roles_answer_is_not_taken_for_that_to_the_next_question() {
    let mut run = scene_with("escalate: {blocked: planner}\n{agent: coder}", &[], |s| s.limits.calls = 3);
    assert_eq!(run.play([says(Blocked, "How?"), document("So"), says(Blocked, "And then?")]), Paused);
    let more = Action::Resume(Resume { calls: Some(9), ..Resume::default() });
    assert_eq!(run.upgrade_then(more, [document("Thus"), writes(&["a"])]), Passed);
}
