//! The layout of `GATECREW_HOME`.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::ErrorKind::{AlreadyExists, NotADirectory, NotFound, PermissionDenied, ReadOnlyFilesystem};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use gatecrew_error::{At, Error, Result};
use gatecrew_plan::Problem;

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `GATECREW_HOME`, or gatecrew's folder in the platform's state folder.
    pub fn from_env() -> Result<Self> {
        let platform = || {
            let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
            Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("gatecrew"))
        };
        let named = std::env::var_os("GATECREW_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let missing = || Problem::new("there is no home folder to keep runs in").hint("set GATECREW_HOME");
        Self::at(&named.or_else(platform).ok_or_else(missing)?)
    }

    /// Creates the folder if need be, for this user alone: it holds copies of their code.
    pub fn at(folder: &Path) -> Result<Self> {
        match DirBuilder::new().recursive(true).mode(0o700).create(folder) {
            Err(error)
                if matches!(
                    error.kind(),
                    AlreadyExists | NotADirectory | NotFound | PermissionDenied | ReadOnlyFilesystem
                ) =>
            {
                let message = format!("runs can't be kept in {}: {error}", folder.display());
                return Err(Error::usage(message).hint("set GATECREW_HOME to a folder that you may write"));
            }
            made => made.at(folder)?,
        }
        Ok(Self(folder.canonicalize().at(folder)?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.sqlite")
    }

    pub fn trail(&self, run: &str) -> PathBuf {
        self.0.join("runs").join(run)
    }

    /// Where an evaluation keeps a run's change, since it removes the run's repository.
    pub fn work_patch(&self, run: &str) -> PathBuf {
        self.trail(run).join("work.patch")
    }

    /// The trail's subfolder for prompts, raw streams and check logs.
    pub fn details(&self, run: &str) -> PathBuf {
        self.trail(run).join("details")
    }

    pub fn blobs(&self, run: &str) -> PathBuf {
        self.0.join("blobs").join(run)
    }

    /// It is there while the person is in an author's workspace, and until the run has taken up their files.
    pub fn opening(&self, run: &str) -> PathBuf {
        self.blobs(run).join("opening.json")
    }

    pub fn lock(&self, run: &str) -> PathBuf {
        self.blobs(run).join("lock")
    }

    /// The variables that a run started with, less the secret ones.
    pub fn environment(&self, run: &str) -> PathBuf {
        self.blobs(run).join("environment")
    }

    /// Short, since sockets are made below it.
    pub fn pool(&self) -> PathBuf {
        self.0.join("w")
    }

    /// State that agent programs keep for gatecrew's calls alone.
    pub fn programs(&self) -> PathBuf {
        self.0.join("programs")
    }

    /// Files on their way to or from a cluster's git remote.
    pub fn transfers(&self) -> PathBuf {
        self.0.join("transfers")
    }

    /// The tool caches that only jobs use.
    pub fn caches(&self) -> PathBuf {
        self.0.join("caches")
    }

    /// Holds a folder for each repository, with what its checks fetched and found on a base.
    pub fn checks_caches(&self) -> PathBuf {
        self.caches().join("checks")
    }

    /// Holds a folder for each tool, which all agents share.
    pub fn agents_caches(&self) -> PathBuf {
        self.caches().join("agents")
    }

    /// The same for the agents of one sealed copy of a repository, which share nothing with others.
    pub fn sealed_caches(&self, repository: &str) -> PathBuf {
        self.caches().join("sealed").join(repository)
    }

    /// What `eval` has found out about a repository, and its sealed copies.
    pub fn evaluations(&self, repository: &str) -> PathBuf {
        self.0.join("evals").join(repository)
    }

    /// Keeps `gc` away from the caches for as long as the file is open.
    pub fn use_caches(&self) -> Result<File> {
        let lock = self.caches_lock()?;
        lock.lock_shared().at(&self.pool()).map(|()| lock)
    }

    /// Keeps runs from starting jobs for as long as the file is open. `None` if one is live.
    pub fn caches_unused(&self) -> Result<Option<File>> {
        let lock = self.caches_lock()?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.at(&self.pool()).map(|()| Some(lock)),
        }
    }

    /// A folder that is never removed, so that locking needs no room on a full disk.
    fn caches_lock(&self) -> Result<File> {
        let folder = self.pool();
        fs::create_dir_all(&folder).and_then(|()| File::open(&folder)).at(&folder)
    }

    /// The checks that a role has found for a repository.
    pub fn found_checks(&self, repository: &str) -> PathBuf {
        self.path().join("checks").join(format!("{repository}.json"))
    }

    /// The hosts that a repository's own setup and checks have contacted.
    pub fn learned_hosts(&self, repository: &str) -> PathBuf {
        self.path().join("hosts").join(repository)
    }

    pub fn trust(&self, repository: &str) -> PathBuf {
        self.0.join("trust").join(repository)
    }

    /// The failing tests of a repository that a person has waived.
    pub fn waived_tests(&self, repository: &str) -> PathBuf {
        self.path().join("waived").join(format!("{repository}.json"))
    }
}
