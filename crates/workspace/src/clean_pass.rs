//! Tells whether a workspace for checks holds anything that a new clone wouldn't, and takes all of that away.
//!
//! Only other people's packages outlast that, as the base's checks left them: no agent had written any of its code.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::builds::CARGO_MARKS;
use crate::checkout::Checkout;
use crate::clean::Keep;
use crate::error::Result;
use crate::setup::Setup;
use crate::{Workspace, disk, junk, private_git};

/// What has happened in a workspace for checks. One of an earlier release may hold anything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// Apart from setup's work, all that it holds was made at the leased commit, by each command once.
    is_clean: bool,
    /// No other commit has been here since it was a new clone.
    #[serde(default)]
    is_pure: bool,
    /// Setup last ran for somebody else, or at another commit.
    has_old_setup: bool,
    /// The commands that have been started at the leased commit, by name.
    commands: Vec<String>,
    /// They have left something that a second try would meet.
    has_leftovers: bool,
    /// All that they have left is still here, and none of it went with the end of their lease.
    #[serde(default)]
    is_whole: bool,
    /// When the last of them began, by the disk's clock.
    #[serde(default)]
    began: i64,
}

impl Workspace {
    /// Whether a check might say something else here than in a new clone. Shared packages aren't counted.
    pub fn carries_over(&self) -> bool {
        !self.state.history.is_clean || self.state.history.has_old_setup
    }

    /// Whether nothing is here that another commit's code has made.
    pub fn holds_only_the_commits(&self) -> bool {
        self.state.history.is_pure
    }

    /// Whether what this command wrote at the leased commit is here.
    pub fn has_run(&self, command: &str) -> bool {
        self.state.history.commands.iter().any(|name| name == command)
    }

    /// Declares that the command of this name is about to run. It `is_late` if one that should follow it has run.
    pub fn begin_command(&mut self, name: &str, is_late: bool) -> Result<()> {
        if self.has_run(name) || is_late {
            self.state.history.is_clean &= !self.state.history.has_leftovers;
        }
        if !self.has_run(name) {
            self.state.history.commands.push(name.to_owned());
        }
        (self.state.history.is_whole, self.state.history.began) = (false, self.slot.tick()?);
        self.slot.write_state(&self.state)
    }

    /// Lets the next lease for the same checks and commit go on from what the commands have left, temporary files included.
    /// Without this call they count as not run there. Don't make it if they had services, whose state ends with the lease.
    pub fn end_commands(&mut self) -> Result<()> {
        self.state.history.is_whole = !self.layers.holds_real_temp();
        self.slot.write_state(&self.state)
    }

    /// Whether all that the commands have left can stay for the same checks. Their edits to tracked files never do.
    pub(crate) fn may_go_on(&mut self) -> Result<bool> {
        self.state.history.is_whole = self.state.history.is_whole && !self.has_edited()?;
        Ok(self.state.history.is_whole)
    }

    pub(crate) fn last_command_began(&self) -> i64 {
        self.state.history.began
    }

    /// Whether the last command has written a file, such as one that git ignores. Tools' own caches and
    /// bytecode don't count, since no other tool needs them.
    pub fn has_built(&self) -> Result<bool> {
        let mut pending = Checkout::project(self).survey()?.1.extra;
        while let Some((path, meta)) = pending.pop() {
            let is_cache = || self.path.join(&path).join(CARGO_MARKS[1]).symlink_metadata().is_ok();
            if junk::is_bytecode(&path) || path.ends_with(".cache") || meta.is_dir() && is_cache() {
                continue;
            } else if meta.is_dir() {
                pending.extend(disk::children(&self.path, &path, &meta)?);
            } else if disk::ctime(&meta) >= self.last_command_began() {
                return Ok(true);
            }
        }
        self.has_edited()
    }

    pub(crate) fn note_new_setup(&mut self) -> Result<()> {
        self.state.history.has_old_setup = false;
        self.begin_command("setup", false)
    }

    /// Setup is about to start from what it installed elsewhere.
    pub(crate) fn note_borrowed_setup(&mut self) -> Result<()> {
        self.state.history.is_pure = false;
        self.slot.write_state(&self.state)
    }

