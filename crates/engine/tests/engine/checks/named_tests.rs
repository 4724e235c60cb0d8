//! Checks whose runner names each test: the claims that follow, and what a waiver can then cover.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;

use crate::rig::{Rig, check};
use crate::scene::*;
use crate::turn::*;
use crate::world::Runner;

const ONE_ROUND: &str = "{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}";

/// A run with the checks `lint` and `test`, of which the second names its tests.
pub fn with_runner(steps: &str, base: &[&str]) -> Rig {
    let mut run = scene_with(steps, base, |s| s.checks.insert(0, check("lint")));
    run.world.runner = Runner::Thorough;
    run
}

impl Rig {
    /// Like [`Rig::play`], with `amend` changing the world's outcomes before the engine gets them.
    #[track_caller]
    pub fn play_amending(
        &mut self,
        turns: impl IntoIterator<Item = Turn>,
        mut amend: impl FnMut(&mut Outcome),
    ) -> Status {
        let mut turns = turns.into_iter();
        while let Some((key, effect)) = self.outstanding().into_iter().next() {
            let mut outcome = match &effect {
                Effect::Call(call) => {
                    turns.next().expect("a call too many").play(call, &mut self.world).into()
                }
                effect => self.world.perform(effect),
            };
            amend(&mut outcome);
            self.feed(Input::Finished { key, outcome });
        }
        self.play(turns)
    }

    fn comparisons(&self) -> Vec<&Compare> {
        self.effects()
            .filter_map(|it| if let Effect::Compare(it) = it { Some(&**it) } else { None })
            .collect()
    }

    fn has_claim(&self, call: usize, part: &str) -> bool {
        self.claims(call).iter().any(|claim| claim.contains(part))
    }
}

/// Changes each result of the check `test`.
fn each_result(mut change: impl FnMut(&mut CheckResult)) -> impl FnMut(&mut Outcome) {
    move |outcome| {
        if let Outcome::Checked(checked) = outcome
            && let Checked::Ran(results) = &mut **checked
        {
            results.iter_mut().filter(|result| result.name == "test").for_each(&mut change);
        }
    }
}

#[test]
fn a_test_that_no_longer_runs_is_a_claim_for_as_long_as_that_lasts() {
    let mut run = with_runner(BUILD, &["tests/old"]);
    let turns = [writes(&["a", "tests/old=skip"]), objects("Racy"), writes(&["tests/old"]), approves()];
    assert_eq!(run.play(turns), Passed);
    assert!(run.has_claim(1, "in check test (1 in all)") && run.has_claim(1, "They are: tests/old."));
    assert_eq!((run.claims(3), run.comparisons().len()), (vec!["Finding f1 is fixed: Racy."], 2));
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
    let status = run.play_amending([writes(&["tests/new"]), approves()], |outcome| {
        if let Outcome::Compared(compared) = outcome {
            compared.never_ran.push(idle.clone());
        }
    });
    assert!(status == Passed && run.has_claim(1, "They are: idle in tests/new."));
}

#[test]
fn no_test_is_said_never_to_have_run_before_every_check_with_tests_has_finished() {
    let mut run = scene_with(BUILD, &[], |s| s.checks.extend([check("lint"), check("e2e")]));
    run.world.runner = Runner::Thorough;
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert!(run.comparisons().iter().all(|compare| !compare.are_all));

    let mut run = with_runner(BUILD, &[]);
    assert_eq!(run.play([writes(&["exits"]), writes(&["-exits", "a"]), approves()]), Passed);
    assert_eq!(run.comparisons().iter().map(|compare| compare.are_all).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn the_bases_tests_are_compared_even_if_the_work_lists_none() {
    let mut run = with_runner(BUILD, &[]);
    let unlisted = each_result(|result| {
        result.tests.as_mut().unwrap().list.take_if(|_| &*result.tree != "t0");
    });
    assert_eq!(run.play_amending([writes(&["a"]), approves()], unlisted), Passed);
    let lists = &run.comparisons()[0].checks[0];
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
fn the_claim_about_a_flaky_test_names_it() {
    let (mut run, mut has_failed) = (with_runner(BUILD, &[]), false);
    let fails_once = each_result(|result| {
        if &*result.tree != "t0" && !std::mem::replace(&mut has_failed, true) {
            (result.passed, result.failures) = (false, vec!["racy".into()]);
            result.tests.as_mut().unwrap().names_failures = true;
        }
    });
    assert_eq!(run.play_amending([writes(&["a"]), approves()], fails_once), Passed);
    assert!(run.has_claim(1, "Check test is flaky (racy)"));
}

#[test]
fn a_waiver_reaches_other_files_only_if_the_runner_has_shown_all_that_fails() {
    type Change = fn(&mut Tests);
    let cases: [(Change, Status); 5] = [
        (|_| {}, Passed),
        (|tests| tests.ending = TestsEnding::CutShort, Paused),
        (|tests| tests.passed = 0, Paused),
        (|tests| tests.failed = 2, Paused),
        (|tests| tests.names_failures = false, Paused),
    ];
    for (change, status) in cases {
        let mut run = with_runner(ONE_ROUND, &[]);
        assert_eq!(run.play([writes(&["bad-test"])]), Paused);
        run.go_on(waive("test"));
        let amend = each_result(|result| change(result.tests.as_mut().unwrap()));
        assert_eq!(run.play_amending([objects("Ugly"), writes(&["a"]), approves()], amend), status);
    }
}
