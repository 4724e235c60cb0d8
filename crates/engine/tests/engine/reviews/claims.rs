//! Which claims are put to which reviewer, and what comes of the answers.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Decision, Event, Id, Ruling};
use gatecrew_report::ClaimResult::{CannotTell, Met, NotMet};
use gatecrew_report::{ClaimAnswer, Severity, Verdict};

use crate::panels::gated;
use crate::restarts::{document, is_call_of};
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

/// The claims of the last call in a run whose one task has the criterion `It counts`.
fn claims_in_task(steps: &str, turns: impl IntoIterator<Item = Turn>) -> Vec<String> {
    let mut plan = plans(&["a"]);
    plan.report.tasks.as_mut().unwrap()[0].criteria = vec!["It counts".into()];
    let steps =
        format!("{{id: plan, agent: planner, expects: tasks}}, {{each: plan.tasks, steps: [{steps}]}}");
    let mut run = scene(&steps, &[]);
    assert_eq!(run.play([plan].into_iter().chain(turns)), Passed);
    run.claims(run.callers().len() - 1).into_iter().map(Into::into).collect()
}

#[test]
fn a_tasks_criteria_go_to_the_reviewers_of_its_code_unless_they_have_other_claims_or_are_blind_to_it() {
    let of_code = |gate: &str| {
        claims_in_task(&format!("{{agent: coder, gates: [{gate}]}}"), [writes(&["a"]), approves()])
    };
    assert_eq!(of_code("{review: reviewer}"), ["It counts"]);
    assert_eq!(of_code("{review: reviewer, claims: [It is small]}"), ["It is small"]);
    assert_eq!(of_code("{review: reviewer, hides: [plan]}"), [""; 0]);
    let of_document = "{agent: auditor, gates: [{review: critic}]}";
    assert_eq!(claims_in_task(of_document, [document("notes"), approves()]), [""; 0]);
}

#[test]
fn a_claim_that_is_stated_twice_is_asked_once_and_its_answer_is_on_record() {
    let mut run = gated("{review: reviewer, claims: [It counts, It counts]}");
    assert_eq!((run.play([writes(&["a"]), approves()]), run.claims(1)), (Passed, vec!["It counts"]));
    let answers: Vec<_> = run.summary.claims.iter().map(|it| (it.by.as_str(), it.result)).collect();
    assert_eq!((answers, run.ruling("coder/review-1")), (vec![("reviewer", Met)], &Ruling::Passed));
}

#[test]
fn neither_an_adviser_nor_a_blind_reviewer_answers_for_the_change() {
    for gate in ["{review: critic, advisory: true}", "{review: critic, hides: [./secret]}"] {
        let mut run = scene(&format!("{{agent: coder, gates: [{{check: all}}, {gate}]}}"), &["tests/old=1"]);
        assert_eq!(run.play([writes(&["tests/old=2", "unread.py"]), approves()]), Paused);
        assert_eq!(run.claims(1), [""; 0]);
        run.assert_reason("No reviewer has confirmed this");
    }
}

#[test]
fn a_claim_that_was_waived_as_not_met_is_not_asked_again_and_the_gate_is_excused() {
    let mut run = gated("{review: reviewer, claims: [It counts], rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), approves().claims(NotMet)]), Paused);
    let claim: Id = run.call(1).claims[0].id.clone().into();
    assert_eq!(run.then(waive("c1"), []), Passed);
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves()]), Passed);
    assert!(!run.claims(3).contains(&"It counts"));
    assert_eq!(run.ruling("coder/review-1"), &Ruling::Excused(vec![claim]));
}

#[test]
fn a_review_for_unseen_work_stays_away_from_what_has_been_seen() {
    let mut run = scene(&format!("{BUILD}, {{review: critic, only_unseen: true}}"), &["tests/old=1"]);
    assert_eq!(run.play([writes(&["tests/old=2"]), approves()]), Passed);
}

#[test]
fn another_reviewers_answer_does_not_stand_in_for_a_gates_own_claim() {
    let mut run = gated(
        "{review: reviewer, claims: [It counts]}, {review: critic, only_unseen: true, claims: [It counts]}",
    );
    assert_eq!(run.play([writes(&["a"]), approves(), approves()]), Passed);
}

