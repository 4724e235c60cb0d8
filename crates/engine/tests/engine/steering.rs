//! What a person does to a run that is going, and in an author's place.

use gatecrew_engine::Refusal;
use gatecrew_journal::TaskRecord;
use gatecrew_protocol::Status::{Passed, Paused};
use gatecrew_protocol::{Action, Answer, Call, Edit, Effect, Ending, Input, Snapshot, Work};
use gatecrew_report::Status::Question;

use crate::rig::Rig;
use crate::scene::*;
use crate::tasks::{fan, planned, well};
use crate::turn::*;

const CLAIM: &str = "The user's feedback is addressed: Use tabs.";

impl Rig {
    pub fn steer(&mut self, action: Action) {
        assert_eq!(self.engine.accepts_live(&action), Ok(()), "{action:?}");
        self.feed(Input::Steered(action));
    }

    /// Cuts short what the engine no longer wants. A call leaves `edits` behind.
    fn cut_outdated(&mut self, edits: &[&str]) -> usize {
        let (outdated, mut all) = (self.engine.outdated(), self.outstanding());
        all.retain(|(key, _)| outdated.contains(key));
        for (key, effect) in all {
            let outcome = self.cut_short(&effect, edits);
            self.feed(Input::Finished { key, outcome });
        }
        outdated.len()
    }

    /// The person changes the latest files of the author of `call`.
    pub fn edit_for(&mut self, call: &Call, edits: &[impl AsRef<str>]) -> Action {
        let commit = match self.summary.task_at(&call.participant).and_then(TaskRecord::unmerged) {
            Some((_, head)) => head.clone(),
            None if self.world.branch != self.summary.head => self.world.branch.commit.clone(),
            None => self.summary.latest.clone(),
        };
        let from = Snapshot { tree: self.world.tree_of(&commit).clone(), commit };
        let work = Work { snapshot: self.world.edit(&from, edits), ..Work::default() };
        Action::Edit(Edit { author: call.participant.clone(), from, work, message: None }.into())
    }

    fn edit(&mut self, call: usize, edits: &[&str]) -> Action {
        self.edit_for(&self.call(call).clone(), edits)
    }
}

fn is_call(effect: &Effect) -> bool {
    matches!(effect, Effect::Call(_))
}

fn is_of(task: &'static str) -> impl Fn(&Effect) -> bool {
    move |effect| matches!(effect, Effect::Call(call) if call.participant.task_id() == Some(task))
}

fn at_work() -> Rig {
    let mut run = scene(BUILD, &[]);
    run.play_until([], is_call);
    run
}

#[test]
fn a_message_cuts_the_author_short_and_costs_no_attempt() {
    let mut run = at_work();
    run.steer(revise("Use tabs."));
    assert_eq!(run.cut_outdated(&["half"]), 1);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    let again = run.call(1);
    assert_eq!((again.round, again.attempt, again.interrupted), (1, 1, true));
    assert_eq!(again.findings[0].remark.title, "Use tabs.");
    assert_eq!((run.branch(), run.claims(2)), (vec!["a", "half"], vec![CLAIM]));
}

#[test]
fn an_approval_that_crosses_a_message_is_no_pass() {
    let mut run = scene(BUILD, &[]);
    run.play_until([writes(&["a"])], |effect| matches!(effect, Effect::Call(call) if call.subject.is_some()));
    run.steer(revise("Use tabs."));
    assert_eq!(run.engine.outdated().len(), 1);
    assert_eq!(run.play([approves(), writes(&["b"]), approves()]), Passed);
    assert_eq!(run.claims(3), [CLAIM]);
}

#[test]
fn a_message_waits_for_no_check_and_no_command() {
    for steps in [BUILD, "{agent: coder, gates: [{run: slow}]}"] {
        let is_slow = |effect: &Effect| matches!(effect, Effect::RunChecks(_) | Effect::Shell(_));
        let mut run = scene(steps, &[]);
        run.play_until([writes(&["a"])], is_slow);
        run.steer(revise("Use tabs."));
        run.cut_outdated(&[]);
        run.play_until([], |effect| is_slow(effect) || is_call(effect));
        assert_eq!(run.callers(), ["coder", "coder"]);
    }
}

