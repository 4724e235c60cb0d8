//! Which workspace a lease gets: an idle one, a new one, or none yet.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use super::{LARGE, MOST_IDLE, Pool, Taken, is_held, take};
use crate::error::{At, Result};
use crate::slot::{Lock, Slot, State};
use crate::{Purpose, disk};

/// How long checks wait before one more large workspace is made for them after all.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// What a lease is for.
pub(super) struct Wish<'a> {
    pub purpose: Purpose,
    pub commit: &'a str,
    pub holder: &'a str,
    /// It will start afresh.
    pub is_clean: bool,
    /// For how long it has waited for a busy workspace, if it may.
    pub waited: Option<Duration>,
}

impl Pool {
    /// The slot to lease, unless it is better to wait.
    pub(super) fn choose(&self, wish: &Wish, skip: &[u32]) -> Result<Option<Taken>> {
        // Looking at a slot locks it, and nobody may miss their own because of that.
        let _turn = Lock::wait(&self.folder.join("turn"))?;
        let taken = self.choose_in_turn(wish, skip)?;
        self.checking().extend(taken.iter().filter(|_| wish.waited.is_some()).map(|it| it.slot.number));
        Ok(taken.inspect(|taken| self.note_lease(taken)))
    }

    fn choose_in_turn(&self, wish: &Wish, skip: &[u32]) -> Result<Option<Taken>> {
        let &Wish { purpose, commit, holder, is_clean, waited } = wish;
        let is_unseen = |state: &State| purpose != Purpose::Blind || state.holder.as_deref() == Some(holder);
        let fits = |state: &State| self.owns(state) && state.purpose == purpose && is_unseen(state);
        let mut idle = Vec::new();
        for slot in self.slots_not_in_use()?.into_iter().filter(|slot| !skip.contains(&slot.number)) {
            if self.glance(&slot)?.as_deref().is_some_and(fits)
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
        idle.sort_by_cached_key(|(_, taken)| is_clean && !taken.slot.has_trusted_crates());
        if idle.first().is_some_and(|((_, available, ..), _)| *available || idle.len() >= MOST_IDLE) {
            return Ok(Some(idle.remove(0).1));
        }
        drop(idle);
        if waited.map_or(Ok(false), |waited| self.is_worth_waiting(waited))? {
            return Ok(None);
        }
        let mut number = 0;
        loop {
            number += 1;
            let slot = Slot::new(&self.folder, &self.job_folder, number);
            if self.is_in_use(number) || self.glance(&slot)?.is_some() {
                continue;
            }
            fs::create_dir_all(&slot.folder).at(&slot.folder)?;
            if let Some(taken) = take(&slot)?.filter(|taken| taken.state.is_none()) {
                return Ok(Some(taken));
            }
        }
    }

    fn is_worth_waiting(&self, waited: Duration) -> Result<bool> {
        let all = self.states(Purpose::Check)?;
        let is_sooner = match all.iter().filter_map(|(_, state)| state.start_cost).max() {
            Some(cost) => waited < cost,
            // A second cold build would end after the first.
            None => all.iter().any(|(slot, state)| slot.has_build_output(state)),
        };
        Ok(is_sooner || waited < LONGEST_WAIT && self.has_enough_large(&all))
    }

    /// Test runners use several cores each, so more of them at once would take disk and save little time.
    fn has_enough_large(&self, all: &[(Slot, Arc<State>)]) -> bool {
        let busy = self.checking().iter().filter(|&&number| self.is_in_use(number)).count();
        let is_large = |(slot, state): &(Slot, Arc<State>)| disk::exceed(slot.build_caches(state), LARGE);
        busy >= Self::most_large() && all.iter().any(is_large)
    }

    /// How many large workspaces the checks of one run use at once.
    pub fn most_large() -> usize {
        std::thread::available_parallelism().map_or(0, |cores| cores.get() / 4).max(2)
    }

    fn checking(&self) -> MutexGuard<'_, HashSet<u32>> {
        self.checking.lock().expect("no panic under this lock")
    }
}
