//! The package caches of checks. Each workspace has its own, which start as a copy of the repository's store, and
//! only the base's checks fill that.
//!
//! A copy is a clone where the disk has them, and is made again only of the files that differ.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, Metadata};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::error::{At, Result};
use crate::setup::Stamps;
use crate::slot::Lock;
use crate::{Workspace, disk, private_git};

/// The workspace's caches as they were when they last matched the store.
const RECORD: &str = "packages";
/// In the store, unless it is being filled or that was cut short.
const WHOLE: &str = "whole";

/// Each folder before its entries.
type Listing = BTreeMap<PathBuf, Metadata>;

impl Workspace {
    /// The folder for the tool caches that only this workspace's jobs use.
    pub fn own_caches(&self) -> PathBuf {
        self.layers.own()
    }

    /// Gives the packages in `store` to a workspace that has none.
    pub fn take_first_packages(&mut self, store: &Path) -> Result<()> {
        if self.slot.records().join(RECORD).exists() {
            return Ok(());
        }
        self.restore_packages(store)?;
        if self.has_packages()? && !self.carries_over() {
            self.renew_for_packages()?;
            private_git::write(self)?;
        }
        Ok(())
    }

    /// Whether any have come from the store.
    pub(crate) fn has_packages(&self) -> Result<bool> {
        Ok(disk::look(&self.slot.records().join(RECORD))?.is_some_and(|record| record.len() > 0))
    }

    /// Removes the caches if they take up more than `bytes`. The next lease takes them from the store again.
    pub(crate) fn drop_packages_beyond(&mut self, bytes: u64) -> Result<()> {
        let folders = [self.layers.packages(), self.layers.own()];
        if !disk::exceed(folders.clone(), bytes) {
            return Ok(());
        }
        // What setup installed may lead to downloads that the store lacks.
        if self.have_packages_changed()? {
            self.set_note(None)?;
        }
        disk::remove(&self.slot.records().join(RECORD))?;
        folders.iter().try_for_each(|folder| disk::remove(folder).map(drop))
    }

    pub(crate) fn have_packages_changed(&self) -> Result<bool> {
        Ok(stamps(&self.list_packages(&self.slot.layers())?) != Stamps::read(&self.slot, RECORD)?.0)
    }

    pub(crate) fn restore_packages(&self, store: &Path) -> Result<()> {
        let (layers, Stamps(record)) = (self.slot.layers(), Stamps::read(&self.slot, RECORD)?);
        let _turn = Lock::share(&lock_in(store)?)?;
        let wanted = if store.join(WHOLE).exists() { self.list_packages(store)? } else { Listing::new() };
        let mut present = self.list_packages(&layers)?;
        let now = stamps(&present);
        for path in now.keys().filter(|path| record.get(*path) != now.get(*path)) {
            disk::remove(&layers.join(path))?;
            present.remove(path);
        }
        fs::create_dir_all(&layers).at(&layers)?;
        copy((store, &wanted), (&layers, &present))?;
        Stamps(stamps(&self.list_packages(&layers)?)).write(&self.slot, RECORD)
    }

    pub(crate) fn store_packages(&self, store: &Path) -> Result<()> {
        let layers = self.slot.layers();
        let mut wanted = self.list_packages(&layers)?;
        // What `mvn install` has put there is the project's own.
        let is_mark = |path: &&PathBuf| path.ends_with("maven-metadata-local.xml");
        let installed: Vec<_> = wanted.keys().filter(is_mark).map(|path| path.with_file_name("")).collect();
        wanted.retain(|path, _| !installed.iter().any(|folder| path.starts_with(folder)));
        let (_turn, whole) = (Lock::wait(&lock_in(store)?)?, store.join(WHOLE));
        disk::remove(&whole)?;
        copy((&layers, &wanted), (store, &self.list_packages(store)?))?;
        fs::write(&whole, "").at(&whole)?;
        Stamps(stamps(&wanted)).write(&self.slot, RECORD)
    }

    fn list_packages(&self, root: &Path) -> Result<Listing> {
        let (mut listing, mut pending) = (Listing::new(), Vec::new());
        for folder in [self.layers.packages(), self.layers.own()] {
            let name = PathBuf::from(folder.file_name().unwrap_or_default());
            pending.extend(disk::look(&root.join(&name))?.map(|meta| (name, meta)));
        }
        while let Some((path, meta)) = pending.pop() {
            if meta.is_dir() {
                pending.extend(disk::children(root, &path, &meta)?);
            }
            listing.insert(path, meta);
        }
        Ok(listing)
    }
}

fn lock_in(store: &Path) -> Result<PathBuf> {
    fs::create_dir_all(store).at(store).map(|()| store.join("lock"))
}

/// For all but the tools' own top folders, which every job is given. In an overlay, a folder that was made anew hides
/// the user's, so it has a stamp too.
fn stamps(listing: &Listing) -> HashMap<PathBuf, i64> {
    let born =
        |meta: &Metadata| meta.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok();
    let stamp = |meta: &Metadata| if meta.is_dir() { born(meta).unwrap_or(0) } else { disk::ctime(meta) };
    let inner = listing.iter().filter(|(path, _)| path.iter().count() > 2);
    inner.map(|(path, meta)| (path.clone(), stamp(meta))).collect()
}

/// Makes `to`, which holds what is `present`, hold what is `wanted` of `from`.
fn copy((from, wanted): (&Path, &Listing), (to, present): (&Path, &Listing)) -> Result<()> {
    // A link that stays inside must lead to the copy.
    let target = |path: &Path| {
        let target = from.join(path).read_link().at(path)?;
        Ok(target.strip_prefix(from).map_or_else(|_| target.clone(), |inside| to.join(inside)))
    };
    let file = |meta: &Metadata| (meta.mode(), meta.len(), meta.mtime(), meta.mtime_nsec());
    for (path, has) in present {
        let is_same = wanted.get(path).is_some_and(|wants| match wants.file_type() {
            kind if kind.is_dir() => has.is_dir(),
            kind if kind.is_symlink() => to.join(path).read_link().ok() == target(path).ok(),
            _ => file(wants) == file(has),
        });
        if !is_same {
            disk::remove(&to.join(path))?;
        }
    }
    // uv gives most files two names, and a copy for each would double its cache.
    let mut copies = HashMap::new();
    for (path, meta) in wanted {
        let (original, copy) = (from.join(path), to.join(path));
        if disk::look(&copy)?.is_some() {
            continue;
        } else if meta.is_dir() {
            fs::create_dir(&copy).at(&copy)?;
        } else if meta.is_symlink() {
            symlink(target(path)?, &copy).at(&copy)?;
        } else if let Some(first) = copies.get(&meta.ino()) {
            fs::hard_link(first, &copy).at(&copy)?;
        } else if meta.is_file() {
            disk::open_up(&original, meta)?;
            // Tools judge a cached file by its age.
            let copied = fs::copy(&original, &copy);
            copied.and_then(|_| File::open(&copy)?.set_modified(meta.modified()?)).at(&copy)?;
            copies.extend((meta.nlink() > 1).then_some((meta.ino(), copy)));
        }
    }
    Ok(())
}
