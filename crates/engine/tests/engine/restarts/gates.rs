//! What the gates keep over a restart: their rounds, their findings and the reach of each waiver.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::ClaimResult;
use gatecrew_report::Severity::{S2, S3, S5};
use gatecrew_report::Verdict::Revise;

use crate::panels::gated;
use crate::restarts::{document, is_call_of};
use crate::rig::Rig;
use crate::scene::*;
use crate::tasks::{fan, planned};
use crate::turn::*;

fn is_round(role: &'static str, round: u32) -> impl Fn(&Effect) -> bool {
    move |effect| matches!(effect, Effect::Call(call) if call.role == role && call.round == round)
}

fn is_check_of(tree: &'static str) -> impl Fn(&Effect) -> bool {
    move |effect| matches!(effect, Effect::RunChecks(run) if &*run.at.tree == tree)
}

fn red(version: u32) -> Turn {
    writes(&["bad-test", &format!("src={version}")])
}

#[test]
fn a_round_is_counted_once_whether_or_not_the_author_had_answered_it() {
    let mut run = gated("{check: all, rounds: 3}");
    run.play_until([red(1)], is_round("coder", 2));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([red(2), red(3)]), Paused);
    run.assert_reason("3 of 3 rounds");

    let mut run = gated("{check: all, rounds: 3}");
    run.play_until([red(1), red(2)], is_check_of("t2"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([red(3)]), Paused);
    run.assert_reason("3 of 3 rounds");
}

#[test]
fn rounds_that_were_given_to_every_gate_are_kept() {
    let mut run = gated("{check: all, rounds: 1}");
    run.crash_and_upgrade(rounds(1), &[]);
    assert_eq!(run.play([red(1), red(2)]), Paused);
    run.assert_reason("2 of 2 rounds");
}

#[test]
fn a_gate_is_no_longer_stuck_once_the_author_has_gone_on() {
    let mut run = gated("{check: all}");
    assert_eq!(run.play([red(1), red(1)]), Paused);
    run.go_on(comment("Try harder"));
    run.play_until([red(2)], is_check_of("t2"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([writes(&["-bad-test"])]), Passed);
}

#[test]
fn a_gate_that_the_workflow_went_on_without_does_not_send_the_work_back() {
    let mut run = gated("{review: critic, exhausted: continue}, {review: reviewer}, {ask: Ship it}");
    assert_eq!(run.play([writes(&["a"]), objects("Vague"), writes(&[]), approves()]), Paused);
    assert_eq!(run.upgrade_then(decide(Decision::Approve), [objects("Vague"), approves()]), Passed);
}

#[test]
fn a_review_that_had_only_minor_findings_still_has_its_rounds() {
    let mut run = gated("{review: critic, minor: pass}, {ask: Ship it}");
    assert_eq!(run.play([writes(&["a"]), rules(Revise).finding(S2, "Terse")]), Paused);
    assert_eq!(run.upgrade_then(resume(), [objects("Racy"), writes(&["b"]), approves()]), Paused);
    run.assert_reason("Ship it");
}

#[test]
fn work_still_counts_as_unseen_if_an_earlier_step_went_on_unpassed() {
    let plan = "{agent: planner, gates: [{review: critic, rounds: 1, exhausted: continue}]}";
    let mut run = scene(&format!("{plan}, {BUILD}, {{review: auditor, only_unseen: true}}"), &[]);
    run.play_until([document("plan"), objects("Vague")], is_call_of("coder"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([writes(&["a"]), approves(), approves()]), Passed);
}

#[test]
fn a_rule_that_had_objected_is_shown_to_pass() {
    let mut run = gated("{check: all}");
    run.play_until([Turn { junk: true, ..writes(&["a"]) }], is_round("coder", 2));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([writes(&[])]), Passed);
    assert_eq!(run.summary.gates.iter().map(|gate| &gate.ruling).collect::<Vec<_>>(), [&Ruling::Passed; 2]);
}

#[test]
fn a_reviews_no_does_not_stand_for_other_files() {
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!(run.play([writes(&["a"]), objects("Racy")]), Paused);
    run.world.commit_on_branch(&["mine"]);
    assert_eq!(run.upgrade_then(resume(), [approves()]), Passed);
}

#[test]
fn a_finding_is_put_to_its_reviewer_again_only_if_it_had_sent_the_work_back() {
    for review in [rules(Revise).finding(S2, "Terse"), approves().finding(S3, "Tangled")] {
        let mut run = gated("{review: reviewer}");
        run.play_until([writes(&["a"]), review, writes(&["b"])], is_round("reviewer", 2));
        run.crash_and_upgrade(resume(), &[]);
        assert_eq!((run.play([approves()]), run.claims(4).len()), (Passed, 1));
    }

    let mut run = gated("{review: reviewer}, {review: critic}");
    let turns = [writes(&["a"]), approves().finding(S2, "Terse"), objects("Racy"), writes(&["b"])];
    run.play_until(turns, is_round("reviewer", 2));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([approves(), approves()]), run.claims(5)), (Passed, vec![]));
}

