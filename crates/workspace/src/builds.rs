//! Build output that checks carry from one commit to the next.
//!
//! Build tools notice a changed or a new file. But they leave in place what they made from one that is gone, or
//! for a manifest that now says otherwise, and a check could pass on that.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::checkout::Checkout;
use crate::error::Result;
use crate::slot::{Slot, State};
use crate::{Purpose, Workspace, disk, junk};

/// What Cargo keeps at the top of its folder.
pub(crate) const CARGO_MARKS: [&str; 2] = [".rustc_info.json", "CACHEDIR.TAG"];

/// Whether the folder holds installed packages, which only a package manager should change.
pub(crate) fn is_installed(folder: &Path) -> bool {
    folder.ends_with("node_modules") || folder.join("pyvenv.cfg").symlink_metadata().is_ok()
}

impl Slot {
    /// The folders of installed packages and build output, near the top of a workspace that may be in use.
    pub(crate) fn build_caches(&self, state: &State) -> Vec<PathBuf> {
        let inside = |folder: &Path| -> Vec<PathBuf> {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|it| it.path())
                .collect()
        };
        let is_cache =
            |path: &PathBuf| path.symlink_metadata().is_ok_and(|meta| junk::is_build_cache(path, &meta));
        let top: Vec<PathBuf> =
            state.place.iter().flat_map(|place| inside(&self.job_folder.join(place))).collect();
        let (caches, others): (Vec<_>, Vec<_>) = top.into_iter().partition(is_cache);
        let deeper = others.iter().flat_map(|folder| inside(folder)).filter(is_cache);
        caches.into_iter().chain(deeper).chain(inside(&self.build())).collect()
    }

    pub(crate) fn has_build_output(&self, state: &State) -> bool {
        self.build_caches(state).iter().any(|cache| !is_installed(cache))
    }
}

impl Workspace {
    /// Notes how long the first `setup` and the first `checks` here took.
    pub fn note_start_cost(&mut self, setup: Duration, checks: Duration) -> Result<()> {
        if self.state.start_cost.is_some() {
            return Ok(());
        }
        let build = if self.slot.has_build_output(&self.state) { checks } else { Duration::ZERO };
        self.state.start_cost = Some(setup + build);
        self.slot.write_state(&self.state)
    }

    /// Of Cargo's target folders in a reader's workspace, leaves only the crates that were there before any reader.
    pub(crate) fn drop_readers_builds(&self) -> Result<()> {
        let target = Some(self.path.join("target"))
            .filter(|it| !self.setup.made("target".as_ref()) && self.is_readers_target(it));
        self.keep_trusted_crates(target.into_iter())
    }

    pub(crate) fn is_readers_target(&self, place: &Path) -> bool {
        self.state.purpose == Purpose::Read
            && *place == self.path.join("target")
            && place.join(CARGO_MARKS[1]).symlink_metadata().is_ok()
    }

    /// Whether this is a build cache that is kept whole. In any other folder, each file is on record and judged.
    pub(crate) fn carries(&self, place: &Path, meta: &Metadata) -> bool {
        self.state.purpose.keeps_caches()
            && junk::is_build_cache(place, meta)
            && !(self.state.purpose == Purpose::Check && is_installed(place))
    }

    /// Removes the project's own build output if the leased commit, unlike `before`, may not have made it.
    pub(crate) fn drop_stale_builds(&self, before: &str, is_manifest: fn(&str) -> bool) -> Result<()> {
        if self.state.purpose != Purpose::Check || before == self.state.commit {
            return Ok(());
        }
        let is_safe = |change: &crate::Change| {
            change.new_blob.is_some() && !is_manifest(&change.path.to_string_lossy())
        };
        if self
            .repository
            .changes(before, &self.state.commit)
            .is_ok_and(|changes| changes.iter().all(is_safe))
        {
            return Ok(());
        }
        let inside = self.state.inherited.iter().map(|cache| self.path.join(cache));
        for folder in inside.chain([self.slot.build().join("cargo")]) {
            if disk::look(&folder)?.is_some_and(|meta| meta.is_dir()) && folder.join(CARGO_MARKS[0]).exists()
            {
                keep_dependencies(&folder, 0, &self.cargo_packages()?)?;
            } else {
                disk::remove(&folder)?;
            }
        }
        Ok(())
    }

    pub(crate) fn cargo_packages(&self) -> Result<HashSet<String>> {
        let index = Checkout::project(self).index()?;
        let manifests = index
            .all()
            .map(|position| index.entry(position).path())
            .filter(|path| path.ends_with("Cargo.toml"));
        let name = |manifest| {
            let manifest = Some(self.path.join(manifest)).filter(|file| file.is_file())?;
            let table: toml::Table = fs::read_to_string(manifest).ok()?.parse().ok()?;
            Some(table.get("package")?.get("name")?.as_str()?.to_owned())
        };
        Ok(manifests.filter_map(name).collect())
    }
}

/// What `folder` holds, by whole paths. Nothing, if it is no real folder.
pub(crate) fn entries(folder: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    match disk::look(folder)? {
        Some(meta) if meta.is_dir() => disk::children(Path::new(""), folder, &meta),
        _ => Ok(Vec::new()),
    }
}

/// Empties a Cargo target folder of all but other people's crates, which take most of a cold build's time. Cargo
/// builds a package again if its fingerprint is gone. A profile's folder is at most two levels down.
fn keep_dependencies(folder: &Path, depth: usize, own: &HashSet<String>) -> Result<()> {
    let is_profile = folder.join(".fingerprint").exists();
    for (path, meta) in entries(folder)? {
        match &*path.file_name().unwrap_or_default().to_string_lossy() {
            name if depth == 0 && CARGO_MARKS.contains(&name) => {}
            "deps" | "incremental" if is_profile => {}
            ".fingerprint" | "build" if is_profile => {
                for (unit, _) in entries(&path)? {
                    let name = unit.file_name().unwrap_or_default().to_string_lossy();
                    if name.rsplit_once('-').is_none_or(|(package, _)| own.contains(package)) {
                        disk::remove(&unit)?;
                    }
                }
            }
            _ if meta.is_dir() && !is_profile && depth < 2 => keep_dependencies(&path, depth + 1, own)?,
            _ => drop(disk::remove(&path)?),
        }
    }
    Ok(())
}
