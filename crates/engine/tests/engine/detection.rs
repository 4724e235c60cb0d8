//! Checks that a role proposes, projects whose tests nothing runs, and a base that gatecrew has made red.

mod idle_tests;
mod tentative;

use gatecrew_plan::{Access, Check, Detection, Plan, Role};
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::checks::named_tests::ONE_ROUND;
use crate::restarts::is_call_of;
use crate::rig::{Rig, check, plan, settings};
use crate::scene::*;
use crate::turn::*;

/// A project with tests, for which these checks and this setup were detected. The `failing` commands always do.
fn detected(checks: &[&str], setup: Option<&str>, failing: &[&str]) -> Rig {
    let mut run = detected_with(checks, |plan| plan.settings.workspace.setup = setup.map(Into::into));
    run.world.failing = failing.iter().map(|&command| command.into()).collect();
    run
}

/// A check is `NAME`, or `NAME=COMMAND`.
fn detected_with(checks: &[&str], change: impl FnOnce(&mut Plan)) -> Rig {
    let parse = |words: &&str| match words.split_once('=') {
        Some((name, command)) => Check::new(name.into(), command.into()),
        None => check(words),
    };
    scene_of(BUILD, &["tests/old"], |plan| {
        (plan.settings.checks, plan.settings.checks_detected) = (checks.iter().map(parse).collect(), true);
        let finder = Role { name: "finder".into(), access: Access::Read, ..Role::default() };
        plan.detection = Detection {
            has_tests: true,
            guides: vec!["ci.yml".into()],
            finder: Some(finder),
            detected_setup: true,
            ..Detection::default()
        };
        change(plan);
    })
}

