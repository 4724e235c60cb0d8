//! Keeps the user's Python from importing the checkout in place of the workspace.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Variables;
use super::paths::mentions;
use crate::error::{At, Result};
use crate::{Purpose, Workspace, disk};

const LARGEST_HOOK: u64 = 1 << 20;

impl Workspace {
    pub(super) fn lead_python_here(&self, variables: &mut Variables, roots: &[String]) -> Result<()> {
        self.activate(variables)?;
        self.lead_imports_here(variables, roots);
        Ok(())
    }

    /// Puts the workspace's `.venv` in the place of an environment that the user has activated. An agent gets it in
    /// any case, since it has nowhere else to install. A check's command means what it does in the user's shell.
    fn activate(&self, variables: &mut Variables) -> Result<()> {
        let (own, active) = (self.path.join(".venv"), variables.path("VIRTUAL_ENV"));
        if active.as_ref().is_some_and(|active| active.starts_with(&self.path)) {
            return Ok(());
        }
        let is_for_agents = self.purpose() != Purpose::Check && !self.is_setting_up;
        if own.join("pyvenv.cfg").exists() && (active.is_some() || is_for_agents) {
            if is_for_agents && !own.join("bin/pip").exists() && variables.program("uv").is_some() {
                prepend(variables, "PATH", [self.stand_in_for_pip()?]);
            }
            prepend(variables, "PATH", [own.join("bin")]);
            variables.set("VIRTUAL_ENV", own);
        } else if active.is_some_and(|active| self.is_setting_up || !active.exists()) {
            // Installers would write to it, where they should make the workspace's own.
            variables.0.remove(&OsString::from("VIRTUAL_ENV"));
        }
        Ok(())
    }

    /// A folder with a `pip` for an environment that has none, as those of uv don't.
    fn stand_in_for_pip(&self) -> Result<PathBuf> {
        let folder = self.slot.settings().join("pip");
        fs::create_dir_all(&folder).at(&folder)?;
        for script in ["pip", "pip3"].map(|name| folder.join(name)) {
            if !script.metadata().is_ok_and(|meta| meta.permissions().mode() & 0o100 != 0) {
                disk::replace(&script, b"#!/bin/sh\nexec uv pip \"$@\"\n")?;
                fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).at(&script)?;
            }
        }
        Ok(folder)
    }

    fn lead_imports_here(&self, variables: &mut Variables, roots: &[String]) {
        let python = ["python", "python3"].iter().find_map(|name| variables.program(name));
        let Some(prefix) = python.as_deref().and_then(|python| python.parent()?.parent()) else { return };
        if prefix.starts_with(&self.path) {
            return;
        }
        // pyenv's shims lie beside its versions.
        let mut prefixes = [vec![prefix.to_owned()], entries(&prefix.join("versions"))].concat();
        if !prefix.join("pyvenv.cfg").exists() {
            prefixes.extend(variables.path("HOME").map(|home| home.join(".local")));
        }
        let mut sources: Vec<_> =
            prefixes.iter().flat_map(|prefix| self.editable_sources(prefix, roots)).collect();
        sources.dedup();
        prepend(variables, "PYTHONPATH", sources);
    }

    /// The workspace's folders for those of the checkout that are installed as editable under `prefix`. Such an
    /// install is a `.pth` file that names the folder, or a module that maps each package to its place.
    fn editable_sources(&self, prefix: &Path, roots: &[String]) -> Vec<PathBuf> {
        let is_python = |folder: &PathBuf| name(folder).starts_with("python");
        let versions = entries(&prefix.join("lib")).into_iter().filter(is_python);
        let mut sources = Vec::new();
        for file in versions.flat_map(|version| entries(&version.join("site-packages"))) {
            let is_module = name(&file).starts_with('_')
                && name(&file).contains("editable")
                && name(&file).ends_with(".py");
            let is_small = || file.metadata().is_ok_and(|meta| meta.is_file() && meta.len() < LARGEST_HOOK);
            if !((is_module || name(&file).ends_with(".pth")) && is_small()) {
                continue;
            }
            for line in fs::read_to_string(&file).unwrap_or_default().lines() {
                if is_module && !(line.starts_with("MAPPING") || line.contains("map_module(")) {
                    continue;
                }
                for inside in mentions(line, roots) {
                    let place = Path::new(inside.trim_end_matches("/__init__.py"));
                    let folder = if is_module { place.parent() } else { Some(place) };
                    sources.extend(
                        folder.map(|folder| self.path.join(folder).components().collect::<PathBuf>()),
                    );
                }
            }
        }
        sources
    }
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn prepend(variables: &mut Variables, list: &str, folders: impl IntoIterator<Item = PathBuf>) {
    let mut parts: Vec<OsString> = folders.into_iter().map(Into::into).collect();
    if !parts.is_empty() {
        parts.extend(variables.get(list).map(Into::into));
        variables.set(list, parts.join(":".as_ref()));
    }
}
