//! Decides when checks start from the packages that the base's setup installed.
//!
//! A provisional result may rest on any run's. A clean pass takes only those of its own run, and only for checks that have
//! been seen to pass on them, so that no failure is the fault of the sharing.

use std::fs;
use std::path::PathBuf;

use gatecrew_error::{At, Result};
use gatecrew_plan::Check;
use gatecrew_project::installs_into;
use gatecrew_protocol::{CheckResult, RunChecks};
use gatecrew_workspace::SharedPackages;

use super::Performer;
use super::lease::Lease;

/// Which shared packages a workspace for checks may start from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    None,
    ThisRuns,
    Any,
}

impl Performer {
    pub(super) fn sharing_in_clean_pass(&self, request: &RunChecks) -> Result<Sharing> {
        let Some(setup) = request.setup.as_deref().filter(|_| request.at.commit != self.base) else {
            return Ok(Sharing::None);
        };
        let fingerprint = self.fingerprint(setup, &request.at.commit)?;
        let has_passed = |check: &Check| self.sharing_note(&fingerprint, &check.run).exists();
        Ok(if request.checks.iter().all(has_passed) { Sharing::ThisRuns } else { Sharing::None })
    }

    /// A file that says that this `command` has passed on shared packages. For none, it says that they are of no use.
    fn sharing_note(&self, fingerprint: &str, command: &str) -> PathBuf {
        let hash = blake3::hash(format!("{fingerprint} {} {command}", self.may_stack()).as_bytes());
        self.package_store().join("sharing").join(&hash.to_hex()[..32])
    }

    fn note_sharing(&self, fingerprint: &str, command: &str) -> Result<()> {
        let file = self.sharing_note(fingerprint, command);
        fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&file, "")).at(&file)
    }
}

impl Lease<'_> {
    /// Shares what `setup` has installed for the base's clean pass here, and sets this workspace up on top of that.
    pub(super) fn share_packages(&mut self, setup: &str) -> Result<()> {
        let (performer, names) = (self.performer, installs_into(setup));
        let fingerprint = performer.fingerprint(setup, self.workspace.commit())?;
        if performer.shared_packages.get().is_some() || performer.sharing_note(&fingerprint, "").exists() {
            return Ok(());
        }
        let Some(shared) = self.workspace.share_packages(&fingerprint, &names)? else { return Ok(()) };
        let (shared_fingerprint, shared) = performer.shared_packages.get_or_init(|| (fingerprint, shared));
        self.sharing = Sharing::ThisRuns;
        self.install(Some(setup))?;
        if !self.workspace.has_borrowed_packages() && !self.is_stopped() {
            shared.withdraw()?;
            performer.note_sharing(shared_fingerprint, "")?;
        }
        Ok(())
    }

    /// The shared packages that `setup` may start from here.
    pub(super) fn shared_packages(&self, setup: &str) -> Result<Option<SharedPackages>> {
        if self.sharing == Sharing::None {
            return Ok(None);
        }
        let fingerprint = self.performer.fingerprint(setup, self.workspace.commit())?;
        Ok(match self.performer.shared_packages.get().filter(|(own, _)| *own == fingerprint) {
            Some((_, shared)) => Some(shared.clone()),
            None if self.sharing == Sharing::Any => self.workspace.latest_shared_packages(&fingerprint)?,
            None => None,
        })
    }

    pub(super) fn note_passes(&self, results: &[CheckResult]) -> Result<()> {
        let fingerprint = self.workspace.note().filter(|_| self.workspace.has_borrowed_packages());
        let Some(fingerprint) = fingerprint else { return Ok(()) };
        let mut passed = results.iter().filter(|result| result.passed);
        passed.try_for_each(|result| self.performer.note_sharing(fingerprint, &result.command))
    }
}
