//! A person who does anything that the run accepts.

use gatecrew_plan::Access;
use gatecrew_protocol::{Action, Answer, Call, Decision, Effect, Resume, TaskState};

use super::dice::Dice;
use crate::rig::Rig;
use crate::scene::{comment, decide, resume, revise, rounds, waive};

/// Their edits always add a file of their own, by which lost work shows.
fn edits(dice: &mut Dice, rig: &Rig, whose: &str) -> Vec<String> {
    let mut edits = vec![format!("person-{whose}-{}", rig.journal.len())];
    edits.extend(dice.percent(40).then(|| dice.pick(&["src=9", "bad-test", "tests/old=9"]).into()));
    edits
}

/// What they do in the repository, whether or not the run has stopped.
pub fn meddle(dice: &mut Dice, rig: &mut Rig) {
    if dice.percent(60) {
        let edits = edits(dice, rig, "branch");
        rig.world.commit_on_branch(&edits);
    } else {
        rig.world.checked_out = true;
    }
}

/// What they say to a run that is going. Every message is a new one, by which a lost one shows.
pub fn live_action(dice: &mut Dice, rig: &Rig) -> Action {
    let mut actions = Vec::new();
    for question in &rig.summary.questions {
        let answer = Answer { questions: Some(vec![question.key.clone()]), ..Answer::default() };
        actions.push(Action::Answer(Answer { text: Some("Try the other way.".into()), ..answer.clone() }));
        actions.push(Action::Answer(Answer { decision: Some(Decision::Approve), ..answer }));
        actions.extend(question.options.waivable().map(|id| waive(&id.to_string())).chain([rounds(1)]));
    }
    actions.retain(|action| rig.engine.accepts_live(action).is_ok());
    actions.push(revise(&format!("Message {}.", rig.journal.len())));
    dice.pick(&actions)
}

/// They take the place of an author who has written.
fn take_over(dice: &mut Dice, rig: &mut Rig) -> Option<Action> {
    let calls =
        rig.effects().filter_map(|effect| if let Effect::Call(call) = effect { Some(call) } else { None });
    let is_dropped =
        |call: &Call| rig.summary.task_at(&call.participant).is_some_and(|it| it.state == TaskState::Dropped);
    let calls =
        calls.filter(|call| call.is_an_authors() && call.access == Access::Write && !is_dropped(call));
    let calls: Vec<_> = calls.collect();
    let call = Call::clone(calls.iter().rev().nth(dice.below(2) as usize)?);
    let edits = match &call.task {
        Some(task) => vec![format!(
            "{}/person-edit-{}",
            task.paths.first().map_or("a", String::as_str),
            rig.journal.len()
        )],
        None => edits(dice, rig, "edit"),
    };
    Some(rig.edit_for(&call, &edits))
}

pub fn action(dice: &mut Dice, rig: &mut Rig) -> Action {
    rig.world.checked_out &= dice.percent(30);
    loop {
        let options = rig.summary.questions.iter().map(|question| &question.options);
        let offered: Vec<String> = options.flat_map(|o| o.waivable()).map(ToString::to_string).collect();
        let action = match dice.below(40) {
            0 => decide(Decision::Reject),
            1 | 2 => revise("Rename it."),
            3 | 4 if rig.summary.status != gatecrew_protocol::Status::Cancelled => {
                let edits = edits(dice, rig, "upstream");
                let before = rig.world.upstream.clone();
                let update = rig.world.update(&edits);
                if rig.engine.accepts(&update).is_err() {
                    rig.world.upstream = before;
                }
                update
            }
            3..=8 => resume(),
            9..=15 => Action::Resume(Resume {
                pull_requests: None,
                backend: dice.percent(20).then(|| "third".into()),
                parallel: dice.percent(20).then(|| 1 + dice.below(3)),
                calls: dice.percent(80).then(|| rig.summary.calls.len() as u32 + dice.below(20)),
                usd: dice.percent(20).then(|| f64::from(dice.below(9))),
                rounds: dice.percent(50).then(|| dice.below(3)),
            }),
            // A workspace is opened only once the work in hand is saved.
            16 | 17 if rig.engine.stopped().is_some() => take_over(dice, rig).unwrap_or_else(resume),
            16..=21 => comment("Try the other way."),
            22..=31 if !offered.is_empty() => waive(&dice.pick(&offered)),
            _ => decide(Decision::Approve),
        };
        if rig.engine.accepts(&action).is_ok() {
            return action;
        }
    }
}
