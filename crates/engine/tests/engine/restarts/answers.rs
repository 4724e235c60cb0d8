//! What the person and the roles have said before a restart counts once, and for the question that it answered.

use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::ClaimAnswer;
use gatecrew_report::ClaimResult::CannotTell;
use gatecrew_report::Status::{Blocked, Question};

use crate::restarts::{document, is_call_of};
use crate::rig::Rig;
use crate::scene::*;
use crate::tasks::{fan, planned};
use crate::turn::*;

#[test]
fn an_edit_of_a_document_holds_even_if_nothing_came_between_the_two() {
    let steps = "{id: plan, agent: planner, gates: [{ask: Use it}]}, {agent: auditor, prompt: '{{ plan }}'}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("plan")]), Paused);
    let (decision, mine) = (Some(Decision::Approve), Blob("mine".into()));
    run.go_on(Action::Answer(Answer { decision, document: Some(mine.clone()), ..Answer::default() }));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([Turn::default()]), &run.call(2).prompt), (Passed, &mine.into()));
}

#[test]
fn more_rounds_reach_a_loop_and_answer_no_question() {
    let steps = "{repeat: 1, until: not plan.tasks, steps: [{id: plan, agent: planner, expects: tasks}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([plans(&["a"])]), Paused);
    assert_eq!(
        (run.upgrade_then(rounds(0), []), run.upgrade_then(rounds(1), [plans(&[])])),
        (Paused, Passed)
    );

    let mut run = scene(BUILD, &[]);
    assert_eq!(
        (run.play([says(Question, "Which name?")]), run.upgrade_then(rounds(1), [])),
        (Paused, Paused)
    );
}

#[test]
fn an_approval_waits_while_other_questions_are_settled() {
    let unsure = || approves().claims(CannotTell);
    let mut run =
        scene("{agent: coder, gates: [{review: reviewer, claims: [It counts]}]}, {ask: Ship it}", &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    assert_eq!(run.upgrade_then(decide(Decision::Approve), [unsure()]), Paused);
    assert_eq!(run.upgrade_then(comment("Does it count?"), [unsure(), writes(&[])]), Paused);
    assert_eq!(run.upgrade_then(resume(), [approves()]), Passed);
}

#[test]
fn a_comment_that_has_reached_the_author_is_not_given_again() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    run.go_on(comment("Is it blue?"));
    run.play_until([writes(&[])], is_call_of("reviewer"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([approves()]), Paused);
    run.assert_reason("Ship it");
}

#[test]
fn feedback_that_is_given_before_the_workflow_begins_again_is_one_claim() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(
        (run.upgrade_then(revise("Add b"), [writes(&["b"]), approves()]), run.claims(3).len()),
        (Passed, 1)
    );
}

#[test]
fn a_roles_answer_is_kept_for_later_calls_even_after_a_blind_one() {
    let steps = "escalate: {blocked: planner}\n\
                 {agent: coder, gates: [{review: auditor, hides: [./secret]}, {review: reviewer}]}";
    let mut run = scene(steps, &[]);
    run.play_until([says(Blocked, "How?"), document("So"), writes(&["a"])], is_call_of("auditor"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([approves(), approves()]), run.call(5).answers.len()), (Passed, 1));
}

#[test]
fn a_roles_answer_is_not_taken_for_that_to_the_next_question() {
    let mut run = scene_with("escalate: {blocked: planner}\n{agent: coder}", &[], |s| s.limits.calls = 3);
    assert_eq!(run.play([says(Blocked, "How?"), document("So"), says(Blocked, "And then?")]), Paused);
    assert_eq!(run.upgrade_then(more_calls(), [document("Thus"), writes(&["a"])]), Passed);
}

#[test]
fn an_approval_of_one_claim_does_not_cover_a_second() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer, claims: [One, Two]}]}", &[]);
    let mut first = approves();
    first.report.claims.push(ClaimAnswer { id: "c1".into(), result: CannotTell, evidence: "seen".into() });
    assert_eq!(run.play([writes(&["a"]), first]), Paused);
    assert_eq!(run.upgrade_then(decide(Decision::Approve), [approves().claims(CannotTell)]), Paused);
}

#[test]
fn an_answer_to_a_question_by_its_key_still_finds_it() {
    let mut run = scene("{ask: Ship it}", &[]);
    assert_eq!(run.play([]), Paused);
    let questions = Some(vec![run.summary.questions[0].key.clone()]);
    let answer = Answer { decision: Some(Decision::Approve), questions, ..Answer::default() };
    assert_eq!(run.upgrade_then(Action::Answer(answer), []), Passed);
}

#[test]
fn an_approval_is_for_the_document_that_was_shown() {
    let steps = "{agent: planner, gates: [{review: critic}, {ask: Build it}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("one"), approves()]), Paused);
    let turns = [objects("Vague"), document("two"), approves()];
    assert_eq!(run.upgrade_then(decide(Decision::Approve), turns), Paused);
}

