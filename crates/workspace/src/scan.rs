//! How a folder differs from its index, found in one walk.
//!
//! `git status` can't do this job: it doesn't see special files, unreadable folders or a `.git` below the
//! top, and it stops at nested repositories.

use std::fs::{self, Metadata};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::error::{At, Result};
use crate::index::Index;
use crate::{disk, git};

const FILES_PER_THREAD: usize = 2000;
const MOST_THREADS: usize = 8;

#[derive(Default)]
pub(crate) struct Scan {
    /// Entries whose files were touched.
    pub changed: Vec<(usize, Metadata)>,
    /// Entries that are gone, or are no longer a file.
    pub missing: Vec<usize>,
    /// What the index doesn't know. Such a folder is named, and not entered.
    pub extra: Vec<(PathBuf, Metadata)>,
}

/// A tracked folder: its path with a closing slash, and its entries.
type Folder = (Vec<u8>, Range<usize>);

struct Walk<'a> {
    root: &'a Path,
    index: &'a Index,
    seen: Vec<AtomicBool>,
}

impl Scan {
    pub fn of(root: &Path, index: &Index) -> Result<Self> {
        let walk = Walk { root, index, seen: index.all().map(|_| AtomicBool::new(false)).collect() };
        let threads = match index.all().len() / FILES_PER_THREAD {
            0 | 1 => 1,
            wanted => wanted.min(MOST_THREADS).min(thread::available_parallelism().map_or(1, Into::into)),
        };
        let (mut scan, mut level) = (Self::default(), vec![(Vec::new(), index.all())]);
        while !level.is_empty() {
            let next = AtomicUsize::new(0);
            let work = || -> Result<_> {
                let (mut part, mut deeper) = (Self::default(), Vec::new());
                while let Some(folder) = level.get(next.fetch_add(1, Relaxed)) {
                    walk.visit(folder, &mut part, &mut deeper)?;
                }
                Ok((part, deeper))
            };
            let parts: Result<Vec<_>> = thread::scope(|scope| {
                let others: Vec<_> = (1..threads.min(level.len())).map(|_| scope.spawn(work)).collect();
                let others = others.into_iter().map(|other| other.join().expect("a walk doesn't panic"));
                [work()].into_iter().chain(others).collect()
            });
            level.clear();
            for (part, deeper) in parts? {
                scan.changed.extend(part.changed);
                scan.extra.extend(part.extra);
                level.extend(deeper);
            }
        }
        scan.missing = index.all().filter(|&position| !walk.seen[position].load(Relaxed)).collect();
        Ok(scan)
    }

    pub fn tracked_files_differ(&self) -> bool {
        !self.changed.is_empty() || !self.missing.is_empty()
    }
}

impl Walk<'_> {
    fn visit(&self, (prefix, among): &Folder, scan: &mut Scan, deeper: &mut Vec<Folder>) -> Result<()> {
        let folder = self.root.join(git::path(prefix));
        let mut name = prefix.clone();
        for child in fs::read_dir(&folder).at(&folder)? {
            let child = child.at(&folder)?;
            let Some(meta) = disk::found(child.metadata(), &folder)? else { continue };
            name.truncate(prefix.len());
            name.extend(child.file_name().as_bytes());
            let tracked = self.index.find(among.clone(), &name).map(|at| (at, self.index.entry(at)));
            match tracked {
                Some((at, entry)) if entry.is_submodule() && meta.is_dir() => {
                    self.seen[at].store(true, Relaxed)
                }
                Some((at, entry)) if !entry.is_submodule() && (meta.is_file() || meta.is_symlink()) => {
                    self.seen[at].store(true, Relaxed);
                    if !entry.is_untouched(&meta) {
                        scan.changed.push((at, meta));
                    }
                }
                _ => {
                    let prefix = [&name[..], b"/"].concat();
                    let below = self.index.below(among.clone(), &prefix);
                    if meta.is_dir() && !below.is_empty() {
                        disk::open_up(&child.path(), &meta)?;
                        deeper.push((prefix, below));
                    } else {
                        scan.extra.push((git::path(&name), meta));
                    }
                }
            }
        }
        Ok(())
    }
}
