//! How often a step's gates may say no, and what is said when they can't go on.

use gatecrew_protocol::Status::{Failed, Passed, Paused};
use gatecrew_protocol::{Decision, Ruling};
use gatecrew_report::Severity::S4;
use gatecrew_report::Status::Done;

use crate::panels::gated;
use crate::rig::Rig;
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

const TWO_FIXES: &str = "{agent: coder, fixes: 2, gates: [{check: all}, {review: reviewer}]}";

fn gate_names(run: &Rig) -> Vec<&str> {
    run.summary.gates.iter().map(|gate| gate.name.as_str()).collect()
}

#[test]
fn a_steps_gates_share_its_fixes_and_the_person_can_add_to_them() {
    let mut run = scene(TWO_FIXES, &[]);
    let turns = [
        writes(&["bad-test"]),
        writes(&["-bad-test", "a"]),
        objects("Racy"),
        writes(&["b"]),
        objects("Slow"),
    ];
    assert_eq!(run.play(turns), Paused);
    run.assert_reason("after 2 fixes, which is all that the step allows");
    assert_eq!(run.then(rounds(1), [writes(&["c"]), objects("Ugly")]), Paused);
    run.assert_reason("after 3 fixes");
}

#[test]
fn the_same_rejection_is_not_counted_as_another_fix() {
    let mut run = scene(TWO_FIXES, &[]);
    assert_eq!(run.play([writes(&["a"]), objects("Racy"), writes(&[])]), Paused);
    run.assert_reason("came back the same");
}

#[test]
fn the_authors_words_are_shown_only_where_they_explain_unchanged_work() {
    let explained = |edits| Turn { edits: writes(edits).edits, ..says(Done, "It is meant so.") };
    let has_them = |run: &Rig| run.summary.reason.as_ref().unwrap().contains("The author said");
    for (turn, are_shown) in [(explained(&[]), true), (writes(&[]), false)] {
        let mut run = scene(BUILD, &[]);
        assert_eq!((run.play([writes(&["a"]), objects("Racy"), turn]), has_them(&run)), (Paused, are_shown));
    }

    let mut run = scene("{agent: coder, fixes: 1, gates: [{review: reviewer}]}", &[]);
    assert_eq!(run.play([writes(&["a"]), objects("Racy"), explained(&["b"]), objects("Slow")]), Paused);
    assert!(!has_them(&run));

    let mut run = gated("{check: all, rounds: 1}");
    assert_eq!((run.play([explained(&["bad-test"])]), run.then(resume(), [])), (Paused, Paused));
    assert!(!has_them(&run));
}

#[test]
fn a_review_that_the_workflow_went_on_without_does_not_see_later_versions() {
    let mut run = gated("{review: critic, rounds: 1, exhausted: continue}, {review: reviewer}");
    assert_eq!(
        run.play([writes(&["a"]), objects("Vague"), objects("Racy"), writes(&["b"]), approves()]),
        Passed
    );
    assert_eq!(run.callers(), ["coder", "critic", "reviewer", "coder", "reviewer"]);
    assert!(matches!(run.ruling("coder/review-1"), Ruling::Waived(_)));
}

#[test]
fn gates_with_no_author_are_all_heard_only_if_the_step_asks_for_that() {
    let gates = "gates: [{check: all}, {review: reviewer}]";
    assert_eq!(scene(&format!("{{{gates}}}"), &["bad-test"]).play([]), Failed);
    let mut run = scene(&format!("{{{gates}, fail_fast: false}}"), &["bad-test"]);
    assert_eq!(run.play([objects("Racy")]), Failed);
    run.assert_reason("The check gate said no");
    run.assert_reason("The review by reviewer said no");
}

#[test]
fn the_engines_own_rules_are_listed_only_once_they_have_objected() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(gate_names(&run), ["The check gate", "The review by reviewer"]);

    let mut run = scene(&fan("{ask: Keep it}", ""), &[]);
    let turns = [plans(&["a after=a"]), plans(&["a"]), Turn { junk: true, ..writes(&[]) }, writes(&[])];
    assert_eq!((run.play(turns), run.then(decide(Decision::Approve), [])), (Paused, Paused));
    let rules =
        ["The rule on tasks", "The rule on what may be committed", "The rule that work changes something"];
    assert_eq!(gate_names(&run), rules);
}

#[test]
fn every_kind_of_gate_has_a_name() {
    let mut run = scene(
        "{agent: tester, proves: true}, {gates: [{run: verify}, {mutate: changed}, {ask: Ship it}]}",
        &[],
    );
    let unproven = writes(&[]).finding(S4, "Crash");
    assert_eq!(run.play([unproven]), Paused);
    run.then(decide(Decision::Approve), []);
    let names = [
        "The rule that a bug needs a failing test",
        "The command at gates/run-1",
        "The mutation gate",
        "The user",
    ];
    assert_eq!(gate_names(&run)[..4], names);
}
