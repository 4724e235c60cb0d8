//! Checks that pass without running any of the project's tests.

use gatecrew_plan::Plan;
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use super::{commands, detected_with, proposes, take_steps};
use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

/// No role is there to propose other checks. The command `true` notices nothing.
fn unaided(checks: &[&str], change: fn(&mut Plan)) -> Rig {
    detected_with(checks, |plan| {
        plan.detection.finder = None;
        change(plan);
    })
}

/// Has the runner of `test` finish with so many passed and failed tests, on the base and on the work.
fn counting(run: &mut Rig, on_base: (u64, u64), on_work: (u64, u64)) {
    run.amend_check("test", move |_, result| {
        let (passed, failed) = if &*result.tree == "t0" { on_base } else { on_work };
        result.tests = Some(Tests { ending: TestsEnding::Finished, passed, failed, ..Tests::default() });
    });
}

#[test]
fn a_run_stops_if_no_test_has_run_and_the_person_has_not_chosen_that() {
    type Change = fn(&mut Plan);
    let (detected, configured): (Change, Change) = (|_| {}, |plan| plan.settings.checks_detected = false);
    let scripted: Change = |plan| plan.detection.test_scripts = vec!["t.sh".into()];
    let cases: [(&[&str], Change, _, _); 13] = [
        (&["test"], detected, None, Passed),
        (&["lint", "test=true"], detected, None, Paused),
        (&["test=true"], configured, None, Passed),
        (&["lint"], configured, None, Passed),
        (&["test=true"], |plan| plan.detection.has_tests = false, None, Passed),
        (&["lint"], |plan| plan.settings.skipped_checks = vec!["test".into()], None, Passed),
        (&["lint"], |plan| plan.settings.skipped_checks = vec!["types".into()], None, Paused),
        (&["test=true"], detected, Some((1, 0)), Passed),
        (&["test=true"], detected, Some((0, 1)), Passed),
        (&["test"], detected, Some((0, 0)), Paused),
        (&["test"], configured, Some((0, 0)), Paused),
        (&["test"], scripted, Some((0, 0)), Passed),
        (&["test=true"], scripted, Some((0, 0)), Paused),
    ];
    for (number, (checks, change, counts, status)) in cases.into_iter().enumerate() {
        let mut run = unaided(checks, change);
        counts.into_iter().for_each(|counts| counting(&mut run, counts, counts));
        assert_eq!(run.play([writes(&["a"]), approves()]), status, "case {number}");
    }
}

#[test]
fn the_person_is_told_which_command_is_idle_and_is_asked_once() {
    let mut run = unaided(&["lint", "test=true"], |_| {});
    assert_eq!(run.play_writing(&["a"]), Paused);
    run.assert_reason("no check runs them. `true` passes without running one. Give");
    assert_eq!(
        (run.then(waive("checks"), []), run.then(revise("More"), [writes(&["b"]), approves()])),
        (Passed, Passed)
    );
    assert_eq!(requests!(run, Spoil).iter().filter(|it| it.target == Target::Tests).count(), 2);

    let mut run = unaided(&[], |_| {});
    assert_eq!((run.play_writing(&["a"]), run.then(waive("checks"), [])), (Paused, Passed));
    assert_eq!(Vec::from_iter(run.summary.waived().into_iter().map(|waiver| waiver.reason)), ["known"]);
}

#[test]
fn a_red_base_says_nothing_so_the_work_has_to_show_it() {
    for (check, status) in [("test=true", Paused), ("test", Passed)] {
        let mut run = unaided(&[check], |_| {});
        run.amend_check("test", |_, result| result.passed = &*result.tree != "t0");
        assert_eq!((run.play_writing(&["a"]), run.claims(1)), (status, vec![]));
    }
}

#[test]
fn tests_that_run_only_with_the_change_are_a_claim() {
    let mut run = unaided(&["test"], |_| {});
    counting(&mut run, (0, 0), (1, 0));
    assert_eq!(run.play_writing(&["a"]), Passed);
    assert!(run.has_claim(1, "They now run those too"));
}

#[test]
fn an_idle_check_gives_way_to_a_proposal_but_not_while_another_is_red() {
    let mut run = detected_with(&["lint", "test=true"], |_| {});
    let turns =
        [writes(&["a", "bad-lint"]), writes(&["-bad-lint"]), proposes("", &[("test", "prove")]), approves()];
    assert_eq!((run.play(turns), commands(&run).pop()), (Passed, Some("prove")));
}

#[test]
fn proposed_checks_judge_the_work_before_the_reviewer_does() {
    let mut run = detected_with(&["test=true"], |_| {});
    let turns = [
        writes(&["a", "bad-unit-test"]),
        proposes("", &[("unit-test", "prove")]),
        writes(&["-bad-unit-test"]),
        approves(),
    ];
    assert_eq!((run.play(turns), run.told(2)), (Passed, vec!["unit-test"]));
}

#[test]
fn the_person_is_not_asked_about_them_while_a_check_is_for_the_author_to_mend() {
    let mut run = unaided(&["lint", "test=true"], |plan| {
        take_steps(plan, "{agent: coder, gates: [{review: critic}]}");
    });
    assert_eq!(
        run.play([writes(&["a", "bad-lint"]), approves(), writes(&["-bad-lint"]), approves()]),
        Paused
    );
}