#[test]
fn the_claim_that_a_finding_is_fixed_has_its_detail_unless_that_is_its_title() {
    for (detail, claim) in [
        ("Take the lock.", "Finding f1 is fixed: Racy. Take the lock."),
        ("Racy", "Finding f1 is fixed: Racy."),
    ] {
        let (mut run, mut review) = (gated("{review: reviewer}"), objects("Racy"));
        review.report.findings[0].detail = detail.into();
        assert_eq!(run.play([writes(&["a"]), review, writes(&["b"]), approves()]), Passed);
        assert_eq!(run.claims(3), [claim]);
    }
}

#[test]
fn a_review_in_words_alone_is_answered_by_the_next_verdict() {
    let (mut run, mut review) = (gated("{review: reviewer}"), objects("Changes are needed"));
    review.report.in_words = true;
    assert_eq!(
        (run.play([writes(&["a"]), review, writes(&["b"]), approves()]), run.claims(3)),
        (Passed, vec![])
    );
}

#[test]
fn criteria_can_be_named_as_claims_and_an_empty_claim_is_none() {
    let gate = "{review: reviewer, claims: ['{{ item.criteria }}']}";
    assert_eq!(
        claims_in_task(&format!("{{agent: coder, gates: [{gate}]}}"), [writes(&["a"]), approves()]),
        ["It counts"]
    );

    let gate = "{review: reviewer, claims: ['{{ spec.criteria }}', '{{ spec.summary }}']}";
    let mut run = scene(
        &format!("{{id: spec, agent: planner, expects: criteria}}, {{agent: coder, gates: [{gate}]}}"),
        &[],
    );
    let mut spec = document("spec");
    spec.report.criteria = Some(vec!["One".into(), "Two".into()]);
    assert_eq!((run.play([spec, writes(&["a"]), approves()]), run.claims(2)), (Passed, vec!["One", "Two"]));
}

#[test]
fn a_documents_reviewer_answers_for_feedback_only_where_that_is_all_the_run_makes() {
    for (steps, is_asked) in [
        ("{agent: planner, gates: [{review: critic}]}", true),
        ("{agent: planner, gates: [{review: critic, advisory: true}]}", false),
        ("{agent: planner, gates: [{review: critic, hides: [./secret]}]}", false),
        ("{agent: planner, gates: [{review: critic}]}, {agent: coder}", false),
        ("{write: notes, text: Hello}, {agent: planner, gates: [{review: critic}]}", false),
    ] {
        let mut run = scene(steps, &[]);
        run.play_until([], is_call_of("planner"));
        run.steer(revise("Be brief"));
        run.play_until([document("one"), document("two")], is_call_of("critic"));
        assert_eq!(run.has_claim(2, "Be brief"), is_asked, "{steps}");
    }
}

#[test]
fn of_several_answers_to_one_claim_the_worst_counts() {
    for (results, reason) in [
        ([Met, CannotTell], "cannot tell"),
        ([CannotTell, NotMet], "c1: Not met: It counts"),
        ([Met, NotMet], "c1: Not met: It counts"),
    ] {
        let (mut run, mut review) =
            (gated("{review: reviewer, claims: [It counts, It is small], rounds: 1}"), approves());
        review.report.claims =
            results.map(|result| ClaimAnswer { id: "c1".into(), result, evidence: "seen".into() }).into();
        assert_eq!((run.play([writes(&["a"]), review]), run.waivable()), (Paused, vec!["c1".into()]));
        run.assert_reason(reason);
    }
}

#[test]
fn a_doubt_that_the_person_waives_excuses_the_gate_until_the_claim_is_met() {
    let mut run = gated("{review: reviewer, claims: [It counts]}");
    assert_eq!(run.play([writes(&["a"]), approves().claims(CannotTell)]), Paused);
    assert_eq!(run.summary.questions[0].claims, run.call(1).claims);
    assert_eq!(run.then(decide(Decision::Approve), []), Passed);
    assert_eq!(run.summary.waived()[0].reason, "You approved it.");
    assert_eq!(run.ruling("coder/review-1"), &Ruling::Excused(vec![run.call(1).claims[0].id.clone().into()]));
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(run.ruling("coder/review-1"), &Ruling::Passed);
}

