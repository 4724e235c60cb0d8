//! A journal that can't be replayed: the run keeps its work, documents and answers, and judges the work afresh.

mod answers;
mod gates;
mod merged_tasks;
mod outside;
mod replays;
pub mod work;

use gatecrew_protocol::Status::{Cancelled, Failed, Passed, Paused};
use gatecrew_protocol::*;
use gatecrew_report::{ClaimResult, Status as Said};

use crate::rig::Rig;
use crate::scene::*;
use crate::tasks::fan;
use crate::turn::*;

impl Rig {
    #[track_caller]
    pub fn upgrade_then(&mut self, action: Action, turns: impl IntoIterator<Item = Turn>) -> Status {
        self.upgrade();
        self.then(action, turns)
    }

    pub fn restarts(&self) -> usize {
        self.journal.iter().filter(|entry| **entry == Entry::Event(Event::Restarted)).count()
    }
}

pub fn document(text: &str) -> Turn {
    Turn { document: text.into(), ..Turn::default() }
}

pub fn is_call_of(role: &'static str) -> impl Fn(&Effect) -> bool {
    move |effect| matches!(effect, Effect::Call(call) if call.role == role)
}

#[test]
fn any_difference_in_what_was_asked_is_noticed() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    let mut asked = 0;
    for (index, entry) in run.journal.iter().enumerate() {
        let decides =
            matches!(entry, Entry::Requested { .. } | Entry::Event(Event::Asked(_) | Event::Stopped(_)));
        if !matches!(entry, Entry::Input(_)) {
            assert_eq!(run.replayed(|all| drop(all.remove(index))).needs_restart(), decides, "{entry:?}");
            asked += usize::from(decides);
        }
    }
    assert!(asked > 8);
    let check_another_tree = |all: &mut Vec<Entry>| {
        for entry in all {
            if let Entry::Requested { effect: Effect::RunChecks(run), .. } = entry {
                run.at.tree = "t0".into();
            }
        }
    };
    assert!(run.replayed(check_another_tree).needs_restart());
}

#[test]
fn a_run_that_has_passed_stays_so_until_there_is_more_to_do() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!((run.upgrade_then(resume(), []), run.restarts()), (Passed, 0));
    let first = run.world.branch.commit.clone();
    assert_eq!(run.then(revise("Add b"), [writes(&["b"]), approves()]), Passed);
    assert_eq!((run.branch(), run.restarts(), run.call(2).round), (vec!["a", "b"], 1, 2));
    assert!(run.call(2).conversation.is_some() && run.claims(3)[0].ends_with("Add b"));
    assert_eq!(run.world.parents(&run.world.branch.commit), [first]);
}

#[test]
fn an_approved_plan_is_neither_written_nor_asked_about_again() {
    let steps = "{id: plan, agent: planner, gates: [{review: critic}, {ask: Build it}]}, \
                 {agent: coder, prompt: '{{ plan }}', gates: [{check: all}, {review: reviewer}]}";
    let mut run = scene(steps, &[]);
    assert_eq!(run.play([document("plan"), approves()]), Paused);
    let edited = Answer {
        decision: Some(Decision::Approve),
        document: Some(Blob("mine".into())),
        ..Answer::default()
    };
    run.upgrade();
    run.go_on(Action::Answer(edited));
    run.play_until([approves(), approves()], is_call_of("coder"));
    run.crash_and_upgrade(resume(), &["half"]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    assert_eq!(run.callers(), ["planner", "critic", "critic", "critic", "coder", "coder", "reviewer"]);
    assert_eq!((&run.call(5).prompt, run.call(5).interrupted), (&Blob("mine".into()).into(), true));
    assert_eq!(run.branch(), ["a", "half"]);
}

#[test]
fn an_old_pass_counts_for_nothing() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}, {{run: ship}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    let turns = [objects("Wrong"), writes(&["b"]), approves()];
    assert_eq!((run.upgrade_then(decide(Decision::Approve), turns), run.shells()), (Paused, 0));
    assert_eq!(run.checked().iter().filter(|trial| *trial == "test@t1").count(), 2);
    assert_eq!((run.then(decide(Decision::Approve), []), run.shells()), (Passed, 1));
    assert_eq!((run.upgrade_then(revise("More"), [writes(&["c"]), approves()]), run.shells()), (Paused, 1));
    assert_eq!((run.then(decide(Decision::Approve), []), run.shells()), (Passed, 1));
}

#[test]
fn a_red_run_gets_no_rounds_back_and_takes_its_waiver() {
    for turns in [vec!["src=1", "src=2", "src=3", "src=4"], vec!["src=1", "src=1"]] {
        let mut run = scene(BUILD, &[]);
        assert_eq!(run.play(turns.iter().map(|edit| writes(&["bad-test", edit]))), Paused);
        assert_eq!(run.upgrade_then(resume(), []), Paused);
        assert_eq!(run.upgrade_then(waive("test"), [approves()]), Passed);
        assert_eq!(run.waived(), ["test"]);
    }
}

