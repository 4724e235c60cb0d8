//! A workspace's part of a job's sandbox, and the failures that the two are to blame for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gatecrew_process::{Confinement, Obstacle, Scene};

use crate::error::Result;
use crate::neighbours::TOP;
use crate::{Purpose, Workspace, junk, private_git};

impl Workspace {
    /// Opens what a job needs in this workspace, and hides the other workspaces.
    pub fn confine(&self, confinement: &mut Confinement) {
        let job_folder = &self.slot.job_folder;
        confinement.hidden.extend(job_folder.parent().map(Path::to_owned));
        confinement.writable.extend([self.path.clone(), self.slot.tmp(), self.slot.build()]);
        confinement.readable.extend([job_folder.join(TOP), self.slot.settings()]);
        confinement.readable.extend(self.readable().into_iter().chain(private_git::submodule_stores(self)));
        confinement.layers = Some(self.layers.clone());
    }

    /// Keeps a check from reading the checkout, so that by no route can it test the user's files in place of the
    /// workspace's. What the `users` variables need from there stays open.
    pub fn close_checkout(
        &self,
        confinement: &mut Confinement,
        users: &[(OsString, OsString)],
    ) -> Result<()> {
        let checkout = self.repository.root();
        let is_home = |home: &(OsString, OsString)| {
            home.0 == "HOME" && Path::new(&home.1).canonicalize().is_ok_and(|home| home.starts_with(checkout))
        };
        if self.state.purpose == Purpose::Check && !users.iter().any(is_home) {
            let is_open = |path: &PathBuf| !confinement.hidden.iter().any(|hidden| path.starts_with(hidden));
            let borrowed: Vec<_> = self.borrowed(users)?.into_iter().filter(is_open).collect();
            confinement.readable.extend(borrowed);
            confinement.hidden.push(checkout.to_owned());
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
        let can_copy = |path: &Path| {
            let is_source = |part: &Path| {
                !(part.ends_with(".git") || junk::is_litter(part) || is_built(&checkout.join(part)))
            };
            path.ancestors().filter(|part| part.parent().is_some()).all(is_source) && is_ignored(path)
        };
        let pool = self.slot.job_folder.parent().map(Path::to_owned);
        let private: Vec<_> = private.iter().cloned().chain(pool).collect();
        Scene { workspace: &self.path, checkout, confinement, private: &private, can_copy: &can_copy }
            .obstacles(output)
    }
}