    /// Looks at what cleaning has left. With `goes_on`, the same checks have come back to the same commit.
    pub(crate) fn take_stock(&mut self, goes_on: bool) -> Result<()> {
        if goes_on {
            let has_leftovers = self.has_leftovers(|_| true)?;
            let history = &mut self.state.history;
            history.has_leftovers = has_leftovers;
            if !history.is_whole && !std::mem::take(&mut history.commands).is_empty() {
                history.is_clean &= !has_leftovers;
            }
        } else {
            let is_clean = self.state.inherited.is_empty() && !self.holds_more_outside()?;
            let has_old_setup = self.state.had_setup;
            self.state.history = History {
                is_clean,
                has_old_setup,
                is_pure: is_clean && !has_old_setup,
                ..History::default()
            };
            self.renew_for_packages()?;
        }
        Ok(())
    }

    /// Whether a later command would find all as it was without those that have run here.
    pub fn is_as_it_was(&self) -> Result<bool> {
        let counts = |path: &Path| !junk::is_bytecode(path) && !self.state.copies.contains(path.as_os_str());
        Ok(!(self.layers.holds_real_temp() || self.has_leftovers(counts)? || self.has_edited()?))
    }

    /// Of the untracked paths in the workspace, only those are looked at that `count`.
    fn has_leftovers(&self, count: impl Fn(&Path) -> bool) -> Result<bool> {
        let (index, scan) = Checkout::project(self).survey()?;
        Ok(scan.extra.iter().any(|(path, _)| count(path))
            || index.submodules().next().is_some()
            || [self.tmp(), &self.layers.temp()].iter().any(|folder| entries(folder).next().is_some())
            || self.holds_more_outside()?)
    }

    fn holds_more_outside(&self) -> Result<bool> {
        Ok(entries(&self.slot.build()).next().is_some()
            || entries(&self.layers.kept()).any(|layer| entries(&layer.path()).next().is_some())
            || !self.copied_neighbours()?.is_empty()
            || self.have_packages_changed()?)
    }

    /// Whether what is built here and would outlast a change of commit takes up no more than `bytes`.
    pub fn has_built_at_most(&self, bytes: u64) -> Result<bool> {
        let untracked = Checkout::project(self).survey()?.1.extra.into_iter();
        let untracked = untracked.map(|(path, meta)| (self.path.join(path), meta));
        let inside = untracked.filter(|(place, meta)| self.carries(place, meta)).map(|(place, _)| place);
        Ok(!disk::exceed(inside.chain([self.slot.build(), self.layers.kept()]), bytes))
    }

    /// Makes this a new clone, with the packages in `store`. Tear it down first, and copy files in afterwards.
    pub fn start_afresh(&mut self, store: &Path) -> Result<()> {
        let History { is_pure, commands, has_leftovers, .. } = &self.state.history;
        let is_bare = *is_pure && commands.is_empty() && !has_leftovers && !self.state.had_setup;
        // After a crash from here on, the next lease cleans as for a stranger, and trusts nothing.
        let holder = self.state.holder.take();
        (self.state.history, self.state.had_setup, self.setup) = (History::default(), true, Setup::default());
        self.set_note(None)?;
        self.setup.write(&self.slot)?;
        self.return_packages()?;
        let caches = if is_bare { Default::default() } else { self.reset(Keep::Shared)? };
        self.keep_trusted_crates(caches.iter().map(|cache| self.path.join(cache)))?;
        self.drop_stale_copies(|_| None)?;
        self.link_neighbours()?;
        disk::clear(self.tmp(), &[])?;
        self.clear_layers()?;
        self.restore_packages(store)?;

        let state = &mut self.state;
        (state.inherited, state.copies, state.service_data) = Default::default();
        (state.holder, state.had_setup, state.setup_commit) = (holder, false, None);
        (state.history.is_clean, state.history.is_pure) = (true, true);
        self.renew_for_packages()?;
        private_git::write(self)?;
        self.slot.write_state(&self.state)?;
        self.leased_at = self.slot.tick()?;
        Ok(())
    }

    /// Lets the packages that are here now outlast every new start, and puts the downloaded ones in `store` for other
    /// workspaces. Call it only if nothing that an agent wrote has run since [`start_afresh`](Self::start_afresh).
    pub fn trust_packages(&self, store: &Path) -> Result<()> {
        self.trust_crates()?;
        self.store_packages(store)
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
