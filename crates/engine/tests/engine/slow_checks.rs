//! An author hears of a failure without waiting for slow checks, and an earlier run's results only spare the base's.

use gatecrew_protocol::Effect;
use gatecrew_protocol::Status::Passed;

use crate::clean_passes::passes;
use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;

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
fn a_remembered_base_will_do_for_green_work() {
    let mut run = with_checks(&["test"], 0);
    run.world.remembers = true;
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
