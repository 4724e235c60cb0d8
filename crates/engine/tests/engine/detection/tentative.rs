//! Further test commands from a project's CI, which count only if they are green on the base.

use gatecrew_protocol::Status::Passed;
use gatecrew_protocol::{Effect, RunChecks};

use super::{commands, detected_with, proposes};
use crate::rig::Rig;
use crate::scene::requests;
use crate::turn::*;

/// Checks whose names begin with `more` are tentative.
fn tentative(checks: &[&str], failing: &str) -> Rig {
    let mut run = detected_with(checks, |plan| {
        let names = plan.settings.checks.iter().map(|check| check.name.clone());
        plan.detection.tentative = names.filter(|name| name.starts_with("more")).collect();
    });
    run.world.failing.insert(failing.into());
    run
}

#[test]
fn one_is_tried_once_on_the_base_and_judges_the_work_only_if_it_passed_there() {
    let mut run = tentative(&["test", "more", "more-red"], "make more-red");
    assert_eq!(run.play([writes(&["a", "bad-more"]), writes(&["-bad-more"]), approves()]), Passed);
    assert_eq!((run.told(1), commands(&run)), (vec!["more"], vec!["make test", "make more"]));
    assert_eq!((run.tries("more-red@t0"), run.tries("more-red@t1")), (1, 0));
}

#[test]
fn the_gate_waits_to_hear_whether_one_counts() {
    let mut run = tentative(&["test", "more"], "");
    let is_on_base = |it: &_| matches!(it, Effect::RunChecks(it) if &*it.at.tree == "t0");
    run.play_until([writes(&["a", "bad-more"])], is_on_base);
    assert_eq!(run.play([writes(&["-bad-more"]), approves()]), Passed);
}

#[test]
fn one_that_only_an_earlier_run_found_green_blames_nobody() {
    let mut run = tentative(&["test", "more"], "make more");
    run.amend_check("more", |request, it| {
        (it.passed, it.is_remembered) = (request.may_be_remembered, request.may_be_remembered)
    });
    assert_eq!(run.play([writes(&["a"]), Turn::default(), approves()]), Passed);
    assert_eq!((commands(&run), run.waived()), (vec!["make test"], vec![]));
}

#[test]
fn checks_are_looked_for_in_the_work_only_if_none_of_them_counts() {
    let mut run = tentative(&["more"], "");
    assert_eq!(
        (run.play([writes(&["Makefile=new"]), approves()]), commands(&run)),
        (Passed, vec!["make more"])
    );

    let mut run = tentative(&["more"], "make more");
    let turns = [writes(&["Makefile=new"]), Turn::default(), approves()];
    assert_eq!((run.play(turns), commands(&run)), (Passed, vec!["make new"]));

    let mut run = detected_with(&[], |plan| plan.settings.skipped_checks = vec!["test".into()]);
    assert_eq!(
        (run.play([writes(&["Makefile=new"]), approves()]), run.waived()),
        (Passed, vec!["test".into()])
    );
    assert_eq!(run.checked(), [""; 0]);
}

#[test]
fn they_outlast_a_proposal_that_has_neither_their_name_nor_their_command() {
    let mut run = tentative(&["lint", "types", "test", "more-a", "more-b", "more-c"], "make lint");
    let proposal = proposes("install", &[("test", "prove"), ("more-a", "other"), ("unit", "make more-b")]);
    assert_eq!(run.play([writes(&["a"]), proposal, approves()]), Passed);
    assert_eq!(commands(&run), ["prove", "other", "make more-b", "make more-c"]);
    let has_the_old = |it: &&&RunChecks| it.checks.iter().any(|check| check.run == "make more-a");
    assert_eq!((requests!(run, RunChecks).iter().filter(has_the_old).count(), run.tries("types@t1")), (2, 1));
}

#[test]
fn one_is_tried_again_at_once_with_a_proposed_setup() {
    let mut run = tentative(&["lint", "more"], "");
    run.amend_check("more", |request, it| it.passed &= request.setup.is_some());
    let turns = [
        writes(&["a", "bad-more", "bad-test"]),
        proposes("install", &[("test", "prove")]),
        writes(&["-bad-more", "-bad-test"]),
        approves(),
    ];
    assert_eq!((run.play(turns), run.told(2)), (Passed, vec!["more", "test"]));
}
