//! Gives back the disk that workspaces take up between runs.

use std::cmp::Reverse;
use std::fs;
use std::time::SystemTime;

use super::{LARGE, Pool, Taken};
use crate::builds::entries;
use crate::error::Result;
use crate::head_start::FROZEN;
use crate::slot::{FREEZING, Lock, Slot, State};
use crate::{Purpose, Workspace, disk};

/// What one workspace takes up, whichever repository it belongs to.
pub struct Usage {
    pub slot: u32,
    pub last_used: SystemTime,
    pub holder: Option<String>,
    pub bytes: u64,
}

impl Pool {
    /// Of the idle workspaces that hold installed packages or build output, keeps one for each purpose: a reader's
    /// without what the reader built, and one for checks without a large copy of the store. `tear_down` is as for
    /// [`gc`](Self::gc). Says whether there were any.
    pub fn keep_one_of_each(&self, mut tear_down: impl FnMut(&mut Workspace) -> bool) -> Result<bool> {
        let mut were_any = false;
        for purpose in [Purpose::Write, Purpose::Read, Purpose::Check, Purpose::Blind] {
            let mut heavy = self.states(purpose)?;
            let is_stacked = |state: &State| state.borrowed.beneath.is_some();
            heavy.retain(|(slot, state)| {
                state.mark.is_none() && (is_stacked(state) || !slot.build_caches(state).is_empty())
            });
            heavy.sort_by_cached_key(|(slot, state)| {
                Reverse((slot.has_trusted_crates(), is_stacked(state), state.leased))
            });
            were_any |= !heavy.is_empty();
            for (rank, (slot, seen)) in heavy.iter().enumerate() {
                let is_unchanged =
                    |taken: &Taken| taken.state.as_ref().is_some_and(|it| it.leased == seen.leased);
                let Some(taken) = self.take_unheld(slot)?.filter(is_unchanged) else { continue };
                if rank > 0 || purpose == Purpose::Blind {
                    self.remove(taken, &mut tear_down)?;
                    continue;
                }
                let mut kept =
                    Workspace::open(&self.repository, taken.slot, taken.lease, State::clone(seen))?;
                match purpose {
                    Purpose::Read => kept.drop_readers_builds()?,
                    Purpose::Check => kept.drop_packages_beyond(LARGE)?,
                    _ => {}
                }
            }
        }
        Ok(were_any)
    }

    /// Who last had each workspace, whichever repository it belongs to.
    pub fn holders(&self) -> Result<Vec<Option<String>>> {
        let states = self.slots()?.iter().map(|slot| self.glance(slot)).collect::<Result<Vec<_>>>()?;
        Ok(states.iter().flatten().map(|state| state.holder.clone()).collect())
    }

    /// Each is measured once after each use.
    pub fn usage(&self) -> Result<Vec<Usage>> {
        let mut all = Vec::new();
        for slot in self.slots()? {
            let Some(state) = slot.state()? else { continue };
            let record = slot.folder.join("size");
            let known = fs::read(&record)
                .ok()
                .and_then(|bytes| serde_json::from_slice::<(SystemTime, u64)>(&bytes).ok());
            let bytes = match known.filter(|(leased, _)| *leased == state.leased) {
                Some((_, bytes)) => bytes,
                None => {
                    let bytes = slot.parts().map(|part| disk::size(&part)).sum();
                    if self.take_in_turn(&slot)?.is_some() {
                        disk::replace(
                            &record,
                            &serde_json::to_vec(&(state.leased, bytes)).expect("it is plain data"),
                        )?;
                    }
                    bytes
                }
            };
            all.push(Usage { slot: slot.number, last_used: state.leased, holder: state.holder, bytes });
        }
        Ok(all)
    }

    /// Empties a workspace, unless it is in use, a live run will come back to it, or it has unsaved work. One that
    /// has been set up keeps its number, so that its project's teardown can still run for it.
    pub fn evict(&self, number: u32) -> Result<bool> {
        let taken = self.take_unheld(&Slot::new(&self.folder, &self.job_folder, number))?;
        let Some(Taken { slot, lease: _lease, state: Some(state @ State { mark: None, .. }) }) = taken else {
            return Ok(false);
        };
        let _no_git = slot.tether()?;
        slot.empty()?;
        disk::remove(&slot.folder.join("size"))?;
        if state.had_setup {
            let State { repository, purpose, commit, place, leased, .. } = state;
            slot.write_state(&State {
                had_setup: true,
                leased,
                ..State::new(repository, purpose, commit, place)
            })?;
        }
        Ok(true)
    }

    /// The bytes that frozen copies and shared packages take up beyond the checkouts' own.
    pub fn frozen_size(&self) -> u64 {
        disk::size(&self.job_folder.join(FROZEN))
    }

    pub fn remove_unused_frozen(&self) -> Result<u64> {
        let folder = self.job_folder.join(FROZEN);
        if !folder.exists() {
            return Ok(0);
        }
        let (_turn, mut used) = (Lock::wait(&self.folder.join(FREEZING))?, Vec::new());
        for slot in self.slots()? {
            used.extend(
                slot.state()?.into_iter().flat_map(|it| [it.borrowed.beneath, it.borrowed.crates]).flatten(),
            );
        }
        let unused =
            entries(&folder)?.into_iter().filter(|(path, _)| !used.iter().any(|it| it.starts_with(path)));
        // After a crash, half of one must not pass for all of it.
        let remove = |(path, _): (std::path::PathBuf, _)| {
            let doomed = path.with_extension("old");
            disk::remove(if fs::rename(&path, &doomed).is_ok() { &doomed } else { &path })
        };
        unused.map(remove).sum()
    }
}
