//! Decides what a workspace takes from the user's checkout or the base's setup, and what is built there while the agent thinks.

use std::path::{Path, PathBuf};

use gatecrew_error::Result;
use gatecrew_process::{Capture, Deadlines, Exit, Mechanism, Service};
use gatecrew_project::{build_ahead, installs_into, is_manifest};
use gatecrew_workspace::{Purpose, SharedPackages, Workspace};

use super::lease::{Lease, shell_job};
use super::{EffectContext, Performer};

impl Performer {
    /// The command that builds the project's tests beside an agent, if its build tool allows that.
    pub(super) fn build_command(&self) -> Option<String> {
        let checks = self.plan.settings.checks.iter().map(|check| check.run.as_str());
        build_ahead(checks).filter(|_| self.repository.root().join("Cargo.toml").is_file())
    }

    /// Whether packages can be shown through an overlay, which only one job may have at a time.
    fn may_stack(&self) -> bool {
        self.sandbox.mechanism() == Some(Mechanism::Namespaces)
            && self.plan.settings.services.is_empty()
            && self.build_command().is_none()
    }

    /// The folders into which `setup` may install packages at `commit`.
    fn package_folders(&self, setup: &str, commit: &str) -> Result<Vec<PathBuf>> {
        let names = installs_into(setup);
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.repository.listing(commit)?;
        let manifests =
            files.iter().map(|file| &file.path).filter(|path| is_manifest(&path.to_string_lossy()));
        let beside =
            |manifest: &PathBuf| names.iter().map(|name| manifest.with_file_name(name)).collect::<Vec<_>>();
        let mut folders: Vec<PathBuf> = manifests.flat_map(beside).collect();
        folders.sort();
        folders.dedup();
        folders.retain(|folder| {
            self.repository.root().join(folder).exists()
                && files.file(folder).is_none()
                && files.below(folder).is_empty()
        });
        Ok(folders)
    }
}

impl Lease<'_> {
    fn may_borrow(&self) -> bool {
        matches!(self.workspace.purpose(), Purpose::Write | Purpose::Read)
    }

    /// An earlier run may have left an overlay that this one can't use.
    pub(super) fn unstack(&mut self) -> Result<()> {
        if self.workspace.is_stacked() && !self.performer.may_stack() {
            self.workspace.return_packages()?;
        }
        Ok(())
    }

    /// Gives `setup` the `shared` packages to start from, or an agent's the user's, and says whether there are any. Without
    /// them it only takes longer.
    pub(super) fn borrow_packages(&mut self, setup: &str, shared: Option<&SharedPackages>) -> Result<bool> {
        if let Some(shared) = shared {
            return self.borrow_by(|workspace, stacks| workspace.take_shared_packages(shared, stacks));
        }
        if !self.may_borrow() {
            return Ok(false);
        }
        let folders = self.performer.package_folders(setup, self.workspace.commit())?;
        let store = self.variable("pnpm_config_store_dir")?;
        self.borrow_by(|workspace, stacks| workspace.borrow_packages(&folders, stacks, store.as_deref()))
    }

    /// Tries `borrow` with an overlay, and then without.
    fn borrow_by(
        &mut self,
        borrow: impl Fn(&mut Workspace, bool) -> gatecrew_workspace::Result<bool>,
    ) -> Result<bool> {
        let may_stack = self.performer.may_stack();
        for stacks in [true, false].into_iter().filter(|stacks| !stacks || may_stack) {
            match borrow(&mut self.workspace, stacks) {
                Ok(has_any) if !self.workspace.is_stacked() || self.can_start_jobs() => return Ok(has_any),
                // The disk holds no overlay, or the user is installing just now.
                _ => self.workspace.return_packages()?,
            }
        }
        Ok(false)
    }

    fn can_start_jobs(&self) -> bool {
        let Performer { sandbox, plan, run, .. } = self.performer;
        let job = shell_job(sandbox, &plan.settings, run, &self.workspace, &["-c", ":"]);
        job.is_ok_and(|job| {
            gatecrew_process::run(job, &mut Capture::new(0, 0)).is_ok_and(|it| it == Exit::Code(0))
        })
    }

    /// Only with mounts, or with no sandbox, does Cargo find its downloads at the user's own paths.
    pub(super) fn borrow_crates(&mut self) -> Result<()> {
        let Performer { sandbox, repository, .. } = self.performer;
        let has_same_paths = sandbox.mechanism().is_none_or(|it| it == Mechanism::Namespaces);
        if !(self.may_borrow() && has_same_paths && repository.root().join("Cargo.toml").is_file()) {
            return Ok(());
        }
        let named =
            sandbox.users.iter().find(|(name, _)| name == "CARGO_TARGET_DIR").map(|(_, it)| Path::new(it));
        let users = repository.root().join(named.unwrap_or("target".as_ref()));
        let ours = self.workspace.path().join(self.variable("CARGO_TARGET_DIR")?.unwrap_or("target".into()));
        // Cargo builds whatever is missing.
        let _ = self.workspace.borrow_crates(&users, &ours);
        Ok(())
    }

    fn variable(&self, wanted: &str) -> Result<Option<PathBuf>> {
        let env = self.performer.sandbox.env(&self.performer.run, &self.workspace)?;
        Ok(env.into_iter().find(|(name, _)| name == wanted).map(|(_, value)| value.into()))
    }

    /// Starts building the tests, until the result is dropped or the `context` stops. Nobody hears how that goes.
    pub(super) fn build_meanwhile(&self, context: &EffectContext, niceness: u8) -> Option<Service> {
        let Performer { sandbox, plan, run, .. } = self.performer;
        let (command, nicely) =
            (self.performer.build_command()?, format!(r#"exec nice -n {niceness} sh -c "$0""#));
        let mut job =
            shell_job(sandbox, &plan.settings, run, &self.workspace, &["-c", &nicely, &command]).ok()?;
        (job.deadlines, job.stop) = (Deadlines::default(), context.stop.clone());
        Service::start(job, Capture::new(0, 0)).ok()
    }
}