#[test]
fn a_run_step_is_left_to_finish() {
    let mut run = scene(&format!("{BUILD}, {{run: ship}}"), &[]);
    run.play_until([writes(&["a"]), approves()], |effect| matches!(effect, Effect::Shell(_)));
    run.steer(revise("Use tabs."));
    assert_eq!(run.engine.outdated(), []);
    assert_eq!((run.play([writes(&["b"]), approves()]), run.shells()), (Passed, 1));
}

#[test]
fn a_message_outlasts_a_crash_and_an_upgrade() {
    for crash in [Rig::crash, Rig::crash_and_upgrade] {
        let mut run = at_work();
        run.steer(revise("Use tabs."));
        crash(&mut run, resume(), &["half"]);
        assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
        assert_eq!((run.branch(), run.claims(2)), (vec!["a", "half"], vec![CLAIM]));
    }
}

#[test]
fn every_task_at_work_hears_a_message() {
    let mut run = planned(&fan("", "gates: [{review: reviewer}]"), 2, &["a", "b"]);
    run.steer(revise("Use tabs."));
    assert_eq!(run.cut_outdated(&[]), 2);
    assert_eq!(run.play_by(well), Passed);
    assert_eq!((run.told(3).len(), run.told(4).len()), (1, 1));
    assert_eq!(run.claims(run.callers().len() - 1), [CLAIM]);
}

#[test]
fn an_answer_frees_a_task_while_another_works_and_never_lands_on_the_next_question() {
    let mut run = planned(&fan("", ""), 2, &["a", "b"]);
    run.play_until([says(Question, "Which?")], is_of("b"));
    let questions = Some(vec![run.summary.questions[0].key.clone()]);
    let answer = Action::Answer(Answer { text: Some("This.".into()), questions, ..Answer::default() });
    run.steer(answer.clone());
    assert_eq!(run.engine.outdated(), []);
    run.play_until([says(Question, "Which?")], is_of("b"));
    assert_eq!(run.engine.accepts_live(&answer), Err(Refusal::Gone));
    assert_eq!(run.engine.accepts_live(&resume()), Err(Refusal::Running));
    run.steer(comment("That."));
    assert_eq!(run.play_by(well), Passed);
}

#[test]
fn the_gates_judge_what_the_person_left_without_another_call_of_the_author() {
    for is_upgraded in [false, true] {
        let mut run = at_work();
        run.halt(Paused);
        assert_eq!(run.play([ends(Ending::Interrupted)]), Paused);
        let edit = run.edit(0, &["mine"]);
        if is_upgraded {
            run.upgrade();
        }
        assert_eq!(run.then(edit, [approves()]), Passed);
        assert_eq!(run.branch(), ["mine"]);
    }
}

#[test]
fn an_author_is_told_of_the_persons_edits_and_commits() {
    let mut run = scene(BUILD, &[]);
    assert_eq!(run.play([writes(&["a"]), approves()]), Passed);
    let edit = run.edit(0, &["mine"]);
    run.world.commit_on_branch(&["committed"]);
    assert_eq!(run.then(edit, [objects("Wrong"), writes(&["b"]), approves()]), Passed);
    assert_eq!(run.branch(), ["a", "b", "committed", "mine"]);
    assert_eq!((run.call(2).users_changes.len(), run.call(3).users_changes.len()), (0, 2));
}

#[test]
fn an_edit_settles_the_question_of_its_own_task_alone() {
    let mut run = planned(&fan("{review: reviewer}", ""), 2, &["a", "b"]);
    assert_eq!(run.play([says(Question, "Which?"), says(Question, "How?")]), Paused);
    let edit = run.edit(1, &["a/mine"]);
    assert_eq!(run.then(edit, [approves()]), Paused);
    assert_eq!(run.branch(), ["a/mine", "shared"]);
    run.assert_reason("How?");
}

#[test]
fn an_edit_that_undoes_all_the_work_is_no_pass() {
    let mut run = at_work();
    run.halt(Paused);
    assert_eq!(run.play([Turn { ending: Some(Ending::Interrupted), ..writes(&["half"]) }]), Paused);
    let edit = run.edit(0, &["-half"]);
    assert_eq!(run.then(edit, []), Paused);
    run.assert_reason("The work changes nothing");
}
