//! What can go wrong with a repository or a workspace.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with what to try.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't run git ({0}); install git 2.38 or newer and put it on PATH")]
    NoGit(io::Error),
    #[error("gatecrew needs git 2.38 or newer, and this is {0}; upgrade git")]
    OldGit(String),
    #[error("{} is not in a git checkout ({detail}); go to one, or run `git init`", folder.display())]
    NoRepository { folder: PathBuf, detail: String },
    #[error("{} is a bare repository; run gatecrew in a clone or worktree of it", .0.display())]
    Bare(PathBuf),
    #[error("the repository has no commits yet; make one with `git commit --allow-empty -m Start`")]
    NoCommits,
    #[error("{0:?} has unresolved conflicts; finish or abort the merge, or start from `--base HEAD`")]
    Unresolved(PathBuf),
    #[error("{0:?} names no commit in this repository; check the spelling, or fetch it first")]
    UnknownRef(String),
    #[error("{name:?} can't be used here: it must be {expected}")]
    BadName { name: String, expected: &'static str },
    #[error("can't copy {path:?} into the workspace: {why}; change `workspace.copy`")]
    Copy { path: PathBuf, why: &'static str },
    #[error("the disk is full ({0}); free some space, for example with `gatecrew gc`, and resume")]
    DiskFull(String),
    #[error("another process is still using {}; try again when it has ended", .0.display())]
    Busy(PathBuf),
    #[error("no port near {0} is free; stop the servers that use them")]
    NoPort(u16),
    #[error("`save` was called on a workspace without `begin`")]
    NotBegun,
    #[error("the cluster's git remote can't be used ({0}); check `cluster.git`, and that you may push to it")]
    Exchange(String),
    #[error("git {0} got no answer from the remote in time; check the connection, and try again")]
    NoAnswer(&'static str),
    #[error("git {0} was stopped")]
    Stopped(&'static str),
    #[error("git {verb} failed: {detail}")]
    Git { verb: String, detail: String },
    #[error("can't use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("can't write the output: {0}")]
    Output(io::Error),
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Error::DiskFull(format!("writing {}", path.display()))
            }
            _ => Error::Io { path: path.to_owned(), source },
        })
    }
}
