//! Decides when checks start from the packages that the base's setup installed.
//!
//! A provisional result may rest on any run's. A final one may rest only on those of its own run, and only if it is green.
//! Any failure is seen on packages that were installed from nothing.

use std::fs;
use std::path::PathBuf;
use std::sync::{MutexGuard, PoisonError};

use gatecrew_error::{At, Result};
use gatecrew_plan::Check;
use gatecrew_project::{installs_into, is_test_path};
use gatecrew_protocol::{CheckResult, RunChecks, Tree};
use gatecrew_workspace::{Change, SharedPackages, Workspace};

use super::Performer;
use super::lease::Lease;

/// Each check's command, with a tree at which it has passed on shared packages.
pub(super) type Passes = std::collections::HashSet<(String, Tree)>;

/// Which shared packages a workspace for checks may start from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sharing {
    None,
    ThisRuns,
    Any,
}

impl Performer {
    pub(super) fn may_share_in_clean_pass(&self, request: &RunChecks) -> Result<bool> {
        let has_passed =
            |check: &Check| self.passes().contains(&(check.run.clone(), request.at.tree.clone()));
        Ok(request.checks.iter().all(has_passed) && self.suits_shared_packages(&request.at.commit)?)
    }

    /// Whether a green result here is as good as one on packages that were installed from nothing.
    pub(super) fn has_trusted_packages(&self, workspace: &Workspace) -> Result<bool> {
        let is_this_runs = self.shared_packages.get().is_some_and(|(_, it)| workspace.has_started_from(it));
        Ok(!workspace.has_borrowed_packages()
            || is_this_runs && self.suits_shared_packages(workspace.commit())?)
    }

    pub(super) fn suits_shared_packages(&self, commit: &str) -> Result<bool> {
        // A package's install script doesn't run again, and may have asked whether a file exists, which leaves no trace.
        let is_harmless = |change: &Change| {
            change.old_mode == change.new_mode
                || change.old_mode.is_none()
                    && change.path.file_name().is_some_and(|name| is_test_path(&name.to_string_lossy()))
        };
        Ok(commit != self.base && self.repository.changes(&self.base, commit)?.iter().all(is_harmless))
    }

    pub(super) fn note_passes(&self, results: &[CheckResult]) {
        let passed = results.iter().filter(|result| result.passed);
        self.passes().extend(passed.map(|result| (result.command.clone(), result.tree.clone())));
    }

    fn passes(&self) -> MutexGuard<'_, Passes> {
        self.passes_on_shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A file that says that the setup with this `fingerprint` can't run on top of shared packages.
    fn refusal_file(&self, fingerprint: &str) -> PathBuf {
        self.package_store().join("unshared").join(fingerprint)
    }
}

impl Lease<'_> {
    /// Shares what `setup` has installed for the base's clean pass here, and sets this workspace up on top of that.
    pub(super) fn share_packages(&mut self, setup: &str) -> Result<()> {
        let (performer, names) = (self.performer, installs_into(setup));
        let fingerprint = performer.fingerprint(setup, self.workspace.commit())?;
        if performer.shared_packages.get().is_some() || performer.refusal_file(&fingerprint).exists() {
            return Ok(());
        }
        let Some(shared) = self.workspace.share_packages(&fingerprint, &names)? else { return Ok(()) };
        let (shared_fingerprint, shared) = performer.shared_packages.get_or_init(|| (fingerprint, shared));
        self.sharing = Sharing::ThisRuns;
        self.install(Some(setup))?;
        if !self.workspace.has_borrowed_packages() && !self.is_stopped() {
            shared.withdraw()?;
            let file = performer.refusal_file(shared_fingerprint);
            fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&file, "")).at(&file)?;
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
}
