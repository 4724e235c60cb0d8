//! Checks that stay red: who hears of them, and what they hold up.

use gatecrew_protocol::Ruling;
use gatecrew_protocol::Status::{Failed, Passed, Paused};

use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;

const CHECKED: &str = "{agent: coder, gates: [{check: all}]}";

fn has_passed_a_gate(run: &Rig) -> bool {
    run.summary.gates.iter().any(|gate| gate.ruling == Ruling::Passed)
}

#[test]
fn a_gate_whose_check_stayed_red_has_not_passed_and_the_person_is_shown_the_failure() {
    let mut run = scene(CHECKED, &["bad-test=1"]);
    assert_eq!((run.play([writes(&["a"]), writes(&["b"])]), has_passed_a_gate(&run)), (Paused, false));
    run.assert_reason("- test (bad-test=1)");
}

#[test]
fn a_gate_with_no_checks_to_run_has_not_passed() {
    let mut run = scene_with(CHECKED, &[], |s| s.checks.clear());
    assert_eq!((run.play([writes(&["a"])]), has_passed_a_gate(&run)), (Passed, false));
}

#[test]
fn checks_are_missed_only_by_a_run_that_has_work_or_asks_for_them() {
    let mut run = scene_with("{review: reviewer}", &[], |s| s.checks.clear());
    assert_eq!((run.play([approves()]), run.waived()), (Passed, vec![]));
}

#[test]
fn work_is_checked_even_if_no_author_wrote_it() {
    let mut run = scene("{write: bad-test, text: Oops}", &[]);
    assert_eq!(run.play([]), Failed);
}

#[test]
fn the_author_is_told_that_a_failure_is_old_only_if_it_is() {
    for (base, edit, is_old) in [(&["bad-test"][..], "a", true), (&[], "bad-test", false)] {
        let mut run = scene(CHECKED, base);
        assert_eq!(run.play([writes(&[edit]), writes(&["-bad-test", "a"])]), Passed);
        assert_eq!(run.call(1).findings[0].remark.detail.contains("red before this work began"), is_old);
    }
}

#[test]
fn a_check_that_stayed_red_and_is_mended_later_needs_no_waiver() {
    let mut run = scene(BUILD, &["bad-test"]);
    let turns = [writes(&["a"]), writes(&["b"]), objects("Racy"), writes(&["-bad-test"]), approves()];
    assert_eq!((run.play(turns), run.waived()), (Passed, vec![]));
}

#[test]
fn a_run_step_waits_for_every_check_that_stayed_red() {
    let steps = format!("{CHECKED}, {{run: ship}}");
    let mut run = scene_with(&steps, &["bad-test", "bad-lint"], |s| s.checks.push(check("lint")));
    assert_eq!((run.play([writes(&["a"]), writes(&["b"])]), run.waivable().len()), (Paused, 2));
    assert_eq!((run.then(waive("test"), []), run.waivable(), run.shells()), (Paused, vec!["lint".into()], 0));
    assert_eq!((run.then(waive("lint"), []), run.shells()), (Passed, 1));
}

#[test]
fn a_run_step_waits_for_a_check_that_stayed_red_and_then_got_worse() {
    let steps = format!("{CHECKED}, {{agent: tester, gates: [{{review: critic}}]}}, {{run: ship}}");
    let mut run = scene(&steps, &["bad-test"]);
    let turns = [writes(&["a"]), writes(&["b"]), writes(&["tests/bad-test"]), approves(), writes(&[])];
    assert_eq!((run.play(turns), run.shells()), (Paused, 0));
    assert_eq!((run.then(waive("test"), []), run.shells()), (Passed, 1));
}

#[test]
fn a_waived_failure_is_not_tried_again_when_the_work_comes_back_the_same() {
    let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
    assert_eq!(run.play([writes(&["bad-test"])]), Paused);
    assert_eq!(run.then(waive("test"), [objects("Ugly"), writes(&[])]), Paused);
    assert_eq!(run.checked(), ["test@t0", "test@t1"]);
}

#[test]
fn only_the_name_of_a_kind_of_error_makes_a_waived_failure_another() {
    for (says, status) in [
        ("says=IOException", Paused),
        ("says=Error", Passed),
        ("says=onError", Passed),
        ("says=Traceback", Passed),
    ] {
        let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
        assert_eq!(run.play([writes(&["bad-test"])]), Paused);
        let review = (status == Passed).then(approves);
        assert_eq!(
            run.then(waive("test"), [objects("Ugly"), writes(&[says])].into_iter().chain(review)),
            status
        );
    }
}
