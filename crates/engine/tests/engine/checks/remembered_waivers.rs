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
fn remembering(outcome: &mut Outcome) {
    if let Outcome::Recalled(recalled) = outcome {
        recalled.waived.push(("earlier".into(), waived(OLD, "It needs a printer.")));
    }
}

fn recalls(run: &Rig) -> Vec<&Recall> {
    run.effects().filter_map(|it| if let Effect::Recall(it) = it { Some(&**it) } else { None }).collect()
}

#[test]
fn only_what_the_base_fails_too_is_remembered() {
    let mut run = with_runner("{agent: coder, gates: [{check: all, rounds: 1}]}", &[OLD]);
    assert_eq!((run.play([writes(&["new/bad-test"])]), run.then(waive("test"), [])), (Paused, Passed));
    let remembered: Vec<_> = recalls(&run).iter().map(|recall| recall.waived.clone()).collect();
    assert_eq!(remembered, [vec![], vec![waived(OLD, "known")]]);
    assert_eq!(recalls(&run)[1].failing, [("test".into(), vec![OLD.into()])]);
}

#[test]
fn a_later_run_does_not_stop_for_it_and_lists_it_with_its_reason() {
    let mut run = with_runner(BUILD, &[OLD, "says=PrinterError"]);
    assert_eq!(run.play_amending([writes(&["a"]), approves()], remembering), Passed);
    assert_eq!(run.ruling("coder/check-1"), &Ruling::Excused(vec![Id::Check("test".into())]));
    let reasons: Vec<_> = run.summary.waived().into_iter().map(|waiver| waiver.reason).collect();
    assert_eq!(reasons, ["Waived in run earlier, and the base still fails it: It needs a printer."]);
}

#[test]
fn the_error_that_it_covers_is_that_of_the_bases_own_check() {
    let mut run = with_runner(BUILD, &[OLD]);
    let status = run.play_amending([writes(&["a"]), approves()], |outcome| {
        remembering(outcome);
        if let Outcome::Checked(checked) = outcome
            && let Checked::Ran(results) = &mut **checked
        {
            results.iter_mut().filter(|it| !it.passed).for_each(|it| it.excerpt = "PrinterError".into());
        }
    });
    assert_eq!(status, Passed);
}

#[test]
fn it_covers_neither_another_test_nor_another_error() {
    for (edit, undo) in [("new/bad-test", "-new/bad-test"), ("says=SyntaxError", "-says")] {
        let mut run = with_runner(BUILD, &[OLD]);
        assert_eq!(
            run.play_amending([writes(&["a", edit]), writes(&[undo]), approves()], remembering),
            Passed
        );
        assert_eq!(run.told(1), ["test"]);
    }
}

#[test]
fn it_is_not_listed_by_a_run_that_mends_the_test() {
    let mut run = with_runner(BUILD, &[OLD]);
    assert_eq!(run.play_amending([writes(&["-bad-test"]), approves()], remembering), Passed);
    assert_eq!(run.waived(), [""; 0]);
}

#[test]
fn a_gate_whose_job_is_to_mend_red_checks_ignores_it() {
    let mut run = with_runner("{agent: coder, gates: [{check: all, was_red: fix}]}", &[OLD]);
    assert_eq!(run.play_amending([writes(&["a"]), writes(&["-bad-test"])], remembering), Passed);
}

#[test]
fn a_test_that_an_earlier_task_broke_is_not_taken_for_one_that_the_base_fails() {
    let mut run = with_runner(&fan("{check: all, rounds: 1}", ""), &[]);
    assert_eq!(run.play([plans(&["a", "b after=a"]), writes(&["bad-test"])]), Paused);
    assert_eq!(run.then(waive("test"), [writes(&["b"])]), Passed);
    assert_eq!(recalls(&run), [&Recall { failing: vec![("test".into(), vec![])], waived: vec![] }]);
}
