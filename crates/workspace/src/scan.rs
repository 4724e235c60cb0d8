//! How a folder differs from its index, found in one walk.
//!
//! `git status` can't do this job: it doesn't see special files, unreadable folders or a `.git` below the
//! top, and it stops at nested repositories.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::error::{At, Result};
use crate::index::Index;
use crate::spelling::Folding;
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

/// A name that the index has in some folder: a file, or a folder whose path ends in a slash.
struct Tracked {
    path: Vec<u8>,
    entries: Range<usize>,
}

/// Something on the disk, and what the index has there. That is several things where the disk takes their names
/// for one, such as `Docs/` and `docs/`.
struct Child {
    name: OsString,
    meta: Metadata,
    tracked: Vec<Tracked>,
}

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
        let (mut scan, mut level) =
            (Self::default(), vec![vec![Tracked { path: Vec::new(), entries: index.all() }]]);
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
        // That is written anew for each lease.
        scan.extra.retain(|(path, _)| path != Path::new(".git"));
        scan.missing = index.all().filter(|&position| !walk.seen[position].load(Relaxed)).collect();
        Ok(scan)
    }

    pub fn tracked_files_differ(&self) -> bool {
        !self.changed.is_empty() || !self.missing.is_empty()
    }
}

impl Tracked {
    fn is_folder(&self) -> bool {
        self.path.ends_with(b"/")
    }

    fn name(&self) -> &Path {
        Path::new(Path::new(OsStr::from_bytes(&self.path)).file_name().unwrap_or_default())
    }
}

impl Walk<'_> {
    /// Looks at one folder, which the index has under each of these spellings.
    fn visit(&self, spellings: &[Tracked], scan: &mut Scan, deeper: &mut Vec<Vec<Tracked>>) -> Result<()> {
        let path = git::path(&spellings[0].path);
        let folder = self.root.join(&path);
        let (mut children, untouched) = self.children(&folder, spellings, spellings.len() == 1)?;
        let found = children.iter().flat_map(|child| &child.tracked).map(|tracked| tracked.entries.len());
        if untouched + found.sum::<usize>() < spellings.iter().map(|parent| parent.entries.len()).sum() {
            children = self.children(&folder, spellings, false)?.0;
            self.match_other_spellings(&folder, spellings, &mut children);
        }
        for Child { name, meta, tracked } in children {
            let fits = |tracked: &Tracked| match tracked.is_folder()
                || self.index.entry(tracked.entries.start).is_submodule()
            {
                true => meta.is_dir(),
                false => meta.is_file() || meta.is_symlink(),
            };
            if !tracked.iter().any(fits) {
                scan.extra.push((path.join(name), meta));
                continue;
            }
            // What has lost its place on the disk to another spelling wasn't deleted by anyone.
            let settled = tracked.iter().filter(|tracked| !(tracked.is_folder() && meta.is_dir()));
            settled
                .flat_map(|tracked| tracked.entries.clone())
                .for_each(|at| self.seen[at].store(true, Relaxed));
            if meta.is_dir() {
                let folders: Vec<_> = tracked.into_iter().filter(Tracked::is_folder).collect();
                if !folders.is_empty() {
                    disk::open_up(&folder.join(name), &meta)?;
                    deeper.push(folders);
                }
                continue;
            }
            let files = tracked.iter().filter(|tracked| fits(tracked)).map(|tracked| tracked.entries.start);
            if !files.clone().any(|at| self.index.entry(at).is_untouched(&meta)) {
                // Of several spellings, the disk had the contents of the one that git wrote last.
                scan.changed.extend(
                    files.max_by_key(|&at| (self.index.entry(at).changed_at(), at)).map(|at| (at, meta)),
                );
            }
        }
        Ok(())
    }

    /// What the folder holds. With `skips_untouched`, most of its files are only marked as seen, and counted.
    fn children(
        &self,
        folder: &Path,
        spellings: &[Tracked],
        skips_untouched: bool,
    ) -> Result<(Vec<Child>, usize)> {
        let (mut children, mut untouched, mut path) = (Vec::new(), 0, spellings[0].path.clone());
        for child in fs::read_dir(folder).at(folder)? {
            let child = child.at(folder)?;
            let Some(meta) = disk::found(child.metadata(), folder)? else { continue };
            let name = child.file_name();
            path.truncate(spellings[0].path.len());
            path.extend(name.as_bytes());
            let known = self.index.find(spellings[0].entries.clone(), &path);
            if let Some(at) = known.filter(|_| skips_untouched && meta.is_file())
                && !self.index.entry(at).is_submodule()
                && self.index.entry(at).is_untouched(&meta)
            {
                self.seen[at].store(true, Relaxed);
                untouched += 1;
                continue;
            }
            let tracked =
                spellings.iter().filter_map(|parent| self.tracked(parent, name.as_bytes())).collect();
            children.push(Child { name, meta, tracked });
        }
        Ok((children, untouched))
    }

    fn tracked(&self, parent: &Tracked, name: &[u8]) -> Option<Tracked> {
        let mut path = [&parent.path, name].concat();
        if let Some(at) = self.index.find(parent.entries.clone(), &path) {
            return Some(Tracked { path, entries: at..at + 1 });
        }
        path.push(b'/');
        let entries = self.index.below(parent.entries.clone(), &path);
        (!entries.is_empty()).then_some(Tracked { path, entries })
    }

    /// Finds the tracked names that the disk answers to and doesn't list. A name that is listed in a case that the
    /// index doesn't have was renamed, and stays unmatched.
    fn match_other_spellings(&self, folder: &Path, spellings: &[Tracked], children: &mut [Child]) {
        let matched = children.iter().flat_map(|child| &child.tracked).map(|tracked| tracked.entries.start);
        let (matched, mut unlisted) = (matched.collect::<HashSet<_>>(), HashMap::<_, Vec<_>>::new());
        for parent in spellings {
            let mut at = parent.entries.start;
            while at < parent.entries.end {
                let rest = &self.index.entry(at).name[parent.path.len()..];
                let name = rest.split(|&byte| byte == b'/').next().unwrap_or(rest);
                let Some(tracked) = self.tracked(parent, name) else { break };
                at = tracked.entries.end.max(at + 1);
                if !matched.contains(&tracked.entries.start)
                    && folder.join(tracked.name()).symlink_metadata().is_ok()
                {
                    unlisted.entry(Folding::ALL.key(tracked.name())).or_default().push(tracked);
                }
            }
        }
        if unlisted.is_empty() {
            return;
        }
        for child in children {
            let name = Path::new(&child.name);
            let Some(others) = unlisted.remove(&Folding::ALL.key(name)) else { continue };
            let is_same_word =
                |other: &Tracked| Folding::ACCENTS.key(other.name()) == Folding::ACCENTS.key(name);
            if !child.tracked.is_empty() || others.iter().any(is_same_word) {
                child.tracked.extend(others);
            }
        }
    }
}