#[test]
fn more_rounds_and_a_comment_each_reach_the_author() {
    for action in [rounds(1), comment("Try harder")] {
        let mut run = scene("{agent: coder, gates: [{check: all, rounds: 1}]}", &[]);
        assert_eq!(run.play([writes(&["bad-test"])]), Paused);
        assert_eq!(run.upgrade_then(action, [writes(&["src"])]), Paused);
        run.assert_reason("2 of 2 rounds");
    }
}

#[test]
fn a_finding_keeps_its_id_and_has_to_be_shown_fixed() {
    let mut run = scene(BUILD, &[]);
    run.play_until(
        [writes(&["a"]), objects("Wrong")],
        |it| matches!(it, Effect::Call(call) if call.round == 2),
    );
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([writes(&["b"]), approves()]), Passed);
    assert_eq!((run.told(3), run.call(3).round, run.call(3).interrupted), (vec!["f1"], 2, true));
    assert!(run.claims(4)[0].starts_with("Finding f1 is fixed"));
}

#[test]
fn an_authors_question_gets_its_answer() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([says(Said::Question, "Which name?")]), Paused);
    assert_eq!(run.upgrade_then(resume(), []), Paused);
    assert_eq!(run.upgrade_then(comment("Zebra"), [writes(&["a"]), approves()]), Passed);
    assert_eq!(run.call(1).answers.iter().map(|it| &it.answer).collect::<Vec<_>>(), [&Text::value("Zebra")]);
}

#[test]
fn an_approval_of_claims_covers_those_that_were_shown() {
    let unsure = || approves().claims(ClaimResult::CannotTell);
    let mut run = scene(BUILD, &["tests/old=0"]);
    assert_eq!(run.play([writes(&["tests/old=1"]), unsure()]), Paused);
    assert_eq!(run.upgrade_then(decide(Decision::Approve), [unsure()]), Passed);
    assert_eq!(run.upgrade_then(revise("More"), [writes(&["tests/old=2"]), unsure()]), Paused);
}

#[test]
fn a_rejection_or_a_cancel_ends_the_run_at_once() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    assert_eq!(run.upgrade_then(decide(Decision::Reject), []), Failed);

    let mut run = scene(BUILD, &[]);
    run.play_until([], is_call_of("coder"));
    run.upgrade();
    run.halt(Cancelled);
    assert_eq!((run.play([writes(&["a"])]), run.branch()), (Cancelled, vec!["a"]));
    assert_eq!(
        (run.then(revise("Go on"), [writes(&["b"]), approves()]), run.branch()),
        (Passed, vec!["a", "b"])
    );
}

#[test]
fn a_fan_out_keeps_what_has_merged_and_what_was_in_hand() {
    let mut run = scene(&fan("{check: all}", ""), &[]);
    let is_b =
        |effect: &Effect| matches!(effect, Effect::Call(call) if call.participant.task_id() == Some("b"));
    run.play_until([plans(&["a in=a", "b in=b", "c in=c after=b"]), writes(&["a/1"])], is_b);
    run.crash_and_upgrade(resume(), &["b/half", "stray"]);
    assert_eq!(run.play([writes(&["b/1"]), writes(&["-stray"]), writes(&["c/1"])]), Passed);
    assert_eq!(run.callers(), ["planner", "coder@b", "coder@a", "coder@b", "coder@b", "coder@c"]);
    assert_eq!((run.branch(), run.summary.landed.len()), (vec!["a/1", "b/1", "b/half", "c/1"], 3));
}

#[test]
fn a_task_that_was_dropped_stays_so() {
    let mut run = scene(&fan("{check: all}", ""), &[]);
    let turns = [plans(&["a in=a", "b in=b", "c after=b"]), writes(&["a/1"]), says(Said::GaveUp, "No")];
    assert_eq!(run.play(turns), Paused);
    assert_eq!(run.upgrade_then(waive("each/b"), []), Passed);
    assert_eq!(run.upgrade_then(revise("More"), [writes(&["d"])]), Paused);
    assert_eq!(run.waived(), ["each/b", "each/c"]);
}

#[test]
fn an_interrupted_command_is_not_run_again_unasked() {
    let mut run = scene("{run: ship}", &[]);
    run.play_until([], |effect| matches!(effect, Effect::Shell(_)));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([]), run.shells()), (Paused, 1));
    run.upgrade();
    run.go_on(decide(Decision::Approve));
    run.play_until([], |effect| matches!(effect, Effect::Shell(_)));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([]), run.shells()), (Paused, 2));
}

