//! One task, from its first step to its merge.

use futures::channel::oneshot;
use gatecrew_plan::Tracking;
use gatecrew_protocol::{Id, Job, Options, TaskState};

use crate::calls::blocked::leave;
use crate::gates::gate::Gate;
use crate::lane::Lane;
use crate::lane::redirects::{Moved, News};
use crate::run::Flow;
use crate::run::questions::{Ask, Reply, task_waiver};
use crate::steps::each::shared::{Queued, Shared};
use crate::steps::stage::{Line, Stage};
use crate::steps::team::Team;
use crate::steps::tracker::track;
use crate::words::bullets;

/// How many times the merge queue may send a task back before the person is asked.
const MERGE_REDOS: u32 = 3;

pub(super) async fn run(mut line: Line, shared: &Shared) {
    let (run, place) = (line.lane.run.clone(), line.lane.position.lane().clone());
    let (past, each) = (run.past(), shared.group.borrow().each.clone());
    if let Some(reason) = past.person.dropped(&place) {
        return run.waive(task_waiver(&place, reason.as_deref()));
    } else if past.tasks.has_left(&place) {
        let waiver = past.findings.waivers().iter().find(|waiver| waiver.id == Id::Task(place.clone()));
        return leave(&line.lane, waiver.map(|waiver| waiver.reason.clone())).await;
    } else if !past.steps.any_in(&place) {
        ask_first(&mut line.lane).await;
    }
    line.lane.restore().await;
    line.steps(&each.steps).await;

    let merged = match past.work.has_merged(&place) {
        true => {
            // The tasks that it added are on the board already.
            line.lane.assignment.iter_mut().for_each(|own| own.drop_follow_ups());
            join_queue(line, shared).await.map(|(line, _)| line)
        }
        false => merge(line, shared).await,
    };
    let Some(mut line) = merged else { return };
    line.lane.publish().await;

    line.forget_tail();
    line.steps(&each.merged).await;
    if each.merged.last().is_some_and(|step| past.steps.has_ended(&line.lane.position.step(&step.id))) {
        line.lane.assignment.iter_mut().for_each(|own| own.drop_follow_ups());
    }
    while count_follow_ups(&mut line.lane).await.is_err() {}
    line.lane.assignment.iter_mut().for_each(|own| own.put_follow_ups_on_board());
    shared.finishing.update(|finishing| finishing - 1);
    run.executor().wake();
}

/// Goes through the merge queue as often as it takes.
async fn merge(mut line: Line, shared: &Shared) -> Option<Line> {
    line.judge_afresh().await;
    let mut closing = before_merge(&line.lane, false);
    let (mut redos, mut allowed, turns) = (0, MERGE_REDOS, line.lane.authors.turns());
    loop {
        closing.settle(&mut line).await;
        // Work that has changed since, or is on a new base, passes the task's own gates again.
        let settled = line.lane.head().tree.clone();
        if redos > 0 || line.lane.authors.turns() > turns {
            line.revisit(false).await;
        }
        let lane = &mut line.lane;
        if lane.head().tree != settled || count_follow_ups(lane).await.is_err() {
            continue;
        }
        if track(lane, &lane.place(Job::Confirm), &Tracking::Confirm).await.is_err() {
            continue;
        }

        let moved;
        (line, moved) = join_queue(line, shared).await?;
        let (lane, Some(mut moved)) = (&mut line.lane, moved) else { return Some(line) };
        lane.run.tasks().set_state(lane.position.lane(), TaskState::Running);
        redos += 1;
        while redos > allowed || (!moved.conflicts.is_empty() && !closing.has_author()) {
            let before = lane.head().clone();
            allowed =
                allowed.saturating_add(ask_for_redos(lane, &moved, redos - 1, closing.has_author()).await);
            if *lane.head() != before {
                moved = lane.try_on(&lane.run, Job::Stack, &moved.onto).await;
            }
        }
        if redos == 1 {
            closing = before_merge(lane, true);
        }
        lane.rebase(moved).await;
        closing.hear_feedback(lane);
    }
}

/// What comes back from the merge queue goes to whichever of the task's authors owns the file.
fn before_merge(lane: &Lane, was_sent_back: bool) -> Stage {
    let place = lane.place(Job::Merge);
    let gates = Gate::before_merge(&place, was_sent_back);
    Stage::of_rules(lane, place, Team::of(lane.authors.writers()), gates)
}

async fn join_queue(mut line: Line, shared: &Shared) -> Option<(Line, Option<Moved>)> {
    let lane = &mut line.lane;
    let files = lane.inspect().await.changed.clone();
    lane.assignment.iter_mut().for_each(|own| own.files.clone_from(&files));
    lane.read_changes().await;
    lane.unreviewed().await;
    lane.run.tasks().set_state(lane.position.lane(), TaskState::Queued);
    let (sender, receiver) = oneshot::channel();
    shared.queue.borrow_mut().push_back(Queued { line, sender });
    receiver.await.ok()
}

/// Only an approval lets a task start that the person has to decide on.
async fn ask_first(lane: &mut Lane) {
    let Some(question) = lane.task().and_then(|task| task.question.clone()) else { return };
    let ask = Ask::new(&question, Options { approve: true, ..Options::default() });
    loop {
        match lane.run.ask(&lane.place(Job::Start), ask.clone()).await {
            Ok(Reply::Approved { note, .. }) => {
                return note.into_iter().for_each(|note| lane.answers.hear(Some(question.clone()), note));
            }
            _ => drop(lane.take_redirects().await),
        }
    }
}

/// Counts the tasks that this one adds against the bound. Past it, the person decides.
async fn count_follow_ups(lane: &mut Lane) -> Flow<()> {
    let (place, id) = (lane.place(Job::FollowUps), Id::FollowUps(lane.position.lane().clone()));
    while let Some(own) = &mut lane.assignment
        && !own.count_follow_ups()
    {
        let list = bullets(own.follow_ups().iter().map(|task| format!("{}: {}", task.id, task.brief)));
        let bound = own.group.borrow().each.more;
        let text = format!("It adds tasks past the bound of {bound}. Approve to run them too:\n{list}");
        let ask = Ask::new(text, Options { approve: true, ..Options::default() });
        match lane.run.ask(&place, ask.waiving([(id.clone(), format!("Follow-up tasks:\n{list}"))])).await? {
            Reply::Approved { .. } => own.allow_follow_ups(),
            Reply::Waived(_) => own.drop_follow_ups(),
            Reply::Words(_) | Reply::Resumed { .. } => {}
        }
    }
    Ok(())
}

async fn ask_for_redos(lane: &mut Lane, moved: &Moved, done: u32, is_fixable: bool) -> u32 {
    let why = match moved.conflicts.as_slice() {
        [] => "merging it turns a check red".to_owned(),
        files => format!("it conflicts in {}", files.join(", ")),
    };
    let text = if is_fixable {
        format!("After {done} redos, {why}.")
    } else {
        format!("It has no author, and {why}.")
    };
    let options = Options { text: is_fixable, rounds: is_fixable, ..Options::default() };
    match lane.ask(&lane.place(Job::Merge), Ask::new(text, options)).await {
        Ok(Reply::Resumed { rounds, hint }) => {
            hint.into_iter().for_each(|words| lane.comment(None, words));
            rounds.unwrap_or(0)
        }
        Ok(Reply::Words(words)) => {
            lane.comment(None, words);
            1
        }
        _ => {
            let News { needs_author, relieved } = lane.take_redirects().await;
            u32::from(needs_author || !relieved.is_empty())
        }
    }
}
