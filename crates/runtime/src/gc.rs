//! Frees disk, never work. Refs, the journal and the trails stay, and so does whatever a live run is using.

use std::fs;

use gatecrew_engine::Status;
use gatecrew_plan::{Config, Places};
use gatecrew_process::Stop;
use gatecrew_workspace::{Pool, Repository, remove_all};
use serde::Serialize;

use crate::error::Result;
use crate::home::Home;
use crate::journal::Journal;
use crate::lock::Lock;
use crate::perform::{Sandbox, Teardown};
use crate::record::Record;
use crate::{prepare, trust};

/// What was freed, in bytes. Scripts rely on the names.
#[derive(Debug, Default, Serialize)]
pub struct Freed {
    pub workspaces: u64,
    pub caches: u64,
    pub programs: u64,
    pub notes: Vec<String>,
}

pub fn gc(home: &Home, repository: &Repository, places: &Places, no_sandbox: bool) -> Result<Freed> {
    let mut freed = Freed::default();
    freed.workspaces = workspaces(home, repository, places, no_sandbox, &mut freed.notes)?;
    match home.caches_unused()? {
        Some(_alone) => freed.caches = remove_all(&home.caches())? + remove_all(&home.parcels())?,
        None => freed.notes.push("Tool caches were kept, because a run is using them.".into()),
    }
    // Last, because the journal may need room before it can be read.
    freed.programs = programs(home)?;
    Ok(freed)
}

fn workspaces(
    home: &Home,
    repository: &Repository,
    places: &Places,
    no_sandbox: bool,
    notes: &mut Vec<String>,
) -> Result<u64> {
    let config = Config::load(places)?;
    let settings = prepare::settings_without_run(&config)?;
    let runs_command = settings.workspace.teardown.is_some();
    if runs_command {
        trust::require(home, repository, &config)?;
    }
    let sandbox = Sandbox::new(home, repository, &settings, prepare::mechanism(runs_command && !no_sandbox)?);
    let teardown = Teardown { sandbox: &sandbox, settings: &settings, run: "", stop: &Stop::new() };
    let _caches = home.use_caches()?;
    Ok(Pool::open(repository, &home.pool())?.gc(|workspace| {
        let torn = teardown.run(workspace, |note| notes.push(note));
        torn.map_err(|error| notes.push(format!("Workspace {} was kept: {error}", workspace.slot())))
            == Ok(true)
    })?)
}

/// A paused run keeps its conversations, since its authors go on with them.
fn programs(home: &Home) -> Result<u64> {
    let (journal, mut freed) = (Journal::open(home)?, 0);
    for entry in fs::read_dir(home.programs()).into_iter().flatten().flatten() {
        let Some(run) = journal.named(&entry.file_name().to_string_lossy())? else { continue };
        let is_over = || {
            let status = Record::load(home, &journal, run.clone())?.summary.status;
            Ok::<_, crate::Error>(!matches!(status, Status::Running | Status::Paused))
        };
        // Asking first keeps the lock away from a run that someone may be resuming.
        if is_over()?
            && let Ok(_held) = Lock::take(home, &run.id)
            && is_over()?
        {
            freed += remove_all(&entry.path())?;
        }
    }
    Ok(freed)
}
