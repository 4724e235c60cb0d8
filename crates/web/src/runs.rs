//! The runs that the server has read so far, each kept up with the journal as it is asked for.

use std::collections::hash_map::{Entry, HashMap};

use gatecrew_error::Result;
use gatecrew_journal::{Home, Journal, StoredRun};
use gatecrew_protocol::Status;
use gatecrew_views::{BranchTips, Detail, ListEntry};
use serde::Serialize;

/// How many runs are kept whole before those that have stopped are let go.
const KEPT: usize = 32;

pub(crate) struct Runs {
    home: Home,
    journal: Journal,
    /// The id of the repository whose runs are listed. `None` is all of them.
    repository: Option<String>,
    read: HashMap<String, Detail>,
    /// The line of each run that has stopped, with the row up to which it holds.
    stopped: HashMap<String, (i64, ListEntry)>,
}

#[derive(Serialize)]
pub(crate) struct List {
    /// Those that need a person, then the live ones, then the rest; newest first among each.
    pub runs: Vec<ListEntry>,
    has_older: bool,
}

impl Runs {
    pub fn open(home: &Home, repository: Option<String>) -> Result<Self> {
        let (read, stopped) = Default::default();
        Ok(Self { home: home.clone(), journal: Journal::open(home)?, repository, read, stopped })
    }

    /// The `latest` runs, and every older one that is not over.
    pub fn list(&mut self, latest: u32) -> Result<List> {
        let mut stored = self.journal.latest(self.repository.as_deref(), latest.saturating_add(1))?;
        let has_older = stored.len() > latest as usize;
        stored.truncate(latest as usize);
        let mut older = self.journal.unfinished(self.repository.as_deref())?;
        older.retain(|run| stored.iter().all(|listed| listed.id != run.id));

        let mut runs = stored.into_iter().map(|run| self.entry(run)).collect::<Result<Vec<_>>>()?;
        for run in older {
            runs.extend(
                Some(self.entry(run)?).filter(|run| matches!(run.status, Status::Paused | Status::Running)),
            );
        }
        let mut tips = BranchTips::default();
        runs.iter_mut().for_each(|run| run.look_at_branch(&mut tips));
        runs.sort_by_key(|run| {
            (run.status != Status::Paused && run.asks.is_empty(), run.status != Status::Running)
        });
        Ok(List { runs, has_older })
    }

    pub fn named(&mut self, id: &str) -> Result<&Detail> {
        self.current(self.journal.find(self.repository.as_deref(), Some(id))?)
    }

    fn entry(&mut self, run: StoredRun) -> Result<ListEntry> {
        let (id, row) = (run.id.clone(), self.journal.last_row(&run)?);
        if let Some((_, entry)) = self.stopped.get(&id).filter(|(until, _)| *until == row) {
            return Ok(entry.clone());
        }
        let entry = self.current(run)?.list_entry();
        if entry.status != Status::Running {
            self.stopped.insert(id, (row, entry.clone()));
        }
        Ok(entry)
    }

    fn current(&mut self, run: StoredRun) -> Result<&Detail> {
        if self.read.len() >= KEPT && !self.read.contains_key(&run.id) {
            self.read.retain(|_, known| known.list_entry().status == Status::Running);
        }
        Ok(match self.read.entry(run.id.clone()) {
            Entry::Occupied(mut known) => {
                // One that failed halfway through its rows would take some of them twice.
                if let Err(error) = known.get_mut().catch_up(&self.journal) {
                    known.remove();
                    return Err(error);
                }
                known.into_mut()
            }
            Entry::Vacant(place) => place.insert(Detail::load(&self.home, &self.journal, run)?),
        })
    }
}