#[test]
fn a_finding_that_was_fixed_stays_so() {
    let mut run = gated("{review: reviewer}, {ask: Ship it}");
    assert_eq!(run.play([writes(&["a"]), objects("Racy"), writes(&["b"]), approves()]), Paused);
    assert_eq!((run.upgrade_then(decide(Decision::Approve), [approves()]), run.claims(4)), (Passed, vec![]));
}

#[test]
fn the_waiver_of_a_finding_holds_until_the_finding_is_graver() {
    let slow = |severity| rules(Revise).finding(severity, "Slow");
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!((run.play([writes(&["a"]), slow(S3)]), run.then(waive("f1"), [])), (Paused, Passed));
    assert_eq!(run.upgrade_then(revise("More"), [writes(&["b"]), slow(S3)]), Passed);
    assert_eq!(run.then(revise("Yet more"), [writes(&["c"]), slow(S5)]), Paused);
    assert_eq!(run.upgrade_then(rounds(1), [writes(&["d"]), slow(S5)]), Paused);
}

#[test]
fn the_money_that_was_spent_still_counts() {
    let mut run = scene_with(BUILD, &[], |s| s.limits.usd = Some(1.0));
    assert_eq!((run.play([writes(&["a"]).costing(1.25)]), run.upgrade_then(resume(), [])), (Paused, Paused));
    run.assert_reason("$0.25 over");
}

#[test]
fn feedback_an_update_and_an_edit_each_give_the_rounds_back() {
    let actions: [fn(&mut Rig) -> Action; 3] = [
        |_| revise("More"),
        |run| run.world.update(&["theirs"]),
        |run| run.edit_for(&run.call(0).clone(), &["mine"]),
    ];
    for (action, turns) in actions.into_iter().zip([2, 1, 1]) {
        let mut run = gated("{check: all, rounds: 2}");
        assert_eq!(run.play([red(1), red(2)]), Paused);
        let action = action(&mut run);
        assert_eq!(run.upgrade_then(action, (3..3 + turns).map(red)), Paused);
        run.assert_reason("2 of 2 rounds");
    }
}

#[test]
fn rounds_for_one_gate_come_on_top_of_those_for_all_and_go_to_no_other() {
    let mut run = gated("{check: all, rounds: 1}, {review: reviewer, rounds: 1}");
    run.crash(rounds(1), &[]);
    assert_eq!((run.play([red(1), red(2)]), run.upgrade_then(rounds(2), [red(3), red(4)])), (Paused, Paused));
    assert_eq!(run.upgrade_then(resume(), []), Paused);
    run.assert_reason("4 of 4 rounds");
    let turns = [objects("Racy"), writes(&["-bad-test"]), objects("Slow")];
    assert_eq!(run.then(waive("test"), turns), Paused);
    run.assert_reason("2 of 2 rounds");
}

#[test]
fn rounds_that_the_person_adds_are_fixes_too() {
    let mut run = scene("{agent: coder, fixes: 1, gates: [{check: all, rounds: 9}]}", &[]);
    assert_eq!((run.play([red(1), red(2)]), run.upgrade_then(rounds(1), [red(3)])), (Paused, Paused));
    run.assert_reason("after 2 fixes");
}

#[test]
fn work_that_came_back_the_same_stays_stuck_until_the_person_adds_rounds() {
    let mut run = gated("{check: all, rounds: 9}");
    assert_eq!((run.play([red(1), red(1)]), run.upgrade_then(resume(), [])), (Paused, Paused));
    assert_eq!(run.upgrade_then(rounds(1), [writes(&["-bad-test"])]), Passed);
}

#[test]
fn new_findings_and_claims_get_new_ids_and_waivers_are_still_told() {
    let mut run = gated("{review: reviewer, claims: [It counts], rounds: 1}");
    assert_eq!((run.play([writes(&["a"]), objects("Racy")]), run.then(waive("f1"), [])), (Paused, Passed));
    assert_eq!(run.upgrade_then(revise("More"), [writes(&["b"]), objects("Slow")]), Paused);
    let claims = run.call(3).claims.iter().map(|claim| claim.id.to_string());
    assert_eq!((run.waivable(), Vec::from_iter(claims)), (vec!["f3".into()], vec!["c1".into(), "c2".into()]));
    assert_eq!((run.call(3).waived.len(), run.call(3).round, run.titles(2)), (1, 2, vec!["More"]));
}

#[test]
fn the_waiver_of_a_claim_does_not_outlast_it() {
    let unmet = || approves().claims(ClaimResult::NotMet);
    let mut run = gated("{review: reviewer, claims: [It counts], rounds: 1}");
    assert_eq!((run.play([writes(&["a"]), unmet()]), run.then(waive("c1"), [])), (Paused, Passed));
    assert_eq!(run.upgrade_then(revise("More"), [writes(&["b"]), approves()]), Passed);
    assert!(run.has_claim(3, "It counts"));
}

