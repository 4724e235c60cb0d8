//! Brings a change into the user's working tree: three-way, all or nothing, and leaving the index alone.

mod moves;
mod obstacles;
mod respelling;

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use self::moves::Moves;
use crate::error::{At, Result};
use crate::git::{self, Git};
use crate::spelling::Folding;
use crate::start::ScratchIndex;
use crate::{Change, Merged, Mode, Repository, disk};

/// What came of applying a change. Only `Written` has touched a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    /// These files were written or deleted. None, if the working tree held the change already.
    Written(Vec<PathBuf>),
    /// The user has changed these in another way.
    Conflicts(Vec<PathBuf>),
    /// Git doesn't watch what is at these paths, or the disk can't tell them from others, so writing there could lose
    /// something.
    InTheWay(Vec<PathBuf>),
}

/// One version of a change.
struct Version {
    base: String,
    commit: String,
}

impl Repository {
    /// Applies the change from `base` to `commit`. The ref `mark` remembers each version that was applied, so that a
    /// later one replaces it rather than colliding with it.
    pub fn apply(&self, base: &str, commit: &str, mark: &str) -> Result<Applied> {
        let (start, earlier) = (self.checkout_as_it_is()?, self.applied_versions(mark)?);
        let version = Version { base: base.to_owned(), commit: commit.to_owned() };
        // In the checkout, since a rename can't cross file systems.
        let scratch = TempDir::with_prefix_in(".gatecrew-apply-", self.root()).at(self.root())?;
        let folding = Folding::of(scratch.path())?;
        let ours = self.as_the_disk_spells(start.commit, earlier.iter().chain([&version]), folding)?;
        let merged = self.with_version(&ours, &version, &earlier)?;
        if !merged.conflicts.is_empty() {
            return Ok(Applied::Conflicts(merged.conflicts.into_iter().map(as_named).collect()));
        }
        let applied = self.write_out(&ours, &merged.tree, scratch, folding)?;
        let (tree, last) = (self.tree_of(commit)?, earlier.last());
        let is_known =
            |last: &Version| last.base == base && self.tree_of(&last.commit).is_ok_and(|its| its == tree);
        if matches!(applied, Applied::Written(_)) && !last.is_some_and(is_known) {
            let parents: Vec<_> = [base].into_iter().chain(last.map(|last| last.commit.as_str())).collect();
            self.save(mark, &self.commit_unsigned(&tree, &parents, "Applied")?)?;
        }
        Ok(applied)
    }

    /// Oldest first. A mark's first parent is its base, and its second the mark before it.
    fn applied_versions(&self, mark: &str) -> Result<Vec<Version>> {
        let (mut versions, mut next) = (Vec::new(), self.find(mark)?);
        while let Some(commit) = next {
            next = self.peel(&commit, "^2").ok();
            versions.insert(0, Version { base: self.peel(&commit, "^1")?, commit });
        }
        Ok(versions)
    }

    /// `ours` with `version`, in the place of any earlier one that it holds. That needn't be the last, which may have
    /// gone to another branch or worktree.
    fn with_version(&self, ours: &str, version: &Version, earlier: &[Version]) -> Result<Merged> {
        let stand_in = |merged: &Merged| self.commit_unsigned(&merged.tree, &[], "Merged");
        let (mut ours, mut replaced) = (ours.to_owned(), None);
        for Version { base, commit } in earlier {
            let again = self.merge(&ours, commit, Some(base))?;
            if !again.conflicts.is_empty() || again.tree != self.tree_of(&ours)? {
                continue;
            }
            // What has come into the base since is no part of the change.
            let rebased =
                (*base != version.base).then(|| self.merge(&version.base, commit, Some(base))).transpose()?;
            let since =
                rebased.filter(|rebased| rebased.conflicts.is_empty()).as_ref().map(stand_in).transpose()?;
            let merged = self.merge(&ours, &version.commit, Some(since.as_ref().unwrap_or(commit)))?;
            if merged.conflicts.is_empty() {
                ours = stand_in(&merged)?;
                replaced = Some(merged);
            }
        }
        replaced.map_or_else(|| self.merge(&ours, &version.commit, Some(&version.base)), Ok)
    }

