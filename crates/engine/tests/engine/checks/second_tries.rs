//! When a check runs again on the same files, and what its results come to together.

use gatecrew_protocol::Status::{Passed, Paused};

use super::named_tests::{ONE_ROUND, with_runner};
use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

/// Gives `test` these results on `tree`, in turn, each as its failures. Those with a colon are diagnostics, and the
/// rest tests. `~` makes a result provisional, and `!` is a failure in silence.
fn script(run: &mut Rig, tree: &'static str, results: &'static [&str]) {
    let mut results = results.iter();
    run.amend_check("test", move |_, result| {
        if &*result.tree == tree {
            let said = results.next().expect("a try too many");
            let failures = said.trim_start_matches('~');
            (result.is_provisional, result.passed) = (said.starts_with('~'), failures.is_empty());
            result.failures = failures.trim_start_matches('!').split_whitespace().map(Into::into).collect();
            let tests = result.tests.as_mut().unwrap();
            tests.failed = result.failures.len() as u64;
            tests.names_failures = tests.failed > 0 && !said.contains(':');
        }
    });
}

#[test]
fn a_test_is_flaky_only_if_it_failed_and_then_passed_where_nothing_was_stale() {
    let cases: [(&[&str], _, _); 14] = [
        (&["x", ""], Passed, Some(" (x):")),
        (&["x y", "x"], Paused, Some(" (y):")),
        (&["x", "x"], Paused, None),
        (&["x", "~", ""], Passed, Some(" (x):")),
        (&["~x", "~x", ""], Passed, None),
        (&["~x y", "~x", ""], Passed, Some(" (y):")),
        (&["~x", "~x", "x"], Paused, None),
        (&["~x y", "~x", "x"], Paused, Some(" (y):")),
        (&["~x", "~x", "y", ""], Passed, Some(" (y):")),
        (&["~x z", "~x", "x y", "x"], Paused, Some(" (y):")),
        (&["x", "~x"], Paused, None),
        (&["x", "~x y", "x"], Paused, None),
        (&["x y", "~x", "x"], Paused, Some(" (y):")),
        (&["~", "a:1", ""], Passed, Some(":")),
    ];
    for (results, status, flaky) in cases {
        let mut run = with_runner(ONE_ROUND, &[]);
        script(&mut run, "t1", results);
        assert_eq!((run.play_writing(&["a"]), run.tries("test@t1")), (status, results.len()), "{results:?}");
        if status == Paused {
            run.go_on(waive("test"));
            assert_eq!(run.play_writing(&[]), Passed);
        }
        let claims =
            run.last_call().claims.iter().filter_map(|it| it.text.strip_prefix("Check test is flaky"));
        let named = claims.map(|text| text.split_inclusive(':').next().unwrap());
        assert_eq!(Vec::from_iter(named), Vec::from_iter(flaky), "{results:?}");
    }
}

#[test]
fn a_clean_pass_is_tried_again_only_if_it_turns_green_to_red() {
    for (results, status) in
        [(&["~", ""][..], Passed), (&["~!", "!"], Paused), (&["~", "!", "!", "!"], Paused)]
    {
        let mut run = with_runner(ONE_ROUND, &[]);
        script(&mut run, "t1", results);
        assert_eq!((run.play_writing(&["a"]), run.tries("test@t1")), (status, results.len()), "{results:?}");
    }
}

#[test]
fn only_a_test_that_the_base_fails_twice_excuses_the_work() {
    let cases: [(&[&str], &[&str], &str); 4] = [
        (&["x y", "x"], &["x y", "x y"], "Check test fails (y)"),
        (&["x", "x y"], &["x y", "x y"], "Check test fails (y)"),
        (&["x y", "x y"], &["x y"], "Check test fails, as it did on the base (x; y)"),
        (&["a:1", "a:1 b:2"], &["a:1 b:2"], "Check test fails, as it did on the base (a:1; b:2)"),
    ];
    for (base, work, title) in cases {
        let mut run = with_runner(ONE_ROUND, &[]);
        script(&mut run, "t0", base);
        script(&mut run, "t1", work);
        assert_eq!((run.play_writing(&["a"]), run.tries("test@t0")), (Paused, 2));
        run.assert_reason(title);
    }
}

#[test]
fn a_green_after_a_silent_failure_still_needs_its_clean_pass() {
    let mut run = with_runner(BUILD, &[]);
    script(&mut run, "t1", &["!", "~", ""]);
    assert_eq!((run.play_writing(&["a"]), run.tries("test@t1")), (Passed, 3));
}

#[test]
fn a_test_is_found_flaky_while_a_slow_linter_is_passed_over() {
    let mut run = with_runner(BUILD, &[]);
    run.world.millis = 60_000;
    script(&mut run, "t1", &["x", "x"]);
    script(&mut run, "t2", &["x y", "x"]);
    assert_eq!(run.play([writes(&["a"]), writes(&["b"]), writes(&["c"]), approves()]), Passed);
    assert!(run.has_claim(3, "is flaky (y)") && run.tries("lint@t2") == 0);
}

#[test]
fn lost_tests_are_a_claim_however_a_waived_check_fails_on_the_same_files() {
    let mut run = with_runner(ONE_ROUND, &["tests/old"]);
    script(&mut run, "t1", &["x", "x", "y"]);
    assert_eq!(
        (run.play_writing(&["bad-lint", "tests/old=skip"]), run.then(waive("test"), [])),
        (Paused, Paused)
    );
    assert_eq!((run.then(rounds(1), [writes(&[])]), run.then(waive("lint"), [approves()])), (Paused, Passed));
    assert!(run.has_claim(2, "They are: tests/old."));
}