#[test]
fn iterations_that_have_run_are_not_run_again() {
    let mut run = scene("{repeat: 3, steps: [{agent: coder}]}", &[]);
    run.play_until(
        [writes(&["a"])],
        |it| matches!(it, Effect::Call(call) if call.participant.to_string() == "i2/coder"),
    );
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!((run.play([writes(&["b"]), writes(&["c"])]), run.branch()), (Passed, vec!["a", "b", "c"]));
}

#[test]
fn a_blind_role_stays_blind_to_what_was_written_before() {
    let steps = "{id: spec, agent: tester}, {agent: coder, gates: [{review: auditor, hides: [spec]}]}";
    let mut run = scene(steps, &[]);
    run.play_until([writes(&["spec"]), writes(&["a"])], is_call_of("auditor"));
    run.crash_and_upgrade(resume(), &[]);
    assert_eq!(run.play([approves()]), Passed);
    assert_eq!(run.call(3).blindfold.as_ref().unwrap().files, ["spec".to_owned()].into());
}

#[test]
fn the_limits_and_what_was_spent_outlast_it() {
    let mut run = scene_with(BUILD, &[], |settings| settings.limits.calls = 1);
    assert_eq!(run.play([writes(&["a"])]), Paused);
    assert_eq!(run.upgrade_then(resume(), []), Paused);
    let more = Action::Resume(Resume { calls: Some(2), ..Resume::default() });
    assert_eq!(run.upgrade_then(more, [approves()]), Passed);
}

#[test]
fn the_persons_commits_and_an_update_are_taken_in() {
    let mut run = scene(&format!("{BUILD}, {{ask: Ship it}}"), &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Paused);
    run.world.commit_on_branch(&["mine"]);
    let update = run.world.update(&["theirs"]);
    assert_eq!(run.upgrade_then(update, [approves()]), Paused);
    assert_eq!((run.branch(), &run.summary.base), (vec!["a", "mine", "theirs"], &run.world.upstream));
}

#[test]
fn a_task_that_only_asks_gets_its_answer() {
    let mut run = scene(
        "{id: plan, agent: planner, expects: tasks}, {each: plan.tasks, steps: [{ask: Try it, manual: true}]}",
        &[],
    );
    assert_eq!(run.play([plans(&["a"])]), Paused);
    assert_eq!(run.upgrade_then(comment("It works"), []), Passed);
}

#[test]
fn an_author_that_is_stuck_in_a_fix_is_not_passed_over() {
    let mut run = scene("{agent: coder, gates: [{check: all}]}", &[]);
    let reverts = Turn { edits: vec!["-bad-test".into()], ..says(Said::Blocked, "I need the key") };
    assert_eq!(run.play([writes(&["a", "bad-test"]), reverts]), Paused);
    assert_eq!(run.upgrade_then(resume(), []), Paused);
    run.assert_reason("I need the key");
    assert_eq!(run.upgrade_then(comment("It is 7"), [writes(&["b"])]), Passed);
}

#[test]
fn a_reviews_no_stands_and_a_comment_on_it_reaches_the_author() {
    let mut run = scene("{agent: coder, gates: [{review: reviewer, rounds: 1}]}", &[]);
    assert_eq!(run.play([writes(&["a"]), objects("Wrong")]), Paused);
    assert_eq!(run.upgrade_then(resume(), []), Paused);
    run.assert_reason("The review by reviewer has rejected the work in 1 of 1 rounds");
    assert_eq!(run.upgrade_then(comment("Use blue"), [writes(&["b"]), approves()]), Passed);
    assert_eq!(run.told(2).len(), 2);
}

#[test]
fn a_roles_answer_is_not_paid_for_twice() {
    let mut run =
        scene_with("escalate: {blocked: planner}\n{agent: coder}", &[], |settings| settings.limits.calls = 2);
    assert_eq!(run.play([says(Said::Blocked, "How?"), document("So")]), Paused);
    let more = Action::Resume(Resume { calls: Some(9), ..Resume::default() });
    assert_eq!(
        run.upgrade_then(more, [says(Said::Blocked, "And then?"), document("Thus"), writes(&["a"])]),
        Passed
    );
    assert_eq!(run.call(4).answers.len(), 2);
}

#[test]
fn a_rewind_that_had_begun_is_finished() {
    let steps = "{agent: coder, gates: [{review: reviewer, rewind: [{agent: planner}]}]}";
    let mut run = scene_with(steps, &[], |settings| settings.limits.calls = 3);
    assert_eq!(run.play([writes(&["a"]), objects("Wrong"), document("Better")]), Paused);
    let more = Action::Resume(Resume { calls: Some(9), ..Resume::default() });
    assert_eq!((run.upgrade_then(more, [writes(&["b"]), approves()]), run.branch()), (Passed, vec!["b"]));
    assert_eq!((run.call(3).rewinds, run.call(3).answers.len(), run.told(3).len()), (1, 1, 0));
}
