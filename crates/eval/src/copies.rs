//! The sealed copies of the user's repository. Each has a path, and so an id, that no other has had: nothing that
//! gatecrew remembers by repository passes from one to the next.

use std::fs;
use std::path::{Path, PathBuf};

use gatecrew_error::{At, Result};
use gatecrew_journal::Journal;
use gatecrew_runtime::{remove_idle_workspaces, trust};
use gatecrew_workspace::{Repository, Seal, remove_all};

use crate::bench::Bench;

impl Bench {
    /// Makes the copy of this `name` anew, at `commit`. It gets the untracked files that match `copied`.
    pub fn copy(
        &self,
        name: &str,
        (commit, depth): (&str, usize),
        seal: &Seal,
        copied: &[String],
    ) -> Result<Repository> {
        self.discard(name)?;
        let all = self.copies();
        fs::create_dir_all(&all).at(&all)?;
        let folder = tempfile::TempDir::with_prefix_in(format!("{name}-"), &all).at(&all)?.keep();
        let copy = self.repository.sealed_copy(commit, depth, &self.root_in(&folder), seal)?;
        for path in self.repository.untracked(copied)? {
            self.copy_file(&path, &copy)?;
        }
        trust::lend(&self.home, Some(&self.repository), &copy)?;
        Ok(copy)
    }

    /// The copy of this `name` that an earlier process has left.
    pub fn find_copy(&self, name: &str) -> Option<Repository> {
        self.folders(name).find_map(|folder| self.open(&folder))
    }

    /// Removes each copy whose name starts so, and all that was kept for it but its runs' journals and trails.
    pub fn discard(&self, name: &str) -> Result<()> {
        for folder in self.folders(name) {
            if let Some(copy) = self.open(&folder) {
                let (home, id) = (&self.home, copy.id());
                remove_idle_workspaces(home, &copy, &self.places, false, &mut Vec::new())?;
                trust::lend(home, None, &copy)?;
                let runs = Journal::open(home)?.latest(Some(id), u32::MAX)?;
                let kept = [
                    home.sealed_caches(id),
                    home.checks_caches().join(id),
                    home.learned_hosts(id),
                    home.waived_tests(id),
                ];
                for path in runs.iter().map(|run| home.programs().join(&run.id)).chain(kept) {
                    remove_all(&path)?;
                }
            }
            remove_all(&folder)?;
        }
        Ok(())
    }

    fn copies(&self) -> PathBuf {
        self.store.folder().join("copies")
    }

    fn folders(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.copies()).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(name))
            .map(|entry| entry.path())
    }

    /// Tools write the checkout's name into lock files.
    fn root_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.repository.root().file_name().unwrap_or("project".as_ref()))
    }

    /// `None` if it was never finished. Worktrees of one repository may have given it different names.
    fn open(&self, folder: &Path) -> Option<Repository> {
        let root = fs::read_dir(folder).ok()?.flatten().next()?.path();
        Repository::discover(&root).ok().filter(|copy| copy.root() == root && copy.seal().is_some())
    }

    /// Leaves it out where the past has something in its way, and if it is a link that leads out of the checkout.
    fn copy_file(&self, path: &Path, copy: &Repository) -> Result<()> {
        let (users, target) = (self.repository.root().join(path), copy.root().join(path));
        let is_users = users.canonicalize().is_ok_and(|real| real.starts_with(self.repository.root()));
        let is_free =
            |folder: &Path| copy.root().join(folder).symlink_metadata().map_or(true, |it| it.is_dir());
        if is_users && users.is_file() && !target.exists() && path.ancestors().all(is_free) {
            target.parent().map_or(Ok(()), fs::create_dir_all).at(&target)?;
            fs::copy(&users, &target).at(&target)?;
        }
        Ok(())
    }
}
