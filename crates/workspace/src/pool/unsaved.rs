//! A look at work that has been begun and not saved, while its writer may still be at it.
//!
//! Nothing in the workspace or its slot is changed, and no lock is taken. A snapshot is exact, and this need not be.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Pool;
use crate::checkout::{index_file, settings};
use crate::error::{At, Error, Result};
use crate::git::{self, Git};
use crate::junk;
use crate::setup::Setup;
use crate::slot::{Slot, State};
use crate::start::ScratchIndex;

/// Git would wait for ever on a FIFO named .gitignore.
const DEADLINE: Duration = Duration::from_secs(60);
/// Git gives up on a file that changes under it.
const TRIES: usize = 5;

/// What has been written in a workspace since it was leased at `from`.
pub struct Unsaved {
    pub from: String,
    pub tree: String,
}

impl Pool {
    /// The unsaved work for the refs that are `wanted`. Open the pool on a [`scratch`](crate::Repository::scratch)
    /// repository: a writer that races this with links could otherwise have any file stored where it can read it.
    pub fn unsaved(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Unsaved>> {
        let mut all = Vec::new();
        for slot in self.slots()? {
            let is_wanted = |state: &State| self.owns(state) && state.mark.as_deref().is_some_and(&wanted);
            let Some(state) = slot.state()?.filter(is_wanted) else { continue };
            let mut tree = self.look(&slot, &state);
            for _ in 1..TRIES {
                if matches!(tree, Err(Error::Git { .. })) {
                    tree = self.look(&slot, &state);
                }
            }
            // Otherwise it has been saved meanwhile, and the slot may be another's.
            if slot.state()?.is_some_and(|now| now.mark == state.mark) {
                all.push(Unsaved { from: state.commit, tree: tree? });
            }
        }
        Ok(all)
    }

    fn look(&self, slot: &Slot, state: &State) -> Result<String> {
        let (repository, folder, index) = (&self.repository, slot.work(state)?, ScratchIndex::new()?);
        let (own, copy) = (index_file(slot, Path::new("")), index.path());
        fs::copy(&own, &copy).at(&own)?;
        // Git trusts the times, in whole seconds, of only those files that are older than its index.
        File::open(&copy)
            .and_then(|copy| copy.set_modified(state.leased - Duration::from_secs(1)))
            .at(&copy)?;
        let settings = settings(repository.root(), &repository.0.config);
        let git = |verb, args: &[&str], input: &[u8]| {
            let git =
                Git::new(&folder, &settings, verb).storing_in(repository.0.objects.scratch()).args(args);
            let git = git.env("GIT_DIR", &repository.0.git_dir).env("GIT_WORK_TREE", &folder);
            git.env("GIT_INDEX_FILE", &copy)
                .input(input)
                .end_within(DEADLINE)?
                .ok_or(Error::NoAnswer(verb))?
                .stdout()
        };
        let setup = Setup::read(slot)?;
        let is_left_out = |path: &Path| {
            let place = folder.join(path);
            let Ok(meta) = place.symlink_metadata() else { return true };
            let is_junk = match meta.is_dir() {
                true => junk::is_build_cache(&place, &meta),
                false => {
                    setup.is_intact(path, &meta)
                        || (meta.is_file() && !matches!(junk::objection(&place, &meta), Ok(None)))
                }
            };
            is_junk
                || junk::is_litter(path)
                || [&state.copies, &state.inherited].iter().any(|set| set.contains(path.as_os_str()))
        };
        let is_work = |path: &PathBuf| {
            let from_the_top: Vec<&Path> = path.ancestors().filter(|part| part.parent().is_some()).collect();
            !from_the_top.into_iter().rev().any(is_left_out)
        };
        let (new, mut paths) = (git("ls-files", &["-z", "--others", "--exclude-standard"], &[])?, Vec::new());
        // A repository inside the workspace is listed as a folder.
        let new = git::records(&new).filter(|name| !name.ends_with(b"/")).map(git::path);
        new.filter(is_work).for_each(|path| git::push_record(&mut paths, "", &path));
        let edited = git("diff-files", &["-z", "--name-only", "--ignore-submodules"], &[])?;
        git("update-index", &["--add", "--remove", "--replace", "-z", "--stdin"], &[edited, paths].concat())?;
        Ok(git::text(&git("write-tree", &[], &[])?))
    }
}
