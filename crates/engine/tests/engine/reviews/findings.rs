//! When two findings are one, and what the waiver of one covers.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Action, Answer, Blob, Entry, Event, Ruling};
use gatecrew_report::ClaimResult::{CannotTell, NotMet};
use gatecrew_report::Severity::{self, S2, S3, S4, S5};
use gatecrew_report::{ClaimAnswer, Report, ReportedFinding, Verdict};

use crate::panels::gated;
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

const ONCE: &str = "{review: reviewer, rounds: 1}";

fn at(file: &str, line: u32, title: &str) -> ReportedFinding {
    let (file, line) = (Some(file.into()), Some(line));
    ReportedFinding { severity: S4, file, line, title: title.into(), ..ReportedFinding::default() }
}

fn finds(findings: impl IntoIterator<Item = ReportedFinding>) -> Turn {
    let mut turn = rules(Verdict::Revise);
    turn.report.findings.extend(findings);
    turn
}

/// The details of what is left of two reviewers' advice.
fn advice(auditor: Turn, critic: Turn) -> Vec<String> {
    let mut run = gated("{review: [auditor, critic], advisory: true}");
    assert_eq!(run.play([writes(&["a"]), auditor, critic]), Passed);
    run.summary.open_findings().map(|finding| finding.remark.detail.clone()).collect()
}

#[test]
fn two_reviewers_mean_one_thing_by_most_of_the_same_words_about_the_same_place() {
    let title = "Token logged at server start";
    for (other, count) in [
        (at("a", 15, title), 1),
        (at("a", 16, title), 2),
        (at("b", 10, title), 2),
        (at("a", 10, "The tokens are logged at"), 1),
        (at("a", 10, "Token logged"), 2),
    ] {
        assert_eq!(advice(finds([at("a", 10, title)]), finds([other.clone()])).len(), count, "{other:?}");
    }
    assert_eq!(
        advice(finds([at("a", 10, "Token logged at start")]), finds([at("a", 10, "Token logged")])).len(),
        2
    );
    assert_eq!(advice(finds([at("a", 10, "?")]), finds([at("a", 10, "!")])).len(), 2);
}

#[test]
fn one_reviewer_means_one_thing_only_by_the_same_words_about_the_same_line() {
    for (line, count) in [(10, 1), (11, 2)] {
        let said = finds([at("a", 10, "Token logged"), at("a", line, "Logged token")]);
        assert_eq!(advice(said, approves()).len(), count);
    }
}

#[test]
fn merged_advice_has_each_detail_once() {
    let because = |why: &str| finds([ReportedFinding { detail: why.into(), ..at("a", 1, "Token logged") }]);
    assert_eq!(advice(because("It leaks."), because("It leaks.")), ["It leaks."]);
    assert_eq!(advice(because("It leaks."), because("Mask it.")), ["It leaks.\n\ncritic: Mask it."]);
}

#[test]
fn a_fault_that_is_found_in_two_places_of_a_file_is_two_findings() {
    let twice = || finds([at("a", 10, "Unchecked error"), at("a", 200, "Unchecked error")]);
    let mut run = gated("{review: reviewer}");
    assert_eq!(run.play([writes(&["a"]), twice(), writes(&["b"]), approves()]), Passed);
    assert_eq!((run.told(2), run.claims(3).len()), (vec!["f1", "f2"], 2));

    let mut run = gated(ONCE);
    assert_eq!((run.play([writes(&["a"]), twice()]), run.then(waive("f1"), [])), (Paused, Paused));
    assert_eq!(run.then(waive("f2"), []), Passed);
    assert_eq!(run.then(revise("More"), [writes(&["b"]), twice()]), Passed);
}

