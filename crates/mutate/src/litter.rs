//! What a failing test leaves in a workspace. It could fail the next mutant's tests, which would look like a kill.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Folders that tools keep in order themselves, and that are too large to list for each mutant.
const CACHES: &str = ".git .gradle __pycache__ build dist node_modules target";
/// Files that mark such a folder, whatever its name.
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// A workspace's folders as they were before any mutant.
pub(crate) struct Inventory {
    folders: HashMap<PathBuf, HashMap<PathBuf, Stamp>>,
}

/// A file's size and time. Folders have none, nor does Python source, which is rewritten for its mutants.
type Stamp = Option<(u64, SystemTime)>;

impl Inventory {
    pub fn take(root: &Path) -> Self {
        let (mut folders, mut pending) = (HashMap::new(), Vec::from_iter(root.canonicalize()));
        while let Some(folder) = pending.pop() {
            let entries: Vec<DirEntry> = entries(&folder).collect();
            pending.extend(entries.iter().filter(|one| is_folder(one) && !is_cache(one)).map(DirEntry::path));
            folders.insert(folder, entries.iter().map(|entry| (entry.path(), stamp(entry))).collect());
        }
        Self { folders }
    }

    /// Removes what is new. False if some of it stays, or something that was there has changed or gone.
    pub fn sweep(&self) -> bool {
        let mut intact = true;
        for (folder, known) in &self.folders {
            let mut same = 0;
            for entry in entries(folder) {
                let path = entry.path();
                match known.get(&path) {
                    Some(before) => same += usize::from(*before == stamp(&entry)),
                    None if is_folder(&entry) && is_cache(&entry) => {}
                    // This runs outside the sandbox, so it follows no link that the project's code has left.
                    None if !folder.canonicalize().is_ok_and(|real| real == *folder) => intact = false,
                    None if is_folder(&entry) => intact &= fs::remove_dir_all(path).is_ok(),
                    None => intact &= fs::remove_file(path).is_ok(),
                }
            }
            intact &= same == known.len();
        }
        intact
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}

fn is_cache(folder: &DirEntry) -> bool {
    let name = folder.file_name();
    CACHES.split(' ').any(|cache| name == cache) || MARKS.iter().any(|mark| folder.path().join(mark).exists())
}

fn stamp(entry: &DirEntry) -> Stamp {
    if is_folder(entry) || entry.file_name().as_encoded_bytes().ends_with(b".py") {
        return None;
    }
    let meta = entry.metadata().ok()?;
    Some((meta.len(), meta.modified().ok()?))
}
