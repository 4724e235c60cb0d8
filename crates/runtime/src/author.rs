//! Finds the author whose place a person wants to take, from the journal.

use gatecrew_error::Result;
use gatecrew_journal::{Content, Journal, Record, TaskRecord};
use gatecrew_plan::{Access, Problem};
use gatecrew_protocol::{Call, Candidate, Effect, Entry, Input, Snapshot, Standing, TaskState};
use gatecrew_views::candidates::unchosen_note;
use gatecrew_views::task_named;

/// The author's last call, as it would start from the latest files of the lane that it works for now.
pub(crate) fn author(record: &Record, journal: &Journal, task: Option<&str>) -> Result<Call> {
    let (id, summary) = (&record.run.id, &record.summary);
    let task = task.map_or_else(|| open_task(record), |id| task_named(record, id).map(Some))?;
    let is_wanted = |call: &Call| {
        let own = summary.task_at(&call.participant);
        let is_chosen =
            |it: &Candidate| it.place == call.participant && matches!(it.standing, Standing::Chosen { .. });
        (call.is_an_authors() || summary.candidates.iter().any(is_chosen))
            && call.access == Access::Write
            && own.is_none_or(|own| own.state != TaskState::Dropped)
            && task.is_none_or(|task| call.participant.lane() == task.task.path)
    };
    let mut last = None;
    let mut conversation = None;
    Record::replay(&record.home, journal, record.run.clone(), |now, row| {
        match &row.content {
            Content::Entry(Entry::Requested { key, effect: Effect::Call(call) }) if is_wanted(call) => {
                (conversation, last) = (call.conversation.clone(), Some((key.clone(), Call::clone(call))));
            }
            Content::Entry(Entry::Input(Input::Finished { key, .. }))
                if last.iter().any(|(own, _)| own == key) =>
            {
                let opened =
                    now.summary.call(key).and_then(|call| call.called.as_ref()?.conversation.clone());
                conversation = opened.or(conversation.take());
            }
            _ => {}
        }
        Ok(())
    })?;
    let none = || {
        let unchosen = unchosen_note(record).map(|note| format!("there is no workspace to open. {note}"));
        Problem::new(
            unchosen
                .as_deref()
                .unwrap_or("no author has worked on the files, so there is no workspace to open"),
        )
        .hint(format!("to be heard, use `gatecrew revise {id} --text \"...\"` or `gatecrew answer {id}`"))
    };
    let ((_, call), repository) = (last.ok_or_else(none)?, record.repository()?);
    let commit = match summary.task_at(&call.participant).and_then(TaskRecord::unmerged) {
        Some((_, head)) => head.clone(),
        None => {
            let tip =
                summary.start.kind.branch().map(|name| repository.branch_tip(name)).transpose()?.flatten();
            // The person may have committed on the branch.
            tip.filter(|tip| *tip != summary.head.commit).unwrap_or_else(|| summary.latest.clone())
        }
    };
    // A chosen candidate's author has its step's place.
    let participant =
        call.participant.parent().filter(|_| !call.is_an_authors()).unwrap_or(call.participant.clone());
    let start = Snapshot { tree: repository.tree_of(&commit)?.into(), commit };
    Ok(Call { participant, start, conversation, ..call })
}

/// The one task that is stuck, or else the one that is under way.
fn open_task(record: &Record) -> Result<Option<&TaskRecord>, Problem> {
    let mut open: Vec<&TaskRecord> =
        record.summary.tasks.iter().filter(|task| task.unmerged().is_some()).collect();
    if open.iter().any(|task| task.state == TaskState::Stuck) {
        open.retain(|task| task.state == TaskState::Stuck);
    }
    if open.len() > 1 {
        let ids: Vec<&str> = open.iter().take(10).map(|task| task.task.id.as_str()).collect();
        let problem = Problem::new("several tasks are under way");
        return Err(problem.hint(format!("name one with --task: {}", ids.join(", "))));
    }
    Ok(open.pop())
}
