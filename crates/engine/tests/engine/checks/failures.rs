//! What tells one failure of a check from another, and how a failure is named.

use gatecrew_protocol::Status::{Passed, Paused};

use super::named_tests::{ONE_ROUND, with_runner};
use crate::scene::*;
use crate::turn::*;

const CHECKED: &str = "{agent: coder, gates: [{check: all}]}";

#[test]
fn a_waiver_covers_a_test_only_while_it_fails_for_the_same_reason() {
    for (waived, later, status) in [
        ("assert ready", "assert done", Paused),
        ("E   assert ready", "E   assert done", Paused),
        ("  assertion failed: ready", "  assertion failed: done", Paused),
        ("AssertionError: late", "AssertionError: lost", Paused),
        ("assert is_set or", "assert is_setor", Paused),
        ("assert count == 1", "assert count == 22", Passed),
        ("assert name == 'x'", "assert name == 'y z'", Passed),
        ("assert exists /tmp/x", "assert exists /tmp/y", Passed),
        ("It took long", "It took ages", Passed),
        ("assert ready\n[…]", "assert done", Passed),
        ("assert ready", "[…]\nassert done", Passed),
    ] {
        let mut run = scene(ONE_ROUND, &[]);
        assert_eq!(run.play([writes(&["bad-test", &format!("says=\n{waived}")])]), Paused);
        let turns = [objects("Ugly"), writes(&[&format!("says=\n{later}")]), approves()];
        assert_eq!(run.then(waive("test"), turns), status, "{later}");
    }
}

#[test]
fn the_author_is_told_what_is_new_in_a_test_that_the_base_fails_too() {
    for (says, title) in [
        ("says=\nassert count == 3", "Check test fails (assert count == #, which the base doesn't show)"),
        ("says=KeyError\nassert done", "Check test fails (KeyError, which the base doesn't show)"),
        ("a", "Check test fails, as it did on the base (bad-test=)"),
    ] {
        let mut run = with_runner(CHECKED, &["bad-test"]);
        assert_eq!(
            (run.play([writes(&[says]), writes(&["-bad-test"])]), run.titles(1)),
            (Passed, vec![title])
        );
    }
}

#[test]
fn a_silent_failure_is_the_bases_only_if_that_fails_in_silence_too() {
    for (base, is_old) in [("a", false), ("bad-test=loud", false), ("bad-test=silent", true)] {
        let mut run = scene(CHECKED, &[base]);
        assert_eq!(run.play([writes(&["b", "bad-test=silent"]), writes(&["-bad-test"])]), Passed);
        assert_eq!(
            run.titles(1),
            [if is_old { "Check test fails, as it did on the base" } else { "Check test fails" }]
        );
    }
}

#[test]
fn diagnostics_are_listed_once_each_without_their_blanks_and_tests_as_they_are() {
    let failures = ["a.rs:#: unused", "a.rs:#: unused (2)", "b.cs(#,#): bad", "c (x)"];
    for (are_tests, listed) in [
        (false, "(a.rs: unused (2 times); b.cs: bad; c (x))"),
        (true, "(a.rs:#: unused; a.rs:#: unused (2); b.cs(#,#): bad; and 1 more)"),
    ] {
        let mut run = if are_tests {
            with_runner("{check: all}", &["bad-test"])
        } else {
            scene("{check: all}", &["bad-test"])
        };
        run.amend_check("test", move |_, result| result.failures = failures.map(Into::into).into());
        run.play([]);
        run.assert_reason(listed);
    }
}

#[test]
fn a_failure_names_every_file_that_it_blames_and_no_list_of_new_diagnostics() {
    let mut run = with_runner(CHECKED, &[]);
    run.amend_check("lint", |_, result| {
        (result.files, result.tests) = (["a", "b", "c"].map(Into::into).into(), Some(Default::default()));
    });
    assert_eq!(run.play([writes(&["a", "bad-lint"]), writes(&["-bad-lint"])]), Passed);
    let finding = &run.call(1).findings[0];
    assert_eq!((finding.location().unwrap(), finding.also.join(" ")), ("a".into(), "b c".into()));
    assert_eq!(finding.remark.detail, "$ make lint\nlint at t1");
    assert_eq!(finding.remark.confidence.as_deref(), Some("high"));
}

#[test]
fn new_diagnostics_are_set_apart_from_those_of_the_base() {
    let mut run = with_runner(CHECKED, &["bad-lint"]);
    assert_eq!(run.play([writes(&["a/bad-lint"]), writes(&["-a/bad-lint", "-bad-lint"])]), Passed);
    assert_eq!(run.titles(1), ["Check lint fails (a/bad-lint=)"]);
    assert!(run.call(1).findings[0].remark.detail.ends_with("\nShared with the base: bad-lint="));
}
