//! Brings a change into the user's working tree: three-way, all or nothing, and leaving the index alone.

use std::collections::{BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::{At, Result};
use crate::git::{self, Git};
use crate::start::ScratchIndex;
use crate::{Change, Mode, Repository, disk};

/// What came of applying a change. Only `Written` has touched a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    /// These files were written or deleted. None, if the working tree held the change already.
    Written(Vec<PathBuf>),
    /// The user has changed these in another way.
    Conflicts(Vec<PathBuf>),
    /// Git doesn't watch what is at these paths, so writing there could lose something.
    InTheWay(Vec<PathBuf>),
}

impl Repository {
    /// Applies the change from `base` to `commit`. The ref `mark` remembers it, so that a later version of the
    /// change replaces this one rather than colliding with it.
    pub fn apply(&self, base: &str, commit: &str, mark: &str) -> Result<Applied> {
        let ours = self.start(None)?;
        let mut since = base.to_owned();
        if let (Some(earlier), Some(its_base)) = (self.find(mark)?, self.find(&format!("{mark}^"))?) {
            let again = self.merge(&ours.commit, &earlier, Some(&its_base))?;
            if again.conflicts.is_empty() && again.tree == ours.tree {
                since = earlier;
            }
        }
        let merged = self.merge(&ours.commit, commit, Some(&since))?;
        if !merged.conflicts.is_empty() {
            return Ok(Applied::Conflicts(merged.conflicts));
        }
        let applied = self.write_out(&merged.tree, self.changes(&ours.tree, &merged.tree)?)?;
        if let Applied::Written(_) = applied {
            self.save(mark, &self.commit_unsigned(&self.tree_of(commit)?, &[base], "Applied")?)?;
        }
        Ok(applied)
    }

    fn write_out(&self, tree: &str, mut changes: Vec<Change>) -> Result<Applied> {
        let root = self.root();
        // In the checkout, since a rename can't cross file systems.
        let scratch = tempfile::TempDir::with_prefix_in(".gatecrew-apply-", root).at(root)?;
        let new = scratch.path().join("new");
        self.stage(tree, &changes, &new)?;
        // An ignored file that an earlier `apply` wrote looks new each time.
        changes.retain(|change| {
            change.old_blob.is_some() || !is_same_file(&root.join(&change.path), &new.join(&change.path))
        });
        let in_the_way = self.in_the_way(&changes)?;
        if !in_the_way.is_empty() {
            return Ok(Applied::InTheWay(in_the_way));
        }
        let mut moves = Moves { root, done: Vec::new() };
        if let Err(error) = moves.swap(&changes, &new, scratch.path()) {
            if moves.undo().is_err() {
                // It holds the only copy of some of the user's files.
                let _ = scratch.keep();
            }
            return Err(error);
        }
        Ok(Applied::Written(changes.into_iter().map(|change| change.path).collect()))
    }

    /// Has git write the new files under `folder`, with the filters and line ends of a checkout.
    fn stage(&self, tree: &str, changes: &[Change], folder: &Path) -> Result<()> {
        let mut paths = Vec::new();
        let written = changes.iter().filter(|change| change.new_mode.is_some());
        written.for_each(|change| git::push_record(&mut paths, "", &change.path));
        let (index, whole) = (ScratchIndex::new()?, ["core.sparseCheckout=false".to_owned()]);
        let git = |verb| Git::new(self.root(), &whole, verb).env("GIT_INDEX_FILE", index.path());
        git("read-tree").args([tree]).run()?;
        let checkout = git("checkout-index").args(["-z", "--stdin", "--prefix"]).args([folder.join("")]);
        checkout.input(&paths).run().map(drop)
    }

    fn in_the_way(&self, changes: &[Change]) -> Result<Vec<PathBuf>> {
        // `git status` misses edits to files that are marked assume-unchanged or skip-worktree.
        let listed = self.git("ls-files").args(["-v", "-z"]).run()?;
        let marked = git::records(&listed).filter(|record| record[0] != b'H');
        let marked: HashSet<PathBuf> = marked.map(|record| git::path(&record[2..])).collect();
        let replaced = changes.iter().filter(|change| change.old_blob.is_some());
        let replaced: HashSet<&Path> = replaced.map(|change| change.path.as_path()).collect();
        let mut found = BTreeSet::new();
        for Change { path, old_blob, new_mode, .. } in changes {
            let is_folder = |path: &Path| self.root().join(path).symlink_metadata().ok().map(|m| m.is_dir());
            let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            let is_submodule =
                *new_mode == Some(Mode::Submodule) || (old_blob.is_some() && is_folder(path) == Some(true));
            if let Some(file) = folders.filter(|folder| is_folder(folder) == Some(false)).last() {
                found.extend((!replaced.contains(file)).then(|| file.to_owned()));
            } else if is_submodule || marked.contains(path) {
                found.insert(path.clone());
            } else {
                self.strays(path, &replaced, &mut found)?;
            }
        }
        Ok(found.into_iter().collect())
    }

    /// Adds the files at or below `path` that the change doesn't replace.
    fn strays(&self, path: &Path, replaced: &HashSet<&Path>, found: &mut BTreeSet<PathBuf>) -> Result<()> {
        let whole = self.root().join(path);
        match disk::look(&whole)? {
            Some(meta) if meta.is_dir() => fs::read_dir(&whole).at(&whole)?.try_for_each(|entry| {
                self.strays(&path.join(entry.at(&whole)?.file_name()), replaced, found)
            })?,
            Some(_) if !replaced.contains(path) => drop(found.insert(path.to_owned())),
            _ => {}
        }
        Ok(())
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let read = |path: &Path| {
        let meta = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        Some((meta.mode() & 0o100, fs::read(path).ok()?))
    };
    read(one).is_some_and(|file| Some(file) == read(other))
}

/// Renames that can be taken back.
struct Moves<'a> {
    root: &'a Path,
    done: Vec<(PathBuf, PathBuf)>,
}

impl Moves<'_> {
    /// Puts what is at the changed paths into `aside`, and the files under `new` in their place.
    fn swap(&mut self, changes: &[Change], new: &Path, aside: &Path) -> Result<()> {
        for (number, change) in changes.iter().enumerate().filter(|(_, change)| change.old_blob.is_some()) {
            let place = self.root.join(&change.path);
            self.rename(&place, &aside.join(number.to_string())).at(&place)?;
        }
        for (number, change) in changes.iter().enumerate().filter(|(_, change)| change.new_mode.is_some()) {
            let place = self.root.join(&change.path);
            // A folder that holds no files any more.
            if place.is_dir() {
                self.rename(&place, &aside.join(format!("folder-{number}"))).at(&place)?;
            }
            self.rename(&new.join(&change.path), &place).at(&place)?;
        }
        changes.iter().for_each(|change| self.prune(&self.root.join(&change.path)));
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        move_file(from, to)?;
        self.done.push((from.to_owned(), to.to_owned()));
        Ok(())
    }

    fn undo(&mut self) -> io::Result<()> {
        while let Some((from, to)) = self.done.pop() {
            move_file(&to, &from)?;
            self.prune(&to);
        }
        Ok(())
    }

    /// Removes the empty folders above `file`, short of the one that the user is in.
    fn prune(&self, file: &Path) {
        let here = std::env::current_dir().unwrap_or_default();
        let mut folders =
            file.ancestors().skip(1).take_while(|folder| *folder != self.root && *folder != here);
        let _ = folders.try_for_each(fs::remove_dir);
    }
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}