#[test]
fn a_minor_finding_does_not_hide_a_grave_one_with_its_title() {
    let as_grave_as =
        |severity: Severity, line| ReportedFinding { severity, ..at("a", line, "Unchecked error") };
    let mut run = gated("{review: reviewer, minor: pass, rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), finds([as_grave_as(S2, 10), as_grave_as(S5, 200)])]), Paused);
}

#[test]
fn a_finding_that_is_listed_twice_is_one() {
    let mut run = gated(ONCE);
    assert_eq!(run.play([writes(&["a"]), finds([at("a", 10, "Racy"), at("a", 10, "Racy")])]), Paused);
    assert_eq!(run.waivable(), ["f1"]);
}

#[test]
fn a_waiver_follows_its_finding_for_twenty_lines() {
    for (line, status) in [(30, Passed), (31, Paused)] {
        let mut run = gated(ONCE);
        assert_eq!(run.play([writes(&["a"]), finds([at("a", 10, "Racy")])]), Paused);
        assert_eq!(run.then(waive("f1"), []), Passed);
        assert_eq!(run.then(revise("More"), [writes(&["b"]), finds([at("a", line, "Racy")])]), status);
    }
}

#[test]
fn a_review_in_words_alone_is_waived_only_for_those_words() {
    for (in_words, status) in [(true, Paused), (false, Passed)] {
        let review = |words: &str| {
            let mut turn = Turn { document: words.into(), ..objects("Changes are needed") };
            turn.report.in_words = in_words;
            turn
        };
        let mut run = gated(ONCE);
        assert_eq!((run.play([writes(&["a"]), review("one")]), run.then(waive("f1"), [])), (Paused, Passed));
        assert_eq!(run.then(revise("More"), [writes(&["b"]), review("another")]), status);
    }
}

#[test]
fn a_finding_that_is_waived_a_second_time_is_listed_with_the_new_reason() {
    let slow = |severity| rules(Verdict::Revise).finding(severity, "Slow");
    let mut run = gated(ONCE);
    assert_eq!((run.play([writes(&["a"]), slow(S3)]), run.then(waive("f1"), [])), (Paused, Passed));
    assert_eq!(run.then(revise("More"), [writes(&["b"]), slow(S5)]), Paused);
    let again = Answer { waive: vec!["f1".into()], text: Some("still known".into()), ..Answer::default() };
    assert_eq!(run.then(Action::Answer(again), []), Passed);
    assert_eq!(run.summary.waived().pop().unwrap().reason, "still known");
    assert_eq!(run.summary.open_findings().count(), 0);
}

#[test]
fn what_the_engine_waives_at_every_hand_over_is_announced_once() {
    let mut run = scene_with(BUILD, &[], |s| s.skipped_checks = vec!["lint".into()]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(run.journal.iter().filter(|entry| matches!(entry, Entry::Event(Event::Waived(_)))).count(), 1);
}

#[test]
fn a_tasks_waiver_of_a_check_is_told_to_its_own_calls_and_the_runs() {
    let steps = fan("{check: all, rounds: 1}, {review: reviewer}", "") + ", {review: critic}";
    let mut run = scene(&steps, &[]);
    assert_eq!(run.play([plans(&["a", "b after=a"]), writes(&["bad-test"])]), Paused);
    assert_eq!(run.then(waive("test"), [approves(), writes(&["b"]), approves(), approves()]), Passed);
    assert_eq!(run.callers()[2..], ["reviewer@a", "coder@b", "reviewer@b", "critic"]);
    assert_eq!([2, 3, 4, 5].map(|call| run.call(call).waived.len()), [1, 0, 0, 1]);
}

#[test]
fn a_waiver_covers_a_rewording_only_of_the_same_fault_in_the_same_place() {
    let long = "Cache never cleared after logout";
    for (title, again, status) in [
        (long, at("a", 15, "The cache is never cleared"), Passed),
        (long, at("a", 16, "The cache is never cleared"), Paused),
        (long, at("b", 10, "The cache is never cleared"), Paused),
        (long, at("a", 10, "Cache never cleared after login"), Paused),
        (long, at("a", 10, "Cache_never cleared"), Paused),
        ("Cache never gets cleared", at("a", 10, "Cache cleared"), Paused),
        ("Racy", at("a", 10, "Is racy"), Passed),
    ] {
        let mut run = gated(ONCE);
        assert_eq!(
            (run.play([writes(&["a"]), finds([at("a", 10, title)])]), run.then(waive("f1"), [])),
            (Paused, Passed)
        );
        assert_eq!(
            run.upgrade_then(revise("More"), [writes(&["b"]), finds([again.clone()])]),
            status,
            "{again:?}"
        );
    }
}

#[test]
fn the_waiver_of_a_claim_or_of_a_bare_rejection_covers_no_finding_in_its_words() {
    let bare = Turn {
        report: Report { summary: "Not met: It counts".into(), ..rules(Verdict::Revise).report },
        ..approves()
    };
    for (review, id) in [(approves().claims(NotMet), "c1"), (bare, "f1")] {
        let mut run = gated("{review: reviewer, claims: [It counts], rounds: 1}");
        assert_eq!((run.play([writes(&["a"]), review]), run.then(waive(id), [])), (Paused, Passed));
        let again = rules(Verdict::Revise).finding(S2, "Not met: it counts");
        assert_eq!(run.then(revise("More"), [writes(&["b"]), again]), Paused);
    }
}

#[test]
fn a_bare_rejection_is_known_by_its_summary_and_comes_with_the_whole_review() {
    for (summary, status) in [("Too slow", Passed), ("Too slow!", Paused)] {
        let bare = |summary: &str| {
            let mut turn = Turn { document: "review".into(), ..rules(Verdict::Revise) };
            turn.report.summary = summary.into();
            turn
        };
        let mut run = gated(ONCE);
        assert_eq!(run.play([writes(&["a"]), bare("Too slow")]), Paused);
        let open = run.summary.open_findings().next().unwrap();
        assert_eq!((&*open.remark.title, &open.log), ("Too slow", &Some(Blob("review".into()))));
        assert_eq!(run.then(waive("f1"), []), Passed);
        assert_eq!(run.then(revise("More"), [writes(&["b"]), bare(summary)]), status);
    }
    let mut run = gated(ONCE);
    assert_eq!(run.play([writes(&["a"]), rules(Verdict::Revise)]), Paused);
    run.assert_reason("f1: The reviewer asks for changes");
}

#[test]
fn a_waiver_closes_its_own_finding_and_later_calls_are_told_of_each_once() {
    let mut run = gated(ONCE);
    let both = |severity| rules(Verdict::Revise).finding(severity, "Slow").finding(S4, "Racy");
    assert_eq!((run.play([writes(&["a"]), both(S3)]), run.then(waive("f1"), [])), (Paused, Paused));
    let raised = run.journal.iter().filter(|entry| matches!(entry, Entry::Event(Event::Raised { .. })));
    assert_eq!((raised.count(), run.then(waive("f2"), [])), (2, Passed));
    assert_eq!(
        (run.then(revise("More"), [writes(&["b"]), both(S5)]), run.then(waive("f1"), [])),
        (Paused, Passed)
    );
    assert_eq!(run.then(revise("Yet more"), [writes(&["c"]), both(S5)]), Passed);
    assert_eq!(Vec::from_iter(run.call(4).waived.iter().map(|it| it.id.to_string())), ["f2", "f1"]);
}

#[test]
fn feedback_brings_the_lanes_own_minor_findings_to_the_author() {
    let mut run = scene(&fan("{review: reviewer}", "gates: [{review: critic}]"), &[]);
    let turns =
        [plans(&["a"]), writes(&["a"]), approves().finding(S2, "Terse"), approves().finding(S2, "Vague")];
    assert_eq!(run.play(turns), Passed);
    assert_eq!(run.then(revise("Mend that"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(run.titles(4), ["Mend that", "Vague"]);
}

#[test]
fn a_finding_that_stands_has_its_reviewers_latest_word_once() {
    let upholds = |evidence: &str| {
        let mut turn = rules(Verdict::Revise);
        turn.report.claims = vec![ClaimAnswer { id: "c2".into(), result: NotMet, evidence: evidence.into() }];
        turn
    };
    let mut run = gated("{review: reviewer, rounds: 9}");
    let reviews =
        [objects("Slow").finding(S4, "Racy"), upholds("one"), upholds("two"), upholds(""), approves()];
    let turns = reviews.into_iter().zip(0..).flat_map(|(review, n)| [writes(&[&format!("a={n}")]), review]);
    assert_eq!((run.play(turns), run.titles(8)), (Passed, vec!["Racy"]));
    assert_eq!(run.call(8).findings[0].remark.detail, "\n\nIt still stands: two");
}

#[test]
fn merged_advice_names_each_reviewer_once() {
    let mut run = gated("{review: [auditor, critic], advisory: true}");
    let twice = || finds([at("a", 1, "Token logged"), at("a", 1, "Logged token")]);
    assert_eq!(run.play([writes(&["a"]), twice(), twice()]), Passed);
    assert_eq!(
        Vec::from_iter(run.summary.open_findings().map(|it| it.source.to_string())),
        ["auditor, critic"]
    );
}

#[test]
fn a_finding_keeps_its_id_whatever_else_the_review_says() {
    let review = |words: &str| Turn { document: words.into(), ..objects("Racy") };
    let mut run = gated("{review: reviewer, rounds: 2}");
    assert_eq!(
        (run.play([writes(&["a"]), review("one"), writes(&["b"]), review("two")]), run.waivable()),
        (Paused, vec!["f1".into()])
    );
}

#[test]
fn a_minor_remark_needs_no_waiver_beside_a_grave_one_and_excuses_nothing_in_an_approval() {
    let mut run = gated(ONCE);
    assert_eq!(
        (run.play([writes(&["a"]), objects("Racy").finding(S2, "Terse")]), run.waivable()),
        (Paused, vec!["f1".into()])
    );

    let mut run = gated(ONCE);
    assert_eq!(run.play([writes(&["a"]), rules(Verdict::Revise).finding(S2, "Terse")]), Paused);
    assert_eq!(run.then(waive("f1"), []), Passed);
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves().finding(S2, "Terse")]), Passed);
    assert_eq!(run.ruling("coder/review-1"), &Ruling::Passed);
}

#[test]
fn the_remarks_of_a_reviewer_that_approves_beside_one_that_does_not_are_nobodys_work() {
    let mut run = gated("{review: [critic, reviewer]}");
    let first = [writes(&["a"]), approves().finding(S2, "Terse"), objects("Racy")];
    assert_eq!(run.play(first.into_iter().chain([writes(&["b"]), approves(), approves()])), Passed);
    assert_eq!((run.titles(3), run.claims(4)), (vec!["Racy"], vec![]));
}

#[test]
fn a_waived_finding_does_not_make_a_waived_doubt_cover_more() {
    let mut run = gated("{review: reviewer, claims: [It counts], rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), objects("Racy").claims(CannotTell)]), Paused);
    assert_eq!((run.then(waive("f1"), []), run.then(waive("c1"), [])), (Paused, Passed));
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves().claims(NotMet)]), Paused);
    run.assert_reason("c1: Not met");
}
