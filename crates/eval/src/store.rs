//! What has been found out about one repository, as a file for each task and each outcome. One process has it at a time.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Error, Result};
use gatecrew_journal::write_whole;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The folders of the store.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    /// What each commit has turned out to be.
    Commits,
    /// Attempts whose runs are over.
    Runs,
    /// Attempts that have been judged too.
    Outcomes,
}

pub(crate) struct Store {
    folder: PathBuf,
    _lock: File,
}

/// A name for all that `parts` depend on, which tells nothing about them.
pub(crate) fn key(parts: &impl Serialize) -> Result<String> {
    let bytes = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), parts))?;
    Ok(blake3::hash(&bytes).to_hex()[..20].to_owned())
}

impl Shelf {
    fn name(self) -> &'static str {
        match self {
            Self::Commits => "commits",
            Self::Runs => "runs",
            Self::Outcomes => "outcomes",
        }
    }
}

impl Store {
    pub fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).at(&folder)?;
        let lock = File::create(folder.join("lock")).at(&folder)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let error = Error::usage("another `gatecrew eval` is at work on this repository");
                Err(error.hint("wait for it, or stop it with Ctrl-C"))
            }
            locked => locked.at(&folder).map(|()| Self { folder, _lock: lock }),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn get<T: DeserializeOwned>(&self, shelf: Shelf, key: &str) -> Result<Option<T>> {
        let file = self.file(shelf, key);
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.at(&file)?,
        };
        let damaged = |error| {
            Error::machine(format!("{} is damaged: {error}", file.display()))
                .hint("remove it, or use --fresh")
        };
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    pub fn put(&self, shelf: Shelf, key: &str, value: &impl Serialize) -> Result<()> {
        let folder = self.folder.join(shelf.name());
        fs::create_dir_all(&folder).at(&folder)?;
        write_whole(&self.file(shelf, key), &serde_json::to_vec(value)?)
    }

    /// Removes those whose keys have this `start`.
    pub fn clear(&self, shelf: Shelf, start: &str) -> Result<()> {
        let entries = fs::read_dir(self.folder.join(shelf.name())).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(start)) {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
        Ok(())
    }

    fn file(&self, shelf: Shelf, key: &str) -> PathBuf {
        self.folder.join(shelf.name()).join(format!("{key}.json"))
    }
}
