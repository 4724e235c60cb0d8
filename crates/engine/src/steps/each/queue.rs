//! The merge queue. Tasks that are ready together are checked as one batch, and no merge brings a new failure.

use gatecrew_protocol::{CheckResult, Commit, Event, Job, Part, Place, Snapshot, Text};
use gatecrew_report::headline;

use crate::lane::Lane;
use crate::lane::failures::KnownFailures;
use crate::lane::redirects::Moved;
use crate::lane::test_results::check_against;
use crate::run::Run;
use crate::steps::each::shared::{Merged, Queued, Shared};

/// The most tasks in a batch. Those behind a red one are stacked again, so a long queue is taken in parts.
const BATCH: usize = 64;

/// Merges tasks onto the run's lane until all have merged or been dropped. Unless the step `is_live`, all of that
/// happened before a restart, and what the person has asked for since is for a later step.
pub(super) async fn serve(lane: &mut Lane, shared: &Shared, is_live: bool) {
    let run = lane.run.clone();
    let next = || {
        let is_called = is_live && (run.is_redirected() || run.branch().may_be_free());
        let size = shared.queue.borrow().len().min(BATCH);
        let is_wanted = !run.is_halted() && (is_called || size > 0);
        let batch = || Some(shared.queue.borrow_mut().drain(..size).collect::<Vec<_>>());
        if shared.is_done() { Some(None) } else { is_wanted.then(batch) }
    };
    while let Some(mut batch) = run.executor().until(next).await {
        if is_live {
            lane.take_redirects().await;
        }
        if run.branch().may_be_free() {
            run.publish_again().await;
        }
        let had_merged = |it: &mut Queued| run.past().work.has_merged(it.line.lane.position.lane());
        batch
            .extract_if(.., had_merged)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|queued| land(lane, shared, queued));
        shared.group.borrow_mut().origin = lane.origin();
        let later = merge(lane, shared, batch).await;
        later.into_iter().rev().for_each(|queued| shared.queue.borrow_mut().push_front(queued));
        run.executor().wake();
    }
}

/// Lands as much of the batch as is green, and returns the tasks that have to wait for the next.
async fn merge(lane: &mut Lane, shared: &Shared, batch: Vec<Queued>) -> Vec<Queued> {
    let (mut chain, mut later): (Vec<(Queued, Snapshot)>, Vec<Queued>) = (Vec::new(), Vec::new());
    for queued in batch {
        let tip = chain.last().map_or(lane.head(), |(_, tip)| tip).clone();
        match stack(&lane.run, &queued.line.lane, &tip).await {
            Ok(stacked) => chain.push((queued, stacked)),
            // It may conflict with a task that won't land, so it is tried again on what has.
            Err(_) if tip != *lane.head() => later.push(queued),
            Err(moved) => queued.send_back(Some(moved)),
        }
    }
    let green = longest_green(lane, &chain).await;
    let mut rest = chain.split_off(green).into_iter();
    let mut parent = lane.head().commit.clone();
    if let Some((_, tip)) = chain.last() {
        lane.unreviewed().await;
        lane.read_changes().await;
        lane.work.move_to(tip);
        lane.evidence.account_for(tip, []);
        lane.publish().await;
        let results = lane.run.checks().known(&tip.tree);
        lane.run.emit(Event::Checked { tree: tip.tree.clone(), results, red_on_base: Vec::new() });
    }
    for (mut queued, tip) in chain {
        let task = &mut queued.line.lane;
        let (path, criteria) = (task.position.lane().clone(), task.checklist());
        lane.run.emit(Event::Landed { path, parent, commit: tip.commit.clone(), criteria });
        task.work.committed(Some(tip.clone()));
        parent = tip.commit;
        land(lane, shared, queued);
    }
    // No dependant that has been released starts before this.
    shared.group.borrow_mut().origin = lane.origin();
    if let Some((culprit, red)) = rest.next() {
        culprit.send_back(Some(Moved { onto: lane.head().clone(), tree: red.tree, conflicts: Vec::new() }));
    }
    rest.map(|(queued, _)| queued).chain(later).collect()
}

