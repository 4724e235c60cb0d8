//! Checks whose runner names each test: the claims that follow, and what a waiver can then cover.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;
use crate::world::Runner;

pub const ONE_ROUND: &str = "{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}";

/// A run with the checks `lint` and `test`, of which the second names its tests.
pub fn with_runner(steps: &str, base: &[&str]) -> Rig {
    let mut run = scene_with(steps, base, |s| s.checks.insert(0, check("lint")));
    run.world.runner = Runner::Thorough;
    run
}

#[test]
fn a_test_that_no_longer_runs_is_a_claim_for_as_long_as_that_lasts() {
    let mut run = with_runner(BUILD, &["tests/old"]);
    let turns = [writes(&["a", "tests/old=skip"]), objects("Racy"), writes(&["tests/old"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert!(run.has_claim(1, "in check test (1 in all)") && run.has_claim(1, "They are: tests/old."));
    assert_eq!((run.claims(3), requests!(run, Compare).len()), (vec!["Finding f1 is fixed: Racy."], 2));
}

#[test]
fn tests_that_are_lost_behind_a_failure_are_a_claim_once_that_is_waived() {
    let mut run = with_runner(ONE_ROUND, &["tests/old"]);
    assert_eq!(run.play([writes(&["bad-test", "tests/old=skip"])]), Paused);
    assert_eq!(run.then(waive("test"), [approves()]), Passed);
    assert!(run.has_claim(1, "They are: tests/old."));
}

#[test]
fn a_new_test_that_never_ran_is_a_claim() {
    let mut run = with_runner(BUILD, &[]);
    let idle =
        NewTest { file: "tests/new".into(), name: "idle".into(), fails_on_base: None, never_ran: true };
    run.amend(move |outcome| {
        if let Outcome::Compared(compared) = outcome {
            compared.never_ran.push(idle.clone());
        }
    });
    assert_eq!(run.play([writes(&["tests/new"]), approves()]), Passed);
    assert!(run.has_claim(1, "They are: idle in tests/new."));
}

#[test]
fn no_test_is_said_never_to_have_run_before_every_check_with_tests_has_finished() {
    let mut run = scene_with(BUILD, &[], |s| s.checks.extend([check("lint"), check("e2e")]));
    run.world.runner = Runner::Thorough;
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert!(requests!(run, Compare).iter().all(|compare| !compare.are_all));

    let mut run = with_runner(BUILD, &[]);
    assert_eq!(run.play([writes(&["exits"]), writes(&["-exits", "a"]), approves()]), Passed);
    assert_eq!(
        requests!(run, Compare).iter().map(|compare| compare.are_all).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn the_bases_tests_are_compared_even_if_the_work_lists_none() {
    let mut run = with_runner(BUILD, &[]);
    run.amend_check("test", |_, result| {
        result.tests.as_mut().unwrap().list.take_if(|_| &*result.tree != "t0");
    });
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    let lists = &requests!(run, Compare)[0].checks[0];
    assert_eq!((&lists.before, &lists.now), (&Some(Blob("t0".into())), &None));
}

#[test]
fn the_author_is_told_which_failures_are_new_and_which_the_base_has() {
    for (base, lines) in [
        (&[][..], "\nNew: a/bad-test="),
        (&["bad-test"], "\nNew: a/bad-test=\nShared with the base: bad-test="),
    ] {
        let mut run = with_runner(BUILD, base);
        let turns = [writes(&["a/bad-test"]), writes(&["-a/bad-test", "-bad-test", "a"]), approves()];
        assert_eq!(run.play(turns), Passed);
        let detail = &run.call(1).findings[0].remark.detail;
        assert!(detail.ends_with(lines), "{detail}");
        assert_eq!(detail.contains("red before this work began"), !base.is_empty());
    }
}

#[test]
fn a_waiver_reaches_other_files_only_if_the_runner_has_shown_all_that_fails() {
    type Change = fn(&mut Tests);
    let cases: [(Change, Option<&str>); 8] = [
        (|_| {}, None),
        (|tests| tests.ending = TestsEnding::CutShort, Some("")),
        (|tests| tests.passed = 0, Some("")),
        (|tests| tests.failed = 2, Some("")),
        (|tests| tests.names_failures = false, Some("")),
        (|tests| tests.has_stopped = true, Some("; it stops at a failure, so others may be hidden")),
        (|tests| tests.lacks_failures = true, Some("; it doesn't name every failure, so")),
        (|tests| tests.has_namesakes = true, Some("; it gives several tests one name, so")),
    ];
    for (change, warning) in cases {
        let mut run = with_runner(ONE_ROUND, &[]);
        assert_eq!(run.play([writes(&["bad-test"])]), Paused);
        run.amend_check("test", move |_, result| change(result.tests.as_mut().unwrap()));
        let status = run.then(waive("test"), [objects("Ugly"), writes(&["a"]), approves()]);
        assert_eq!(status, if warning.is_some() { Paused } else { Passed });
        run.assert_reason(warning.unwrap_or_default());
    }
}

#[test]
fn tests_that_are_lost_behind_a_new_failure_are_no_claim_while_that_is_open() {
    let mut run = with_runner(
        "{agent: coder, gates: [{check: all, rounds: 1, exhausted: continue}, {review: reviewer}]}",
        &["tests/old"],
    );
    run.amend(|outcome| {
        if let Outcome::Compared(compared) = outcome {
            compared.never_ran.push(NewTest {
                file: "a".into(),
                name: "b".into(),
                fails_on_base: None,
                never_ran: true,
            });
        }
    });
    run.play_writing(&["bad-test", "tests/old=skip"]);
    assert!(!run.has_claim(1, "They are"), "{:?}", run.claims(1));
}

#[test]
fn lost_tests_that_have_no_names_are_counted_and_mended_ones_are_shown_to_the_reviewer() {
    let mut run = with_runner(BUILD, &["tests/old"]);
    run.amend(|outcome| {
        if let Outcome::Compared(compared) = outcome {
            let changes = &mut compared.checks[0];
            (changes.lost, changes.fixed) = (1, vec!["mended".into()]);
        }
    });
    assert_eq!(run.play_writing(&["a"]), Passed);
    assert!(run.claims(1).len() == 1 && run.claims(1)[0].ends_with("The runner doesn't name them."));
    let Some(Subject::Change { checks }) = &run.call(1).subject else { panic!("it reviews no change") };
    assert_eq!(Vec::from_iter(checks.iter().map(|it| it.sorted.fixed.len())), [0, 1]);
}

#[test]
fn tests_are_compared_once_and_only_where_there_is_a_list_and_a_change() {
    let (mut plain, mut idle) = (scene(BUILD, &[]), with_runner("{check: all}", &[]));
    assert_eq!((plain.play_writing(&["a"]), idle.play([])), (Passed, Passed));
    assert_eq!((requests!(plain, Compare).len(), requests!(idle, Compare).len()), (0, 0));

    let mut run = with_runner("{agent: coder, gates: [{check: test}, {check: lint}]}", &[]);
    run.amend_check("test", |_, result| drop(result.tests.as_mut().unwrap().list.take_if(|it| it.0 == "t0")));
    assert_eq!(run.play_writing(&["a"]), Passed);
    let asked = requests!(run, Compare).into_iter().map(|it| (it.checks.len(), it.are_all));
    assert_eq!(Vec::from_iter(asked), [(1, false), (1, true)]);
}

/// `test` skips tests for want of a variable, the first so many times that it runs.
fn skipping(steps: &str, times: usize) -> Rig {
    let (mut run, mut times) = (with_runner(steps, &[]), 0..times);
    run.amend_check("test", move |_, result| {
        let obstacle = || Obstacle { cause: "KEY is withheld".into(), cure: "pass it".into() };
        result.skipped_without.extend(times.next().map(|_| obstacle()));
    });
    run
}

#[test]
fn tests_that_were_skipped_without_a_variable_are_a_claim_until_a_resume_has_them_run() {
    let mut run = skipping("{agent: coder, gates: [{check: all}]}", 2);
    assert_eq!(run.play_writing(&["a"]), Paused);
    run.assert_reason("cannot_tell.\n- KEY is withheld; pass it");
    assert_eq!((run.then(resume(), []), run.tries("test@t1"), run.waived()), (Passed, 2, vec![]));

    assert_eq!(skipping("{check: all}", 2).play([]), Passed);
    let mut run = scene("{agent: coder, gates: [{check: all}]}", &["tests/old=1"]);
    assert_eq!((run.play_writing(&["tests/old=2"]), run.summary.questions[0].options.retry), (Paused, false));
}

#[test]
fn a_resume_withdraws_that_claim_from_a_review_that_comes_before_the_checks() {
    let mut run = skipping("{agent: coder, gates: [{review: reviewer}, {check: all}]}", 2);
    let unsure = approves().claims(gatecrew_report::ClaimResult::CannotTell);
    assert_eq!((run.play([writes(&["a"]), approves(), unsure]), run.then(resume(), [])), (Paused, Passed));
}
