//! Lets a workspace's jobs write to folders that the whole machine shares, without anybody else seeing it.
//!
//! With mounts, each such folder gets an overlay. Without them, `stand_in` sends the job to a copy, and `/tmp`,
//! which no variable can move, is shared out entry by entry.

mod packages;
mod seed;
pub(crate) mod stand_in;
#[cfg(any(test, not(target_os = "linux")))]
pub(crate) mod unguarded;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::Hasher;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::rules::Rules;

pub(crate) const TEMP: &str = "/tmp";

/// What one use of a workspace has written to `/tmp` and to the [layered](crate::Confinement::layered) folders.
/// Clones share it. What jobs made in the real `/tmp` is removed with the last of them.
#[derive(Clone, Debug)]
pub struct Layers(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    folder: PathBuf,
    /// The entries that jobs have made in the real `/tmp`.
    claimed: Mutex<BTreeSet<OsString>>,
    /// Held while the copies are made, since two jobs may start at once.
    copying: Mutex<()>,
}

impl Layers {
    /// `folder` belongs to one workspace, and no job may write to it.
    pub fn new(folder: PathBuf) -> Self {
        Self(Arc::new(Shared { folder, claimed: Mutex::default(), copying: Mutex::default() }))
    }

    /// Holds a folder for each layered one, with what jobs wrote there. Between jobs, remove any entry of
    /// such a folder to undo those writes.
    pub fn kept(&self) -> PathBuf {
        self.0.folder.join("kept")
    }

    /// The same for the [package folders](crate::Confinement::packages).
    pub fn packages(&self) -> PathBuf {
        self.0.folder.join("packages")
    }

    /// A place for the [caches that only jobs use](crate::policy::caches), if this workspace is to have its own.
    pub fn own(&self) -> PathBuf {
        self.0.folder.join("own")
    }

    /// What matters to one use only. Remove it before the next.
    pub fn passing(&self) -> PathBuf {
        self.0.folder.join("passing")
    }

    /// Holds what jobs have written to `/tmp`, where there are mounts.
    pub fn temp(&self) -> PathBuf {
        self.passing().join("tmp")
    }

    /// Whether jobs have left something in the real `/tmp`, which goes with this.
    pub fn holds_real_temp(&self) -> bool {
        let claimed = self.0.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        claimed.iter().any(|name| Path::new(TEMP).join(name).symlink_metadata().is_ok())
    }

    /// An overlay's upper folder and a copy can't stand for each other.
    pub(crate) fn of(&self, shared: &Path, mounted: bool, rules: &Rules) -> PathBuf {
        let all =
            if rules.packages.iter().any(|folder| folder == shared) { self.packages() } else { self.kept() };
        all.join(format!("{}{}", short_hash(shared), if mounted { "m" } else { "" }))
    }

    /// For the folder that this variable names.
    pub(crate) fn stand_in(&self, variable: &str) -> PathBuf {
        self.0.folder.join(variable.to_ascii_lowercase())
    }

    /// Whether jobs may change what is at or below this entry of the real `/tmp`. They may if it is theirs,
    /// which it becomes when they are `making` it.
    pub(crate) fn claim(&self, name: &OsStr, making: bool) -> bool {
        let mut claimed = self.0.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        let is_free = || Path::new(TEMP).join(name).symlink_metadata().is_err();
        claimed.contains(name) || making && is_free() && claimed.insert(name.into())
    }
}

fn short_hash(path: &Path) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(path.as_os_str().as_bytes());
    format!("{:08x}", hasher.finish() as u32)
}

impl PartialEq for Layers {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Layers {}

impl Drop for Shared {
    fn drop(&mut self) {
        for name in self.claimed.get_mut().iter().flat_map(|claimed| claimed.iter()) {
            let path = Path::new(TEMP).join(name);
            // Most are gone already, and one that stays is only litter.
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}
