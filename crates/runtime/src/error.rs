//! What can go wrong outside the engine.

use std::io;
use std::path::{Path, PathBuf};

use gatecrew_plan::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something that the user gave or asked for.
    #[error(transparent)]
    Problem(Box<Problem>),
    #[error(transparent)]
    Workspace(#[from] gatecrew_workspace::Error),
    #[error(transparent)]
    Process(#[from] gatecrew_process::Error),
    #[error(transparent)]
    Tracker(#[from] gatecrew_tracker::Error),
    #[error("the journal can't be used: {0}\nhint: check the space and permissions under GATECREW_HOME")]
    Journal(#[from] rusqlite::Error),
    #[error("the journal holds an entry that this gatecrew can't read: {0}\nhint: upgrade gatecrew")]
    Entry(#[from] serde_json::Error),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problem(Box::new(problem))
    }
}

/// Names the path that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source: source.into() })
    }
}
