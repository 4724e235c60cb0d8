//! What setup did to tracked files, such as code that it generated or a script that it made executable. In a new clone the
//! checks would see that, so they see it here. An agent doesn't, since it would pass for the agent's work.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use crate::checkout::Checkout;
use crate::error::{At, Result};
use crate::head_start::{copy, reproduce};
use crate::setup::Stamps;
use crate::{Purpose, Workspace, disk};

/// It names the files, and the folder holds those that setup didn't delete.
const RECORD: &str = "edits";
const FOLDER: &str = "edited";

impl Workspace {
    pub(crate) fn forget_setup_edits(&mut self) -> Result<()> {
        self.shows_setup_edits = false;
        [RECORD, FOLDER].iter().try_for_each(|name| disk::remove(&self.slot.records().join(name)).map(drop))
    }

    /// Call it when setup has ended, before the files are put back.
    pub(crate) fn keep_setup_edits(&self) -> Result<()> {
        if self.state.purpose != Purpose::Check {
            return Ok(());
        }
        let ((index, scan), folder) = (Checkout::project(self).survey()?, self.slot.records().join(FOLDER));
        let path = |position: usize| index.entry(position).path();
        let changed = Vec::from_iter(scan.changed.into_iter().map(|(position, meta)| (path(position), meta)));
        for (file, meta) in &changed {
            disk::open_up(&self.path.join(file), meta)?;
            fs::create_dir_all(folder.join(file).with_file_name("")).at(&folder)?;
        }
        reproduce(&changed, (&self.path, &folder), (&self.path, &self.path), copy)?;
        let deleted = scan.missing.into_iter().filter(|&at| !index.entry(at).is_submodule()).map(path);
        let all = changed.into_iter().map(|(file, _)| file).chain(deleted);
        Stamps(HashMap::from_iter(all.map(|file| (file, 0)))).write(&self.slot, RECORD)
    }

    pub(crate) fn setup_edits(&self) -> Result<Vec<PathBuf>> {
        Ok(Stamps::read(&self.slot, RECORD)?.0.into_keys().collect())
    }

    /// Makes those edits again, now and after each [`restore`](Self::restore). Call it only while setup is up to date.
    pub fn show_setup_edits(&mut self) -> Result<()> {
        self.shows_setup_edits = true;
        let folder = self.slot.records().join(FOLDER);
        for file in self.setup_edits()?.into_iter().filter(|file| self.is_plain_way(&self.path.join(file))) {
            disk::remove(&self.path.join(&file))?;
            let kept = disk::look(&folder.join(&file))?.map(|meta| (file, meta));
            reproduce(&kept, (&folder, &self.path), (&self.path, &self.path), copy)?;
        }
        Ok(())
    }
}