fn take_steps(into: &mut Plan, steps: &str) {
    let other = plan(steps, settings());
    (into.workflow, into.roles) = (other.workflow.clone(), other.roles.clone());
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

#[test]
fn a_proposal_changes_neither_a_configured_setup_nor_what_was_skipped() {
    let mut run = detected_with(&[], |plan| {
        (plan.settings.workspace.setup, plan.detection.detected_setup) = (Some("mine".into()), false);
        plan.settings.skipped_checks = vec!["lint".into()];
    });
    let turns = [writes(&["a"]), proposes("theirs", &[("lint", "tidy"), ("test", "prove")]), approves()];
    assert_eq!((run.play(turns), commands(&run)), (Passed, vec!["prove"]));
    assert!(requests!(run, RunChecks).iter().all(|it| it.setup.as_deref() == Some("mine")));
}

#[test]
fn results_outlast_a_proposal_only_if_the_setup_stays() {
    for (setup, tries) in [("install", 1), ("install --all", 2)] {
        let mut run = detected(&["lint", "test"], Some("install"), &["make lint"]);
        let turns = [writes(&["a"]), proposes(setup, &[("lint", "tidy"), ("test", "make test")]), approves()];
        assert_eq!((run.play(turns), run.tries("test@t1")), (Passed, tries));
        assert_eq!(requests!(run, RunChecks).pop().unwrap().setup.as_deref(), Some(setup));
    }
}

#[test]
fn the_setup_that_the_work_brings_is_used_unless_a_config_gives_one() {
    for (is_detected, brought, used) in
        [(true, Some("new"), "new"), (true, None, "old"), (false, Some("new"), "old")]
    {
        let mut run = detected_with(&[], |plan| {
            plan.detection = Detection { detected_setup: is_detected, ..Detection::default() };
            plan.settings.workspace.setup = Some("old".into());
        });
        run.amend(move |outcome| {
            if let Outcome::Inspected(inspected) = outcome {
                inspected.setup = brought.map(Into::into);
            }
        });
        assert_eq!(run.play_writing(&["Makefile"]), Passed);
        assert_eq!(requests!(run, RunChecks).pop().unwrap().setup.as_deref(), Some(used));
        assert!(run.has_claim(1, "and do test it:\n- test: `make `"), "{:?}", run.claims(1));
    }
}

#[test]
fn a_check_that_the_work_brings_is_never_held_against_the_base() {
    let mut run = detected_with(&[], |plan| {
        plan.detection = Detection::default();
        plan.settings.workspace.setup = Some("install".into());
    });
    let turns = [&["Makefile", "bad-setup"][..], &["-bad-setup", "bad-test"], &["-bad-test"]].map(writes);
    assert_eq!((run.play(turns.into_iter().chain([approves()])), run.tries("test@t0")), (Passed, 0));
}

#[test]
fn a_detected_setup_that_fails_in_the_checks_gives_way_and_a_configured_one_does_not() {
    let mut run = detected(&["test"], Some("install"), &["install"]);
    assert_eq!(
        run.play([writes(&["a"]), proposes("install --all", &[("test", "make test")]), approves()]),
        Passed
    );

    let mut run = detected_with(&["test"], |plan| {
        (plan.settings.workspace.setup, plan.detection.detected_setup) = (Some("mine".into()), false);
    });
    run.world.failing.insert("mine".into());
    assert_eq!(run.play([writes(&["a"])]), Paused);

    let mut run = detected_with(&["lint", "test"], |plan| plan.detection.detected_setup = false);
    run.world.failing.insert("make lint".into());
    assert_eq!(run.play([writes(&["a"]), proposes("new", &[("test", "make test")]), approves()]), Passed);
    assert_eq!(run.last_call().setup.as_deref(), Some("new"));
}

#[test]
fn no_other_checks_are_sought_for_an_obstacle_or_for_a_later_base() {
    let mut run = detected(&["test"], None, &[]);
    run.world.obstructed.insert("make test".into());
    assert_eq!(
        (run.play([writes(&["a"])]), run.then(decide(Decision::Approve), [approves()])),
        (Paused, Paused)
    );

    let mut run = detected(&["test"], None, &[]);
    assert_eq!(run.play_writing(&["a"]), Passed);
    let update = run.world.update(&["bad-test"]);
    assert_eq!(run.then(update, [writes(&["-bad-test"]), approves()]), Passed);
}

#[test]
fn an_obstructed_setup_is_tried_again_and_what_passes_then_is_not_flaky() {
    for command in ["install", "make test"] {
        let mut run = scene_with(BUILD, &[], |s| s.workspace.setup = Some("install".into()));
        run.world.obstructed.insert(command.into());
        assert_eq!(run.play([writes(&["a"])]), Paused);
        run.assert_reason("It is closed. Open it.");
        run.world.obstructed.clear();
        assert_eq!((run.then(resume(), [approves()]), run.claims(1)), (Passed, vec![]));
    }

    let mut run = scene(ONE_ROUND, &[]);
    run.play_until([], is_call_of("coder"));
    run.world.obstructed.insert("make test".into());
    assert_eq!(run.play([writes(&["a"])]), Paused);
    run.world.obstructed.clear();
    assert_eq!((run.then(resume(), [approves()]), run.claims(1)), (Passed, vec![]));
}

#[test]
fn a_role_that_had_no_checks_to_propose_is_not_asked_again_after_a_restart() {
    let mut run = detected(&["lint"], None, &[]);
    assert_eq!(run.play([writes(&["a"]), Turn::default(), approves()]), Paused);
    assert_eq!(run.upgrade_then(waive("checks"), [approves()]), Passed);
}

#[test]
fn no_checks_are_sought_for_a_document() {
    let mut run = detected_with(&[], |plan| take_steps(plan, "{agent: planner, gates: [{review: critic}]}"));
    assert_eq!(run.play([Turn::default(), approves()]), Passed);
}

#[test]
fn every_check_that_the_work_brings_is_run() {
    let mut run = detected_with(&[], |plan| plan.detection = Detection::default());
    run.amend(|outcome| {
        if let Outcome::Inspected(inspected) = outcome {
            inspected.checks.push(check("lint"));
        }
    });
    assert_eq!(
        (run.play_writing(&["Makefile=test"]), commands(&run)),
        (Passed, vec!["make test", "make lint"])
    );
}

#[test]
fn what_comes_late_of_a_setup_that_has_given_way_is_ignored() {
    let mut run = detected(&["lint"], Some("old"), &[]);
    run.world.obstructed.insert("old".into());
    let is_held = |effect: &Effect| match effect {
        Effect::RunChecks(request) => request.setup.as_deref() == Some("old"),
        effect => is_call_of("reviewer")(effect),
    };
    run.play_until([writes(&["a"]), proposes("new", &[("test", "prove")])], is_held);
    assert_eq!(run.play([objects("Racy"), writes(&["b"]), approves()]), Passed);
}

#[test]
fn an_obstacle_that_a_check_passes_in_spite_of_is_none() {
    let mut run = scene(BUILD, &[]);
    run.amend_check("test", |_, it| {
        it.obstacles.push(Obstacle { cause: "Shut.".into(), cure: "Open it.".into() })
    });
    assert_eq!(run.play_writing(&["a"]), Passed);
}
