//! A run's change as it stands: its branch, the tasks that have yet to merge, and what authors are writing now.

use gatecrew_error::Result;
use gatecrew_journal::{Record, TaskRecord, ref_for};
use gatecrew_plan::Problem;
use gatecrew_protocol::Status;
use gatecrew_workspace::{Pool, Repository};

/// The change from `base` to `commit`, which only this `repository` may have.
pub struct InHand {
    pub repository: Repository,
    pub base: String,
    pub commit: String,
    /// It holds work that the run's branch doesn't.
    pub is_ahead: bool,
}

impl InHand {
    /// Only what the branch holds.
    pub fn on_branch(record: &Record) -> Result<Self> {
        let (base, commit) = (record.summary.base.commit.clone(), record.summary.head.commit.clone());
        Ok(Self { repository: record.repository()?, base, commit, is_ahead: false })
    }

    /// For a run that is over, that is its branch. Tasks that conflict are shown with markers.
    pub fn of_run(record: &Record) -> Result<Self> {
        let mut change = Self::on_branch(record)?;
        if !matches!(record.summary.status, Status::Running | Status::Paused) {
            return Ok(change);
        }
        change.repository = change.repository.scratch()?;
        change.add(&record.summary.head.commit, &record.summary.latest)?;
        for (base, head) in record.summary.tasks.iter().filter_map(TaskRecord::unmerged) {
            change.add(base, head)?;
        }
        let prefix = format!("refs/gatecrew/{}/", record.run.id);
        change.add_unsaved(record, |saved| saved.starts_with(&prefix))
    }

    pub fn of_task(record: &Record, id: &str) -> Result<Self> {
        let task = task_named(record, id)?;
        let head = || (record.summary.head.commit.clone(), record.summary.head.commit.clone());
        let (base, commit) = task.landed.clone().or(task.work.clone()).unwrap_or_else(head);
        let is_ahead = task.landed.is_none() && base != commit;
        let change = Self { repository: record.repository()?.scratch()?, base, commit, is_ahead };
        let calls = record.summary.calls.iter().filter(|call| call.key.place.lane() == task.task.path);
        let refs: Vec<String> = calls.map(|call| ref_for(&record.run.id, &call.key)).collect();
        change.add_unsaved(record, |saved| refs.iter().any(|own| own == saved))
    }

    fn add_unsaved(mut self, record: &Record, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        for unsaved in Pool::open(&self.repository, &record.home.pool())?.unsaved(wanted)? {
            let head = self.repository.commit_unsigned(&unsaved.tree, &[&unsaved.from], "Work in hand")?;
            self.add(&unsaved.from, &head)?;
        }
        Ok(self)
    }

    /// Puts the change from `base` to `head` on top.
    fn add(&mut self, base: &str, head: &str) -> Result<()> {
        let repository = &self.repository;
        if repository.tree_of(base)? != repository.tree_of(head)? {
            let tree = repository.merge(&self.commit, head, Some(base))?.tree;
            (self.commit, self.is_ahead) =
                (repository.commit_unsigned(&tree, &[&self.commit], "Work in hand")?, true);
        }
        Ok(())
    }
}

/// The task that a person means by `id`.
pub fn task_named<'a>(record: &'a Record, id: &str) -> Result<&'a TaskRecord, Problem> {
    let unknown =
        || Problem::new(format!("the run has no task {id:?}")).hint("`gatecrew show` lists its tasks");
    record.summary.task_named(id).ok_or_else(unknown)
}
