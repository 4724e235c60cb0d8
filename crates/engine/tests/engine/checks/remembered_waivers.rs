//! Waivers of tests that the base fails, which outlast the run in which they were given.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use super::named_tests::with_runner;
use crate::rig::Rig;
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

const OLD: &str = "bad-test=old";

fn waived(test: &str, reason: &str) -> WaivedTests {
    WaivedTests { check: "test".into(), tests: vec![test.into()], reason: reason.into() }
}

/// An earlier run has waived the failure [`OLD`].
fn remembering(steps: &str, base: &[&str]) -> Rig {
    let mut run = with_runner(steps, base);
    run.amend(|outcome| {
        if let Outcome::Recalled(recalled) = outcome {
            recalled.waived.push(("earlier".into(), waived(OLD, "It needs a printer.")));
        }
    });
    run
}

#[test]
fn only_what_the_base_fails_too_is_remembered() {
    let mut run = with_runner("{agent: coder, gates: [{check: all, rounds: 1}]}", &[OLD]);
    assert_eq!((run.play([writes(&["new/bad-test"])]), run.then(waive("test"), [])), (Paused, Passed));
    let remembered: Vec<_> = requests!(run, Recall).iter().map(|recall| recall.waived.clone()).collect();
    assert_eq!(remembered, [vec![], vec![waived(OLD, "known")]]);
    assert_eq!(requests!(run, Recall)[1].failing, [("test".into(), vec![OLD.into()])]);
}

#[test]
fn a_later_run_does_not_stop_for_it_and_lists_it_with_its_reason() {
    let mut run = remembering(BUILD, &[OLD, "says=PrinterError"]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(run.ruling("coder/check-1"), &Ruling::Excused(vec![Id::Check("test".into())]));
    let reasons: Vec<_> = run.summary.waived().into_iter().map(|waiver| waiver.reason).collect();
    assert_eq!(reasons, ["Waived in run earlier, and the base still fails it: It needs a printer."]);
}

#[test]
fn the_error_that_it_covers_is_that_of_the_bases_own_check() {
    let mut run = remembering(BUILD, &[OLD]);
    run.amend_check("test", |_, result| result.excerpt = "PrinterError".into());
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
}

#[test]
fn it_covers_neither_another_test_nor_another_error() {
    for (edit, undo) in [("new/bad-test", "-new/bad-test"), ("says=SyntaxError", "-says")] {
        let mut run = remembering(BUILD, &[OLD]);
        assert_eq!(run.play([writes(&["a", edit]), writes(&[undo]), approves()]), Passed);
        assert_eq!(run.told(1), ["test"]);
    }
}

#[test]
fn it_is_not_listed_by_a_run_that_mends_the_test() {
    let mut run = remembering(BUILD, &[OLD]);
    assert_eq!(run.play([writes(&["-bad-test"]), approves()]), Passed);
    assert_eq!(run.waived(), [""; 0]);
}

#[test]
fn a_gate_whose_job_is_to_mend_red_checks_ignores_it() {
    let mut run = remembering("{agent: coder, gates: [{check: all, was_red: fix}]}", &[OLD]);
    assert_eq!(run.play([writes(&["a"]), writes(&["-bad-test"])]), Passed);
}

#[test]
fn a_test_that_an_earlier_task_broke_is_not_taken_for_one_that_the_base_fails() {
    let mut run = with_runner(&fan("{check: all, rounds: 1}", ""), &[]);
    assert_eq!(run.play([plans(&["a", "b after=a"]), writes(&["bad-test"])]), Paused);
    assert_eq!(run.then(waive("test"), [writes(&["b"])]), Passed);
    assert_eq!(requests!(run, Recall), [&Recall { failing: vec![("test".into(), vec![])], waived: vec![] }]);
}

#[test]
fn it_is_remembered_with_its_own_reason_and_of_the_base_as_that_is_now() {
    let mut run = with_runner("{agent: coder, gates: [{check: all, rounds: 1}]}", &[]);
    assert_eq!(run.play([writes(&["a"])]), Passed);
    let update = run.world.update(&[OLD, "bad-lint"]);
    assert_eq!(run.then(update, []), Paused);
    run.go_on(waive("test"));
    assert_eq!(run.play_writing(&[]), Paused);
    let lint = Answer { waive: vec!["lint".into()], ..Answer::default() };
    assert_eq!(run.then(Action::Answer(lint), []), Passed);
    assert_eq!(requests!(run, Recall).pop().unwrap().waived, [waived(OLD, "known")]);
    assert_eq!(run.summary.waived()[1].reason, "You waived it.");
}

#[test]
fn nothing_is_looked_up_where_no_runner_names_its_tests() {
    let mut run = scene(BUILD, &[OLD]);
    assert_eq!((run.play_writing(&["a"]), requests!(run, Recall).len()), (Paused, 0));
}

#[test]
fn it_is_listed_at_once_and_once() {
    let mut run = remembering("{agent: coder, gates: [{check: all, rounds: 1}]}", &[OLD]);
    assert_eq!((run.play([writes(&["new/bad-test"])]), run.waived()), (Paused, vec!["test".into()]));
    assert_eq!(run.then(rounds(1), [writes(&["a"])]), Paused);
    assert_eq!(run.events().filter(|event| matches!(event, Event::Waived(_))).count(), 1);
}
