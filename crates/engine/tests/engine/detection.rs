//! Checks that a role proposes, projects whose tests nothing runs, and a base that gatecrew has made red.

use std::sync::Arc;

use gatecrew_plan::{Access, Check, Detection, Role};
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::rig::{Rig, check, plan, settings};
use crate::scene::*;
use crate::turn::*;
use crate::world::World;

/// A project with tests, for which these checks and this setup were detected. The `failing` commands always do.
fn detected(checks: &[&str], setup: Option<&str>, failing: &[&str]) -> Rig {
    let mut settings = settings();
    (settings.checks, settings.checks_detected) = (checks.iter().copied().map(check).collect(), true);
    settings.workspace.setup = setup.map(Into::into);
    let mut plan = Arc::unwrap_or_clone(plan(BUILD, settings));
    let finder = Role { name: "finder".into(), access: Access::Read, ..Role::default() };
    plan.detection = Detection {
        has_tests: true,
        guides: vec!["ci.yml".into()],
        finder: Some(finder),
        detected_setup: true,
        ..Detection::default()
    };
    let mut world = World::new(&["tests/old"]);
    world.failing = failing.iter().map(|&command| command.into()).collect();
    Rig::of_plan(plan.into(), world, false)
}

fn proposes(setup: &str, checks: &[(&str, &str)]) -> Turn {
    let mut turn = Turn::default();
    turn.report.setup = Some(setup.into());
    turn.report.checks = checks.iter().map(|&(name, run)| (name.into(), run.into())).collect();
    turn
}

fn commands(run: &Rig) -> Vec<&str> {
    run.summary.checks().iter().map(|result| result.command.as_str()).collect()
}

#[test]
fn where_nothing_is_detected_a_proven_proposal_is_used_and_is_a_claim() {
    let mut run = detected(&[], None, &[]);
    let turns = [
        writes(&["bad-test"]),
        proposes("install", &[("test", "prove")]),
        writes(&["-bad-test", "a"]),
        approves(),
    ];
    assert_eq!((run.play(turns), commands(&run)), (Passed, vec!["prove"]));
    assert_eq!((&run.call(1).start, run.call(2).setup.as_deref()), (&run.world.upstream, Some("install")));
    assert!(format!("{:?}", run.call(1).prompt).contains("ci.yml") && run.claims(3)[0].contains("`prove`"));
    assert_eq!(
        run.summary.found_checks.clone().flatten().unwrap().checks,
        [Check::new("test".into(), "prove".into())]
    );

    run.upgrade();
    assert_eq!(
        (run.then(revise("More"), [writes(&["b"]), approves()]), commands(&run)),
        (Passed, vec!["prove"])
    );
}

#[test]
fn a_proposal_that_is_red_or_cannot_fail_or_has_no_tests_goes_back_once() {
    let bad = [
        ("test", "broken", "fails on the unchanged"),
        ("test", "true", "run none"),
        ("lint", "x", "named `test`"),
        ("a b", "x", "name of its own"),
    ];
    for (name, command, why) in bad {
        let mut run = detected(&[], None, &["broken"]);
        let turns =
            [writes(&["a"]), proposes("", &[(name, command)]), proposes("", &[(name, command)]), approves()];
        assert_eq!(run.play(turns), Paused);
        assert!(format!("{:?}", run.call(2).prompt).contains(why), "{why}");
        run.assert_reason("The project has tests, and no check runs them");
        assert_eq!(run.summary.found_checks, Some(None));
    }
}

#[test]
fn checks_that_the_work_brings_do_not_pass_for_the_tests_that_were_there() {
    let mut run = detected(&[], None, &[]);
    let turns = [writes(&["Makefile=new"]), proposes("", &[("test", "prove")]), approves()];
    assert_eq!((run.play(turns), commands(&run)), (Passed, vec!["prove"]));

    let mut run = detected(&[], None, &[]);
    assert_eq!(run.play([writes(&["Makefile=new"]), Turn::default(), approves()]), Passed);
    assert!(run.claims(2)[0].contains("with the tests that the project had before"));
}

#[test]
fn only_the_person_lets_a_projects_tests_go_unrun() {
    let mut run = detected(&["lint"], None, &[]);
    assert_eq!(run.play([writes(&["a"]), Turn::default(), approves()]), Paused);
    assert!(run.engine.accepts(&decide(Decision::Approve)).is_err());
    assert_eq!((run.then(resume(), []), run.then(waive("checks"), [])), (Paused, Passed));
    assert_eq!(run.waived(), ["checks"]);
}

#[test]
fn a_detected_lint_that_is_red_on_the_base_gives_way_before_an_author_is_sent_after_it() {
    let mut run = detected(&["lint", "test"], None, &["make lint"]);
    let turns = [writes(&["a"]), proposes("", &[("lint", "lint --flag"), ("test", "make test")]), approves()];
    assert_eq!((run.play(turns), commands(&run)), (Passed, vec!["lint --flag", "make test"]));
}

#[test]
fn red_tests_give_way_only_with_the_persons_word() {
    let turns = || [writes(&["a"]), proposes("", &[("test", "test --some")])];
    let mut run = detected(&["test"], None, &["make test"]);
    assert_eq!(run.play(turns()), Paused);
    run.assert_reason("test --some");
    assert_eq!(
        (run.then(decide(Decision::Approve), [approves()]), commands(&run)),
        (Passed, vec!["test --some"])
    );

    let mut run = detected(&["test"], None, &["make test"]);
    assert_eq!((run.play(turns()), run.then(resume(), [writes(&["b"]), approves()])), (Paused, Paused));
    run.assert_reason("red on the base");
}

#[test]
fn a_failure_of_the_works_own_asks_for_no_other_checks() {
    let mut run = detected(&["test"], None, &[]);
    assert_eq!(run.play([writes(&["bad-test"]), writes(&["-bad-test", "a"]), approves()]), Passed);
}

#[test]
fn a_detected_setup_that_fails_gives_way_before_the_author_works() {
    let refused = || ends(Ending::Refused("The setup fails.".into()));
    let mut run = detected(&["test"], Some("install"), &["install"]);
    let turns = [refused(), proposes("install --all", &[("test", "make test")]), writes(&["a"]), approves()];
    assert_eq!((run.play(turns), run.call(2).setup.as_deref()), (Passed, Some("install --all")));

    let mut run = detected(&["test"], Some("install"), &["install"]);
    assert_eq!(run.play([refused(), Turn::default()]), Paused);
    run.assert_reason("The setup fails.");
}

#[test]
fn a_base_that_gatecrew_has_made_red_stops_the_next_call() {
    let mut run = scene(&format!("{{agent: planner}}, {BUILD}"), &[]);
    run.world.obstructed.insert("make test".into());
    assert_eq!(run.play([Turn::default()]), Paused);
    run.assert_reason("It is closed. Open it.");
    assert_eq!(run.then(resume(), []), Paused);
    run.world.obstructed.clear();
    assert_eq!(run.then(resume(), [writes(&["a"]), approves()]), Passed);
}

#[test]
fn no_author_is_sent_after_an_obstacle_even_if_the_person_goes_on() {
    let mut run = scene(BUILD, &[]);
    run.world.obstructed.insert("make test".into());
    assert_eq!(run.play([writes(&["a"])]), Paused);
    assert_eq!(run.then(decide(Decision::Approve), [approves()]), Paused);
    assert_eq!(run.then(waive("test"), []), Passed);
}
