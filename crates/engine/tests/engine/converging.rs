//! A later review is about what has changed, and a finding can be disputed.

use gatecrew_protocol::Ruling;
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_report::{ClaimResult, Severity, Verdict};

use crate::scene::*;
use crate::turn::*;

fn on_seen_lines(severity: Severity, title: &str) -> Turn {
    let mut turn = rules(Verdict::Revise).finding(severity, title);
    turn.report.findings[0].is_on_seen_lines = true;
    turn
}

fn disputes(id: &str, evidence: &str) -> Turn {
    let mut turn = Turn::default();
    turn.report.disputed.push((id.into(), evidence.into()));
    turn
}

fn upholds() -> Turn {
    rules(Verdict::Revise).claims(ClaimResult::NotMet)
}

#[test]
fn a_new_minor_finding_on_seen_lines_is_listed_and_the_gate_is_not_called_passed() {
    let mut run = scene(BUILD, &[]);
    let turns = [writes(&["a"]), objects("Wrong"), writes(&["b"]), on_seen_lines(Severity::S3, "Clumsy")];
    assert_eq!(run.play(turns), Passed);
    assert_eq!((&run.call(1).since, run.call(3).since.as_ref()), (&None, Some(&run.call(1).start)));
    assert_eq!(Vec::from_iter(run.summary.open_findings().map(|it| &it.remark.title)), ["Clumsy"]);
    assert!(matches!(run.ruling("coder/review-2"), Ruling::Waived(why) if why.contains("passed before")));
}

#[test]
fn a_grave_one_an_earlier_one_and_one_on_new_lines_still_block() {
    let clumsy = || rules(Verdict::Revise).finding(Severity::S3, "Clumsy");
    let on_new_lines = rules(Verdict::Revise).finding(Severity::S3, "New");
    for second in [on_seen_lines(Severity::S4, "Wrong"), on_seen_lines(Severity::S3, "Clumsy"), on_new_lines]
    {
        let mut run = scene(BUILD, &[]);
        assert_eq!(
            run.play([writes(&["a"]), clumsy(), writes(&["b"]), second, writes(&["c"]), approves()]),
            Passed
        );
    }
}

#[test]
fn it_is_neither_sent_to_the_author_nor_lost_while_others_block() {
    let mut run = scene(BUILD, &[]);
    let both = on_seen_lines(Severity::S3, "Clumsy").finding(Severity::S4, "Broken");
    assert_eq!(
        run.play([writes(&["a"]), objects("Wrong"), writes(&["b"]), both, writes(&["c"]), approves()]),
        Passed
    );
    assert_eq!((run.told(4), run.claims(5).len()), (vec!["f3"], 1));
    assert_eq!((run.summary.open_findings().count(), run.ruling("coder/review-2")), (1, &Ruling::Passed));
}

#[test]
fn a_review_on_another_base_starts_afresh() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    let update = run.world.update(&["theirs"]);
    assert_eq!((run.then(update, [approves()]), &run.call(2).since), (Passed, &None));
}

#[test]
fn a_waived_finding_is_not_raised_again_in_other_words_unless_it_is_graver() {
    let (same, other) = ("Cache never gets cleared", "The queue is never cleared");
    for (severity, title, status) in
        [(Severity::S4, same, Passed), (Severity::S5, same, Paused), (Severity::S4, other, Paused)]
    {
        let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 1}]}", &[]);
        assert_eq!(run.play([writes(&["a"]), objects("The cache is never cleared")]), Paused);
        assert_eq!(run.then(waive("f1"), []), Passed);
        let again = rules(Verdict::Revise).finding(severity, title);
        assert_eq!(run.then(revise("More"), [writes(&["b"]), again]), status);
    }
}

#[test]
fn the_reviewer_answers_a_dispute_of_unchanged_work() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(
        run.play([writes(&["a"]), objects("Wrong"), disputes("f1", "See line 3"), approves()]),
        Passed
    );
    assert!(run.claims(3)[0].contains("dispute of it is right") && run.call(3).answers.len() == 1);
}

#[test]
fn a_dispute_without_evidence_or_of_a_check_counts_for_nothing() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), objects("Wrong"), disputes("f1", "")]), Paused);
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["bad-test"]), disputes("test", "It is fine")]), Paused);
    run.assert_reason("came back the same");
}