    fn write_out(&self, ours: &str, tree: &str, scratch: TempDir, folding: Folding) -> Result<Applied> {
        let (root, new, mut changes) = (self.root(), scratch.path().join("new"), self.changes(ours, tree)?);
        let spellings = self.spellings(ours, &changes, folding)?;
        if !spellings.clashes.is_empty() {
            return Ok(Applied::InTheWay(spellings.clashes));
        }
        self.stage(tree, &changes, &new)?;
        let replaced = replaced(&changes, folding);
        self.keep_modes(&changes, &replaced, &new, folding)?;
        // An ignored file that an earlier `apply` wrote looks new each time.
        changes.retain(|Change { path, .. }| {
            replaced.contains_key(&folding.key(path)) || !is_same_file(&root.join(path), &new.join(path))
        });
        let in_the_way = self.in_the_way(&changes, folding)?;
        if !in_the_way.is_empty() {
            return Ok(Applied::InTheWay(in_the_way));
        }
        let mut moves = Moves::new(root);
        if let Err(error) = moves.swap(&changes, &spellings.folders, &new, scratch.path()) {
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

    /// Gives each file under `new` the permissions and owner of the one that it replaces, or is renamed from. Git knows
    /// only whether a file is executable, and that alone follows the change.
    fn keep_modes(
        &self,
        changes: &[Change],
        replaced: &HashMap<PathBuf, Change>,
        new: &Path,
        folding: Folding,
    ) -> Result<()> {
        let deleted = changes.iter().filter(|change| change.new_blob.is_none());
        let deleted: HashMap<_, _> = deleted.map(|change| (&change.old_blob, change)).collect();
        for change in changes.iter().filter(|change| change.new_blob.is_some()) {
            let renamed = || deleted.get(&change.new_blob).copied();
            let Some(old) = replaced.get(&folding.key(&change.path)).or_else(renamed) else { continue };
            let staged = new.join(&change.path);
            let file = |place: &Path| disk::look(place).map(|meta| meta.filter(fs::Metadata::is_file));
            let (Some(was), Some(is)) = (file(&self.root().join(&old.path))?, file(&staged)?) else {
                continue;
            };
            let mode = match change.new_mode {
                same if same == old.old_mode => was.mode(),
                Some(Mode::Executable) => was.mode() | (was.mode() & 0o444) >> 2,
                _ => was.mode() & !0o111,
            } & 0o777;
            if mode != is.mode() & 0o777 {
                fs::set_permissions(&staged, Permissions::from_mode(mode)).at(&staged)?;
            }
            if (was.uid(), was.gid()) != (is.uid(), is.gid()) {
                // Only root may give a file away, and anyone to a group that they are in.
                let give = |owner| std::os::unix::fs::chown(&staged, owner, Some(was.gid()));
                let _ = give(Some(was.uid())).or_else(|_| give(None));
            }
        }
        Ok(())
    }
}

/// The changes that take a file away from its place, by the disk's key for that place.
fn replaced(changes: &[Change], folding: Folding) -> HashMap<PathBuf, Change> {
    let replaced = changes.iter().filter(|change| change.old_blob.is_some());
    replaced.map(|change| (folding.key(&change.path), change.clone())).collect()
}

/// Where a file and a folder want one name, git moves the file to that name with `~` and a commit's id.
fn as_named(conflict: PathBuf) -> PathBuf {
    let moved = conflict.to_str().and_then(|path| path.rsplit_once('~'));
    moved.filter(|(_, commit)| git::id(commit).is_ok()).map(|(path, _)| path.into()).unwrap_or(conflict)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let read = |path: &Path| {
        let meta = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        Some((meta.mode() & 0o100, fs::read(path).ok()?))
    };
    read(one).is_some_and(|file| Some(file) == read(other))
}
