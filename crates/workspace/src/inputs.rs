//! Which of the project's files setup depends on: those that it read, and the folders that it listed.
//!
//! The file system tells. It notes the first access after each change, even where it is mounted with `relatime`.
//! One that notes none makes setup depend on everything.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, FileTimes, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::checkout::Checkout;
use crate::error::{At, Result};
use crate::index::Index;
use crate::setup::Stamps;
use crate::{Change, Mode, Purpose, Workspace, disk};

/// It holds the files that were read and all folders, under `.`, each with one of the two marks.
const RECORD: &str = "inputs";
const USED: i64 = 1;
const UNUSED: i64 = 0;

const SETTINGS: [&str; 9] = ["cfg", "config", "gyp", "in", "ini", "json", "toml", "yaml", "yml"];

fn was_read(meta: &Metadata) -> bool {
    (meta.atime(), meta.atime_nsec()) > (meta.ctime(), meta.ctime_nsec())
}

fn is_settings(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || !name.contains('.')
        || name.split('.').skip(1).any(|part| SETTINGS.contains(&part))
}

fn forget_access(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.set_times(FileTimes::new().set_accessed(UNIX_EPOCH))).at(path)
}

fn files(index: &Index) -> impl Iterator<Item = (usize, PathBuf)> {
    let entries = index.all().map(|position| (position, index.entry(position)));
    entries.filter(|(_, entry)| !entry.is_submodule()).map(|(position, entry)| (position, entry.path()))
}

fn folders(index: &Index) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::from([PathBuf::new()]);
    for (_, file) in files(index) {
        let _ = file.ancestors().skip(1).all(|folder| folders.insert(folder.to_owned()));
    }
    folders
}

impl Workspace {
    /// Writes anew the files that `is_old`, so that tools that go by a file's times don't answer from their caches.
    fn renew(&mut self, is_old: impl Fn(&Metadata) -> bool) -> Result<Index> {
        let index = Checkout::project(self).index()?;
        for (_, file) in files(&index) {
            if disk::look(&self.path.join(&file))?.is_some_and(|meta| is_old(&meta)) {
                disk::remove(&self.path.join(file))?;
            }
        }
        self.restore().map(|()| index)
    }

    /// A package cache may hold the project's own package as it was built here before, as uv's does. So a workspace that
    /// is to pass for a new clone must have no file that such a build has seen.
    pub(crate) fn renew_for_packages(&mut self) -> Result<()> {
        if !self.carries_over() && self.has_packages()? {
            let notes_access = self.notes_access()?;
            self.renew(|meta| was_read(meta) || !notes_access)?;
        }
        Ok(())
    }

    /// Makes the files as unread as in a new clone.
    pub(crate) fn watch_inputs(&mut self) -> Result<()> {
        disk::remove(&self.slot.records().join(RECORD))?;
        let index = self.renew(was_read)?;
        let mut folders = folders(&index).into_iter().map(|folder| self.path.join(folder));
        folders.try_for_each(|folder| if folder.is_dir() { forget_access(&folder) } else { Ok(()) })
    }

    /// Call it when setup has ended, before anything else looks at the files.
    pub(crate) fn mark_inputs(&self) -> Result<()> {
        let (index, mut inputs) = (Checkout::project(self).index()?, HashMap::new());
        for folder in folders(&index) {
            let is_unlisted = disk::look(&self.path.join(&folder))?.is_some_and(|meta| meta.atime() == 0);
            inputs.insert(Path::new(".").join(folder), if is_unlisted { UNUSED } else { USED });
        }
        for (position, file) in files(&index) {
            let is_unread = |meta: Metadata| index.entry(position).is_untouched(&meta) && !was_read(&meta);
            if !disk::look(&self.path.join(&file))?.is_some_and(is_unread) {
                inputs.insert(Path::new(".").join(file), USED);
            }
        }
        if self.notes_access()? { Stamps(inputs).write(&self.slot, RECORD) } else { Ok(()) }
    }

    fn notes_access(&self) -> Result<bool> {
        let folder = self.slot.job_folder.join("probe");
        let file = folder.join("file");
        disk::ensure_folder(&folder)?;
        fs::write(&file, " ").at(&file)?;
        [&file, &folder].into_iter().try_for_each(|path| forget_access(path))?;
        fs::read(&file).and_then(|_| fs::read_dir(&folder)).at(&folder)?.for_each(drop);
        let noted = [&file, &folder].iter().all(|path| path.metadata().is_ok_and(|meta| meta.atime() != 0));
        disk::remove(&folder).map(|_| noted)
    }

    /// Empty if they aren't known.
    pub(crate) fn inputs(&self) -> Result<Stamps> {
        Stamps::read(&self.slot, RECORD)
    }

    pub(crate) fn add_inputs(&self, Stamps(more): Stamps) -> Result<()> {
        let Stamps(mut inputs) = self.inputs()?;
        if !inputs.is_empty() {
            inputs.extend(more.into_iter().filter(|(_, mark)| *mark == USED));
        }
        Stamps(inputs).write(&self.slot, RECORD)
    }

    /// Whether setup might make something else at the leased commit than it did when it last ran.
    pub(crate) fn inputs_changed(&self) -> Result<bool> {
        let then = self.state.setup_commit.as_ref().filter(|then| **then != self.state.commit);
        then.map_or(Ok(false), |then| Ok(self.would_differ(then, &self.inputs()?)))
    }

    /// The same for a setup that had these `inputs` at the commit `then`.
    pub(crate) fn would_differ(&self, then: &str, Stamps(inputs): &Stamps) -> bool {
        // That commit may have been pruned.
        let Ok(changes) = self.repository.changes(then, &self.state.commit) else { return true };
        // Asking whether a path exists leaves no trace. What tools ask for by name is folders and settings.
        let may_be_looked_for = |path: &Path| {
            let is_old = |folder: &Path| inputs.contains_key(folder) && self.path.join(folder).is_dir();
            !path.parent().is_some_and(is_old) || is_settings(path)
        };
        let matters = |Change { path, old_mode, new_mode, .. }: &Change| {
            let path = Path::new(".").join(path);
            let folder = path.ancestors().skip(1).find_map(|folder| inputs.get(folder));
            inputs.contains_key(&path)
                || [old_mode, new_mode].contains(&&Some(Mode::Submodule))
                || self.state.purpose == Purpose::Check && old_mode != new_mode && may_be_looked_for(&path)
                || folder.is_none_or(|mark| *mark == USED && old_mode != new_mode)
        };
        changes.iter().any(matters)
    }
}
