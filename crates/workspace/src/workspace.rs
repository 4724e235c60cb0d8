//! A leased workspace, from its preparation to the saving of its work.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gatecrew_process::Layers;

use crate::checkout::Checkout;
use crate::clean::Keep;
use crate::error::{At, Error, Result};
use crate::setup::Setup;
use crate::slot::{Lock, Slot, State};
use crate::{Purpose, Repository, Snapshot, disk, private_git, refs};

/// A folder with the files of a commit, which nobody else has until this is dropped.
#[derive(Debug)]
pub struct Workspace {
    pub(crate) repository: Repository,
    pub(crate) slot: Slot,
    pub(crate) state: State,
    pub(crate) setup: Setup,
    pub(crate) path: PathBuf,
    /// The file system's time when the lease was ready.
    pub(crate) leased_at: i64,
    pub(crate) last_snapshot: Option<Snapshot>,
    pub(crate) tether: Lock,
    pub(crate) layers: Layers,
    pub(crate) is_setting_up: bool,
    pub(crate) shows_setup_edits: bool,
    sources: Option<Vec<PathBuf>>,
    tmp: PathBuf,
    /// By their variables.
    pub(crate) ports: BTreeMap<String, u16>,
    _lease: Arc<Lock>,
}

impl Workspace {
    /// The folder with the files. The engine and jobs know it by the same path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A temporary folder. It is empty at the start of a lease, unless checks [go on](Self::end_commands) there.
    pub fn tmp(&self) -> &Path {
        &self.tmp
    }

    /// Folders outside the workspace that git needs to read in it: the user's object stores.
    pub fn readable(&self) -> Vec<PathBuf> {
        if self.sources.is_some() { Vec::new() } else { private_git::object_stores(&self.repository) }
    }

    /// For a blind workspace, the folders in which the project's other files and its history can be read.
    pub fn closed(&self) -> Option<&[PathBuf]> {
        self.sources.as_deref()
    }

    /// `GATECREW_SLOT`: from 1, always the same for this workspace, and unique in the pool's folder.
    pub fn slot(&self) -> u32 {
        self.slot.number
    }

    /// `PORT`: free when the lease began, and given to no other slot.
    pub fn port(&self) -> u16 {
        self.named_port("PORT").unwrap_or_default()
    }

    /// Gives jobs one more port like that, in this variable, for the rest of the lease.
    pub fn name_port(&mut self, variable: &str) -> Result<()> {
        let port = self.slot.port(&self.ports.values().copied().collect::<Vec<_>>())?;
        self.ports.insert(variable.to_owned(), port);
        Ok(())
    }

    pub fn named_port(&self, variable: &str) -> Option<u16> {
        self.ports.get(variable).copied()
    }

    /// Whether setup has begun and not ended.
    pub fn is_setting_up(&self) -> bool {
        self.is_setting_up
    }

    pub fn purpose(&self) -> Purpose {
        self.state.purpose
    }

    /// The leased commit.
    pub fn commit(&self) -> &str {
        &self.state.commit
    }

    /// What [`set_note`](Self::set_note) last stored here, unless what setup made has been lost since.
    pub fn note(&self) -> Option<&str> {
        self.state.note.as_deref()
    }

    /// Remembers which setup has run. Set it after `mark_setup`, and clear it before teardown.
    pub fn set_note(&mut self, note: Option<&str>) -> Result<()> {
        self.state.note = note.map(Into::into);
        self.slot.write_state(&self.state)
    }

    /// Puts the tracked files back to the leased commit, or to how setup left them for checks, and leaves all others.
    pub fn restore(&mut self) -> Result<()> {
        self.reset(Keep::All)?;
        if self.shows_setup_edits {
            self.show_setup_edits()?;
        }
        self.slot.tick().map(drop)
    }

    /// Declares that what is written from now on belongs to this ref under `refs/gatecrew/`. Until
    /// [`save`](Self::save), whoever meets the workspace next saves it there first.
    pub fn begin(&mut self, ref_name: &str) -> Result<()> {
        self.state.mark = Some(refs::ours(ref_name)?.to_owned());
        self.slot.write_state(&self.state)
    }

    /// Takes a snapshot, points the ref given to [`begin`](Self::begin) at it, and clears the mark.
    pub fn save(&mut self) -> Result<Snapshot> {
        let mark = self.state.mark.clone().ok_or(Error::NotBegun)?;
        let snapshot = self.snapshot()?;
        self.finish(&mark, snapshot)
    }

