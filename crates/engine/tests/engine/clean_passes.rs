//! A verdict from a workspace that has carried something over is confirmed by a clean pass.

use gatecrew_plan::Settings;
use gatecrew_protocol::Effect;
use gatecrew_protocol::Status::Passed;

use crate::restarts::is_call_of;
use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;

fn carrying(steps: &str, configure: impl FnOnce(&mut Settings)) -> Rig {
    let mut run = scene_with(steps, &[], configure);
    run.world.carries_over = true;
    run
}

/// Each run of checks after the base's, such as `clean lint+test@t1`.
pub fn passes(run: &Rig) -> Vec<String> {
    let all = run.effects().filter_map(|e| if let Effect::RunChecks(run) = e { Some(run) } else { None });
    let described = all.filter(|run| &*run.at.tree != "t0").map(|run| {
        let names: Vec<_> = run.checks.iter().map(|check| check.name.as_str()).collect();
        format!("{} {}@{}", if run.is_clean { "clean" } else { "warm" }, names.join("+"), run.at.tree)
    });
    described.collect()
}

#[test]
fn green_is_confirmed_beside_the_review_and_the_hand_over_waits_for_it() {
    let mut run = carrying(BUILD, |_| {});
    let is_clean =
        |effect: &Effect| matches!(effect, Effect::RunChecks(it) if it.is_clean && &*it.at.tree != "t0");
    run.play_until([writes(&["a"]), approves()], is_clean);
    assert!(run.engine.stopped().is_none());
    assert_eq!(run.play([]), Passed);
    assert_eq!(passes(&run), ["warm test@t1", "clean test@t1"]);
    assert!(!run.summary.checks()[0].is_provisional);
}

#[test]
fn a_stale_green_goes_back_to_the_author() {
    let mut run = carrying(BUILD, |_| {});
    let turns = [
        writes(&["a", "bad-test", "stale-test"]),
        approves(),
        writes(&["-bad-test", "-stale-test"]),
        approves(),
    ];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.told(2), ["test"]);
}

#[test]
fn a_stale_red_reaches_no_author_and_is_not_called_flaky() {
    for stale in ["stale-test", "stale-setup"] {
        let mut run = carrying(BUILD, |settings| settings.workspace.setup = Some("install".into()));
        assert_eq!(run.play([writes(&["a", stale]), approves()]), Passed);
        assert_eq!(passes(&run), ["warm test@t1", "clean test@t1"]);
        assert!(run.claims(1).is_empty());
    }
}

#[test]
fn a_final_check_runs_once_and_after_those_before_it() {
    let mut run = carrying("{agent: coder, gates: [{check: all}]}", |it| it.checks.push(check("e2e")));
    assert_eq!(run.play([writes(&["a"])]), Passed);
    assert_eq!(passes(&run), ["warm test@t1", "clean test+e2e@t1"]);
}

#[test]
fn a_setup_that_fails_in_a_new_clone_undoes_the_green_that_came_of_a_stale_one() {
    let mut run = carrying(BUILD, |settings| settings.workspace.setup = Some("install".into()));
    let turns = [
        writes(&["a", "bad-setup", "stale-setup"]),
        approves(),
        writes(&["-bad-setup", "-stale-setup"]),
        approves(),
    ];
    assert_eq!((run.play(turns), run.told(2)), (Passed, vec!["setup"]));
}

#[test]
fn checks_that_only_the_hand_over_runs_get_a_clean_pass_at_once() {
    let mut run = carrying("{agent: coder}", |_| {});
    assert_eq!((run.play_writing(&["a"]), passes(&run)), (Passed, vec!["clean test@t1".into()]));
}

#[test]
fn a_final_check_gets_a_clean_pass_only_if_its_workspace_has_carried_something_over() {
    for (is_provisional, last) in [(false, "warm e2e@t1"), (true, "clean test+e2e@t1")] {
        let mut run =
            scene_with("{agent: coder, gates: [{check: all}]}", &[], |s| s.checks.push(check("e2e")));
        run.amend_check("e2e", move |request, it| it.is_provisional = is_provisional && !request.is_clean);
        assert_eq!((run.play_writing(&["a"]), passes(&run).pop()), (Passed, Some(last.into())));
    }
}

#[test]
fn after_a_setup_a_final_check_gets_its_clean_pass_at_once() {
    let mut run = scene_with("{agent: coder, gates: [{check: all}]}", &[], |settings| {
        settings.workspace.setup = Some("install".into());
        settings.checks.push(check("e2e"));
    });
    assert_eq!(run.play([writes(&["a"])]), Passed);
    assert_eq!(passes(&run), ["warm test@t1", "clean test+e2e@t1"]);
}

#[test]
fn a_check_that_runs_again_only_for_a_later_one_keeps_its_result() {
    let mut run = scene_with(BUILD, &[], |s| s.checks.insert(0, check("build")));
    run.amend_check("test", |request, it| it.is_provisional = !request.is_clean);
    run.amend_check("build", |request, it| it.passed = !request.is_clean || &*it.tree == "t0");
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(passes(&run), ["warm build+test@t1", "clean build+test@t1"]);
}

#[test]
fn a_provisional_result_will_do_for_a_second_gate_and_is_confirmed_while_the_reviewer_works() {
    let mut run =
        carrying("{agent: coder, gates: [{check: all}, {check: test}, {review: reviewer}]}", |_| {});
    run.play_until([writes(&["a"])], is_call_of("reviewer"));
    assert_eq!(passes(&run), ["warm test@t1", "clean test@t1"]);
}

#[test]
fn a_red_final_check_is_tried_again_in_a_workspace_that_has_carried_nothing_over() {
    let mut run = scene_with("{agent: coder, gates: [{check: all}]}", &[], |s| s.checks.push(check("e2e")));
    run.play_writing(&["bad-e2e"]);
    assert_eq!(passes(&run), ["warm test@t1", "warm e2e@t1", "warm e2e@t1"]);
}
