//! The files for agents in a call's workspace, which programs load by themselves, and which others may have written.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use gatecrew_agents::Backend;
use gatecrew_error::{At, Result};
use gatecrew_workspace::{Mode, Workspace};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::files::{files_at, globs, read_file};
use super::settings::Settings;
use super::{Belongings, IsHidden};

/// Folders of other people's code and of build output, which are large and which no agent works in.
const FOREIGN: [&str; 6] = [".git", ".tox", ".venv", "node_modules", "target", "venv"];

impl Belongings {
    /// Copies in what the user keeps out of git. Settings stay out: they may hold keys, and are handed over.
    pub fn copy_ignored(&self, workspace: &mut Workspace, is_hidden: IsHidden) -> Result<()> {
        let is_settings =
            |path: &Path| self.settings.iter().any(|file| file.path == path && !file.is_prose());
        let wanted = self.files.ignored.iter().filter(|path| !is_hidden(path) && !is_settings(path));
        Ok(workspace.copy_own(wanted.cloned().collect())?)
    }

    /// The files in `workspace` that would have the program run what the user has not accepted.
    pub(super) fn unvetted(&self, backend: &Backend, workspace: &Path, changed: &[PathBuf]) -> Vec<PathBuf> {
        let (program, loads) = (backend.program_name(), backend.loads());
        let is_settings = globs(loads.settings);
        // Ignored files may lie there too.
        let places = loads
            .settings
            .iter()
            .flat_map(|glob| glob.trim_start_matches("**/").split_terminator('/').next());
        let places: BTreeSet<_> = places.filter(|place| !place.contains(['*', '{'])).collect();
        let mut paths: BTreeSet<_> =
            places.into_iter().flat_map(|place| files_at(workspace, place.as_ref())).collect();
        paths.extend(self.files.found.iter().chain(changed).cloned());
        let is_unvetted = |path: &PathBuf| {
            let known = self.settings.iter().find(|file| file.program == program && file.path == *path);
            let accepted = known.filter(|file| file.is_trusted).map_or(&Value::Null, |file| &file.guarded);
            match read_file(&workspace.join(path)) {
                Some(bytes) => Settings::parse(path, &bytes, program, loads)
                    .is_some_and(|here| here.guarded != *accepted),
                // It is too large to read.
                None => workspace.join(path).exists(),
            }
        };
        paths.into_iter().filter(|path| is_settings.is_match(path)).filter(is_unvetted).collect()
    }

    /// Undoes what setup did to the instructions in a judge's workspace, since the author may have written the setup.
    /// `edited` are the files that differ from the workspace's commit, and `kept` those copied from the checkout.
    pub fn restore(
        &self,
        workspace: &Path,
        is_instructions: impl Fn(&Path) -> bool,
        edited: &[PathBuf],
        kept: &[PathBuf],
    ) -> Result<()> {
        let inside =
            |entry: &DirEntry| entry.path().strip_prefix(workspace).unwrap_or(entry.path()).to_owned();
        let is_own = |entry: &DirEntry| {
            let is_foreign = FOREIGN.iter().any(|name| entry.file_name() == *name);
            entry.depth() == 0 || !is_foreign && !self.files.submodules.contains(&inside(entry))
        };
        let entries = WalkDir::new(workspace).into_iter().filter_entry(is_own).flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| inside(&entry));
        let is_as_it_was = |path: &PathBuf| {
            kept.contains(path) || self.files.tracked.file(path).is_some() && !edited.contains(path)
        };
        for path in files.filter(|path| is_instructions(path) && !is_as_it_was(path)).collect::<Vec<_>>() {
            let place = workspace.join(&path);
            fs::remove_file(&place).at(&place)?;
            let Some(file) = self.files.tracked.file(&path) else { continue };
            let bytes = self.files.blob(file).unwrap_or_default();
            match file.mode {
                Mode::Symlink => symlink(&*String::from_utf8_lossy(&bytes), &place),
                mode => fs::write(&place, bytes)
                    .and_then(|()| fs::set_permissions(&place, fs::Permissions::from_mode(mode as u32))),
            }
            .at(&place)?;
        }
        Ok(())
    }
}