    fn finish(&mut self, mark: &str, snapshot: Snapshot) -> Result<Snapshot> {
        self.repository.save(mark, &snapshot.commit)?;
        self.slot.write_state(&State { mark: None, ..self.state.clone() })?;
        self.state.mark = None;
        Ok(snapshot)
    }

    /// Takes over a slot as it was left.
    pub(crate) fn open(repository: &Repository, slot: Slot, lease: Arc<Lock>, state: State) -> Result<Self> {
        Ok(Self {
            repository: repository.clone(),
            tether: slot.tether()?,
            setup: Setup::read(&slot)?,
            path: slot.work(&state)?,
            layers: Layers::new(slot.layers()),
            tmp: slot.tmp(),
            is_setting_up: false,
            shows_setup_edits: false,
            leased_at: 0,
            last_snapshot: None,
            ports: BTreeMap::new(),
            sources: None,
            _lease: lease,
            slot,
            state,
        })
    }

    /// Saves work that was begun and not saved.
    pub(crate) fn salvage(&mut self) -> Result<Option<Snapshot>> {
        let Some(mark) = self.state.mark.clone() else { return Ok(None) };
        let snapshot = if self.repository.find(&self.state.commit)?.is_some() {
            self.snapshot()?
        } else {
            // The commit was pruned, and perhaps the blobs that the index names, so all is read again.
            disk::remove(&Checkout::project(self).index_file)?;
            let (tree, left_out) = self.record()?;
            Snapshot {
                commit: self.repository.commit_unsigned(&tree, &[], "Work in progress")?,
                tree,
                left_out,
            }
        };
        self.finish(&mark, snapshot).map(Some)
    }

    /// Cleans the workspace for `holder` and brings it to `commit`. The new holder is written down last,
    /// so that after a crash nobody inherits files as their own.
    pub(crate) fn prepare(
        &mut self,
        commit: &str,
        holder: &str,
        is_manifest: fn(&str) -> bool,
    ) -> Result<()> {
        let same_holder = self.state.holder.as_deref() == Some(holder);
        let keep = match self.state.purpose {
            Purpose::Write if same_holder => Keep::Holders,
            Purpose::Check if same_holder && self.state.commit == commit => Keep::Holders,
            _ => Keep::Shared,
        };
        disk::ensure_folder(&self.slot.records())?;
        disk::ensure_folder(&self.path)?;
        if self.move_in()? {
            // Installed packages and build output hold the old path.
            self.discard_made(true)?;
            self.slot.write_state(&self.state)?;
        }
        self.link_neighbours()?;
        disk::ensure_folder(&self.slot.build())?;
        if !self.state.purpose.keeps_caches() {
            self.keep_trusted_crates(std::iter::empty())?;
        }
        if keep == Keep::Holders && self.may_go_on()? {
            disk::ensure_folder(&self.tmp)?;
        } else {
            disk::remove(&self.layers.passing())?;
            disk::clear(&self.tmp, &[])?;
        }
        fs::set_permissions(&self.tmp, fs::Permissions::from_mode(0o700)).at(&self.tmp)?;
        if !self.state.purpose.keeps_caches() && self.is_setup_damaged(true) {
            self.set_note(None)?;
            self.setup = Setup::default();
            self.setup.write(&self.slot)?;
        }

        let before = std::mem::replace(&mut self.state.commit, commit.to_owned());
        let caches = self.reset(keep)?;
        if keep == Keep::Shared {
            // A copy inside a build cache is still there, and the cache is never committed.
            (self.state.inherited, self.state.copies) = (caches, HashSet::new());
            self.state.service_data.clear();
            self.drop_stale_builds(&before, is_manifest)?;
            if self.sweep_layers()? || self.inputs_changed()? {
                self.state.note = None;
            }
        }
        if self.state.borrowed.beneath.as_ref().is_some_and(|frozen| !frozen.exists()) {
            self.return_packages()?;
        }
        if self.is_setup_damaged(false) {
            self.state.note = None;
        }
        if self.state.purpose == Purpose::Check {
            self.take_stock(keep == Keep::Holders)?;
        }
        if self.state.purpose == Purpose::Blind {
            self.sources = Some(private_git::sources(&self.repository)?);
        }
        private_git::write(self)?;
        self.name_port("PORT")?;
        self.last_snapshot = None;
        (self.state.holder, self.state.leased) = (Some(holder.to_owned()), SystemTime::now());
        self.slot.write_state(&self.state)?;
        self.leased_at = self.slot.tick()?;
        Ok(())
    }
}