/// The task's work as one commit on `tip`.
async fn stack(run: &Run, task: &Lane, tip: &Snapshot) -> Result<Snapshot, Moved> {
    if !task.work.has_changed() {
        return Ok(tip.clone());
    } else if task.base() == tip {
        return Ok(task.head().clone());
    }
    match task.try_on(run, Job::Stack, tip).await {
        moved if !moved.conflicts.is_empty() => Err(moved),
        Moved { tree, .. } if tree == tip.tree => Ok(tip.clone()),
        Moved { tree, .. } => {
            let (parents, message) = (vec![tip.commit.clone()], task.work.message().to_owned());
            let commit = Commit { tree: tree.clone(), parents, message };
            Ok(Snapshot { commit: run.perform(&task.place(Job::Stacked), commit).await.commit, tree })
        }
    }
}

/// How many of the stacked commits can land. The whole stack is tried first, and halved only if it is red.
async fn longest_green(lane: &Lane, chain: &[(Queued, Snapshot)]) -> usize {
    let (mut green, mut red, mut next) = (0, chain.len() + 1, chain.len());
    while red - green > 1 {
        let mut waived = lane.red.waived().clone();
        chain[..next].iter().for_each(|(queued, _)| waived.merge(queued.line.lane.red.waived()));
        if brings_no_failure(lane, &chain[next - 1].1, waived).await {
            green = next;
        } else {
            red = next;
        }
        next = green.midpoint(red);
    }
    green
}

/// A failure that only resembles a waived one may land. The hand-over puts it to the person.
async fn brings_no_failure(lane: &Lane, at: &Snapshot, mut known: KnownFailures) -> bool {
    if at.tree == lane.head().tree || lane.run.plan().workflow.advisory {
        return true;
    }
    let (checks, place) = (lane.run.checks().usual(), Place::from(Job::Merge).join(Job::Checks));
    let red = async |at: &Snapshot| -> Vec<CheckResult> {
        let results = check_against(lane, &place, (lane.head(), at), &checks)
            .await
            .unwrap_or_else(|setup| vec![*setup]);
        results.into_iter().filter(|result| !result.passed).collect()
    };
    let now = red(at).await;
    if !now.iter().all(|red| known.resemble(red)) {
        known.add(red(lane.head()).await);
    }
    now.iter().all(|red| known.resemble(red))
}

/// Makes what the task's lane knows the run's, and lets in the tasks that waited for it.
fn land(lane: &mut Lane, shared: &Shared, mut queued: Queued) {
    let own = &mut queued.line.lane;
    lane.merge(own);
    let (each, files) = (shared.group.borrow().each.clone(), own.files().join(", "));
    let files = if files.is_empty() { "none" } else { &files };
    let output = own.outputs.last_of(&each.steps);
    let is_skipped = each.steps.iter().all(|step| step.when.is_some() && !own.outputs.has(&step.id));
    if let Some(assignment) = &mut own.assignment {
        let task = shared.group.borrow().board.task(assignment.index);
        let silent = if is_skipped { "Skipped, since no step applies to it." } else { &task.brief };
        let said = if output.report.summary.is_empty() { silent } else { &output.report.summary };
        let line = format!("{} Files: {}", headline(said, 600), headline(files, 400));
        let title = format!("## Task {} ({})\n\nFiles changed, from git: {files}\n\n", task.id, task.agent);
        let parts =
            [Part::Value(title)].into_iter().chain(output.document.0).chain([Part::Value("\n\n".into())]);
        shared.merged.borrow_mut().push(Merged { task, line, document: Text(parts.collect()) });
        shared.group.borrow_mut().board.merged(assignment.index);
        assignment.put_follow_ups_on_board();
    }
    lane.run.take_over_edits(own.position.lane());
    shared.finishing.update(|finishing| finishing + 1);
    queued.send_back(None);
}
