//! One numbered folder of the pool: its locks, and what is remembered about the workspace in it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::clean_pass::History;
use crate::disk;
use crate::error::{At, Error, Result};
use crate::head_start::Borrowed;
use crate::neighbours::TOP;
use crate::repository::stable_hash;

/// How long to wait for another process to finish with a slot.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) const FREEZING: &str = "freezing";

const LONGEST_STATE_FILE: u64 = 16 << 10;

/// What a workspace is for. Purposes never share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Purpose {
    /// An author works here.
    Write,
    /// A role with read access works here, and all that it writes is thrown away.
    Read,
    /// The engine runs checks here, and no agent ever does.
    Check,
    /// One role works here, and no other ever has. Its git directory holds the leased commit's history alone.
    Blind,
}

impl Purpose {
    pub(crate) fn keeps_caches(self) -> bool {
        matches!(self, Self::Write | Self::Check)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    /// The repository's common git directory.
    pub repository: OsString,
    pub purpose: Purpose,
    pub holder: Option<String>,
    /// The leased commit.
    pub commit: String,
    pub leased: SystemTime,
    /// The ref that unsaved work here belongs to.
    pub mark: Option<String>,
    pub note: Option<String>,
    /// Setup has been started here, so there may be something to tear down.
    #[serde(default)]
    pub had_setup: bool,
    /// Files that were copied from the checkout.
    pub copies: HashSet<OsString>,
    /// Build caches that were here before this holder.
    pub inherited: HashSet<OsString>,
    /// Folders that are recorded even where git ignores them. Whoever salvages the work needs them too.
    #[serde(default)]
    pub include: Vec<String>,
    /// The workspace's path in the slot's job folder. Version 0.1 had none.
    #[serde(default)]
    pub place: Option<PathBuf>,
    /// The untracked files and folders that services keep their data in. They are among the `inherited`.
    #[serde(default)]
    pub service_data: HashSet<OsString>,
    /// When they were last ready, by the disk's clock.
    #[serde(default)]
    pub services_ready: i64,
    /// The commit at which setup last ran.
    #[serde(default)]
    pub setup_commit: Option<String>,
    #[serde(default)]
    pub history: History,
    #[serde(default)]
    pub borrowed: Borrowed,
    /// How long it took to install and build what is here, which another workspace would take again.
    #[serde(default)]
    pub start_cost: Option<Duration>,
}

impl State {
    /// For a workspace that holds nothing yet.
    pub fn new(repository: OsString, purpose: Purpose, commit: String, place: Option<PathBuf>) -> Self {
        Self {
            repository,
            purpose,
            holder: None,
            include: Vec::new(),
            commit,
            leased: SystemTime::now(),
            mark: None,
            note: None,
            had_setup: false,
            copies: HashSet::new(),
            inherited: HashSet::new(),
            place,
            service_data: HashSet::new(),
            services_ready: 0,
            setup_commit: None,
            history: History::default(),
            borrowed: Borrowed::default(),
            start_cost: None,
        }
    }
}

/// An flock. It dies with the process, and programs that we start don't inherit it.
#[derive(Debug)]
pub(crate) struct Lock(pub File);

impl Lock {
    fn open(path: &Path) -> Result<File> {
        File::options().read(true).write(true).create(true).truncate(false).open(path).at(path)
    }

    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().at(path).map(|()| Self(file))
    }

    pub fn share(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock_shared().at(path).map(|()| Self(file))
    }

    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing isn't enough while another thread's child, between fork and exec, shares the file.
        let _ = self.0.unlock();
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub number: u32,
    /// What only the engine uses.
    pub folder: PathBuf,
    /// What jobs see. It may be the same folder.
    pub job_folder: PathBuf,
}

impl Slot {
    pub fn new(pool: &Path, job_folder: &Path, number: u32) -> Self {
        Self {
            number,
            folder: pool.join(number.to_string()),
            job_folder: job_folder.join(number.to_string()),
        }
    }

    /// The workspace, made a real folder if it was anything else.
    pub fn work(&self, state: &State) -> Result<PathBuf> {
        let Some(place) = &state.place else { return Ok(self.former_work()) };
        disk::ensure_way(&self.job_folder, place).map(|()| self.job_folder.join(place))
    }

    fn former_work(&self) -> PathBuf {
        self.folder.join(format!("work{}", self.number))
    }

