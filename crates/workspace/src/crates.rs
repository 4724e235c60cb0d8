//! Other people's crates in Cargo's target folders. They take most of a cold build's time, so those that were built
//! for the base outlast a new start, each for as long as none of its files has changed.
//!
//! They stay where they were built, since a build script may have written that path into them.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::builds::{CARGO_MARKS, entries};
use crate::checkout::Checkout;
use crate::error::Result;
use crate::setup::{Stamps, stamp_of};
use crate::slot::Slot;
use crate::{Workspace, disk};

const RECORD: &str = "crates";

/// What Cargo has made for one target of one package. Its files have one hash in their names.
#[derive(Default)]
pub(crate) struct Unit {
    pub package: Option<String>,
    pub paths: Vec<PathBuf>,
    stamp: i64,
}

#[derive(Default)]
pub(crate) struct Contents {
    /// By their profile's folder and their hash.
    pub units: HashMap<PathBuf, Unit>,
    /// The folders on the way to them, outermost first.
    pub folders: Vec<PathBuf>,
    rest: Vec<PathBuf>,
}

impl Contents {
    /// A profile's folder is at most two levels down.
    pub fn read(&mut self, folder: &Path, depth: usize) -> Result<()> {
        let is_profile = folder.join(".fingerprint").exists();
        self.folders.push(folder.to_owned());
        for (path, meta) in entries(folder)? {
            match &*path.file_name().unwrap_or_default().to_string_lossy() {
                // Cargo writes it only into a new folder.
                name if name == CARGO_MARKS[1] && depth == 0 => {
                    self.add(path.clone(), Some(""), path, meta)?
                }
                kind @ (".fingerprint" | "build" | "deps") if is_profile && meta.is_dir() => {
                    for (path, meta) in entries(&path)? {
                        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                        let (package, end) = name.rsplit_once('-').unwrap_or_default();
                        let hash = end.split('.').next().unwrap_or_default();
                        self.add(folder.join(hash), (kind == ".fingerprint").then_some(package), path, meta)?;
                    }
                    self.folders.push(path);
                }
                _ if meta.is_dir() && !is_profile && depth < 2 => self.read(&path, depth + 1)?,
                _ => self.rest.push(path),
            }
        }
        Ok(())
    }

    fn add(&mut self, key: PathBuf, package: Option<&str>, path: PathBuf, meta: Metadata) -> Result<()> {
        let unit = self.units.entry(key).or_default();
        unit.package = unit.package.take().or(package.map(str::to_owned));
        unit.paths.push(path.clone());
        let mut pending = vec![(path, meta)];
        while let Some((path, meta)) = pending.pop() {
            if meta.is_dir() {
                pending.extend(entries(&path)?);
            }
            unit.stamp = unit.stamp.wrapping_add(stamp_of(&path, &meta));
        }
        Ok(())
    }
}

impl Slot {
    pub(crate) fn has_trusted_crates(&self) -> bool {
        self.records().join(RECORD).metadata().is_ok_and(|meta| meta.len() > 0)
    }
}

impl Workspace {
    /// Lets those that are here now outlast every new start, and every reader. Call it only if no agent has been here
    /// since the last.
    pub fn trust_crates(&self) -> Result<()> {
        let own = self.cargo_packages()?;
        let untracked = if own.is_empty() { Vec::new() } else { Checkout::project(self).survey()?.1.extra };
        let inside = untracked.into_iter().map(|(path, meta)| (self.path.join(path), meta));
        let mut contents = Contents::default();
        for (folder, meta) in inside.chain(entries(&self.slot.build())?) {
            if meta.is_dir() && folder.join(CARGO_MARKS[0]).exists() {
                contents.read(&folder, 0)?;
            }
        }
        contents.units.retain(|_, unit| unit.package.as_ref().is_some_and(|name| !own.contains(name)));
        Stamps(contents.units.into_iter().map(|(key, unit)| (key, unit.stamp)).collect())
            .write(&self.slot, RECORD)
    }

    /// Removes all else from these build `caches`, and from the build folder.
    pub(crate) fn keep_trusted_crates(&self, caches: impl Iterator<Item = PathBuf>) -> Result<()> {
        let (Stamps(trusted), mut contents) = (Stamps::read(&self.slot, RECORD)?, Contents::default());
        for folder in caches.chain(entries(&self.slot.build())?.into_iter().map(|(path, _)| path)) {
            let is_real = disk::look(&folder)?.is_some_and(|meta| meta.is_dir());
            if is_real && trusted.keys().any(|key| key.starts_with(&folder)) {
                contents.read(&folder, 0)?;
            } else {
                contents.rest.push(folder);
            }
        }
        let changed = contents.units.iter().filter(|(key, unit)| trusted.get(*key) != Some(&unit.stamp));
        for path in changed.flat_map(|(_, unit)| &unit.paths).chain(&contents.rest) {
            disk::remove(path)?;
        }
        // One that still holds something stays.
        contents.folders.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
        Ok(())
    }
}