#[test]
fn a_graver_finding_outgrows_a_waiver_from_before_the_restart() {
    let slow = |severity| rules(Revise).finding(severity, "Slow");
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!((run.play([writes(&["a"]), slow(S3)]), run.then(waive("f1"), [])), (Paused, Passed));
    assert_eq!(
        (run.upgrade_then(revise("More"), [writes(&["b"]), slow(S5)]), run.waivable()),
        (Paused, vec!["f1".into()])
    );
}

#[test]
fn what_a_step_of_reviewers_said_reaches_later_steps() {
    let steps = "{id: seen, review: [auditor, critic]}, {agent: coder, prompt: '{{ seen }}'}";
    let mut run = scene(steps, &[]);
    run.play_until(
        ["fine", "good"].map(|it| Turn { document: it.into(), ..approves() }),
        is_call_of("coder"),
    );
    run.crash_and_upgrade(resume(), &["half"]);
    assert_eq!((run.play([writes(&["a"])]), &run.call(3).prompt), (Passed, &run.call(2).prompt));
    assert!(run.call(3).prompt.0.contains(&Part::Blob(Blob("good".into()))));
}

#[test]
fn a_run_step_still_waits_for_a_check_that_stayed_red() {
    let mut run = scene("{agent: coder, gates: [{check: all}]}, {agent: tester}, {run: ship}", &["bad-test"]);
    run.play_until([writes(&["a"]), writes(&["b"])], is_call_of("tester"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([writes(&["c"])]), run.shells()), (Paused, 0));
}

#[test]
fn junk_and_ignored_files_are_not_forgotten() {
    let mut run = gated("{review: reviewer}");
    let ignored = vec!["lib/api".to_owned()];
    run.play_until(
        [Turn { ignored: ignored.clone(), ..writes(&["a"]) }, Turn { ignored, ..writes(&[]) }],
        is_call_of("reviewer"),
    );
    run.crash_and_upgrade(resume(), &[]);
    assert!(run.play([approves()]) == Passed && run.has_claim(3, "lib/api"));

    let mut run = gated("{review: reviewer}");
    run.play_until([Turn { junk: true, ..writes(&["a"]) }], |effect| matches!(effect, Effect::Commit(_)));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([writes(&[]), approves()]), Passed);
}

#[test]
fn the_waiver_of_one_finding_leaves_another_standing() {
    let mut run = gated("{review: reviewer, rounds: 1}");
    assert_eq!(
        (run.play([writes(&["a"]), objects("Racy").finding(S3, "Slow")]), run.then(waive("f1"), [])),
        (Paused, Paused)
    );
    assert_eq!((run.upgrade_then(resume(), []), run.waivable()), (Paused, vec!["f2".into()]));
}

#[test]
fn a_claim_that_only_the_person_has_seen_keeps_its_id() {
    let mut run = scene("{agent: coder, gates: [{check: all}]}", &["tests/old=1"]);
    assert_eq!(
        (run.play([writes(&["tests/old=2"])]), run.then(comment("No"), [writes(&["tests/old=3"])])),
        (Paused, Paused)
    );
    assert_eq!(run.upgrade_then(waive("c2"), []), Passed);
}

#[test]
fn rounds_that_the_person_adds_count_once() {
    let mut run = gated("{check: all, rounds: 1}");
    assert_eq!((run.play([red(1)]), run.upgrade_then(rounds(1), [red(1)])), (Paused, Paused));
}

#[test]
fn a_question_about_a_claim_leaves_the_gate_its_rounds() {
    let mut run = gated("{review: reviewer}");
    let unsure = approves().claims(ClaimResult::CannotTell);
    assert_eq!(run.play([writes(&["a"]), objects("Racy"), writes(&["b"]), unsure]), Paused);
    assert_eq!(run.upgrade_then(resume(), [objects("Slow"), writes(&["c"]), approves()]), Passed);
}

#[test]
fn an_author_that_never_finished_has_not_had_its_turn_at_a_check_that_the_base_fails() {
    for last in [ends(Ending::Refused("Log in".into())), says(gatecrew_report::Status::Question, "Why?")] {
        let mut run = scene("{agent: coder, gates: [{check: all}]}", &["bad-test"]);
        assert_eq!(run.play([writes(&["a"]), last]), Paused);
        let edit = run.edit_for(&run.call(0).clone(), &["mine"]);
        assert_eq!(run.upgrade_then(edit, [writes(&["-bad-test"])]), Passed);
    }
}

#[test]
fn a_round_that_a_merged_tasks_author_has_answered_is_not_given_back() {
    let mut run = planned(&fan("", "gates: [{review: reviewer, rounds: 2}]"), 1, &["a"]);
    run.play_until([writes(&["a"]), objects("Racy").about("a"), writes(&["b"])], is_round("reviewer", 2));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([objects("Slow")]), Paused);
    run.assert_reason("2 of 2 rounds");
}
