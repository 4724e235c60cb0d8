//! One engine holds a run at a time.
//!
//! A POSIX record lock does it: the kernel drops it when the process dies, children don't inherit it, and
//! others can learn who holds it without taking it. Closing any descriptor of the file would also drop it, so
//! a process never asks about a run that it holds.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gatecrew_error::{At, Result};
use gatecrew_plan::Problem;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, Pid, Signal, fcntl_getlk, getpid};

use crate::home::Home;

/// Asks a live engine to cancel its run.
pub const CANCEL_SIGNAL: Signal = Signal::USR1;

fn held() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static HELD: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Lock {
    path: PathBuf,
    file: Option<File>,
}

impl Lock {
    /// The refusal of a run that another engine holds.
    pub fn busy(run: &str) -> Problem {
        let hint = format!("follow it with `gatecrew log -f {run}`, or stop it with `gatecrew pause {run}`");
        Problem::new(format!("run {run} is already running in another gatecrew process")).hint(hint)
    }

    pub fn take(home: &Home, run: &str) -> Result<Self> {
        let (path, folder) = (home.lock(run), home.blobs(run));
        let busy = || Self::busy(run);
        let mut held = held();
        if held.contains(&path) {
            return Err(busy().into());
        }
        fs::create_dir_all(&folder).at(&folder)?;
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => return Err(busy().into()),
            locked => locked.at(&path)?,
        }
        held.insert(path.clone());
        Ok(Self { path, file: Some(file) })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let mut held = held();
        self.file = None;
        held.remove(&self.path);
    }
}

/// The process that holds a run. The inner `None` is one that this process can't name, as in a container.
pub fn engine_of(home: &Home, run: &str) -> Result<Option<Option<Pid>>> {
    let path = home.lock(run);
    let held = held();
    if held.contains(&path) {
        return Ok(Some(Some(getpid())));
    }
    match File::open(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        file => Ok(fcntl_getlk(file.at(&path)?, &Flock::from(FlockType::WriteLock))
            .at(&path)?
            .map(|lock| lock.pid)),
    }
}
