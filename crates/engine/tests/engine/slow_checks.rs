//! An author hears of a failure without waiting for slow checks, and an earlier run's results only spare the base's.

use gatecrew_protocol::Effect;
use gatecrew_protocol::Status::{Failed, Passed, Paused};

use crate::clean_passes::passes;
use crate::restarts::is_call_of;
use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;
use crate::world::Runner;

fn with_checks(names: &[&str], millis: u64) -> Rig {
    let mut run = scene_with(BUILD, &[], |it| it.checks = names.iter().map(|name| check(name)).collect());
    run.world.millis = millis;
    run
}

fn base_passes(run: &Rig) -> Vec<bool> {
    let all = run.effects().filter_map(|e| if let Effect::RunChecks(run) = e { Some(run) } else { None });
    all.filter(|run| &*run.at.tree == "t0").map(|run| run.may_be_remembered).collect()
}

#[test]
fn a_failure_goes_back_before_slow_checks_have_run() {
    let mut run = with_checks(&["build", "test"], 60_000);
    assert_eq!(run.play([writes(&["a", "bad-build"]), writes(&["-bad-build"]), approves()]), Passed);
    assert_eq!(passes(&run), ["warm build@t1", "warm build@t2", "warm test@t2"]);
}

#[test]
fn quick_checks_all_run_so_that_the_author_hears_of_each() {
    let mut run = with_checks(&["build", "test"], 100);
    let turns = [writes(&["a", "bad-build", "bad-test"]), writes(&["-bad-build", "-bad-test"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.told(1), ["test", "build"]);
}

#[test]
fn what_failed_last_time_runs_first_with_what_may_build_for_it() {
    let mut run = with_checks(&["build", "lint", "test"], 60_000);
    let turns = [writes(&["a", "bad-test"]), writes(&["b"]), writes(&["-bad-test"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(passes(&run)[3..], ["warm build+test@t2", "warm build+test@t3", "warm lint@t3"]);
}

#[test]
fn no_check_goes_ahead_of_one_that_has_built_something_on_the_base() {
    let mut run = with_checks(&["types", "test"], 60_000);
    run.amend_check("types", |_, it| it.has_built = true);
    assert_eq!(run.play([writes(&["a", "bad-test"]), writes(&["-bad-test"]), approves()]), Passed);
    assert_eq!(passes(&run)[2..], ["warm types+test@t2"]);
}

#[test]
fn one_that_went_ahead_of_a_check_that_now_builds_is_confirmed_in_order() {
    let mut run = with_checks(&["types", "test"], 60_000);
    run.amend_check("types", |_, it| it.has_built = &*it.tree == "t2");
    assert_eq!(run.play([writes(&["a", "bad-test"]), writes(&["-bad-test"]), approves()]), Passed);
    assert_eq!(passes(&run)[2..], ["warm test@t2", "warm types@t2", "clean types+test@t2"]);
}

#[test]
fn a_remembered_base_will_do_for_green_work() {
    let mut run = with_checks(&["test"], 0);
    (run.world.remembers, run.world.runner) = (true, Runner::Thorough);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(base_passes(&run), [true]);
}

#[test]
fn a_remembered_base_is_checked_again_before_it_blames_an_author() {
    let mut run = with_checks(&["test"], 0);
    run.world.remembers = true;
    assert_eq!(run.play([writes(&["a", "bad-test"]), writes(&["-bad-test"]), approves()]), Passed);
    assert_eq!(base_passes(&run), [true, false]);
}

#[test]
fn a_later_stage_says_which_checks_may_have_built_for_it() {
    let mut run = with_checks(&["build", "test"], 10_000);
    assert_eq!(run.play_writing(&["a"]), Passed);
    let after = requests!(run, RunChecks).into_iter().map(|it| it.after.join("+"));
    assert_eq!(Vec::from_iter(after), ["", "", "build"]);
}

#[test]
fn only_a_slow_check_waits_and_only_a_slow_linter_is_passed_over() {
    let mut run = with_checks(&["lint", "build", "types", "test", "unit"], 0);
    ["build", "types"].into_iter().for_each(|name| run.amend_check(name, |_, it| it.millis = 10_000));
    let turns = [writes(&["a", "bad-test"]), writes(&["-bad-test"]), approves()];
    assert_eq!(run.play(turns), Passed);
    let first = ["warm lint@t1", "warm build@t1", "warm types+test+unit@t1"];
    assert_eq!(passes(&run), [&first[..], &["warm lint+build+test@t2", "warm types+unit@t2"]].concat());
}

#[test]
fn slow_checks_run_too_unless_the_failure_is_sure_to_go_back() {
    let slow = |steps, base| {
        let mut run = scene_with(steps, base, |s| s.checks = ["lint", "build", "test"].map(check).into());
        run.world.millis = 60_000;
        run
    };
    let mut run = slow("{agent: coder, gates: [{check: all, rounds: 1}]}", &["bad-build"]);
    assert_eq!((run.play_writing(&["a"]), run.tries("test@t1")), (Paused, 1));

    let mut run = slow("{agent: planner}, {write: bad-build, text: Oops}, {check: all}", &[]);
    assert_eq!((run.play([Turn::default()]), run.tries("test@t1")), (Failed, 1));

    let mut run = slow("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
    assert_eq!((run.play_writing(&["bad-build"]), run.tries("test@t1")), (Paused, 0));
    run.go_on(waive("build"));
    run.play_until([], is_call_of("reviewer"));
    assert_eq!(run.tries("test@t1"), 1);
}

#[test]
fn a_quick_linter_runs_with_what_failed_and_nothing_is_held_back_unless_a_slow_check_waits() {
    for (names, slow, second) in [
        (&["types", "lint", "test"][..], "types", "warm lint+test@t2"),
        (&["lint", "build", "test", "unit"], "build", "warm lint+build+test+unit@t2"),
    ] {
        let mut run = with_checks(names, 0);
        run.amend_check(slow, |_, it| it.millis = 10_000);
        assert_eq!(run.play([writes(&["a", "bad-test"]), writes(&["-bad-test"]), approves()]), Passed);
        assert_eq!(passes(&run).iter().find(|it| it.ends_with("t2")).unwrap(), second);
    }
}

#[test]
fn they_run_together_where_no_failure_would_go_back() {
    for steps in [
        "{check: all}, {write: a, text: Hello}, {check: all}",
        "advisory: true\n{check: all}, {agent: coder, gates: [{check: all}]}",
    ] {
        let mut run = scene_with(steps, &[], |s| s.checks.insert(0, check("build")));
        run.world.millis = 60_000;
        assert_eq!((run.play_writing(&["a"]), passes(&run)), (Passed, vec!["warm build+test@t1".into()]));
    }
}

#[test]
fn a_check_that_has_not_run_has_built_nothing() {
    let mut run =
        scene_with("{agent: coder, gates: [{check: test}]}", &[], |s| s.checks.insert(0, check("build")));
    assert_eq!(run.play_writing(&["a"]), Passed);
    assert!(requests!(run, RunChecks).iter().all(|it| it.after.is_empty()));
}

#[test]
fn a_remembered_base_does_not_blame_the_author_for_a_setup_that_no_longer_works() {
    let mut run = scene_with(BUILD, &[], |s| s.workspace.setup = Some("install".into()));
    run.world.remembers = true;
    run.play_until([], is_call_of("coder"));
    run.world.failing.insert("install".into());
    assert_eq!(run.play([writes(&["a"])]), Paused);
    run.assert_reason("fails on the base too");
}