#[test]
fn an_edit_of_a_document_gives_way_to_its_authors_later_version() {
    let steps = "{id: plan, agent: planner, gates: [{ask: Use it}]}, {agent: auditor, prompt: '{{ plan }}'}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("one")]), Paused);
    assert_eq!(run.then(comment("Shorter"), [document("two")]), Paused);
    run.go_on(decide(Decision::Approve));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([Turn::default()]), &run.last_call().prompt), (Passed, &Blob("two".into()).into()));
}

#[test]
fn the_reason_for_a_waiver_is_no_word_to_the_author_and_that_for_a_rejection_is_kept() {
    let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
    assert_eq!(run.play([writes(&["bad-test"])]), Paused);
    assert_eq!((run.upgrade_then(waive("test"), [approves()]), run.call(1).answers.len()), (Passed, 0));

    let mut run = scene("{ask: Ship it}", &[]);
    assert_eq!(run.play([]), Paused);
    let no = Answer { decision: Some(Decision::Reject), text: Some("Too late".into()), ..Answer::default() };
    assert_eq!(run.upgrade_then(Action::Answer(no), []), Status::Failed);
    run.assert_reason("Too late");
}

#[test]
fn a_waiver_in_a_task_does_not_drop_the_task() {
    let mut run = scene(&fan("{check: all, rounds: 1}", ""), &[]);
    assert_eq!(run.play([plans(&["a"]), writes(&["bad-test"])]), Paused);
    assert_eq!((run.upgrade_then(waive("test"), []), run.branch()), (Passed, vec!["bad-test"]));
}

#[test]
fn feedback_reaches_the_tasks_that_were_at_work() {
    let mut run = scene(&fan("", "gates: [{review: reviewer}]"), &[]);
    let stuck = Turn { edits: vec!["half".into()], ..says(Blocked, "How?") };
    assert_eq!(run.play([plans(&["a", "b after=a"]), writes(&["a"]), stuck]), Paused);
    run.upgrade();
    run.go_on(revise("Use tabs"));
    assert_eq!(run.play_writing(&["b"]), Passed);
    assert_eq!(run.titles(3), ["Use tabs"]);
    assert_eq!(run.callers()[3..], ["coder@b", "coder", "reviewer"]);
}

#[test]
fn feedback_takes_the_place_of_an_answer_to_the_authors_question() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([says(Question, "Which name?")]), Paused);
    assert_eq!(run.upgrade_then(revise("Call it zebra"), [writes(&["a"]), approves()]), Passed);
}

#[test]
fn words_are_for_the_question_that_they_answered_and_no_other() {
    let steps = "{agent: coder, gates: [{review: reviewer, claims: [It counts], rounds: 1}, {ask: Ship it}]}";
    let unsure = || approves().claims(CannotTell);
    for (before, after) in [(approves(), unsure()), (unsure(), objects("Racy"))] {
        let mut run = scene(steps, &[]);
        assert_eq!(
            (run.play([writes(&["a"]), before]), run.upgrade_then(comment("Why?"), [after])),
            (Paused, Paused)
        );
    }
}

#[test]
fn an_approval_of_follow_ups_covers_no_others() {
    let mut run = planned(&fan("{review: reviewer}", "more: 0"), 1, &["a"]);
    assert_eq!(run.play([writes(&["a"]).adding(&["b"]), approves()]), Paused);
    let turns = [objects("Racy"), writes(&["a=2"]).adding(&["c"]), approves()];
    assert_eq!(run.upgrade_then(decide(Decision::Approve), turns), Paused);
}

#[test]
fn a_rejection_is_not_given_again_once_the_run_is_revised() {
    let mut run = scene("{agent: coder, gates: [{ask: Ship it}]}", &[]);
    assert_eq!(
        (run.play([writes(&["a"])]), run.upgrade_then(decide(Decision::Reject), [])),
        (Paused, Status::Failed)
    );
    assert_eq!(run.then(revise("Look again"), [writes(&[])]), Paused);
}

#[test]
fn rounds_for_a_loop_are_used_once() {
    let steps = "{repeat: 1, until: not plan.tasks, steps: [{id: plan, agent: planner, expects: tasks}]}";
    let mut run = scene(steps, &[]);
    assert_eq!((run.play([plans(&["a"])]), run.then(rounds(1), [plans(&["b"])])), (Paused, Paused));
    assert_eq!(run.upgrade_then(resume(), []), Paused);
}

#[test]
fn an_answer_to_one_task_leaves_anothers_question_open() {
    let mut run = planned(&fan("", ""), 2, &["a", "b"]);
    assert_eq!(run.play([says(Question, "Which?"), says(Question, "How?")]), Paused);
    assert_eq!(
        (run.then(comment("This"), [writes(&["a"])]), run.upgrade_then(comment("So"), [writes(&["b"])])),
        (Paused, Passed)
    );
}

#[test]
fn feedback_that_no_call_has_had_yet_is_heard_in_full() {
    let mut run = scene_with(BUILD, &[], |s| s.limits.calls = 2);
    assert_eq!((run.play_writing(&["a"]), run.then(revise("Add b"), [])), (Passed, Paused));
    assert_eq!(
        (run.upgrade_then(more_calls(), [writes(&["b"]), approves()]), run.call(2).answers.len()),
        (Passed, 1)
    );
}