#[test]
fn words_on_a_doubt_go_to_the_author_with_the_question() {
    let mut run = gated("{review: reviewer, claims: [It counts]}");
    assert_eq!(run.play([writes(&["a"]), approves().claims(CannotTell)]), Paused);
    assert_eq!(run.then(comment("Count it"), [writes(&["b"]), approves()]), Passed);
    assert!(
        run.titles(2) == ["Count it"]
            && run.call(2).answers[0].question.as_ref().unwrap().contains("It counts")
    );
}

#[test]
fn a_fix_in_doubt_is_asked_about_until_the_person_waives_the_doubt() {
    let mut run = gated("{review: reviewer}");
    assert_eq!(
        run.play([writes(&["a"]), objects("Racy"), writes(&["b"]), approves().claims(CannotTell)]),
        Paused
    );
    assert_eq!(run.summary.open_findings().count(), 1);
    assert_eq!((run.then(waive("c1"), []), run.summary.open_findings().count()), (Passed, 0));
    assert!(matches!(run.ruling("coder/review-1"), Ruling::Excused(_)));
}

#[test]
fn a_review_for_unseen_work_sits_for_an_open_claim_and_not_for_a_waived_one() {
    let unseen = "{review: critic, only_unseen: true}";
    let mut run = scene(
        &format!("{{agent: coder, gates: [{{review: reviewer, hides: [./x]}}, {unseen}]}}"),
        &["tests/old=1"],
    );
    assert_eq!(
        (run.play([writes(&["tests/old=2"]), approves(), approves()]), run.claims(2).len()),
        (Passed, 1)
    );

    let turns = || [writes(&["a"]), approves()];
    let after = |first: &str| format!("{{agent: coder, gates: [{first}, {unseen}]}}");
    assert_eq!(claims_in_task(&after("{review: reviewer}"), turns()), ["It counts"]);
    let both = turns().into_iter().chain([approves()]);
    assert_eq!(claims_in_task(&after("{review: reviewer, claims: [It is small]}"), both), ["It counts"]);

    let mut run = gated(
        "{review: reviewer, claims: [It counts]}, {review: critic, only_unseen: true, claims: [It counts]}",
    );
    assert_eq!(run.play([writes(&["a"]), approves().claims(CannotTell)]), Paused);
    assert_eq!(run.then(waive("c1"), []), Passed);
}

#[test]
fn the_claim_that_a_minor_finding_is_fixed_allows_for_leaving_it() {
    let mut run = gated("{review: reviewer}");
    let review = rules(Verdict::Revise).finding(Severity::S2, "Terse").about("a.py");
    assert_eq!(run.play([writes(&["a"]), review, writes(&["b"]), approves()]), Passed);
    assert_eq!(run.claims(3), ["Finding f1 is fixed, or not worth fixing: Terse (a.py)."]);
}

#[test]
fn untested_code_that_the_person_has_waived_is_not_asked_about_again() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["unread.py"]), approves().claims(CannotTell)]), Paused);
    assert_eq!(run.then(waive("c1"), []), Passed);
    assert_eq!(run.then(revise("More"), [writes(&["b"]), approves()]), Passed);
    assert!(!run.has_claim(3, "unread.py"));
}

#[test]
fn a_review_for_unseen_work_that_has_objected_does_not_stay_away_from_the_same_work() {
    let mut run = gated("{review: critic, only_unseen: true}");
    assert_eq!(run.play([writes(&["a"]), objects("Racy"), writes(&[])]), Paused);
}

#[test]
fn a_merged_task_lists_the_claims_of_its_review() {
    let mut run = scene(&fan("{review: reviewer, claims: [It counts]}", ""), &[]);
    assert_eq!(run.play([plans(&["a"]), writes(&["a"]), approves()]), Passed);
    assert!(
        run.events().any(
            |it| matches!(it, Event::Landed { criteria, .. } if *criteria == [("It counts".into(), true)])
        )
    );
}
