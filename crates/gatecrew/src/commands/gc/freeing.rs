//! Frees disk, never work. Refs, the journal and the trails stay, and so does whatever a live run is using.

use std::fs;

use gatecrew_error::Result;
use gatecrew_journal::{Home, Journal};
use gatecrew_plan::Places;
use gatecrew_runtime::{remove_idle_workspaces, remove_programs_state};
use gatecrew_workspace::{Repository, remove_all};
use serde::Serialize;

/// What was freed, in bytes. Scripts rely on the names.
#[derive(Debug, Default, Serialize)]
pub struct Freed {
    pub workspaces: u64,
    pub caches: u64,
    pub programs: u64,
    pub notes: Vec<String>,
}

pub fn free(home: &Home, repository: &Repository, places: &Places, no_sandbox: bool) -> Result<Freed> {
    let mut freed = Freed::default();
    freed.workspaces = remove_idle_workspaces(home, repository, places, no_sandbox, &mut freed.notes)?;
    match home.caches_unused()? {
        Some(_alone) => freed.caches = remove_all(&home.caches())? + remove_all(&home.transfers())?,
        None => freed.notes.push("Tool caches were kept, because a run is using them.".into()),
    }
    // Last, because the journal may need room before it can be read.
    freed.programs = programs(home)?;
    Ok(freed)
}

fn programs(home: &Home) -> Result<u64> {
    let (journal, runs) =
        (Journal::open(home)?, fs::read_dir(home.programs()).into_iter().flatten().flatten());
    runs.map(|run| remove_programs_state(home, &journal, &run.file_name().to_string_lossy())).sum()
}