#[test]
fn a_second_dispute_goes_to_the_person_without_another_review() {
    let stuck = || {
        let mut run = scene(BUILD, &[]);
        let turns = [
            writes(&["a"]),
            objects("Wrong"),
            disputes("f1", "See line 3"),
            upholds(),
            disputes("f1", "Look again"),
        ];
        assert_eq!(run.play(turns), Paused);
        run
    };
    let mut run = stuck();
    run.assert_reason("coder says: Look again");
    assert!(run.call(4).findings[0].remark.detail.ends_with("It still stands: seen"));
    assert_eq!((run.then(waive("f1"), [approves()]), run.waived()), (Passed, vec!["f1".into()]));
    assert_eq!(run.claims(5), [""; 0]);
    assert_eq!(stuck().then(comment("Do as it says"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(stuck().upgrade_then(waive("f1"), [approves()]), Passed);
}

#[test]
fn a_late_remark_leaves_a_pass_only_if_it_is_minor_and_comes_with_an_approval() {
    for (verdict, severity, has_passed) in [
        (Verdict::Approve, Severity::S2, true),
        (Verdict::Approve, Severity::S3, false),
        (Verdict::Revise, Severity::S2, false),
    ] {
        let (mut run, mut late) = (scene(BUILD, &[]), on_seen_lines(severity, "Clumsy"));
        late.report.verdict = Some(verdict);
        assert_eq!(run.play([writes(&["a"]), objects("Wrong"), writes(&["b"]), late]), Passed);
        assert_eq!(*run.ruling("coder/review-2") == Ruling::Passed, has_passed);
    }
}

#[test]
fn a_rejection_is_put_down_to_a_late_remark_only_if_nothing_graver_or_new_explains_it() {
    for (severity, status) in [(Severity::S3, Passed), (Severity::S2, Paused)] {
        let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 2}]}", &[]);
        let second = on_seen_lines(severity, "Clumsy").finding(Severity::S2, "Terse");
        assert_eq!(run.play([writes(&["a"]), objects("Wrong"), writes(&["b"]), second]), status);
    }
}

#[test]
fn nothing_is_late_in_a_first_review_or_beside_one_in_words_alone() {
    let in_words = |mut turn: Turn| {
        turn.report.in_words = true;
        turn
    };
    let late = || on_seen_lines(Severity::S3, "Clumsy");
    for reviews in
        [vec![late()], vec![in_words(objects("Wrong")), late()], vec![objects("Wrong"), in_words(late())]]
    {
        let mut run = scene(
            &format!("{{agent: coder, gates: [{{review: reviewer, rounds: {}}}]}}", reviews.len()),
            &[],
        );
        let turns = reviews.into_iter().zip(["a", "b"]).flat_map(|(review, file)| [writes(&[file]), review]);
        assert_eq!(run.play(turns), Paused);
    }
}

#[test]
fn a_late_remark_that_turns_grave_is_listed_once() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 3}]}", &[]);
    let second = on_seen_lines(Severity::S3, "Clumsy").finding(Severity::S4, "Broken");
    let turns = [writes(&["a"]), objects("Wrong"), writes(&["b"]), second, writes(&["c"]), objects("Clumsy")];
    assert_eq!((run.play(turns), run.summary.open_findings().count()), (Paused, 1));
}

#[test]
fn the_persons_word_on_a_dispute_starts_the_count_again() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 9}]}", &[]);
    let turns = [writes(&["a"]), objects("Wrong"), disputes("f1", "One"), upholds(), disputes("f1", "Two")];
    assert_eq!(run.play(turns), Paused);
    assert_eq!(run.then(comment("Say why"), [disputes("f1", "Three"), approves()]), Passed);
    assert!(run.titles(5).contains(&"Say why"));
}

#[test]
fn a_waived_finding_on_seen_lines_is_no_late_remark() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 1}]}", &[]);
    let clumsy = || on_seen_lines(Severity::S3, "Clumsy");
    assert_eq!((run.play([writes(&["a"]), clumsy()]), run.then(waive("f1"), [])), (Paused, Passed));
    assert_eq!(run.then(revise("More"), [writes(&["b"]), clumsy()]), Passed);
    assert!(matches!(run.ruling("coder/review-1"), Ruling::Excused(_)));
}
