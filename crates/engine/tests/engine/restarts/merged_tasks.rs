//! A task that had merged before a restart stays as it merged, whatever its roles have done since.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::Status::Question;

use crate::restarts::{document, is_call_of};
use crate::scene::*;
use crate::tasks::{fan, planned};
use crate::turn::*;

/// Tasks `a` and `b` take these turns. A later step is told of the same files for each, before a restart and after.
#[track_caller]
fn assert_keep_their_files(more: &str, turns: Vec<Turn>) {
    let steps = fan("", &format!("id: work, {more}")) + ", {agent: selector, prompt: '{{ work.summary }}'}";
    let mut run = planned(&steps, 2, &["a", "b"]);
    run.play_until(turns, is_call_of("selector"));
    let before = run.last_call().prompt.clone();
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([Turn::default()]), &run.last_call().prompt), (Passed, &before));
}

#[test]
fn a_fix_for_the_whole_adds_nothing_to_a_tasks_files() {
    let turns = vec![writes(&["a", "bad-command"]), writes(&["b"]), writes(&["-bad-command"])];
    assert_keep_their_files("gates: [{run: verify}]", turns);
}

#[test]
fn a_rewind_after_the_merge_adds_nothing_to_a_tasks_files() {
    let merged = "merged: [{when: item.id == 'b', agent: auditor, gates: [{review: critic, rewind: [{agent: planner}]}]}]";
    let audit = [document("one"), objects("Vague"), document("hint"), document("two"), approves()];
    assert_keep_their_files(merged, [writes(&["a"]), writes(&["b"])].into_iter().chain(audit).collect());
}

#[test]
fn a_reader_that_has_answered_a_review_after_the_merge_is_not_called_again() {
    let mut run = planned(&fan("", "merged: [{agent: auditor, gates: [{review: critic}]}]"), 1, &["a"]);
    let is_second_review =
        |it: &Effect| matches!(it, Effect::Call(call) if call.role == "critic" && call.round == 2);
    run.play_until([writes(&["a"]), document("one"), objects("Vague"), document("two")], is_second_review);
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([approves()]), &*run.last_call().role), (Passed, "critic"));
}

#[test]
fn feedback_is_not_for_a_task_that_has_merged() {
    let steps = "{id: plan, agent: planner, expects: tasks}, {each: plan.tasks, steps: [{review: reviewer}]}";
    let mut run = scene(&format!("{steps}, {BUILD}"), &[]);
    assert_eq!(run.play([plans(&["a"]), approves(), writes(&["a"]), approves()]), Passed);
    run.upgrade();
    run.go_on(revise("Add b"));
    assert_eq!((run.play_writing(&["b"]), run.branch()), (Passed, vec!["a", "b"]));
    assert!(!run.events().any(|it| matches!(it, Event::Raised { scope, .. } if !scope.lane().is_root())));
}

#[test]
fn an_author_that_asks_while_it_fixes_the_whole_gets_its_answer() {
    let mut run = planned(&fan("", "gates: [{run: verify}]"), 2, &["a", "b"]);
    assert_eq!(run.play([writes(&["a", "bad-command"]), writes(&["b"]), says(Question, "How?")]), Paused);
    assert_eq!(run.upgrade_then(comment("Delete it"), [writes(&["-bad-command"])]), Passed);
    assert_eq!(run.callers()[3..], ["coder@a", "coder@a"]);
    assert_eq!(run.last_call().answers.last().unwrap().answer, Text::value("Delete it"));
}

#[test]
fn an_unfinished_fix_for_the_whole_stays_with_its_author_and_feedback_goes_to_a_fixer() {
    let mut run = planned(&fan("", "gates: [{run: verify}, {review: reviewer}]"), 1, &["a"]);
    let is_fix = |it: &Effect| matches!(it, Effect::Call(call) if !call.findings.is_empty());
    run.play_until([writes(&["a", "bad-command"])], is_fix);
    run.crash_and_upgrade(revise("Use tabs"), &[]);
    assert_eq!(run.play_writing(&["-bad-command"]), Passed);
    assert_eq!(run.callers()[2..], ["coder@a", "coder", "coder@a", "reviewer"]);
    assert_eq!((run.titles(3), run.titles(4)), (vec!["Use tabs"], run.titles(2)));
    assert!(run.call(4).interrupted);
}
