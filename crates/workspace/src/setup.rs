//! The record of what the project's setup command made in a workspace.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::error::Result;
use crate::slot::Slot;
use crate::{Workspace, disk, git, junk};

/// Paths in the workspace, each with its change time after setup.
#[derive(Debug, Default)]
pub(crate) struct Setup(HashMap<PathBuf, i64>);

impl Setup {
    pub fn read(slot: &Slot) -> Result<Self> {
        let path = slot.records().join("setup");
        let bytes = disk::found(fs::read(&path), &path)?.unwrap_or_default();
        let entry = |record| {
            let ([time], path) = git::fields(record);
            Some((git::path(path), time.parse().ok()?))
        };
        Ok(Self(git::records(&bytes).filter_map(entry).collect()))
    }

    pub fn write(&self, slot: &Slot) -> Result<()> {
        let mut bytes = Vec::new();
        self.0.iter().for_each(|(path, time)| git::push_record(&mut bytes, &format!("{time} "), path));
        disk::replace(&slot.records().join("setup"), &bytes)
    }

    pub fn made(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// Whether setup made this, and it is as setup left it.
    pub fn is_intact(&self, path: &Path, meta: &Metadata) -> bool {
        self.0.get(path) == Some(&stamp(meta))
    }

    /// Whether something that setup made is gone, or with `exactly`, changed.
    pub fn is_damaged(&self, root: &Path, exactly: bool) -> bool {
        self.0.keys().any(|path| match root.join(path).symlink_metadata() {
            Ok(meta) => exactly && !self.is_intact(path, &meta),
            Err(_) => true,
        })
    }
}

/// A folder has none: its time changes with its contents, which are judged on their own.
fn stamp(meta: &Metadata) -> i64 {
    if meta.is_dir() { 0 } else { disk::ctime(meta) }
}

impl Workspace {
    /// Whether setup was ever started here, however it ended.
    pub fn has_had_setup(&self) -> bool {
        self.state.had_setup
    }

    /// Declares that setup is about to run, and clears the note.
    pub fn begin_setup(&mut self) -> Result<()> {
        self.state.had_setup = true;
        self.set_note(None)
    }

    /// Records what setup has just made, so that it outlives cleaning and is never committed, and undoes
    /// what setup did to tracked files. Call it before any agent or check runs in this lease.
    pub fn mark_setup(&mut self) -> Result<()> {
        self.restore()?;
        let mut made = Setup::default();
        self.collect_setup(&Checkout::project(self), &mut made)?;
        made.write(&self.slot)?;
        self.setup = made;
        self.slot.tick().map(drop)
    }

    fn collect_setup(&self, checkout: &Checkout, made: &mut Setup) -> Result<()> {
        let (index, scan) = checkout.survey()?;
        let mut pending = scan.extra;
        while let Some((path, meta)) = pending.pop() {
            let whole = checkout.prefix.join(&path);
            // A reader may not change even a cache, so there each file is on record.
            let cache =
                self.state.purpose.keeps_caches() && junk::is_build_cache(&self.path.join(&whole), &meta);
            if junk::is_bytecode(&path) || self.state.copies.contains(whole.as_os_str()) {
                continue;
            }
            if meta.is_dir() && !cache {
                pending.extend(disk::children(&checkout.folder, &path, &meta)?);
            }
            // An older file is the holder's own, from an earlier round.
            if meta.is_dir() || disk::ctime(&meta) >= self.leased_at || self.setup.made(&whole) {
                made.0.insert(whole, stamp(&meta));
            }
        }
        index.submodules().try_for_each(|entry| self.collect_setup(&checkout.submodule(entry)?, made))
    }
}