#[test]
fn a_task_that_the_person_has_to_decide_on_still_waits_for_them() {
    let mut plan = plans(&["a"]);
    plan.report.tasks.as_mut().unwrap()[0].question = Some("Is it wanted?".into());
    let mut run = scene(&fan("", ""), &[]);
    assert_eq!((run.play([plan]), run.upgrade_then(resume(), [])), (Paused, Paused));
}

#[test]
fn feedback_that_was_given_twice_is_not_given_a_third_time() {
    let mut run = scene("{agent: coder}", &[]);
    for _ in 0..2 {
        run.play_until([], is_call_of("coder"));
        run.crash(revise("Use tabs"), &[]);
    }
    assert_eq!((run.play([writes(&["a"])]), run.upgrade_then(resume(), [])), (Paused, Paused));
}

fn more_calls() -> Action {
    Action::Resume(Resume { calls: Some(9), ..Resume::default() })
}

/// The author has its answer, and the limit on calls keeps it from hearing it.
fn answered_at_the_limit() -> Rig {
    let mut run = scene_with("{agent: coder}", &[], |s| s.limits.calls = 1);
    assert_eq!((run.play([says(Question, "Which name?")]), run.then(comment("Zebra"), [])), (Paused, Paused));
    run.assert_reason("limit on calls");
    run
}

#[test]
fn an_answer_outlasts_a_pause_at_the_limit_on_calls() {
    let mut run = answered_at_the_limit();
    assert_eq!((run.upgrade_then(more_calls(), [writes(&["a"])]), run.call(1).answers.len()), (Passed, 1));
}

#[test]
fn an_answer_that_feedback_has_overtaken_is_not_taken_for_that_to_the_next_question() {
    let mut run = answered_at_the_limit();
    assert_eq!(run.upgrade_then(revise("Use tabs"), []), Paused);
    assert_eq!(run.then(more_calls(), [says(Question, "How wide?")]), Paused);
    run.assert_reason("How wide?");
}

#[test]
fn a_comment_that_reaches_one_task_leaves_another_its_answer() {
    let mut run = scene_with(&fan("{check: all, rounds: 1}", ""), &[], |s| {
        (s.limits.calls, s.limits.parallel) = (3, 2)
    });
    assert_eq!(run.play([plans(&["a", "b"]), says(Question, "Which?"), writes(&["bad-test"])]), Paused);
    assert_eq!((run.then(comment("This"), []), run.then(comment("Try harder"), [])), (Paused, Paused));
    run.upgrade();
    run.go_on(more_calls());
    assert_eq!(
        (run.play_by(|_, task, _| writes(&[task, "-bad-test"])), run.branch()),
        (Passed, vec!["a", "b"])
    );
}

#[test]
fn feedback_still_reaches_the_author_if_another_release_had_called_a_reviewer_first() {
    let mut run = scene(BUILD, &[]);
    run.play_until([writes(&["a"])], is_call_of("reviewer"));
    run.feed(Input::Steered(revise("Add b")));
    let is_call = |entry: &Entry| matches!(entry, Entry::Requested { effect: Effect::Call(_), .. });
    let review = run.journal.iter().rposition(is_call).unwrap();
    run.journal[review..].rotate_right(1);
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([writes(&["b"]), approves()]), run.titles(2)), (Passed, vec!["Add b"]));
}

#[test]
fn a_reviewer_starts_afresh_so_its_next_question_is_a_new_one() {
    let mut run = scene_with(BUILD, &[], |s| s.limits.calls = 2);
    assert_eq!(run.play([writes(&["a"]), says(Question, "Which name?")]), Paused);
    assert_eq!(run.then(comment("Zebra"), []), Paused);
    assert_eq!(run.upgrade_then(more_calls(), [says(Question, "How wide?")]), Paused);
    assert_eq!(run.call(2).answers.len(), 1);
}

#[test]
fn a_waiver_and_an_approval_outlast_feedback_that_comes_before_they_are_taken_up() {
    let mut waived = scene("{agent: coder, gates: [{check: all, rounds: 1}, {review: reviewer}]}", &[]);
    assert_eq!(waived.play([writes(&["bad-test"])]), Paused);
    let mut approved = planned(&fan("", "more: 0, gates: [{review: reviewer}]"), 1, &["a"]);
    assert_eq!(approved.play([writes(&["a"]).adding(&["b"])]), Paused);
    for (mut run, answer) in [(waived, waive("test")), (approved, decide(Decision::Approve))] {
        for action in [answer, revise("Look again")] {
            run.upgrade();
            run.go_on(action);
        }
        let status = run.play_by(|role, task, _| match (role, task) {
            ("reviewer", _) => approves(),
            (_, "b") => writes(&["b"]),
            _ => writes(&[]),
        });
        assert_eq!(status, Passed, "{:?}", run.summary.reason);
    }
}
