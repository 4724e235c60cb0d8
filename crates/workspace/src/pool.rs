//! Leasing, growing and shrinking the set of workspaces.
//!
//! All repositories share one folder of numbered slots, which is what makes a slot's number unique.

mod choice;
mod glance;
mod tidy;
mod unsaved;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use gatecrew_process::Stop;

use self::choice::Wish;
use self::glance::Seen;
pub use self::tidy::Usage;
use crate::error::{At, Error, Result};
use crate::slot::{Lock, PATIENCE, Slot, State};
use crate::{Purpose, Repository, Snapshot, Workspace, disk, job_folder, neighbours, refs};

/// How many idle workspaces are kept for one repository and purpose.
const MOST_IDLE: usize = 8;
/// With more bytes of packages and build output than this, a workspace is large.
const LARGE: u64 = 16 << 20;
const POLL: Duration = Duration::from_millis(20);
const LONGEST_POLL: Duration = Duration::from_millis(250);

/// The workspaces of one repository. Clones share what they hold.
#[derive(Clone, Debug)]
pub struct Pool {
    repository: Repository,
    folder: PathBuf,
    job_folder: PathBuf,
    include: Vec<String>,
    is_manifest: fn(&str) -> bool,
    /// The workspace that each author will come back to.
    holds: Arc<Mutex<HashMap<String, (Instant, Lock)>>>,
    /// The slots that checks have been given in turn.
    checking: Arc<Mutex<HashSet<u32>>>,
    seen: Arc<Seen>,
}

/// A slot that nobody else can take.
struct Taken {
    slot: Slot,
    lease: Arc<Lock>,
    state: Option<State>,
}

