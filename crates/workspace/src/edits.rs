//! What setup and checks did to tracked files, such as code that they generated or a script that they made executable. In a
//! new clone later checks would see that, so it is kept aside for them. An agent doesn't see it, since it would pass for the
//! agent's work.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::checkout::Checkout;
use crate::error::{At, Result};
use crate::head_start::{copy, reproduce};
use crate::setup::Stamps;
use crate::{Mode, Purpose, Workspace, disk, git};

/// The record that names the files, and the folder that holds those that weren't deleted.
type Place = [&'static str; 2];
const SETUPS: Place = ["edits", "edited"];
const CHECKS: Place = ["check-edits", "check-edited"];

impl Workspace {
    pub(crate) fn forget_setup_edits(&mut self) -> Result<()> {
        self.shows_setup_edits = false;
        self.forget_edits(SETUPS)
    }

    /// Call it when setup has ended, before the files are put back.
    pub(crate) fn keep_setup_edits(&self) -> Result<()> {
        if self.state.purpose == Purpose::Check { self.keep_edits(SETUPS) } else { Ok(()) }
    }

    pub(crate) fn setup_edits(&self) -> Result<Vec<PathBuf>> {
        self.edits(SETUPS)
    }

    /// Makes those edits again, now and after each [`restore`](Self::restore). Call it only while setup is up to date.
    pub fn show_setup_edits(&mut self) -> Result<()> {
        self.shows_setup_edits = true;
        self.show_edits(SETUPS)
    }

    /// Whether the last command has left a tracked file other than the commit has it.
    pub fn has_edited(&self) -> Result<bool> {
        let (checkout, setups) = (Checkout::project(self), self.setup_edits()?);
        let (index, mut scan) = checkout.survey()?;
        scan.changed.retain(|(_, meta)| disk::ctime(meta) >= self.last_command_began());
        if scan.missing.iter().any(|&at| !setups.contains(&index.entry(at).path())) {
            return Ok(true);
        }
        // Many tools write a file again as it was.
        let (mut names, mut ids) = (Vec::new(), String::new());
        for (at, meta) in &scan.changed {
            let entry = index.entry(*at);
            let mode = if meta.mode() & 0o100 == 0 { Mode::File } else { Mode::Executable };
            if !meta.is_file() || entry.mode() != mode as u32 || entry.name.contains(&b'\n') {
                return Ok(true);
            }
            names.extend([b"./", entry.name, b"\n"].concat());
            ids += &format!("{}\n", entry.id());
        }
        let hashed = || checkout.git("hash-object").args(["--stdin-paths"]).input(&names).run();
        Ok(!names.is_empty() && !hashed().is_ok_and(|now| git::text(&now) == ids.trim_end()))
    }

    /// Keeps the tracked files as they are now, for [`show_check_edits`](Self::show_check_edits).
    pub fn keep_check_edits(&self) -> Result<()> {
        self.keep_edits(CHECKS)
    }

    /// Puts the tracked files back to how they were kept.
    pub fn show_check_edits(&mut self) -> Result<()> {
        self.restore()?;
        self.show_edits(CHECKS)
    }

    fn forget_edits(&self, place: Place) -> Result<()> {
        place.iter().try_for_each(|name| disk::remove(&self.slot.records().join(name)).map(drop))
    }

    fn keep_edits(&self, place @ [record, folder]: Place) -> Result<()> {
        self.forget_edits(place)?;
        let ((index, scan), folder) = (Checkout::project(self).survey()?, self.slot.records().join(folder));
        let path = |position: usize| index.entry(position).path();
        let changed = Vec::from_iter(scan.changed.into_iter().map(|(position, meta)| (path(position), meta)));
        for (file, meta) in &changed {
            disk::open_up(&self.path.join(file), meta)?;
            fs::create_dir_all(folder.join(file).with_file_name("")).at(&folder)?;
        }
        reproduce(&changed, (&self.path, &folder), (&self.path, &self.path), copy)?;
        let deleted = scan.missing.into_iter().filter(|&at| !index.entry(at).is_submodule()).map(path);
        let all = changed.into_iter().map(|(file, _)| file).chain(deleted);
        Stamps(HashMap::from_iter(all.map(|file| (file, 0)))).write(&self.slot, record)
    }

    fn edits(&self, [record, _]: Place) -> Result<Vec<PathBuf>> {
        Ok(Stamps::read(&self.slot, record)?.0.into_keys().collect())
    }

    fn show_edits(&self, place @ [_, folder]: Place) -> Result<()> {
        let folder = self.slot.records().join(folder);
        for file in self.edits(place)?.into_iter().filter(|file| self.is_plain_way(&self.path.join(file))) {
            disk::remove(&self.path.join(&file))?;
            let kept = disk::look(&folder.join(&file))?.map(|meta| (file, meta));
            reproduce(&kept, (&folder, &self.path), (&self.path, &self.path), copy)?;
        }
        Ok(())
    }
}
