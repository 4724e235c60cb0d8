//! Which later findings are let by as the ones that were waived or passed over. In doubt they block.

use gatecrew_protocol::Status::{self, Passed, Paused};
use gatecrew_report::Severity::{S3, S4};
use gatecrew_report::{ClaimResult, ReportedFinding, Verdict};

use crate::panels::gated;
use crate::rig::Rig;
use crate::scene::*;
use crate::turn::*;

fn grave(title: &str) -> ReportedFinding {
    ReportedFinding { severity: S4, title: title.into(), ..ReportedFinding::default() }
}

fn finds<const N: usize>(findings: [ReportedFinding; N]) -> Turn {
    let mut turn = rules(Verdict::Revise);
    turn.report.findings.extend(findings);
    turn
}

/// The person waives `first`, and the review of more work is `second`.
fn after_waiving(first: ReportedFinding, second: Turn) -> (Status, Rig) {
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!((run.play([writes(&["a"]), finds([first])]), run.then(waive("f1"), [])), (Paused, Passed));
    (run.then(revise("More"), [writes(&["b"]), second]), run)
}

#[test]
fn a_title_may_lose_words_or_change_its_filler_and_nothing_else() {
    let empty = "shout() raises an exception when the word is empty";
    for (waived, again, status) in [
        (empty, "shout() raises an exception if the word is empty", Passed),
        (empty, "Shout raises exceptions", Passed),
        (empty, "Shout raises", Paused),
        (empty, "shout() raises an exception when the word is empty or accented", Paused),
        (empty, "shout() raises an exception when the word is not empty", Paused),
        (empty, "shout() raises an exception when the word isn't empty", Paused),
        ("Fails when the word isn’t empty", "Fails when the word is empty", Paused),
        ("It can't parse the user's name", "Cannot parse user name", Passed),
        ("Crashes on empty input", "Crashes for empty input", Passed),
        ("Slow when the cache is off", "Slow when the cache is on", Paused),
        ("Turns feet to metres", "Turns metres to feet", Paused),
        ("Loop runs while i <= n", "Loop runs while i < n", Paused),
        ("Returns -1 too soon", "Returns 1 too soon", Paused),
        ("Off-by-one in my_sum!", "Off by one in mysum", Passed),
        ("Reads the bass", "Reads the bas", Paused),
        ("Parser drops last token", "Parser drops", Paused),
        ("It can't parse names", "It parses names", Paused),
        ("Fails loudly unless cached", "Fails loudly cached", Paused),
        ("The", "A", Paused),
    ] {
        assert_eq!(after_waiving(grave(waived), finds([grave(again)])).0, status, "{again}");
    }
}

#[test]
fn what_a_waiver_covers_is_told_if_it_has_new_words() {
    let said = |title, detail: &str| ReportedFinding { detail: detail.into(), ..grave(title) };
    for (again, told) in [
        (said("Slow start", "It sleeps."), 0),
        (said("Slow start", "It spins."), 1),
        (said("A slow start", "It sleeps."), 1),
        (said("Slow end", "It spins."), 0),
    ] {
        let (_, run) = after_waiving(said("Slow start", "It sleeps. Twice."), finds([again.clone()]));
        assert_eq!(Vec::from_iter(run.summary.repeats.iter().map(|it| &it.remark)), vec![&again; told]);
    }
}

#[test]
fn a_waiver_covers_one_finding_of_a_review() {
    let (long, short) = ("Cache never cleared after logout", "Cache never cleared");
    for both in [[long, short], [short, long], [short, "Cache never cleared after"]] {
        let (status, run) = after_waiving(grave(long), finds(both.map(grave)));
        assert_eq!((status, run.summary.open_findings().count()), (Paused, 1));
    }
}

#[test]
fn a_finding_that_the_person_left_open_is_not_taken_for_the_one_that_they_waived() {
    let (long, short) = ("Cache never cleared after logout", "Cache never cleared");
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), finds([long, short].map(grave))]), Paused);
    assert_eq!(run.then(waive("f1"), []), Paused);
    assert_eq!(run.then(rounds(1), [writes(&["b"]), finds([grave(short)])]), Paused);
    assert_eq!((run.waivable(), run.then(waive("f2"), [])), (vec!["f2".into()], Passed));
    assert_eq!(run.then(revise("More"), [writes(&["c"]), finds([grave(short)])]), Passed);
    assert!(run.summary.repeats.is_empty());
}

#[test]
fn only_a_severity_that_was_read_is_below_s4() {
    let s3 = |title, is_ungraded| ReportedFinding { severity: S3, is_ungraded, ..grave(title) };
    for title in ["Slow start", "A slow start"] {
        for (was, is, status) in [(false, true, Paused), (true, true, Passed), (true, false, Passed)] {
            assert_eq!(after_waiving(s3("Slow start", was), finds([s3(title, is)])).0, status);
        }
    }
    let mut run = gated("{review: reviewer, rounds: 2}");
    let late = ReportedFinding { is_on_seen_lines: true, ..s3("Corrupts data", true) };
    assert_eq!(run.play([writes(&["a"]), objects("Wrong"), writes(&["b"]), finds([late])]), Paused);
}

#[test]
fn a_finding_that_is_listed_again_has_the_reviewers_evidence_too() {
    let mut run = gated("{review: reviewer}");
    let again = finds([grave("Racy"), ReportedFinding { detail: "Still.".into(), ..grave("Wrong") }]);
    let (first, again) = (objects("Wrong"), again.claims(ClaimResult::NotMet));
    assert_eq!(run.play([writes(&["a"]), first, writes(&["b"]), again, writes(&["c"]), approves()]), Passed);
    assert_eq!(run.told(4), ["f2", "f1"]);
    assert_eq!(run.call(4).findings[1].remark.detail, "Still.\n\nIt still stands: seen");
}

#[test]
fn a_rewording_is_recognised_while_another_finding_is_open() {
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), finds([grave("Slow start"), grave("Racy")])]), Paused);
    assert_eq!(run.then(waive("f1"), []), Paused);
    assert_eq!(run.then(rounds(1), [writes(&["b"]), finds([grave("A slow start")])]), Passed);
}

#[test]
fn words_that_were_shown_for_another_finding_are_new() {
    let said = |file: &str, detail: &str| ReportedFinding {
        file: Some(file.into()),
        detail: detail.into(),
        ..grave("Slow")
    };
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), finds([said("a", "It sleeps."), said("b", "It spins.")])]), Paused);
    assert_eq!((run.then(waive("f1"), []), run.then(waive("f2"), [])), (Paused, Passed));
    assert_eq!(run.then(revise("More"), [writes(&["b"]), finds([said("a", "It spins.")])]), Passed);
    assert!(run.events().any(|event| matches!(event, gatecrew_protocol::Event::Repeated(_))));
}