impl Pool {
    /// Opens the pool in `folder`, which must be the same for all repositories and lie outside their
    /// checkouts. If its path is long or has spaces, the workspaces themselves lie in another folder.
    pub fn open(repository: &Repository, folder: &Path) -> Result<Self> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).at(folder)?;
        let folder = folder.canonicalize().at(folder)?;
        let job_folder = job_folder::of(&folder)?;
        Ok(Self {
            repository: repository.clone(),
            folder,
            job_folder,
            include: Vec::new(),
            is_manifest: |_| true,
            holds: Arc::default(),
            checking: Arc::default(),
            seen: Arc::default(),
        })
    }

    /// The folder that holds the workspaces, whose path is short and has no spaces.
    pub fn job_folder(&self) -> &Path {
        &self.job_folder
    }

    /// Has snapshots record these folders even where git ignores them.
    pub fn including(self, folders: &[String]) -> Self {
        Self { include: folders.to_vec(), ..self }
    }

    /// Tells which files describe the build. A change to one makes checks build the project's own code anew, and by
    /// default any file may be one.
    pub fn with_manifests(self, is_manifest: fn(&str) -> bool) -> Self {
        Self { is_manifest, ..self }
    }

    /// A clean workspace at `commit`. It never waits for a free one: the pool grows instead.
    ///
    /// `holder` names who it is for, uniquely across runs. A writer gets its last workspace again, with
    /// its ignored files, and that workspace is kept from others until [`release`](Self::release) or the
    /// end of this pool, unless too many are idle.
    pub fn lease(&self, purpose: Purpose, commit: &str, holder: &str) -> Result<Workspace> {
        self.lease_at_once(&Wish { purpose, commit, holder, is_clean: false, waited: None })
    }

    /// The workspace for checks that loses least when it [starts afresh](Workspace::start_afresh).
    pub fn lease_for_clean_pass(&self, commit: &str, holder: &str) -> Result<Workspace> {
        self.lease_at_once(&Wish { purpose: Purpose::Check, commit, holder, is_clean: true, waited: None })
    }

    fn lease_at_once(&self, wish: &Wish) -> Result<Workspace> {
        self.lease_as_wished(wish).map(|workspace| workspace.expect("only one who may wait gets none"))
    }

    /// A workspace for checks, or for a clean pass. If all are busy, it waits for one for as long as a new one would take
    /// to install and build, and longer if they are large and the machine has enough to do. `None` if it was told to `stop` meanwhile.
    pub fn lease_in_turn(
        &self,
        commit: &str,
        holder: &str,
        is_clean: bool,
        stop: &Stop,
    ) -> Result<Option<Workspace>> {
        let began = Instant::now();
        loop {
            let wish =
                Wish { purpose: Purpose::Check, commit, holder, is_clean, waited: Some(began.elapsed()) };
            match self.lease_as_wished(&wish)? {
                None if stop.sleep((began.elapsed() / 20).clamp(POLL, LONGEST_POLL)) => {}
                leased => return Ok(leased),
            }
        }
    }

    /// Whether some workspace has already installed and built what checks need.
    pub fn is_warm(&self) -> Result<bool> {
        Ok(self.states(Purpose::Check)?.iter().any(|(_, state)| state.start_cost.is_some()))
    }

    fn lease_as_wished(&self, wish: &Wish) -> Result<Option<Workspace>> {
        let &Wish { purpose, commit, holder, .. } = wish;
        self.repository.tree_of(commit)?;
        let mut unsalvageable = Vec::new();
        loop {
            let Some(Taken { slot, lease, state }) = self.choose(wish, &unsalvageable)? else {
                return Ok(None);
            };
            let state = match state {
                Some(state) => state,
                None => self.found_workspace(&slot, purpose, commit)?,
            };
            let mut workspace = Workspace::open(&self.repository, slot, lease, state)?;
            match workspace.salvage() {
                Ok(_) => {}
                Err(error @ Error::DiskFull(_)) => return Err(error),
                // The work stays where it is, and `salvage` tells its run what is wrong.
                Err(_) => {
                    unsalvageable.push(workspace.slot());
                    continue;
                }
            }
            workspace.state.include.clone_from(&self.include);
            workspace.prepare(commit, holder, self.is_manifest)?;
            if purpose == Purpose::Write {
                let hold = Lock::share(&workspace.slot.hold_lock())?;
                self.holds().insert(holder.to_owned(), (Instant::now(), hold));
            }
            return Ok(Some(workspace));
        }
    }

    /// Says that a writer won't be back, so that its warm workspace goes to the next one. So do those of
    /// holders whose names go on from its own with a slash.
    pub fn release(&self, holder: &str) {
        self.holds().retain(|name, _| name != holder && !name.starts_with(&format!("{holder}/")));
    }

    /// Releases all but the latest `most` writers, for a pool that isn't told who won't be back.
    pub fn release_beyond(&self, most: usize) {
        let mut holds = self.holds();
        let mut all: Vec<_> = holds.drain().collect();
        all.sort_by_key(|(_, (leased, _))| Reverse(*leased));
        holds.extend(all.into_iter().take(most));
    }

    /// The work that was begun for this ref: saved now if it wasn't yet, and `None` if there is none.
    /// `left_out` is empty for work that was saved earlier.
    pub fn salvage(&self, ref_name: &str) -> Result<Option<Snapshot>> {
        refs::ours(ref_name)?;
        let is_marked = |state: &State| self.owns(state) && state.mark.as_deref() == Some(ref_name);
        for slot in self.slots()? {
            let mut salvaged = None;
            // Whoever has the slot now is saving it too, or is an engine that is just dying.
            let settled = disk::wait_until(PATIENCE, || {
                if !slot.state()?.as_ref().is_some_and(is_marked) {
                    return Ok(true);
                }
                let Some(Taken { slot, lease, state }) = self.take_in_turn(&slot)? else { return Ok(false) };
                if let Some(state) = state.filter(is_marked) {
                    salvaged = Workspace::open(&self.repository, slot, lease, state)?.salvage()?;
                }
                Ok(true)
            })?;
            if !settled {
                return Err(Error::Busy(slot.job_folder));
            }
            if salvaged.is_some() {
                return Ok(salvaged);
            }
        }
        let Some(commit) = self.repository.find(ref_name)? else { return Ok(None) };
        Ok(Some(Snapshot { tree: self.repository.tree_of(&commit)?, commit, left_out: Vec::new() }))
    }

    /// Takes over the idle workspaces that these runs used while the repository was at another path, with any unsaved work.
    pub fn adopt(&self, runs: &HashSet<&str>) -> Result<()> {
        let is_left_behind = |state: &State| {
            let run = state.holder.as_deref().and_then(|holder| holder.split('/').next());
            !self.owns(state) && run.is_some_and(|run| runs.contains(run))
        };
        for slot in self.slots()? {
            if slot.state()?.as_ref().is_some_and(is_left_behind)
                && let Some(taken) = self.take_in_turn(&slot)?
                && let Some(state) = taken.state.filter(is_left_behind)
            {
                slot.write_state(&State { repository: self.repository.common_dir().into(), ..state })?;
            }
        }
        Ok(())
    }

    /// Removes this repository's idle workspaces, saving unsaved work first, and returns the bytes freed.
    /// `tear_down` sees each, and says whether it may go. Workspaces of deleted repositories go too, unless
    /// they hold unsaved work. Those that a live run will come back to stay.
    pub fn gc(&self, mut tear_down: impl FnMut(&mut Workspace) -> bool) -> Result<u64> {
        let orphaned = |state: &State| state.mark.is_none() && !Path::new(&state.repository).exists();
        let may_go = |state: &Option<State>| state.as_ref().is_none_or(|s| self.owns(s) || orphaned(s));
        // On a full disk, unsaved work can be saved only once the others have made room.
        let mut slots = self.slots()?;
        slots.sort_by_cached_key(|slot| matches!(slot.state(), Ok(Some(State { mark: Some(_), .. }))));
        let mut freed = 0;
        for slot in slots {
            if may_go(&slot.state()?)
                && let Some(taken) = self.take_unheld(&slot)?
                && may_go(&taken.state)
            {
                freed += self.remove(taken, &mut tear_down)?;
            }
        }
        Ok(freed + self.remove_unused_frozen()?)
    }

    /// Removes the least recently used idle workspaces of this purpose, if there are too many, as
    /// [`gc`](Self::gc) would.
    pub fn trim(&self, purpose: Purpose, mut tear_down: impl FnMut(&mut Workspace) -> bool) -> Result<()> {
        let fits = |state: &State| self.owns(state) && state.purpose == purpose;
        let mut all = self.states_among(self.slots_not_in_use()?, purpose)?;
        if all.len() <= MOST_IDLE {
            return Ok(());
        }
        all.sort_by_key(|(_, state)| Reverse(state.leased));
        let (mut idle, mut surplus) = (0, Vec::new());
        let turn = Lock::wait(&self.folder.join("turn"))?;
        for (slot, _) in all {
            let Some(taken) = take(&slot)?.filter(|taken| taken.state.as_ref().is_some_and(fits)) else {
                continue;
            };
            idle += 1;
            if idle > MOST_IDLE && !is_held(&slot)? {
                surplus.push(taken);
            }
        }
        drop(turn);
        surplus.into_iter().try_for_each(|taken| self.remove(taken, &mut tear_down).map(drop))
    }

    /// Makes an empty slot this repository's.
    fn found_workspace(&self, slot: &Slot, purpose: Purpose, commit: &str) -> Result<State> {
        let _no_git = slot.tether()?;
        slot.empty()?;
        let place = neighbours::place(self.repository.root(), &slot.job_folder);
        let state = State::new(self.repository.common_dir().into(), purpose, commit.to_owned(), Some(place));
        slot.write_state(&state).map(|()| state)
    }

    fn remove(&self, taken: Taken, tear_down: &mut dyn FnMut(&mut Workspace) -> bool) -> Result<u64> {
        let Taken { slot, lease, state } = taken;
        let Some(state) = state.filter(|state| self.owns(state)) else {
            return slot.tether().and_then(|_no_git| slot.empty());
        };
        let mut workspace = Workspace::open(&self.repository, slot, lease, state)?;
        workspace.salvage()?;
        if tear_down(&mut workspace) { workspace.slot.empty() } else { Ok(0) }
    }

    fn take_in_turn(&self, slot: &Slot) -> Result<Option<Taken>> {
        let _turn = Lock::wait(&self.folder.join("turn"))?;
        take(slot)
    }

    /// Holds are looked at under the lease, when none can be added.
    fn take_unheld(&self, slot: &Slot) -> Result<Option<Taken>> {
        let _turn = Lock::wait(&self.folder.join("turn"))?;
        let taken = take(slot)?;
        Ok(if is_held(slot)? { None } else { taken })
    }

    fn slots(&self) -> Result<Vec<Slot>> {
        let entries = fs::read_dir(&self.folder).at(&self.folder)?.flatten();
        let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        Ok(numbers.map(|number| Slot::new(&self.folder, &self.job_folder, number)).collect())
    }

    /// This repository's workspaces for one purpose, busy or not.
    fn states(&self, purpose: Purpose) -> Result<Vec<(Slot, Arc<State>)>> {
        self.states_among(self.slots()?, purpose)
    }

    fn states_among(&self, slots: Vec<Slot>, purpose: Purpose) -> Result<Vec<(Slot, Arc<State>)>> {
        let mut all = Vec::new();
        for slot in slots {
            let state = self.glance(&slot)?.filter(|state| self.owns(state) && state.purpose == purpose);
            all.extend(state.map(|state| (slot, state)));
        }
        Ok(all)
    }

    fn owns(&self, state: &State) -> bool {
        state.repository == self.repository.common_dir().as_os_str()
    }

    fn holds(&self) -> MutexGuard<'_, HashMap<String, (Instant, Lock)>> {
        self.holds.lock().expect("no panic under this lock")
    }
}

fn take(slot: &Slot) -> Result<Option<Taken>> {
    let Some(lease) = Lock::attempt(&slot.lease_lock())? else { return Ok(None) };
    Ok(Some(Taken { slot: slot.clone(), lease: lease.into(), state: slot.state()? }))
}

fn is_held(slot: &Slot) -> Result<bool> {
    Ok(Lock::attempt(&slot.hold_lock())?.is_none())
}
