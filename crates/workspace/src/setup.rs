//! The record of what the project's setup command made in a workspace.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use crate::builds::is_installed;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::repository::stable_hash;
use crate::slot::Slot;
use crate::{Purpose, Workspace, disk, git, junk};

/// Paths, each with a number that tells whether it has changed.
#[derive(Debug, Default)]
pub(crate) struct Stamps(pub HashMap<PathBuf, i64>);

impl Stamps {
    pub fn read(slot: &Slot, record: &str) -> Result<Self> {
        Self::read_from(&slot.records().join(record))
    }

    pub fn read_from(path: &Path) -> Result<Self> {
        let bytes = disk::found(fs::read(path), path)?.unwrap_or_default();
        let entry = |record| {
            let ([time], path) = git::fields(record);
            Some((git::path(path), time.parse().ok()?))
        };
        Ok(Self(git::records(&bytes).filter_map(entry).collect()))
    }

    pub fn write(&self, slot: &Slot, record: &str) -> Result<()> {
        self.write_to(&slot.records().join(record))
    }

    pub fn write_to(&self, file: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        self.0.iter().for_each(|(path, time)| git::push_record(&mut bytes, &format!("{time} "), path));
        disk::replace(file, &bytes)
    }
}

/// Paths in the workspace, each with its change time after setup.
#[derive(Debug, Default)]
pub(crate) struct Setup(Stamps);

impl Setup {
    pub fn read(slot: &Slot) -> Result<Self> {
        Stamps::read(slot, "setup").map(Self)
    }

    pub fn write(&self, slot: &Slot) -> Result<()> {
        self.0.write(slot, "setup")
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.0.keys()
    }

    pub fn made(&self, path: &Path) -> bool {
        self.0.0.contains_key(path)
    }

    /// Whether setup made this, and it is as setup left it.
    pub fn is_intact(&self, path: &Path, meta: &Metadata) -> bool {
        self.0.0.get(path) == Some(&stamp(meta))
    }
}

/// A folder has none: its time changes with its contents, which are judged on their own.
fn stamp(meta: &Metadata) -> i64 {
    if meta.is_dir() { 0 } else { disk::ctime(meta) }
}

/// A number that can be added to those of other entries, and changes with the path or the file.
pub(crate) fn stamp_of(path: &Path, meta: &Metadata) -> i64 {
    stable_hash(path).cast_signed() ^ stamp(meta)
}

impl Workspace {
    /// Whether setup was ever started here, however it ended.
    pub fn has_had_setup(&self) -> bool {
        self.state.had_setup
    }

    /// Whether something that setup made is gone, or with `exactly`, changed. Services may do both to their data.
    pub(crate) fn is_setup_damaged(&self, exactly: bool) -> bool {
        self.setup.0.0.keys().any(|path| {
            let meta = self.path.join(path).symlink_metadata();
            meta.map_or(true, |meta| exactly && !self.setup.is_intact(path, &meta))
                && !self.is_service_data(path)
        })
    }

    /// Declares that setup is about to run, and clears the note. What setup made before is removed, since it may
    /// be out of date, and a command such as `initdb` fails where it has already run.
    pub fn begin_setup(&mut self) -> Result<()> {
        (self.state.had_setup, self.state.setup_commit) = (true, Some(self.state.commit.clone()));
        self.set_note(None)?;
        self.forget_setup_edits()?;
        self.discard_made(false)?;
        if self.state.purpose == Purpose::Check {
            self.return_packages()?;
            self.note_new_setup()?;
        }
        self.is_setting_up = true;
        self.watch_inputs()
    }

    /// Removes what services and setup made, but not what an author has changed or added there. Build output,
    /// and an author's packages, go only if asked.
    pub(crate) fn discard_made(&mut self, caches_too: bool) -> Result<()> {
        self.discard_in(&Checkout::project(self), caches_too)?;
        for path in std::mem::take(&mut self.state.service_data) {
            self.state.inherited.remove(&path);
        }
        Ok(())
    }

    fn discard_in(&self, checkout: &Checkout, caches_too: bool) -> Result<()> {
        let (index, scan) = checkout.survey()?;
        let (mut pending, mut folders) = (scan.extra, Vec::new());
        while let Some((path, meta)) = pending.pop() {
            let (place, whole) = (checkout.folder.join(&path), checkout.prefix.join(&path));
            let is_cache = junk::is_build_cache(&place, &meta);
            if is_cache && (caches_too || self.state.purpose != Purpose::Write && is_installed(&place))
                || self.is_service_data(&whole)
                || !meta.is_dir() && self.setup.is_intact(&whole, &meta)
            {
                disk::remove(&place)?;
            } else if meta.is_dir() && !is_cache && self.setup.made(&whole) {
                pending.extend(disk::children(&checkout.folder, &path, &meta)?);
                folders.push(place);
            }
        }
        // One that still holds something stays.
        folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        index.submodules().try_for_each(|entry| self.discard_in(&checkout.submodule(entry)?, caches_too))
    }

    /// Records what setup has just made, so that it outlives cleaning and is never committed, and undoes
    /// what setup did to tracked files. Call it before any agent or check runs in this lease.
    pub fn mark_setup(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_setting_up) {
            self.mark_inputs()?;
            self.keep_setup_edits()?;
        }
        self.restore()?;
        let mut made = Setup::default();
        self.collect_setup(&Checkout::project(self), &mut made)?;
        made.write(&self.slot)?;
        self.setup = made;
        self.mark_layers()?;
        self.slot.tick().map(drop)
    }

    fn collect_setup(&self, checkout: &Checkout, made: &mut Setup) -> Result<()> {
        let (index, scan) = checkout.survey()?;
        let mut pending = scan.extra;
        while let Some((path, meta)) = pending.pop() {
            let whole = checkout.prefix.join(&path);
            let cache = self.carries(&self.path.join(&whole), &meta);
            if junk::is_bytecode(&path) || self.state.copies.contains(whole.as_os_str()) {
                continue;
            }
            if meta.is_dir() && !cache {
                pending.extend(disk::children(&checkout.folder, &path, &meta)?);
            }
            // An older file is the holder's own, from an earlier round.
            if meta.is_dir() || disk::ctime(&meta) >= self.leased_at || self.setup.made(&whole) {
                made.0.0.insert(whole, stamp(&meta));
            }
        }
        index.submodules().try_for_each(|entry| self.collect_setup(&checkout.submodule(entry)?, made))
    }
}