    pub fn tmp(&self) -> PathBuf {
        self.job_folder.join("tmp")
    }

    /// For build output that the user keeps outside the checkout.
    pub fn build(&self) -> PathBuf {
        self.job_folder.join("build")
    }

    /// Settings for tools, which jobs only read.
    pub fn settings(&self) -> PathBuf {
        self.job_folder.join("settings")
    }

    pub fn layers(&self) -> PathBuf {
        self.job_folder.join("layers")
    }

    /// Where the engine keeps its indexes and records.
    pub fn records(&self) -> PathBuf {
        self.folder.join("records")
    }

    /// Locked by whoever has the slot.
    pub fn lease_lock(&self) -> PathBuf {
        self.folder.join("lease")
    }

    /// Locked, shared, by a live run that expects to come back.
    pub fn hold_lock(&self) -> PathBuf {
        self.folder.join("hold")
    }

    /// Locked while frozen copies are made or removed. The whole pool has one.
    pub fn freezing_lock(&self) -> PathBuf {
        self.folder.with_file_name(FREEZING)
    }

    /// Waits for any git that a killed engine left running here, and returns the lock that ours will hold.
    pub fn tether(&self) -> Result<Lock> {
        let mut lock = None;
        disk::wait_until(PATIENCE, || {
            lock = Lock::attempt(&self.folder.join("tether"))?;
            Ok(lock.is_some())
        })?;
        lock.ok_or_else(|| Error::Busy(self.job_folder.clone()))
    }

    pub fn state_file(&self) -> PathBuf {
        self.folder.join("state")
    }

    /// `None` for a slot that is empty, half made or half removed.
    pub fn state(&self) -> Result<Option<State>> {
        let path = self.state_file();
        let bytes = disk::found(fs::read(&path), &path)?.unwrap_or_default();
        Ok(bytes.rsplit(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice(line).ok()))
    }

    /// The file's last whole line is the state. Adding one is as safe as replacing the file, and waits for no disk.
    pub fn write_state(&self, state: &State) -> Result<()> {
        let path = self.state_file();
        let line = [b"\n".to_vec(), serde_json::to_vec(state).expect("state is plain data")].concat();
        let mut file = File::options().append(true).create(true).open(&path).at(&path)?;
        if file.metadata().at(&path)?.len() > LONGEST_STATE_FILE {
            return disk::replace(&path, &line);
        }
        file.write_all(&line).at(&path)
    }

    /// Removes the workspace and returns the bytes freed. The lock files stay: others may have them open.
    pub fn empty(&self) -> Result<u64> {
        self.parts().map(|path| disk::remove(&path)).sum()
    }

    /// All that belongs to the workspace, its state first.
    pub fn parts(&self) -> impl Iterator<Item = PathBuf> {
        let engines = [self.state_file(), self.records(), self.former_work(), self.folder.join("tmp")];
        let jobs = [self.job_folder.join(TOP), self.tmp(), self.build(), self.settings(), self.layers()];
        engines.into_iter().chain(jobs)
    }

    /// Waits for the file system's clock to move on, and returns its time. Whatever changes afterwards
    /// has a later time than whatever changed before, however coarse the clock.
    pub fn tick(&self) -> Result<i64> {
        let path = self.lease_lock();
        let now = || {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).at(&path)?;
            fs::metadata(&path).at(&path).map(|meta| disk::ctime(&meta))
        };
        let before = now()?;
        let mut after = before;
        disk::wait_until(Duration::from_secs(3), || {
            after = now()?;
            Ok(after > before)
        })?;
        Ok(after)
    }

    /// A free port from this slot's own ten, below the range that systems hand out themselves.
    pub fn port(&self, given: &[u16]) -> Result<u16> {
        // Pools start at different places, so that two of them on one machine seldom meet.
        let pool = stable_hash(self.folder.parent().unwrap_or(&self.folder)) % 1200;
        let first = 20_000 + ((pool + u64::from(self.number)) % 1200) as u16 * 10;
        let is_free = |port: &u16| match TcpListener::bind((Ipv4Addr::LOCALHOST, *port)) {
            Ok(_) => true,
            Err(error) => error.kind() != std::io::ErrorKind::AddrInUse,
        };
        (first..first + 10).filter(|port| !given.contains(port)).find(is_free).ok_or(Error::NoPort(first))
    }
}
