//! A workspace's part of a job's sandbox, and the failures that the two are to blame for.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use gatecrew_process::{Confinement, Obstacle, Scene};

use crate::error::Result;
use crate::neighbours::TOP;
use crate::{Workspace, junk, private_git};

impl Workspace {
    /// Opens what a job needs in this workspace, and hides the other workspaces.
    pub fn confine(&self, confinement: &mut Confinement) {
        let job_folder = &self.slot.job_folder;
        confinement.hidden.extend(job_folder.parent().map(Path::to_owned));
        confinement.writable.extend([self.path.clone(), self.slot.tmp(), self.slot.build()]);
        confinement.readable.extend([job_folder.join(TOP), self.slot.settings()]);
        confinement.readable.extend(self.readable().into_iter().chain(private_git::submodule_stores(self)));
        confinement.readable.extend(self.state.borrowed.crates.clone());
        confinement.stacked = self.state.borrowed.beneath.clone().map(|frozen| (self.path.clone(), frozen));
        confinement.layers = Some(self.layers.clone());
    }

    /// Opens this workspace too, for a job that is confined to another.
    pub fn open_beside(&self, confinement: &mut Confinement) {
        let own = (confinement.stacked.take(), confinement.layers.take());
        self.confine(confinement);
        (confinement.stacked, confinement.layers) = own;
    }

    /// Keeps a job from reading the checkout, so that it finds no ignored secret there, and by no route tests the
    /// user's files in place of the workspace's. What the `users` variables need from there stays open.
    pub fn close_checkout(
        &self,
        confinement: &mut Confinement,
        users: &[(OsString, OsString)],
    ) -> Result<()> {
        let checkout = self.repository.root();
        let home =
            users.iter().find(|(name, _)| name == "HOME").and_then(|(_, home)| fs::canonicalize(home).ok());
        let is_home_in = |folder: &Path| home.as_ref().is_some_and(|home| home.starts_with(folder));
        if self.closed().is_none() && !is_home_in(checkout) {
            let is_open = |path: &PathBuf| !confinement.hidden.iter().any(|hidden| path.starts_with(hidden));
            let borrowed: Vec<_> = self.borrowed(users)?.into_iter().filter(is_open).collect();
            confinement.readable.extend(borrowed);
            confinement.hidden.extend([checkout, self.repository.common_dir()].map(Path::to_owned));
            let is_apart = |other: &PathBuf| !is_home_in(other) && !self.path.starts_with(other);
            confinement.hidden.extend(self.repository.worktrees().filter(is_apart));
        }
        Ok(())
    }

    /// What a failed command's `output` shows to be the fault of its `confinement` or of this workspace.
    pub fn obstacles(
        &self,
        output: &str,
        confinement: Option<&Confinement>,
        private: &[PathBuf],
    ) -> Vec<Obstacle> {
        let checkout = self.repository.root();
        let is_built =
            |folder: &Path| folder.metadata().is_ok_and(|meta| junk::is_build_cache(folder, &meta));
        // Any other file was part of the run's start, and has been deleted since.
        let is_ignored = |path: &Path| {
            let ask =
                self.repository.git("check-ignore").args(["-q", "--"]).args([Path::new(".").join(path)]);
            matches!(ask.answer(), Ok(Some(_)))
        };
        let was_left_out = |file: &Path| {
            file.metadata().is_ok_and(|meta| matches!(junk::objection(file, &meta), Ok(Some(_))))
        };
        let can_copy = |path: &Path| {
            let is_source = |part: &Path| {
                !(part.ends_with(".git") || junk::is_litter(part) || is_built(&checkout.join(part)))
            };
            path.ancestors().filter(|part| part.parent().is_some()).all(is_source)
                && (is_ignored(path) || was_left_out(&checkout.join(path)))
        };
        let pool = self.slot.job_folder.parent().map(Path::to_owned);
        let private: Vec<_> = private.iter().cloned().chain(pool).collect();
        Scene { workspace: &self.path, checkout, confinement, private: &private, can_copy: &can_copy }
            .obstacles(output)
    }
}
