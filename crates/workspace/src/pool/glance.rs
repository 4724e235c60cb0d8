//! A quick look at slots before one is locked. Each lease looks at all of them, and a wide run makes many leases.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex, Weak};

use super::{Pool, Taken};
use crate::disk;
use crate::error::Result;
use crate::slot::{Lock, Slot, State};

/// A state file's inode, size and change time.
type Stamp = (u64, u64, i64);

/// What a pool and its clones know of each slot, by number.
#[derive(Debug, Default)]
pub(super) struct Seen {
    states: Mutex<HashMap<u32, (Stamp, Arc<State>)>>,
    leases: Mutex<HashMap<u32, Weak<Lock>>>,
}

impl Pool {
    /// The slot's state, which is read again only if its file has changed. Whoever takes the slot reads it anew.
    pub(super) fn glance(&self, slot: &Slot) -> Result<Option<Arc<State>>> {
        let Some(meta) = disk::look(&slot.state_file())? else { return Ok(None) };
        let stamp = (meta.ino(), meta.len(), disk::ctime(&meta));
        let states = || self.seen.states.lock().expect("no panic under this lock");
        if let Some((_, state)) = states().get(&slot.number).filter(|(known, _)| *known == stamp) {
            return Ok(Some(state.clone()));
        }
        let state = slot.state()?.map(Arc::new);
        states().extend(state.clone().map(|state| (slot.number, (stamp, state))));
        Ok(state)
    }

    pub(super) fn note_lease(&self, taken: &Taken) {
        let mut leases = self.seen.leases.lock().expect("no panic under this lock");
        leases.insert(taken.slot.number, Arc::downgrade(&taken.lease));
    }

    /// Whether this pool has leased the slot, and not got it back.
    pub(super) fn is_in_use(&self, number: u32) -> bool {
        let leases = self.seen.leases.lock().expect("no panic under this lock");
        leases.get(&number).is_some_and(|lease| lease.strong_count() > 0)
    }

    /// Another process may be using any of them.
    pub(super) fn slots_not_in_use(&self) -> Result<Vec<Slot>> {
        Ok(self.slots()?.into_iter().filter(|slot| !self.is_in_use(slot.number)).collect())
    }
}
