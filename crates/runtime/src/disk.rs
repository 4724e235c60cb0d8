//! Keeps what gatecrew can make again under a budget, by removing what has gone unused the longest. Refs, the journal
//! and the trails are never touched.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gatecrew_error::{At, Result};
use gatecrew_journal::{Home, Journal, Lock, Record};
use gatecrew_protocol::Status;
use gatecrew_workspace::{Pool, Repository, remove_all, size_of_all};

/// Measuring takes a walk through many files, so runs that leave little do it only this often.
const NOW_AND_THEN: Duration = Duration::from_hours(1);

enum Part {
    Workspace(u32),
    Cache(PathBuf),
    /// The state that agent programs keep for one run.
    Programs(String),
}

/// Call it when the run of `record` has stopped, and say whether it `may_have_left_much`. What it used itself stays.
pub(crate) fn keep_to_budget(
    record: &Record,
    repository: &Repository,
    may_have_left_much: bool,
) -> Result<()> {
    let (home, mark) = (&record.home, record.home.pool().join("measured"));
    if !may_have_left_much && changed(&mark).elapsed().is_ok_and(|age| age < NOW_AND_THEN) {
        return Ok(());
    }
    let is_first = !mark.exists();
    File::create(&mark).and_then(|file| file.set_modified(SystemTime::now())).at(&mark)?;
    let pool = Pool::open(repository, &home.pool())?;
    pool.remove_unused_frozen()?;
    let is_this_runs = |holder: &Option<String>| {
        holder.as_ref().is_some_and(|holder| holder.split('/').next() == Some(&record.run.id))
    };
    let (checks, programs) = (home.checks_caches(), home.programs());
    let caches = Vec::from_iter(entries(&checks).chain(entries(&home.agents_caches())));
    let mut others = entries(&checks).filter(|it| !it.ends_with(repository.id()));
    // On a first run there is nothing older to remove.
    if is_first
        && pool.holders()?.iter().all(is_this_runs)
        && others.next().is_none()
        && entries(&programs).all(|it| it.ends_with(&record.run.id))
    {
        return Ok(());
    }
    let (mut total, mut parts) = (pool.frozen_size(), Vec::new());
    let mut add = |last_used: SystemTime, bytes: u64, part: Part, is_ours: bool| {
        total += bytes;
        parts.extend((!is_ours).then_some((last_used, bytes, part)));
    };
    for usage in pool.usage()? {
        add(usage.last_used, usage.bytes, Part::Workspace(usage.slot), is_this_runs(&usage.holder));
    }
    for cache in caches {
        let last_used = entries(&cache).map(|entry| changed(&entry)).max().unwrap_or(SystemTime::UNIX_EPOCH);
        add(last_used, size_of_all(&cache), Part::Cache(cache.clone()), cache.ends_with(repository.id()));
    }
    for state in entries(&programs) {
        let run = state.file_name().unwrap_or_default().to_string_lossy().into_owned();
        add(changed(&state), size_of_all(&state), Part::Programs(run.clone()), run == record.run.id);
    }

    let budget = (record.summary.start.plan.settings.limits.disk_gb * 1e9) as u64;
    parts.sort_by_key(|(last_used, ..)| *last_used);
    for (_, bytes, part) in parts {
        if total <= budget {
            break;
        }
        let is_gone = match part {
            Part::Workspace(slot) => pool.evict(slot)?,
            Part::Cache(folder) => {
                home.caches_unused()?.map(|_alone| remove_all(&folder)).transpose()?.is_some()
            }
            Part::Programs(run) => remove_programs_state(home, &Journal::open(home)?, &run)? > 0,
        };
        total -= if is_gone { bytes } else { 0 };
    }
    Ok(pool.remove_unused_frozen().map(drop)?)
}

/// Removes the agent programs' conversations of a run, and returns the bytes freed. A paused run keeps them, since its
/// authors go on with them.
pub fn remove_programs_state(home: &Home, journal: &Journal, id: &str) -> Result<u64> {
    let Some(run) = journal.named(id)? else { return Ok(0) };
    let is_over = || -> Result<bool> {
        let status = Record::load(home, journal, run.clone())?.summary.status;
        Ok(!matches!(status, Status::Running | Status::Paused))
    };
    // Asking first keeps the lock away from a run that someone may be resuming.
    if is_over()?
        && let Ok(_held) = Lock::take(home, &run.id)
        && is_over()?
    {
        return Ok(remove_all(&home.programs().join(id))?);
    }
    Ok(0)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn changed(path: &Path) -> SystemTime {
    path.metadata().and_then(|meta| meta.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}
