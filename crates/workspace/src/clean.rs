//! Bringing a workspace's files to a commit, and removing what must not be there.
//!
//! Nothing here trusts that an earlier attempt finished: each compares the files with the index anew.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::builds::is_installed;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::{Purpose, Workspace, disk, junk};

/// Which untracked files stay.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    All,
    /// All that a snapshot wouldn't record.
    Holders,
    /// What setup made, and build caches except from readers.
    Shared,
}

impl Workspace {
    /// Makes the tracked files those of the leased commit. Returns the build caches that were kept.
    pub(crate) fn reset(&self, keep: Keep) -> Result<HashSet<OsString>> {
        let (tree, mut caches) = (self.repository.tree_of(&self.state.commit)?, HashSet::new());
        self.reset_checkout(&Checkout::project(self), Some(&tree), keep, &mut caches)?;
        Ok(caches)
    }

    fn reset_checkout(
        &self,
        checkout: &Checkout,
        tree: Option<&str>,
        keep: Keep,
        caches: &mut HashSet<OsString>,
    ) -> Result<()> {
        if tree.is_none() {
            disk::remove(&checkout.index_file)?;
        }
        let (mut index, mut scan) = checkout.survey()?;
        let extra = std::mem::take(&mut scan.extra);
        match keep {
            // Only for the special files that would hang git.
            Keep::All => drop(self.noteworthy(checkout, extra)?),
            Keep::Holders => {
                for path in self.sort_out(checkout, extra)?.work {
                    disk::remove(&checkout.folder.join(path))?;
                }
            }
            Keep::Shared => self.sweep(checkout, extra, caches)?,
        }
        let Some(tree) = tree else { return Ok(()) };
        if scan.tracked_files_differ() || index.tree.as_deref() != Some(tree) {
            // What git writes must be newer than any build output.
            self.slot.tick()?;
            checkout.switch(&index, &scan, tree)?;
            let before = std::mem::replace(&mut index, checkout.index()?);
            // Git leaves behind the files of a submodule that is no more.
            let gone = before.submodules().filter(|old| index.submodules().all(|new| new.name != old.name));
            let gone: Vec<_> = gone.collect();
            for entry in &gone {
                // The new commit may have put a link on the way to it.
                let place = checkout.folder.join(entry.path());
                if place.canonicalize().is_ok_and(|real| real == place) {
                    disk::remove(&place)?;
                }
            }
            if !gone.is_empty() {
                checkout.git("read-tree").args(["--reset", "-u", tree]).run()?;
            }
        }
        for entry in index.submodules() {
            let submodule = checkout.submodule(entry)?;
            disk::ensure_folder(&submodule.folder)?;
            self.reset_checkout(&submodule, submodule.local_tree(&entry.id())?.as_deref(), keep, caches)?;
        }
        Ok(())
    }

    fn is_of_a_package(&self, path: &Path) -> bool {
        path.ancestors()
            .skip(1)
            .any(|folder| self.setup.made(folder) && is_installed(&self.path.join(folder)))
    }

    fn sweep(
        &self,
        checkout: &Checkout,
        mut pending: Vec<(PathBuf, Metadata)>,
        caches: &mut HashSet<OsString>,
    ) -> Result<()> {
        while let Some((path, meta)) = pending.pop() {
            let (place, whole) = (checkout.folder.join(&path), checkout.prefix.join(&path));
            if self.carries(&place, &meta) {
                caches.insert(whole.into());
            } else if !self.setup.made(&whole) && self.is_readers_target(&place) {
                self.drop_readers_builds()?;
                caches.insert(whole.into());
            } else if self.state.purpose == Purpose::Check
                && junk::is_bytecode(&path)
                && self.is_of_a_package(&whole)
            {
                // Compiling every package again would take longer than many test suites.
            } else if !self.setup.made(&whole) || self.is_service_data(&whole) {
                disk::remove(&place)?;
            } else if meta.is_dir() {
                pending.extend(disk::children(&checkout.folder, &path, &meta)?);
            } else if !self.setup.is_intact(&whole, &meta) {
                // Changed, it would pass for the next author's work, or sway the next commit's checks.
                disk::remove(&place)?;
            }
        }
        Ok(())
    }
}
