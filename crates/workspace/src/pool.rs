//! Choosing, growing and shrinking the set of workspaces.
//!
//! All repositories share one folder of numbered slots, which is what makes a slot's number unique.

mod unsaved;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Instant, SystemTime};

use crate::error::{At, Error, Result};
use crate::slot::{Lock, PATIENCE, Slot, State};
use crate::{Purpose, Repository, Snapshot, Workspace, disk, job_folder, neighbours, refs};

/// How many idle workspaces are kept for one repository and purpose.
const MOST_IDLE: usize = 8;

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
}

/// A slot that nobody else can take.
struct Taken {
    slot: Slot,
    lease: Lock,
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
        self.lease_preferring(purpose, commit, holder, |_| false)
    }

    /// The workspace for checks that loses least when it [starts afresh](Workspace::start_afresh).
    pub fn lease_for_clean_pass(&self, commit: &str, holder: &str) -> Result<Workspace> {
        self.lease_preferring(Purpose::Check, commit, holder, Slot::has_trusted_crates)
    }

    fn lease_preferring(
        &self,
        purpose: Purpose,
        commit: &str,
        holder: &str,
        is_preferred: fn(&Slot) -> bool,
    ) -> Result<Workspace> {
        self.repository.tree_of(commit)?;
        let mut unsalvageable = Vec::new();
        loop {
            let Taken { slot, lease, state } =
                self.choose(purpose, commit, holder, &unsalvageable, is_preferred)?;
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
            return Ok(workspace);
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
        Ok(freed)
    }

    /// Removes the least recently used idle workspaces of this purpose, if there are too many, as
    /// [`gc`](Self::gc) would.
    pub fn trim(&self, purpose: Purpose, mut tear_down: impl FnMut(&mut Workspace) -> bool) -> Result<()> {
        let fits = |state: &State| self.owns(state) && state.purpose == purpose;
        let mut all = Vec::new();
        for slot in self.slots()? {
            all.extend(slot.state()?.filter(fits).map(|state| (state.leased, slot)));
        }
        if all.len() <= MOST_IDLE {
            return Ok(());
        }
        all.sort_by_key(|(leased, _)| Reverse(*leased));
        let (mut idle, mut surplus) = (0, Vec::new());
        let turn = Lock::wait(&self.folder.join("turn"))?;
        for (_, slot) in all {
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

    /// The slot to lease.
    fn choose(
        &self,
        purpose: Purpose,
        commit: &str,
        holder: &str,
        skip: &[u32],
        is_preferred: fn(&Slot) -> bool,
    ) -> Result<Taken> {
        // Looking at a slot locks it, and nobody may miss their own because of that.
        let _turn = Lock::wait(&self.folder.join("turn"))?;
        let is_clean = |state: &State| purpose != Purpose::Blind || state.holder.as_deref() == Some(holder);
        let fits = |state: &State| self.owns(state) && state.purpose == purpose && is_clean(state);
        let mut idle = Vec::new();
        for slot in self.slots()?.into_iter().filter(|slot| !skip.contains(&slot.number)) {
            if slot.state()?.as_ref().is_some_and(fits)
                && let Some(taken) = take(&slot)?
                && let Some(state) = taken.state.as_ref().filter(|state| fits(state))
            {
                let own = state.holder.as_deref() == Some(holder);
                let available = own || !is_held(&slot)?;
                // An interrupted writer may yet be resumed, and would like its ignored files.
                let rank = (own, available, state.mark.is_none(), state.commit == commit, state.leased);
                idle.push((rank, taken));
            }
        }
        // The least recently used of the held ones is the least likely to be missed.
        idle.sort_by_key(|&((own, available, unmarked, at_commit, leased), _)| {
            (Reverse((own, available, unmarked, at_commit, available.then_some(leased))), leased)
        });
        idle.sort_by_cached_key(|(_, taken)| !is_preferred(&taken.slot));
        if idle.first().is_some_and(|((_, available, ..), _)| *available || idle.len() >= MOST_IDLE) {
            return Ok(idle.remove(0).1);
        }
        drop(idle);
        let mut number = 0;
        loop {
            number += 1;
            let slot = Slot::new(&self.folder, &self.job_folder, number);
            fs::create_dir_all(&slot.folder).at(&slot.folder)?;
            if slot.state()?.is_none()
                && let Some(taken) = take(&slot)?.filter(|taken| taken.state.is_none())
            {
                return Ok(taken);
            }
        }
    }

    /// Makes an empty slot this repository's.
    fn found_workspace(&self, slot: &Slot, purpose: Purpose, commit: &str) -> Result<State> {
        let _no_git = slot.tether()?;
        slot.empty()?;
        let state = State {
            repository: self.repository.common_dir().into(),
            purpose,
            holder: None,
            include: Vec::new(),
            commit: commit.to_owned(),
            leased: SystemTime::now(),
            mark: None,
            note: None,
            had_setup: false,
            copies: Default::default(),
            inherited: Default::default(),
            place: Some(neighbours::place(self.repository.root(), &slot.job_folder)),
            service_data: Default::default(),
            setup_commit: None,
            history: Default::default(),
        };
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

    fn owns(&self, state: &State) -> bool {
        state.repository == self.repository.common_dir().as_os_str()
    }

    fn holds(&self) -> MutexGuard<'_, HashMap<String, (Instant, Lock)>> {
        self.holds.lock().expect("no panic under this lock")
    }
}

fn take(slot: &Slot) -> Result<Option<Taken>> {
    let Some(lease) = Lock::attempt(&slot.lease_lock())? else { return Ok(None) };
    Ok(Some(Taken { slot: slot.clone(), lease, state: slot.state()? }))
}

fn is_held(slot: &Slot) -> Result<bool> {
    Ok(Lock::attempt(&slot.hold_lock())?.is_none())
}
