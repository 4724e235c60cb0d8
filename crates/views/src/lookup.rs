//! Finds the runs that a person means, and follows one.

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_journal::{Home, Journal, Record, Row, StoredRun};
use gatecrew_protocol::Status;
use gatecrew_workspace::Repository;

use crate::{BranchTips, Overview};

/// The stored run that a command is about.
pub struct FoundRun {
    pub home: Home,
    pub journal: Journal,
    pub run: StoredRun,
}

fn here() -> Result<Repository> {
    Ok(Repository::discover(Path::new("."))?)
}

/// The journal, in which `repository` has its runs even if it was moved since.
pub fn journal_of(home: &Home, repository: Option<&Repository>) -> Result<Journal> {
    let mut journal = Journal::open(home)?;
    repository.map_or(Ok(()), |repository| journal.follow(home, repository)).map(|()| journal)
}

/// The latest runs of the repository that the user is in, or of `all`, newest first.
pub fn latest_runs(all: bool, limit: u32) -> Result<Vec<Overview>> {
    let (repository, home) = ((!all).then(here).transpose()?, Home::from_env()?);
    let journal = journal_of(&home, repository.as_ref())?;
    let runs = journal.latest(repository.as_ref().map(Repository::id), limit)?.into_iter();
    let mut tips = BranchTips::default();
    runs.map(|run| Ok(Overview::among(&Record::load(&home, &journal, run)?, &mut tips))).collect()
}

impl FoundRun {
    /// By its number or the start of its id, or else the latest of the repository that the user is in. With an id, it needn't be a
    /// run of that repository, nor need they be in one.
    pub fn by(id: Option<&str>) -> Result<Self> {
        let repository = if id.is_some() { here().ok() } else { Some(here()?) };
        let home = Home::from_env()?;
        let mut journal = journal_of(&home, repository.as_ref())?;
        let mut run = journal.find(repository.as_ref().map(Repository::id), id)?;
        if let Some(repository) = &repository {
            run = journal.followed(&home, repository, run)?;
        }
        Ok(Self { home, journal, run })
    }

    pub fn record(&self) -> Result<Record> {
        Record::settled(&self.home, &self.journal, self.run.clone())
    }

    /// Shows `each` every row, and goes on while the run is live and `waits` returns true. That is where to sleep.
    pub fn follow(
        &self,
        mut each: impl FnMut(&Record, &Row),
        mut waits: impl FnMut() -> bool,
    ) -> Result<Record> {
        let mut each = |record: &Record, row: &Row| {
            each(record, row);
            Ok(())
        };
        let mut record = Record::replay(&self.home, &self.journal, self.run.clone(), &mut each)?;
        while record.summary.status == Status::Running && waits() {
            record.catch_up(&self.journal, &mut each)?;
        }
        Ok(record)
    }
}
