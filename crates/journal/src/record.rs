//! A run as its journal tells it.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use gatecrew_error::{Error, Result};
use gatecrew_protocol::{Blob, Entry, Input, Status, TaskState, Text};
use gatecrew_workspace::Repository;

use crate::blobs::Blobs;
use crate::home::Home;
use crate::lock::engine_of;
use crate::names::ref_for;
use crate::row::{Content, Row};
use crate::store::{Cursor, Journal, StoredRun};
use crate::summary::Summary;

/// How long an engine may take to write the report of a run that has stopped.
const WINDING_UP: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Record {
    pub run: StoredRun,
    pub summary: Summary,
    pub home: Home,
    cursor: Cursor,
}

impl Record {
    pub fn new(home: &Home, run: StoredRun, summary: Summary) -> Self {
        Self { run, summary, home: home.clone(), cursor: Cursor::default() }
    }

    pub fn load(home: &Home, journal: &Journal, run: StoredRun) -> Result<Self> {
        Self::replay(home, journal, run, |_, _| Ok(()))
    }

    /// Like [`Self::load`], but a run that has stopped also has its report, and is free to be continued.
    pub fn settled(home: &Home, journal: &Journal, run: StoredRun) -> Result<Self> {
        let (mut record, began) = (Self::load(home, journal, run)?, Instant::now());
        while record.summary.status != Status::Running
            && engine_of(home, &record.run.id)?.is_some()
            && began.elapsed() < WINDING_UP
        {
            thread::sleep(Duration::from_millis(10));
            record.catch_up(journal, |_, _| Ok(()))?;
        }
        Ok(record)
    }

    /// Like [`Self::load`], showing `each` every row along with the run as that row left it.
    pub fn replay(
        home: &Home,
        journal: &Journal,
        run: StoredRun,
        mut each: impl FnMut(&Self, &Row) -> Result<()>,
    ) -> Result<Self> {
        let mut record: Option<Self> = None;
        let mut cursor = Cursor::default();
        journal.read(&run, &mut cursor, |row| {
            if let Content::Entry(Entry::Input(Input::Started(start))) = &row.content {
                record = Some(Self::new(home, run.clone(), Summary::new(start.clone(), row.at)));
            }
            record.as_mut().map_or(Ok(()), |record| {
                record.apply(&row);
                each(record, &row)
            })
        })?;
        let record =
            record.ok_or_else(|| Error::machine(format!("the journal has no start for run {}", run.id)))?;
        let mut record = Self { cursor, ..record };
        record.catch_up(journal, each)?;
        Ok(record)
    }

    /// Reads the rows that have been added since. A run whose engine has died shows as paused.
    pub fn catch_up(
        &mut self,
        journal: &Journal,
        mut each: impl FnMut(&Self, &Row) -> Result<()>,
    ) -> Result<()> {
        // Asked before reading: an engine that ends in between has written its last rows by then.
        let alive = self.summary.status != Status::Running || engine_of(&self.home, &self.run.id)?.is_some();
        let mut cursor = std::mem::take(&mut self.cursor);
        let read = journal.read(&self.run.clone(), &mut cursor, |row| {
            self.apply(&row);
            each(self, &row)
        });
        self.cursor = cursor;
        read?;
        if !alive {
            self.summary.abandon("Its engine stopped before the run ended. Nothing is lost.".into());
        }
        Ok(())
    }

    pub fn apply(&mut self, row: &Row) {
        if let Content::Entry(entry) = &row.content {
            self.summary.apply(entry, row.at);
        }
    }

    pub fn trail(&self) -> PathBuf {
        self.home.trail(&self.run.id)
    }

    /// The trail's file for a step's result. It takes no number, so the report stays the last that has one.
    pub fn saved_file(&self, name: &str, at: i64) -> PathBuf {
        let time = jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%Y%m%d-%H%M%S");
        let guard = if name.starts_with(|first: char| first.is_ascii_digit()) { "saved-" } else { "" };
        self.trail().join(format!("{guard}{name}-{time}.md"))
    }

    /// The file with its change, if an evaluation has left no more of it than that.
    pub fn only_patch(&self) -> Option<PathBuf> {
        Some(self.home.work_patch(&self.run.id))
            .filter(|patch| !self.run.origin.root.exists() && patch.exists())
    }

    pub fn repository(&self) -> Result<Repository> {
        if let Some(patch) = self.only_patch() {
            let error = format!(
                "run {} was part of an evaluation, and its copy of the repository is gone",
                self.run.id
            );
            return Err(Error::usage(error).hint(format!("its change is in {}", patch.display())));
        }
        Ok(Repository::discover(&self.run.origin.root)?)
    }

    pub fn text(&self, blob: &Blob) -> Result<String> {
        self.blobs().text(blob)
    }

    pub fn fill(&self, text: &Text) -> Result<String> {
        text.0.iter().map(|part| self.blobs().part(part, &self.summary.start.plan.task)).collect()
    }

    /// Stores a text that the person gives the run.
    pub fn put(&self, text: &str) -> Result<Blob> {
        self.blobs().put(text)
    }

    /// The refs that hold the work of tasks that have not merged.
    pub fn unmerged(&self) -> Vec<String> {
        let open = self.summary.tasks.iter().filter(|task| task.state != TaskState::Merged);
        open.filter_map(|task| Some(ref_for(&self.run.id, task.saved.as_ref()?))).collect()
    }

    pub fn path_of(&self, blob: &Blob) -> PathBuf {
        self.blobs().path(blob)
    }

    pub fn blobs(&self) -> Blobs {
        Blobs(self.home.blobs(&self.run.id))
    }
}
